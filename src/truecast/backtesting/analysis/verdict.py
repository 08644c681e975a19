"""How the first learner did against its baseline. Judging only the first limits luck's part."""

from typing import Literal, NamedTuple, TypeAlias

from truecast.backtesting.analysis.advice import WORTH_HAVING
from truecast.backtesting.analysis.comparison import Comparison
from truecast.backtesting.analysis.leaderboard import Leaderboard
from truecast.backtesting.analysis.scored import InMoney, Scored
from truecast.reporting import formats
from truecast.scoring.intervals import ENOUGH_EVENTS

_Code: TypeAlias = Literal["better", "worse", "no_difference", "nothing_to_learn"]
#: By whether the rule is truthful.
_CAVEATS = {
    True: "",
    False: ", but it gives forecasters a reason to shade them",
    None: ", but it is not known to keep forecasters honest here",
}


class Verdict(NamedTuple):
    code: _Code
    headline: str
    text: str


def reach_verdict(comparison: Comparison, leaderboard: Leaderboard) -> Verdict:
    verdict = on_first_learner(comparison)
    absent = (f"{label} could not run, because {why}." for label, why in comparison.not_run.items())
    return verdict._replace(text=" ".join([verdict.text, leaderboard.on_leaders(), *absent]))


class _Difference(NamedTuple):
    scores: str
    interval: tuple[float, float] | None
    gain_percent: float | None


def _in_error(scored: Scored) -> _Difference:
    assert scored.difference is not None
    own, other = formats.told_apart(scored.error, scored.error - scored.difference)
    return _Difference(f"an error of {own} against {other}", scored.interval, scored.gain_percent)


def _in_money(money: InMoney) -> _Difference:
    own, difference, interval = money
    assert difference is not None
    other = own - difference
    scores = f"errors and fees of {formats.money(own)} an event against {formats.money(other)}"
    return _Difference(scores, interval, -100 * difference / other if other > 0 else None)


def on_first_learner(comparison: Comparison) -> Verdict:
    first = comparison.learners[0]
    if comparison.anything_to_learn:
        return verdict_of(first)
    return Verdict(
        "nothing_to_learn",
        "Nothing could be learned in time",
        f"No outcome arrived before the last event locked, so {first.label} had nothing to learn "
        f"from and did just what {first.baseline_in_words} does. Judging it takes events that lock "
        "after earlier ones have resolved.",
    )


def verdict_of(scored: Scored) -> Verdict:
    name, baseline = scored.label, scored.baseline_in_words
    scores, interval, gain = _in_money(scored.money) if scored.money else _in_error(scored)
    low, high = interval or (0.0, 0.0)
    code: _Code = "better" if high < 0 else "worse" if low > 0 else "no_difference"
    if len(scored.played.losses) < ENOUGH_EVENTS:
        text = (
            f"There are too few events to judge {name} against {baseline}. So far it has {scores}."
        )
        return Verdict(code, "Too few events to judge", text)
    if formats.signed(low) != formats.signed(high):
        scores += f" (95% range for the difference: {formats.interval(interval)})"
    if code == "no_difference":
        return Verdict(
            code,
            "No difference shown",
            f"No difference was shown between {name} and {baseline}, with {scores}.",
        )
    if gain is not None and abs(gain) < WORTH_HAVING:
        measure = "cost" if scored.money else "error"
        return Verdict(
            code,
            "No difference that matters",
            f"{name} had {formats.error_saved(gain)} {measure} than {baseline}, which is "
            "too small a difference to matter.",
        )
    if code == "worse":
        headline = f"{name} did worse than {baseline}"
        return Verdict(code, headline, f"{headline}, with {scores}.")
    return Verdict(
        code,
        f"{name} beat {baseline}",
        f"{name} beat {baseline}, with {scores}. That is more than luck would usually explain on "
        f"these forecasts{_CAVEATS[scored.truthful]}.",
    )
