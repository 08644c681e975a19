"""The backtest, from a table to a result."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any, Literal, TypeAlias

from truecast.backtesting import example as simulated
from truecast.backtesting.contest import run_contest
from truecast.backtesting.hindsight import in_hindsight
from truecast.backtesting.leaderboard import rank_forecasters
from truecast.backtesting.result import Backtest
from truecast.core.checks import whole_number
from truecast.core.errors import InputError
from truecast.core.progress import Progress, no_progress
from truecast.files.outputs import check_writable
from truecast.kernels.streams import checked_seed
from truecast.learners.registry import choose
from truecast.mechanisms.registry import check_poolable
from truecast.tables.layout import Layout
from truecast.tables.reading import read_record

DEFAULT_LEARNERS = ("wsu", "hedge", "chord-exp3", "wsu-ux", "exp3")

_OneOrMore: TypeAlias = str | float | Iterable[str | float] | None


def _texts(values: _OneOrMore) -> list[str]:
    if values is None:
        return []
    is_several = isinstance(values, Iterable) and not isinstance(values, str)
    return [str(value) for value in values] if is_several else [str(values)]  # type: ignore[union-attr]


def backtest(
    table: Any = None,
    *,
    example: bool = False,
    event: str | None = None,
    forecaster: str | None = None,
    probability: str | None = None,
    outcome: str | None = None,
    locks_at: str | None = None,
    resolves_at: str | None = None,
    submitted_at: str | None = None,
    outcomes: Any = None,
    sheet: str | None = None,
    outcomes_sheet: str | None = None,
    ignore: _OneOrMore = None,
    missing: _OneOrMore = None,
    percent: bool = False,
    yes: _OneOrMore = None,
    no: _OneOrMore = None,
    void: _OneOrMore = None,
    date_order: Literal["day-first", "month-first"] | None = None,
    similar_names: Literal["merge", "separate"] | None = None,
    repeats: Literal["first", "last"] | None = None,
    drop_event: _OneOrMore = None,
    drop_ragged: bool = False,
    learner: str | Iterable[str] | None = None,
    min_events: int | None = None,
    seed: int | None = 0,
    report: str | PathLike[str] | None = None,
    forecasts_out: str | PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Backtest:
    """Replay past forecasts under each learner, with no look-ahead, and compare with baselines.

    `table` and `outcomes` are paths, or pandas or polars frames. The keywords are the options of
    `truecast backtest`, and one that repeats there takes a list here. The verdict is about the
    first learner.

    >>> backtest(example=True, learner="wsu").verdict.code
    'better'
    """
    if example == (table is not None):
        raise InputError("give either a table of forecasts or --example")
    layout = Layout(
        event=event,
        forecaster=forecaster,
        probability=probability,
        outcome=outcome,
        locks_at=locks_at,
        resolves_at=resolves_at,
        submitted_at=submitted_at,
        outcomes=outcomes,
        sheet=sheet,
        outcomes_sheet=outcomes_sheet,
        ignore=_texts(ignore),
        missing=_texts(missing),
        percent=percent,
        yes=_texts(yes),
        no=_texts(no),
        void=_texts(void),
        date_order=date_order,
        similar_names=similar_names,
        repeats=repeats,
        drop_event=_texts(drop_event),
        drop_ragged=drop_ragged,
    )
    distinct = {str(choice): choice for choice in map(choose, _texts(learner) or DEFAULT_LEARNERS)}
    for choice in distinct.values():
        check_poolable(choice)
    if min_events is not None:
        min_events = whole_number("min_events", min_events, 1)
    seed, progress = checked_seed(seed), progress or no_progress
    check_writable(report, table, outcomes, forecasts_out)
    check_writable(forecasts_out, table, outcomes)

    record = read_record(simulated.example_season() if example else table, layout, progress)
    if example:
        record = replace(record, source=simulated.SOURCE, warnings=[simulated.WARNING])
    contest = run_contest(record, list(distinct.values()), seed, progress)
    assert contest.wsu.weights is not None
    progress("Ranking", 0, 1)
    leaderboard = rank_forecasters(record, contest.wsu.weights[-1], min_events)
    result = Backtest(record, contest, leaderboard, in_hindsight(record))
    progress("Ranking", 1, 1)
    if report is not None:
        result.write_report(report)
    if forecasts_out is not None:
        result.write_forecasts(forecasts_out)
    return result
