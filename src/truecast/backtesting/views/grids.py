"""A backtest's introduction and tables, as text for the terminal, the notebook and the page."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from truecast.backtesting.analysis.findings import Findings
from truecast.backtesting.analysis.hindsight import Hindsight
from truecast.backtesting.analysis.leaderboard import Leaderboard, Standing
from truecast.backtesting.analysis.scored import MEAN, Scored
from truecast.backtesting.views.hiring import spending_grid
from truecast.core.option_names import named
from truecast.engine.record import DROP_REASONS, Record
from truecast.reporting import formats, glossary
from truecast.reporting.distributions import is_ordered
from truecast.reporting.formats import Columns, Grid, count, grid_of
from truecast.reporting.glossary import ERROR, RANGE, RELATIVE, TIME, TOTAL, WEIGHT
from truecast.scoring.intervals import ENOUGH_EVENTS, paired


def summary(record: Record) -> str:
    return (
        f"{count(len(record.reports), 'forecast')} by "
        f"{count(len(record.forecasters), 'forecaster')} on {count(len(record.events), 'event')}."
    )


def introduction(findings: Findings) -> str:
    """What was replayed, what was left out, and what had to be assumed."""
    record = findings.record
    sentences = [summary(record)]
    if record.dropped:
        sentences.append(f"Not scored: {with_reasons(record.dropped)}.")
    if findings.leaderboard.is_over_time and record.dropped.keys() & {"superseded", "withdrawn"}:
        sentences.append(
            "The leaderboard does count a replaced or withdrawn forecast, while it stood."
        )
    if not record.knows_resolutions:
        sentences.append(
            f"With no {named('resolves_at')}, each outcome is taken as known before the next "
            "event closes."
        )
    return " ".join(sentences)


def with_reasons(dropped: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} ({DROP_REASONS[why]})" for why, number in dropped.items())


def _gain(gain_percent: float | None) -> str:
    return "the same" if gain_percent == 0 else formats.error_saved(gain_percent)


def _interval(bounds: Sequence[float] | None, n_events: int) -> str:
    if n_events < ENOUGH_EVENTS:
        return "too few"
    return formats.interval(bounds) or "cannot tell"


def _scale(record: Record) -> str:
    if not record.reports.are_chances:
        return f"{ERROR.sentence()} Lower is better."
    if not record.has_options:
        return "Error is the Brier score: 0 is perfect, and always saying 50% scores 0.25."
    scale = (
        "Error is the Brier score: 0 is perfect, 1 is the worst, and giving every option the same "
        f"chance would have scored {record.even_loss:.4f}."
    )
    has_order = any(is_ordered(question) for question, _ in record.alike)
    return f"{scale} {glossary.RANKED_PROBABILITY}" if has_order else scale


def forecasts_grid(findings: Findings) -> Grid:
    return Grid(
        "Three ways to combine the forecasts",
        ["forecast", ERROR.name, "against the plain mean"],
        [
            [name, f"{each.error:.6f}", _gain(each.gain_percent) if each.baseline else "–"]
            for name, each in findings.comparison.forecasts.items()
        ],
        note=f"{_scale(findings.record)} {glossary.explained(*glossary.FORECASTS.values())}",
    )


def specialist_grids(findings: Findings, shown: Callable[[str], str] = str) -> list[Grid]:
    """There are none by default. `shown` prepares a name to stand among other words."""
    comparison = findings.comparison
    grids = [_members_grid(comparison.members)] if comparison.members else []
    if findings.hindsight:
        grids.append(_hindsight_grid(findings.hindsight, comparison.mean, shown))
    if comparison.compares_rules:
        by_baseline = [
            scored
            for baseline in comparison.baselines
            for scored in comparison.strategies
            if (scored.baseline or scored.name) == baseline.name
        ]
        grids.append(_rules_grid(by_baseline))
        hirers = [scored for scored in by_baseline if scored.played.purchases]
        if len(hirers) > 1 or hirers[0].purchases.cost is not None:
            grids.append(spending_grid(hirers))
    return grids


def _members_grid(members: Sequence[Scored]) -> Grid:
    return Grid(
        "The consensus's members",
        ["member", ERROR.name, "difference", RANGE.name],
        [[member.name, *_scores(member, member.name == MEAN)] for member in members],
        note="Each is compared with the plain mean. Picking the best afterwards flatters it.",
        ranges=(3,),
    )


def _scores(scored: Scored, is_baseline: bool) -> list[str]:
    if is_baseline:
        return [f"{scored.error:.6f}", "baseline", ""]
    interval = _interval(scored.interval, len(scored.played.losses))
    return [f"{scored.error:.6f}", formats.signed(scored.difference), interval]


def _rules_grid(strategies: Sequence[Scored]) -> Grid:
    """Each baseline must come just before those that are compared with it."""
    return Grid(
        "Other rules",
        ["rule", "truthful", ERROR.name, "difference", RANGE.name],
        [
            [
                formats.learner(scored.name, scored.parameters),
                formats.yes_no(scored.truthful) or ("" if scored.baseline is None else "unknown"),
                *_scores(scored, scored.baseline is None),
            ]
            for scored in strategies
        ],
        note="Lower is better. Each is compared with the baseline above it. Under a truthful rule, "
        "honest forecasts earn the most weight; wsu is the one that moves credit. η is how fast a "
        "rule learns, and γ how often it hires at random. A hiring rule pays for one forecast per "
        "event, and a panel for one per seat at most.",
        ranges=(4,),
    )


def _hindsight_grid(hindsight: Hindsight, mean: Scored, shown: Callable[[str], str]) -> Grid:
    """It shows only the gain, since an error beside a name would be taken for that person's own."""
    parts = [f"{weight:.0%} {shown(name)}" for name, weight in hindsight.best_blend.items()]
    blend = ", ".join(parts[:3]) + (f" and {len(parts) - 3} more" if len(parts) > 3 else "")
    best = shown(hindsight.best_forecaster)
    plans = {
        f"copy one forecaster ({best})": hindsight.best_forecaster_brier,
        f"mix in fixed parts ({blend})": hindsight.best_blend_brier,
    }
    gaps = paired(np.array(list(plans.values())), np.array(mean.error)).tolist()
    return Grid(
        "Only with hindsight: not a ranking",
        ["a plan picked after seeing every outcome", "error against the plain mean"],
        [[plan, _gain(mean.as_gain(gap))] for plan, gap in zip(plans, gaps, strict=True)],
        note="Nobody could have picked these in advance. Each plan covers every event, with the "
        "plain mean standing in for anyone absent, so it favours those who answered many.",
    )


