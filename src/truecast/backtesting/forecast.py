"""The combined forecast of every open event, after learning from the resolved ones."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from truecast.backtesting.analysis.advice import advise
from truecast.backtesting.analysis.comparison import fading_warnings, score_consensus
from truecast.backtesting.replay.blends import Blends, play_blends
from truecast.backtesting.views.exports import OPEN_FORECASTS
from truecast.backtesting.views.grids import with_reasons
from truecast.backtesting.views.open_events import as_rows, open_grid
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.progress import Progress, no_progress
from truecast.core.text import listed
from truecast.engine.calendar import Calendar
from truecast.engine.record import Record
from truecast.files.csv_tables import as_csv, no_csv
from truecast.files.outputs import PLOT, AnyPath, Output, checked_output
from truecast.learners.registry import choose
from truecast.mechanisms.registry import check_runnable
from truecast.reporting import glossary, terminal
from truecast.reporting.formats import Grid, count
from truecast.reporting.pages import render
from truecast.tables.options import (
    ReadingOptions,
    checked_options,
    rereadable,
    takes_reading_options,
)
from truecast.tables.read import read_record
from truecast.tables.sources.finding import files_on_disk

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EVENTS_SHOWN, _EVENTS_PLOTTED = 1000, 30


class Forecast:
    """The result of `forecast`. In a notebook it shows its table."""

    def __init__(self, record: Record, blends: Blends, inputs: Sequence[Path]) -> None:
        self._source, self._open, self._inputs = record.source, blends.open, inputs
        self._advice = None
        if record.events:
            self._advice = advise(score_consensus(record, blends), record.doubts)
        self._unused = {why: n for why, n in record.dropped.items() if why != "unresolved_event"}
        #: The number of resolved events.
        self.learned_from = len(record.events)
        self.warnings = list(record.warnings)
        if not self._open:
            self.warnings.append(
                "No event is open, so there is nothing to forecast. An open event has forecasts, "
                "and a blank outcome."
            )

    @property
    def open(self) -> pd.DataFrame:
        """Each open event, how many forecast it, and its `consensus`, `wsu` and `mean`.

        An event with options has a row for each `option`.
        """
        header, rows = as_rows(self._open)
        return pd.DataFrame(rows, columns=header)

    def to_dict(self) -> dict[str, Any]:
        """Return what `truecast forecast --json` prints."""
        return {
            "open": [forecast.to_dict() for forecast in self._open],
            "learned_from": self.learned_from,
            "warnings": list(self.warnings),
        }

    def write(self, path: AnyPath, *, excel: bool = False, overwrite: bool = False) -> None:
        """Write `open` as CSV, in which no name can run as a spreadsheet formula.

        Args:
            path: The file to write.
            excel: Add a byte-order mark, so that Excel shows accents.
            overwrite: Replace a file that is not an earlier table of this kind.
        """
        text = as_csv(*as_rows(self._open), excel)
        Output(path, OPEN_FORECASTS, overwrite, self._inputs).write(text)

    def plot(self, *events: str) -> "Figure":
        """Return a figure of each open event's consensus, beside the plain mean.

        Args:
            *events: Their ids, 30 at most. By default, the first 30.
        """
        from truecast.backtesting.views.open_event_plots import plot_open_events

        known = {forecast.event: forecast for forecast in self._open}
        if unknown := [str(event) for event in events if str(event) not in known]:
            raise InputError(f"there is no open event {listed(unknown, last='or')}")
        if not known:
            raise InputError("no event is open, so there is nothing to plot")
        if len(events) > _EVENTS_PLOTTED:
            raise InputError(f"a plot can show {_EVENTS_PLOTTED} events, not {len(events):,}")
        return plot_open_events([known[str(event)] for event in events or known][:_EVENTS_PLOTTED])

    def show(self) -> None:
        """Print which forecast to use, and the forecasts."""
        terminal.say(f"Forecast from {self._source}: {self._summary()}")
        terminal.say()
        if self._open:
            terminal.show(self._which_to_use())
            terminal.show(self._grid())
        if self._unused:
            terminal.say(f"Forecasts that were not used: {with_reasons(self._unused)}.")

    def _summary(self) -> str:
        open_events, past = (
            count(len(self._open), "open event"),
            count(self.learned_from, "resolved event"),
        )
        return f"{open_events}, after learning from {past}."

    def _grid(self) -> Grid:
        grid = open_grid(self._open, _EVENTS_SHOWN, f"{named('out', 'FILE')} saves them all.")
        return grid._replace(note=f"{grid.note} {glossary.explained(*glossary.FORECASTS.values())}")

    def _which_to_use(self) -> str:
        if self._advice:
            return self._advice.text
        return "Use the plain mean for now, since no event has resolved to show what does better."

    def _repr_html_(self) -> str:
        context = {"summary": self._summary(), "warnings": self.warnings, "parts": [self._grid()]}
        return render("truecast.backtesting", "notebook.html", advice=self._advice, **context)

    def __repr__(self) -> str:
        return f"<Forecast of {self._summary()}>"


@takes_reading_options
def forecast(
    table: Any,
    *,
    learner: str = "wsu",
    out: str | PathLike[str] | None = None,
    excel: bool = False,
    plot: str | PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **reading: Unpack[ReadingOptions],
) -> Forecast:
    """Combine the forecasts of every event that has no outcome yet.

    It first learns from every event that has one, as `backtest` does. The keywords are the options
    of `truecast forecast`. One that repeats there takes a list here.

    Args:
        table: The forecasts, as `backtest` takes them. They need have no outcomes.
        learner: The credit blend, as "wsu" or "wsu:eta=0.1".
        out: Where to save the forecasts as CSV.
        excel: Add a byte-order mark to that file, so that Excel shows accents.
        plot: Where to save a picture of the first 30, as .png, .svg or .pdf.
        overwrite: Replace files that are not earlier outputs of the same kind.
        progress: Called with (task, done, total) as the work goes on.
        **reading

    Returns:
        The consensus, the credit blend and the plain mean of each open event.

    >>> forecast(pd.DataFrame({"event": ["rain"], "a": [0.9], "b": [0.7]})).open.round(2)
      event  forecasters  consensus  wsu  mean
    0  rain            2       0.81  0.8   0.8
    """
    options, chosen, progress = checked_options(reading), choose(learner), progress or no_progress
    if chosen.rule.name != "wsu":
        raise InputError(f"a forecast's learner must be wsu, or such as wsu:eta=0.1, not {chosen}")
    check_runnable(chosen)
    table = rereadable(table)
    inputs = files_on_disk(table, options.get("outcomes"))
    checked_output(out, OPEN_FORECASTS, overwrite, inputs)
    if excel and out is None:
        raise no_csv("out")
    picture = checked_output(plot, PLOT, overwrite, [out, *inputs])
    record = read_record(table, options, progress, forecasting=True)
    blends = play_blends(Calendar(record), chosen, progress)
    result = Forecast(record, blends, inputs)
    result.warnings += fading_warnings(record, chosen, blends.wsu)
    if out is not None:
        result.write(out, excel=excel, overwrite=overwrite)
    if picture:
        from truecast.reporting import figures

        figures.save(result.plot(), picture)
        if len(record.open) > _EVENTS_PLOTTED:
            result.warnings.append(f"The plot shows only the first {_EVENTS_PLOTTED} open events.")
    return result
