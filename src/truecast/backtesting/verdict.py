"""The conclusion, in plain sentences. It rests on one comparison, chosen before any was made."""

from typing import Literal, NamedTuple

from truecast.backtesting.contest import MEAN, Contest
from truecast.backtesting.leaderboard import Leaderboard
from truecast.reporting import formats


class Verdict(NamedTuple):
    code: Literal["better", "worse", "no_difference", "nothing_to_learn"]
    headline: str
    text: str


def reach_verdict(contest: Contest, leaderboard: Leaderboard) -> Verdict:
    verdict = _on_first_learner(contest)
    closing = _on_leaders(leaderboard)
    if contest.not_run:
        closing += "".join(
            f"; {label} could not run, because {reason}"
            for label, reason in contest.not_run.items()
        )
    return verdict._replace(text=f"{verdict.text} {closing}.")


def _on_first_learner(contest: Contest) -> Verdict:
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
    scores = f"a Brier score of {first.brier:.4f} against {first.brier - first.difference:.4f}"
    if first.interval:
        scores += f" (95% interval for the difference: {formats.interval(first.interval)})"
    if first.interval and first.interval[1] < 0:
        caveat = "" if first.truthful else ", but it gives forecasters a reason to shade them"
        return Verdict(
            "better",
            f"{name} beat {baseline}",
            f"{name} beat {baseline}, with {scores}. That is more than luck would usually explain "
            f"on these forecasts{caveat}.",
        )
    if first.interval and first.interval[0] > 0:
        return Verdict(
            "worse",
            f"{name} did worse than {baseline}",
            f"{name} did worse than {baseline}, with {scores}. Keep using {baseline}.",
        )
    return Verdict(
        "no_difference",
        "No difference shown",
        f"No difference was shown between {name} and {baseline}, with {scores}. On accuracy "
        f"alone, keep using {baseline}.",
    )


def _on_leaders(leaderboard: Leaderboard) -> str:
    if not leaderboard.contenders:
        return "Nobody answered enough events to be ranked"
    leader, *close = leaderboard.contenders
    if not close:
        rivals = any(standing.rank for standing in leaderboard.standings[1:])
        return f"{leader} is clearly ahead" if rivals else f"Only {leader} could be ranked"
    if len(close) > 3:
        close = [*close[:2], formats.count(len(close) - 2, "other")]
    listed = f"{', '.join(close[:-1])} and {close[-1]}" if len(close) > 1 else close[0]
    return f"{leader} leads the forecasters, but it is too close to call against {listed}"