def leaderboard_grid(leaderboard: Leaderboard, most: int | None = None) -> Grid:
    def if_compared(standing: Standing, value: float, decimals: int) -> str:
        return formats.signed(value, decimals) if standing.compared else "–"

    columns: Columns[Standing] = {
        "#": lambda row: str(row.rank or "–"),
        "forecaster": lambda row: row.forecaster,
        RELATIVE.name: lambda row: if_compared(row, row.relative_brier, 4),
        RANGE.name: lambda row: _interval(row.interval, row.compared),
        TOTAL.name: lambda row: if_compared(row, row.total_relative_brier, 2),
        ERROR.name: lambda row: f"{row.brier:.4f}",
        "events": lambda row: f"{row.events:,}",
        TIME.name: lambda row: formats.percent(row.time_covered or 0),
        WEIGHT.name: lambda row: formats.percent(row.weight),
        "prize": lambda row: f"{row.prize:,.2f}",
    }
    only_if = {
        TOTAL.name: leaderboard.rank_by == "total" or leaderboard.prize,
        TIME.name: leaderboard.is_over_time,
        "prize": leaderboard.prize,
    }
    grid = grid_of("Who is best", leaderboard.standings[:most], columns, only_if=only_if)
    terms = [term for term in (RELATIVE, RANGE, TOTAL, TIME, WEIGHT) if term.name in grid.header]
    note = " ".join([glossary.explained(*terms), *_leaderboard_notes(leaderboard, most)])
    return grid._replace(words=(1,), note=note, ranges=(3,))


def _leaderboard_notes(leaderboard: Leaderboard, most: int | None) -> Iterator[str]:
    standings = leaderboard.standings
    yield f"Ranks go by {leaderboard.rank_by}, since error alone favours taking easy events."
    if leaderboard.is_over_time:
        yield "Each forecast counts for as long as it stood. Weight goes by those at the lock."
    if any(standing.compared < standing.events for standing in standings):
        yield "An event that only one person answered does not count towards a rank."
    if any(standing.rank is None for standing in standings):
        yield f"A rank takes {count(leaderboard.min_events, 'shared event')}."
    if leaderboard.assumes_independence:
        yield "Most events closed together, so the ranges may be too narrow."
    if leaderboard.prize:
        yield leaderboard.prize.to_dict()["text"]
    if most and len(standings) > most:
        yield f"{named('leaderboard_out', 'FILE')} saves all {len(standings):,}."
