"""The one name and explanation of each column and concept: in a terminal, on a page, on a site."""

from typing import NamedTuple


class Term(NamedTuple):
    #: As a column's heading.
    name: str
    #: It completes "<Name> is ...". `{event}` stands for what a place calls an event.
    template: str
    #: More sentences, for a list of definitions.
    details: str = ""
    #: What goes before the name in a sentence.
    article: str = ""

    def meaning(self, event: str = "event") -> str:
        return self.template.format(event=event)

    def sentence(self, event: str = "event") -> str:
        return f"{f'{self.article} {self.name}'.strip().capitalize()} is {self.meaning(event)}."


def explained(*terms: Term, event: str = "event") -> str:
    """A note to go under a table that has these columns."""
    return " ".join(term.sentence(event) for term in terms)


CONSENSUS = Term(
    "consensus",
    "the forecast that learns from past {event}s how best to combine people",
    "It favours the ways of combining that have erred least, and can be bolder than any "
    "forecaster. Someone could pull it their way by exaggerating. If that is a worry, publish the "
    "credit blend.",
    "the",
)
CREDIT_BLEND = Term(
    "credit blend",
    "an average that gives more say to those with a better record",
    "Each forecast counts by its author's weight.",
    "the",
)
PLAIN_MEAN = Term("plain mean", "an average that treats everyone alike", "", "the")
HIRES_MEAN = Term("hires' mean", "the average of the hires who answered, by their seats", "", "the")
MEDIAN = Term("median", "the middle forecast, which treats everyone alike", "", "the")
#: By their keys in JSON and CSV.
BASELINES = {"mean": PLAIN_MEAN, "median": MEDIAN}


def combined(baseline: str) -> dict[str, Term]:
    """The three combined forecasts, by their keys in JSON and CSV."""
    return {"consensus": CONSENSUS, "wsu": CREDIT_BLEND, baseline: BASELINES[baseline]}


def blend_of(hires: object) -> Term:
    """What a pool's key `forecast` holds."""
    return HIRES_MEAN if hires else CREDIT_BLEND


ERROR = Term("error", "how far the forecasts were from what happened, on average")
SKILL = Term(
    "skill",
    "how one's error compares with the crowd's, on the {event}s that one answered",
    "The crowd is the median of everyone else. Most people have more error than it, since a crowd "
    "beats most of its members. A short record is drawn towards the typical, so that luck cannot "
    "win.",
)
TOOK_PART = Term(
    "took part",
    "how many {event}s one answered, and what share of them all that is",
    "Over time, the share counts only the time for which one had a forecast standing.",
)
PRESENCE = Term(
    "presence", "how many {event}s one took part in, where one that few answered counts for less"
)
BANKROLL = Term(
    "bankroll",
    "what has become of a stake of 1, after a small bet against the others on each {event}",
)
RELATIVE = Term(
    "relative",
    "one's error less the average of all who answered the same {event}s, so below zero is good",
)
TOTAL = Term("total", "one's relative scores added up")
RANGE = Term(
    "95% range",
    "where the true figure probably lies, allowing for luck",
    "If it runs from worse to better, there may be no real difference.",
    "the",
)
ERROR_RATIO = Term(
    "ratio",
    "one's error over that of {{other}} on the {event}s that both forecast, so below 1 is good",
    "",
    "the",
)
HELD = Term(
    "held", "how often an interval held the outcome. A 95% interval should, 95 times in 100"
)
SPREAD = Term(
    "spread",
    "the part of the error that comes from wide intervals",
    "The rest comes from forecasts that were too high or too low.",
)
CALIBRATION = Term("calibration", "whether things called 70% likely happen about 70% of the time")

CREDIT = Term(
    "credit",
    "what passes from the less accurate to the more accurate on each {event}",
    "Everyone starts with 1. It is truthful: saying what you believe earns the most that you can "
    "expect.",
)
WEIGHT = Term("weight", "one's share of all credit, which good forecasts win and poor ones lose")
FEES = Term(
    "fees",
    "what one cost for every {event} one was hired for, even if void or unanswered",
)

#: As in a pool that hires one forecaster at a time.
NO_RANKS = (
    "A rank takes {event}s on which two people were scored. With none, the order is by error."
)

#: What the error is, where forecasts are chances.
BRIER = (
    "It is the Brier score: the square of the gap between a forecast and what happened. Saying 80% "
    "scores 0.04 if it happens, and 0.64 if not."
)
BRIER_WITH_OPTIONS = (
    "With several options, it is half the sum of their squared gaps, so it still runs from 0 to 1."
)
NUMBER_ERROR = (
    "For a number, the error grows with the width of an answer and with any miss. Where there is a "
    "range, it is given as a part of that."
)
RANKED_PROBABILITY = (
    "For ordered options it is the ranked probability score, so near misses cost less."
)
