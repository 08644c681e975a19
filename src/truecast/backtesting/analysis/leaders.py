"""Who is best, in a sentence that claims no more than the leaderboard shows."""

from collections.abc import Callable

from truecast.backtesting.analysis.leaderboard import Leaderboard
from truecast.core.text import in_a_sentence
from truecast.reporting.formats import count
from truecast.scoring.intervals import ENOUGH_EVENTS


def on_leaders(leaderboard: Leaderboard, shown: Callable[[str], str] = str) -> str:
    """`shown` prepares a name for where the sentence will stand."""
    first, *others = leaderboard.standings
    name = shown(first.forecaster)
    if leaderboard.copies:
        copies = _listed([shown(each) for each in leaderboard.copies])
        return f"No leader can be named, since {copies} may only be a copy of the result."
    if not any(standing.compared for standing in others):
        return "No event was answered by two forecasters, so nobody can be ranked."
    if not first.rank:
        return "Nobody answered enough events to be ranked."
    if not others[0].rank:
        return f"Only {name} answered enough events to be ranked."
    if upset := leaderboard.upset:
        return _on_upset(leaderboard, name, shown(upset.rival))
    if others[0].rank == 1:
        level = [shown(each.forecaster) for each in leaderboard.standings if each.rank == 1]
        return f"No leader can be named: {_listed(level)} have the same score."
    if first.compared < ENOUGH_EVENTS:
        return (
            f"{name} is first so far, but met the others on only {count(first.compared, 'event')}, "
            "which is too few to judge."
        )
    if close := [shown(each) for each in leaderboard.contenders[1:]]:
        return (
            f"{name} leads the forecasters, but it is too close to call against {_listed(close)}."
        )
    if all(standing.rank for standing in others):
        return f"{name} is clearly ahead."
    return f"{name} is clearly ahead, among those who answered enough events to be ranked."


def _on_upset(leaderboard: Leaderboard, first: str, rival: str) -> str:
    assert leaderboard.upset
    _, shared, won = leaderboard.upset
    events = f"{count(shared, 'event')} that they share"
    where = f"on all {events}" if won == shared else f"over the {events}"
    score = "total" if leaderboard.rank_by == "total" else "average"
    return (
        f"No leader can be named. {first} has the best {score}, but {rival} did better than "
        f"{first} {where}. Their ranks come from answering different events."
    )


def _listed(names: list[str]) -> str:
    if len(names) > 3:
        names = [*names[:2], count(len(names) - 2, "other")]
    return in_a_sentence(names)
