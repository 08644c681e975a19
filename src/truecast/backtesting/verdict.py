"""How the first learner did against its baseline: one comparison, chosen before any was made."""

from typing import Literal, NamedTuple, TypeAlias

from truecast.backtesting.advice import WORTH_HAVING
from truecast.backtesting.contest import MEAN, Contest
from truecast.backtesting.intervals import ENOUGH_EVENTS
from truecast.backtesting.leaderboard import Leaderboard
from truecast.backtesting.leaders import on_leaders
from truecast.reporting import formats

_Code: TypeAlias = Literal["better", "worse", "no_difference", "nothing_to_learn"]


class Verdict(NamedTuple):
    code: _Code
    headline: str
    text: str


def reach_verdict(contest: Contest, leaderboard: Leaderboard) -> Verdict:
    verdict = on_first_learner(contest)
    absent = (f"{label} could not run, because {why}." for label, why in contest.not_run.items())
    return verdict._replace(text=" ".join([verdict.text, on_leaders(leaderboard), *absent]))


def on_first_learner(contest: Contest) -> Verdict:
    first = contest.learners[0]
    name, baseline = first.label, "the plain mean" if first.baseline == MEAN else "random hiring"
    if not contest.anything_to_learn:
        return Verdict(
            "nothing_to_learn",
            "Nothing could be learned in time",
            f"No outcome arrived before the last event locked, so {name} had nothing to learn "
            f"from and did just what {baseline} does. Judging it takes events that lock after "
            "earlier ones have resolved.",
        )
    assert first.difference is not None
    own, other = formats.told_apart(first.brier, first.brier - first.difference)
    scores = f"a Brier score of {own} against {other}"
    low, high = first.interval or (0.0, 0.0)
    code: _Code = "better" if high < 0 else "worse" if low > 0 else "no_difference"
    if len(first.played.losses) < ENOUGH_EVENTS:
        text = (
            f"There are too few events to judge {name} against {baseline}. So far it has {scores}."
        )
        return Verdict(code, "Too few events to judge", text)
    if formats.signed(low) != formats.signed(high):
        scores += f" (95% interval for the difference: {formats.interval(first.interval)})"
    if code == "no_difference":
        return Verdict(
            code,
            "No difference shown",
            f"No difference was shown between {name} and {baseline}, with {scores}.",
        )
    if first.gain_percent is not None and abs(first.gain_percent) < WORTH_HAVING:
        return Verdict(
            code,
            "No difference that matters",
            f"{name} had {formats.error_saved(first.gain_percent)} error than {baseline}, which is "
            "too small a difference to matter.",
        )
    if code == "worse":
        headline = f"{name} did worse than {baseline}"
        return Verdict(code, headline, f"{headline}, with {scores}.")
    caveat = "" if first.truthful else ", but it gives forecasters a reason to shade them"
    return Verdict(
        code,
        f"{name} beat {baseline}",
        f"{name} beat {baseline}, with {scores}. That is more than luck would usually explain on "
        f"these forecasts{caveat}.",
    )
