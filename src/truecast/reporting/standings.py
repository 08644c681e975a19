"""What is said of standings and prizes, alike in a backtest, a pool and the site.

`shown` prepares a name to stand among other words.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from typing_extensions import TypedDict

from truecast.core.money import as_money
from truecast.core.text import in_a_sentence, some_of
from truecast.reporting import formats, glossary
from truecast.reporting.formats import Columns, Grid, count, grid_of
from truecast.reporting.numbers import score_in
from truecast.scoring.intervals import ENOUGH_EVENTS
from truecast.scoring.judging import Standings
from truecast.scoring.leaders import Lead
from truecast.scoring.prizes import PRIZE_RULES, Prize, PrizeClaims

_Shown: TypeAlias = Callable[[str], str]
#: A row of a leaderboard, of a pool's standings, or of its prizes.
_Row: TypeAlias = Mapping[str, Any]

_MOST_NAMED = 5
_AMONG_HIRES = (
    "This pool hires, so only the hires are scored, and a sole hire has nobody to beat. Outcomes "
    "decide who is hired later, so honest forecasts are not promised to earn the most."
)


def figures_of(standings: Standings, account: int) -> dict[str, Any]:
    """The keys that a leaderboard's row and a pool's have in common."""
    totals, entrant = standings.totals, standings.entrants[account]
    events, compared = int(totals.events[entrant]), totals.compared[entrant]
    return {
        "rank": standings.ranking.ranks[entrant],
        "forecaster": standings.names[account],
        "skill": standings.ranking.skills[entrant],
        "events": events,
        "took_part": float(totals.stood[entrant] / max(standings.n_events, 1)),
        "brier": float(totals.losses[entrant] / totals.weights[entrant]) if events else None,
        "relative_brier": float(totals.relative[entrant] / totals.compared_weights[entrant])
        if compared
        else None,
        "total_relative_brier": float(totals.relative[entrant]),
        "twins": standings.twins_of(account),
    }


def marked_name(row: _Row) -> str:
    marks = ["twin"] * bool(row["twins"]) + [row.get("status", "member")]
    return " ".join([row["forecaster"], *(f"({mark})" for mark in marks if mark != "member")])


def events_and_share(row: _Row) -> str:
    return f"{row['events']:,} ({formats.whole_percent(row['took_part'])})"


def on_leaders(standings: Standings, lead: Lead, shown: _Shown = str) -> str:
    """Who is best, claiming no more than is shown."""
    ranking, compared = standings.ranking, standings.totals.compared
    if not compared.any():
        return "No event was answered by two forecasters at once, so nobody can be ranked."
    (first, second, *_), ranks = ranking.order, ranking.ranks
    name = shown(standings.label(first))
    if not ranks[first]:
        return "Nobody took part enough to be ranked."
    if not ranks[second]:
        return f"Only {name} took part enough to be ranked."
    if upset := lead.upset:
        events = f"{count(upset.shared, 'event')} that they share"
        where = f"on all {events}" if upset.won == upset.shared else f"over the {events}"
        score = "average" if standings.rules.rank_by == "relative" else standings.rules.rank_by
        return (
            f"No leader can be named. {name} has the best {score}, but "
            f"{shown(standings.label(upset.rival))} did better than {name} {where}. Their ranks "
            "come from answering different events."
        )
    if ranks[second] == 1:
        level = [shown(standings.label(each)) for each in ranking.order if ranks[each] == 1]
        return f"No leader can be named: {a_few(level)} have the same score."
    if compared[first] < ENOUGH_EVENTS:
        return (
            f"{name} is first so far, but met the others on only "
            f"{count(int(compared[first]), 'event')}, which is too few to judge."
        )
    if not lead.is_clear:
        close = a_few([shown(standings.label(each)) for each in lead.contenders[1:]])
        return f"{name} leads the forecasters, but it is too close to call against {close}."
    if np.count_nonzero(standings.totals.events) == standings.n_ranked:
        return f"{name} is clearly ahead."
    return f"{name} is clearly ahead, among those who took part enough to be ranked."


def a_few(names: Sequence[str]) -> str:
    return in_a_sentence([*names[:2], count(len(names) - 2, "other")] if names[3:] else names)


def on_ranks(
    standings: Standings, *, over_time: bool, event: str = "event", shown: _Shown = str
) -> Iterator[str]:
    """What a reader needs to know of these standings in particular."""
    ranking, totals, names = standings.ranking, standings.totals, standings.names
    if totals.compared.any() and not any(skill is not None for skill in ranking.skills):
        yield "The crowd never erred, so no skill can be shown. Ranks go by who came closest to it."
    if (totals.compared < totals.events).any():
        yield f"Being alone on {'an' if event == 'event' else 'a'} {event} counts for nothing."
    if np.count_nonzero(totals.events) > standings.n_ranked:
        needed = ranking.min_events
        span = f", and time beside them that adds up to {needed / 4:g} of those" * over_time
        yield f"A rank takes {count(needed, event)} that others answered too{span}."
    yield from on_twins(standings, shown)
    pairs = [
        f"{shown(names[rival])} for {shown(names[own])}" for own, rival in standings.whole_crowds
    ]
    if pairs:
        yield (
            f"One account was the whole crowd on over a third of someone's {event}s, and if it "
            f"is a dummy, it flatters their skill: {some_of(pairs, _MOST_NAMED)}."
        )


def on_twins(standings: Standings, shown: _Shown = str) -> Iterator[str]:
    groups = [
        some_of([standings.names[each] for each in group], _MOST_NAMED, shown)
        for group in standings.twins
    ]
    more = f"; and {count(len(groups) - _MOST_NAMED, 'more group')}" if groups[_MOST_NAMED:] else ""
    treatment = {
        None: "No prize is divided until it is settled whether they are one entrant.",
        "merge": "Each group counts as one entrant, and shares a rank and a prize.",
        "separate": "They count as different people.",
    }[standings.rules.twins]
    if groups:
        yield (
            f"Twins gave almost the same forecasts: {'; '.join(groups[:_MOST_NAMED])}{more}. "
            + treatment
        )


class PrizeTerms(TypedDict):
    """The prize goes by so many `events`, and `left_out` that many more as imported history."""

    pot: float
    rule: str
    truthful: bool
    text: str
    events: int
    left_out: int


def prize_terms(
    prize: Prize,
    claims: PrizeClaims,
    left_out: int,
    *,
    among_hires: bool = False,
    shown: _Shown = str,
) -> PrizeTerms:
    rule = PRIZE_RULES[prize.rule]
    sentences = [
        f"The prizes add up to {as_money(prize.cents)}, by the {prize.rule} rule. {rule.pays}",
        *_on_taking_part(claims, claims.divided(prize.cents), shown),
        *on_twins(claims.standings, shown),
        _AMONG_HIRES if among_hires else rule.rewards,
    ]
    return {
        "pot": prize.cents / 100,
        "rule": prize.rule,
        "truthful": rule.truthful and not among_hires,
        "text": " ".join(sentences),
        "events": claims.standings.n_events,
        "left_out": left_out,
    }


def _on_taking_part(claims: PrizeClaims, cents: list[int], shown: _Shown) -> Iterator[str]:
    if claims.presence is None:
        return
    standings = claims.standings
    if not claims.has_a_clear_leader:
        moved_by_bankrolls = abs(claims.parts - claims.presence / claims.presence.sum()).sum() / 2
        among = "" if moved_by_bankrolls < 1 / 4 else " among the leaders"
        yield f"Nobody is clearly ahead, so{among} the prizes mostly follow taking part, and luck."
    paid, presence = (
        np.bincount(standings.entrants, x, len(cents)) for x in (cents, claims.presence)
    )
    first, most = standings.ranking.order[0], max(standings.ranking.order, key=paid.__getitem__)
    if standings.ranking.ranks[first] and standings.ranking.ranks[most] != 1:
        why = "took part more" if presence[most] > presence[first] else "won more of their bets"
        yield (
            f"{shown(standings.label(first))} ranks first, but gets less than "
            f"{shown(standings.label(most))}, who {why}."
        )


def prize_rows(claims: PrizeClaims, pot: int) -> list[dict[str, Any]]:
    """For each account that took part, largest first."""
    standings, cents = claims.standings, claims.divided(pot)
    rows = [
        figures_of(standings, account)
        | {
            "presence": None if claims.presence is None else float(claims.presence[account]),
            "bankroll": None if claims.bankrolls is None else float(claims.bankrolls[account]),
            "prize": cents[account] / 100,
        }
        for account in sorted(standings.accounts, key=lambda each: -cents[each])
    ]
    return [row for row in rows if row["events"]]


def prizes_grid(terms: PrizeTerms, rows: Sequence[_Row]) -> Grid:
    is_merit = terms["rule"] == "merit"
    columns: Columns[_Row] = {
        "forecaster": marked_name,
        "rank": lambda row: str(row["rank"] or "–"),
        "events": lambda row: f"{row['events']:,}",
        glossary.TOTAL.name: lambda row: formats.signed(
            round(score_in(row, "total_relative_brier"), 12), 2
        ),
        glossary.PRESENCE.name: lambda row: f"{row['presence']:,.3f}",
        glossary.BANKROLL.name: lambda row: formats.bankroll(row["bankroll"]),
        "prize": lambda row: f"{row['prize']:,.2f}",
    }
    merits = glossary.PRESENCE, glossary.BANKROLL
    explained = glossary.explained(*(merits if is_merit else (glossary.TOTAL, glossary.RELATIVE)))
    only_if = {glossary.TOTAL.name: not is_merit} | {term.name: is_merit for term in merits}
    title = f"Prizes for {count(terms['events'], 'event')}"
    return grid_of(title, rows, columns, only_if=only_if, note=f"{terms['text']}\n{explained}")


def on_history(left_out: int, paid: int) -> Iterator[str]:
    if left_out:
        yield (
            f"Events that were imported already resolved, and so earn no prize: {left_out:,}. They "
            "count only if the period is given a start before them."
        )
    if paid:
        yield (
            "Events that were imported already resolved, and earn prizes since the period starts "
            f"before them: {paid:,}. One that had no date counts as locked when it was imported."
        )
