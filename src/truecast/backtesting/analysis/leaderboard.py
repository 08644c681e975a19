"""A backtest's ranks and prizes, over the events of its period."""

from collections.abc import Callable
from typing import Any, NamedTuple

from truecast.backtesting.analysis.compared import error_ratios
from truecast.backtesting.analysis.quantile_checks import checks_of
from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.times import from_microseconds, in_words, read_zone
from truecast.engine.record import Record
from truecast.reporting import standings as words
from truecast.reporting.standings import PrizeTerms
from truecast.scoring.judging import Judgement, Rules
from truecast.scoring.leaders import Interval
from truecast.scoring.period import Limit, Period, read_limit
from truecast.scoring.prizes import OnlyHistory, Prize, PrizeClaims, claims_on
from truecast.tables.cells import time_in
from truecast.tables.options import ReadingOptions

#: Those that a row can have, in order. The last four depend on the options.
KEYS = (
    *("rank", "forecaster", "skill", "skill_interval", "events", "took_part", "coverage", "brier"),
    *("relative_brier", "interval", "weight", "total_relative_brier", "twins"),
    *("time_covered", "presence", "bankroll", "prize"),
)


class Award(NamedTuple):
    prize: Prize
    claims: PrizeClaims
    #: The events of the period that are imported history.
    left_out: int

    def terms(self, shown: Callable[[str], str] = str) -> PrizeTerms:
        return words.prize_terms(*self, shown=shown)

    @property
    def rows(self) -> list[dict[str, Any]]:
        return words.prize_rows(self.claims, self.prize.cents)


class Leaderboard(NamedTuple):
    judgement: Judgement
    #: The accounts that took part, best first, and a row for each.
    accounts: list[int]
    rows: list[dict[str, Any]]
    award: Award | None
    #: The scored events that locked outside the period.
    outside: int

    @property
    def is_over_time(self) -> bool:
        return self.judgement.contest.spells is not None

    @property
    def contenders(self) -> list[str]:
        names, entrants = self.judgement.standings.names, self.judgement.standings.entrants
        leading = self.judgement.lead.contenders
        return [names[x] for entrant in leading for x in self.accounts if entrants[x] == entrant]

    def show_weights(self, weights: Floats) -> None:
        """They are no part of the ranking. A saved leaderboard has them, to start a pool from."""
        for account, row in zip(self.accounts, self.rows, strict=True):
            if account < len(weights):
                row["weight"] = float(weights[account])

    def on_leaders(self, shown: Callable[[str], str] = str) -> str:
        return words.on_leaders(self.judgement.standings, self.judgement.lead, shown)


def period_in(record: Record, since: Limit, until: Limit, options: ReadingOptions) -> Period:
    """Where the table counts rounds, so does the period."""
    order = options.get("date_order")

    def limit(end: str, given: Limit) -> int | None:
        if record.dated or given in (None, ""):
            return read_limit(end, given, order, read_zone(options.get("zone")))
        if not record.knows_locks:
            raise InputError(f"{named(end)} needs lock times. Name them with {named('locks_at')}")
        time, clock = time_in(str(given), order or "day-first")
        if clock != "counted":
            raise InputError(
                f"the table's lock times are plain numbers, so {named(end)} must be one too"
            )
        return time

    period = Period.checked(limit("since", since), limit("until", until))
    if not (period.covers(record.contest.locks) & (record.contest.weights > 0)).any():
        first, last = (
            in_words(from_microseconds(time)) if record.dated else f"{time / 1e6:g}"
            for time in record.contest.locks[[0, -1]].tolist()
        )
        raise InputError(
            f"no event that counts locked in that period. They run from {first} to {last}"
        )
    return period


def rank_forecasters(
    record: Record, period: Period, rules: Rules, prize: Prize | None
) -> Leaderboard:
    contest, award = record.contest, None
    is_within = period.covers(contest.locks)
    counts = is_within & (contest.weights > 0)
    judgement = Judgement(contest, rules, counts)
    if prize:
        is_paid = counts & period.for_a_prize(contest)
        if not is_paid.any():
            raise OnlyHistory
        left_out = int((counts & ~is_paid).sum())
        paid = Judgement(contest, rules, is_paid) if left_out else judgement
        award = Award(prize, claims_on(paid, prize.rule), left_out)
    standings = judgement.standings
    accounts = [x for x in standings.accounts if standings.totals.events[standings.entrants[x]]]
    rows = [_row(judgement, account) for account in accounts]
    _add_figures_at_the_lock(record, period, accounts, rows)
    if award:
        _add_prizes(rows, award)
    return Leaderboard(judgement, accounts, rows, award, int((~is_within).sum()))


def _row(judgement: Judgement, account: int) -> dict[str, Any]:
    standings = judgement.standings
    row, entrant = words.figures_of(standings, account), standings.entrants[account]
    row |= {
        "skill_interval": _as_list(judgement.skill_interval(entrant)),
        "coverage": row["events"] / standings.n_events,
        "relative_brier": row["relative_brier"] or 0.0,
        "interval": _as_list(judgement.relative_interval(entrant)),
        "weight": 0.0,
    }
    if judgement.contest.spells:
        row["time_covered"] = row["took_part"] / row["coverage"]
    return {key: row[key] for key in KEYS if key in row}


def _add_figures_at_the_lock(
    record: Record, period: Period, accounts: list[int], rows: list[dict[str, Any]]
) -> None:
    counts, more = period.covers(record.locks), list[dict[str, Any]]()
    if record.numbers:
        more = checks_of(record, record.reports, record.event_of, record.authors, counts)
    if record.compared:
        ratios = error_ratios(record, record.compared[0], counts)
        more = [{"error_ratio": x} | (more[n] if more else {}) for n, x in enumerate(ratios)]
    for account, row in zip(accounts, rows, strict=True) if more else ():
        row |= more[account] if account < len(more) else dict.fromkeys(more[0])


def _as_list(interval: Interval) -> list[float] | None:
    return None if interval is None else list(interval)


def _add_prizes(rows: list[dict[str, Any]], award: Award) -> None:
    nothing = {"prize": 0.0}
    if award.claims.presence is not None:
        nothing = {"presence": 0.0, "bankroll": 1.0} | nothing
    paid = {row["forecaster"]: row for row in award.rows}
    for row in rows:
        row |= {key: paid.get(row["forecaster"], nothing)[key] for key in nothing}
