"""`choose`, from a table to a result."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from truecast.backtesting.choosing.plans import Plan, added_values, play_plans
from truecast.backtesting.choosing.recommending import CAVEATS, Recommendation
from truecast.backtesting.choosing.search import Buyer
from truecast.backtesting.views.grids import summary, with_reasons
from truecast.core.errors import InputError
from truecast.core.money import MAX_AMOUNT
from truecast.core.option_names import named
from truecast.core.progress import Progress, no_progress
from truecast.core.text import isolated
from truecast.engine.calendar import Calendar
from truecast.files.outputs import PLOT, AnyPath, Output, checked_output
from truecast.mechanisms.prices import Prices, is_amount
from truecast.reporting import terminal
from truecast.reporting.formats import Grid
from truecast.reporting.pages import page_kind, render
from truecast.scoring.intervals import ENOUGH_EVENTS
from truecast.tables.by_forecaster import read_prices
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

_REPORT = page_kind("report of whom to keep", "Whom to keep in ")
_TERMINAL_ROWS = 50


class Choice:
    """The result of `choose`. In a notebook it shows its recommendation and tables."""

    def __init__(self, found: Recommendation, inputs: Sequence[Path]) -> None:
        self._found, self._inputs, best = found, inputs, found.best
        #: The names to keep, or None if there is nothing to recommend.
        self.keep = list(best.keep) if best else None
        #: The recommendation and its grounds.
        self.text = ". ".join(found.words())
        self.warnings = list(found.record.warnings)

    @property
    def plans(self) -> pd.DataFrame:
        """For each size, whom it would `keep` now, its `error`, `fees` and `break_even`."""
        return pd.DataFrame(self.to_dict()["plans"])

    @property
    def forecasters(self) -> pd.DataFrame:
        """Each one's `price`, and their `added_value` to everyone's plain mean, or median."""
        return pd.DataFrame(self.to_dict()["forecasters"])

    def to_dict(self) -> dict[str, Any]:
        """Return what `truecast choose --json` prints."""
        found, rows = self._found, self._found.plans.rows
        names, candidates = found.record.forecasters, set(found.plans.candidates)

        def cost(plan: Plan) -> dict[str, float | None]:
            fees = plan.fees if found.has_prices else None
            return {"error": plan.error, "fees": fees, "break_even": found.break_even(plan)}

        plans = [
            {"size": len(plan.keep), "keep": list(plan.keep), **cost(plan)}
            | {"interval": plan.interval and list(plan.interval), "unanswered": plan.unanswered}
            for plan in rows[:-1]
        ]
        forecasters = [
            {
                "forecaster": names[number],
                "price": float(found.buyer.fees[number]) if found.has_prices else None,
                "added_value": float(found.added_values[number]),
                "stopped": names[number] not in candidates,
            }
            for number in found.by_added_value
        ]
        return {
            "keep": self.keep and list(self.keep),
            "text": self.text,
            "events_judged": found.plans.events_judged,
            "everyone": cost(rows[-1]) if rows else dict.fromkeys(["error", "fees", "break_even"]),
            "plans": plans,
            "forecasters": forecasters,
            "warnings": list(self.warnings),
        }

    def plot(self) -> "Figure":
        """Return a figure of each plan's error against its fees, or the number that it keeps."""
        from truecast.reporting import figures  # It loads matplotlib.

        if self.keep is None:
            raise InputError(f"there is no plot. {self.text}")
        return figures.draw(self._found.chart())

    def write_report(self, path: AnyPath, *, overwrite: bool = False) -> None:
        """Write one HTML page that needs no other file and no network.

        Args:
            path: The file to write, ending in .html.
            overwrite: Replace a file that is not an earlier report.
        """
        page = self._rendered("choice.html", chart_of_plans=self.keep and self._found.chart())
        Output(path, _REPORT, overwrite, self._inputs).write([page])

    def show(self) -> None:
        """Print whom to keep, and the tables."""
        terminal.show(self.text)
        for part in self._parts(str, _TERMINAL_ROWS):
            terminal.show(part)
        terminal.say(f"From {self._found.record.source}: {self._summary()}")

    def _summary(self) -> str:
        record = self._found.record
        dropped = f" Not scored: {with_reasons(record.dropped)}." if record.dropped else ""
        return f"{summary(record)}{dropped}{f' {CAVEATS}' if self.keep else ''}"

    def _parts(self, shown: Callable[[str], str], most: int | None) -> list[Grid]:
        found = self._found
        parts = [found.plans_grid(shown)] if self.keep else []
        if len(found.record.events) >= ENOUGH_EVENTS:
            parts.append(found.forecasters_grid(most))
        return parts

    def _rendered(self, template: str, **more: Any) -> str:
        headline, reason = self._found.words(isolated)
        return render(
            "truecast.backtesting",
            template,
            source=Path(self._found.record.source).name,
            summary=self._summary(),
            advice={"headline": headline, "reason": reason},
            warnings=self.warnings,
            parts=self._parts(isolated, None),
            **more,
        )

    def _repr_html_(self) -> str:
        return self._rendered("notebook.html")

    def __repr__(self) -> str:
        return f"<Choice: {self._found.words()[0]}.>"


@takes_reading_options
def choose(
    table: Any,
    *,
    prices: Any = None,
    error_cost: float | None = None,
    budget: float | None = None,
    report: str | PathLike[str] | None = None,
    plot: str | PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **reading: Unpack[ReadingOptions],
) -> Choice:
    """Say which few forecasters to keep, given a history of everyone's forecasts.

    Plans that keep 1 to 5 are each replayed with no look-ahead. The keywords are the options of
    `truecast choose`. One that repeats there takes a list here.

    Args:
        table: The forecasts, as `backtest` takes them.
        prices: Each forecaster's fee for one forecast: a dict, or a file or frame with the columns
            `forecaster` and `price`.
        error_cost: The money that an error of 1 costs you. Without it, the smallest plan whose
            error is within 2% of the least is recommended.
        budget: The most to spend on one event.
        report: Where to write a self-contained page.
        plot: Where to save a picture of the plans, as .png, .svg or .pdf.
        overwrite: Replace files that are not earlier outputs of the same kind.
        progress: Called with (task, done, total) as the work goes on.
        **reading

    Returns:
        Whom to `keep`, a `text` that says why, and the `plans`.

    >>> past = pd.DataFrame({"sharp": [0.9, 0.1] * 30, "vague": 0.6, "outcome": [1, 0] * 30})
    >>> choose(past).keep
    ['sharp']
    """
    options, table, progress = checked_options(reading), rereadable(table), progress or no_progress
    if budget is not None and not is_amount(budget):
        raise InputError(
            f"{named('budget')} must be an amount of 0 or more and under {MAX_AMOUNT:,}, "
            f"not {budget!r:.60}"
        )
    if budget is not None and prices is None:
        raise InputError(f"{named('budget')} is spent on {named('prices')}, so give those too")
    inputs = files_on_disk(table, options.get("outcomes"), prices)
    checked_output(report, _REPORT, overwrite, inputs)
    picture = checked_output(plot, PLOT, overwrite, inputs)
    listed, about_fees = read_prices(prices, options.get("encoding"))
    price_list = Prices.checked(listed, error_cost)

    record = read_record(table, options, progress)
    record.warnings.extend(about_fees)
    fees = price_list.of(record.forecasters) if price_list else np.zeros(len(record.forecasters))
    buyer = Buyer(fees, price_list.error_cost if price_list else None, budget and float(budget))
    calendar = Calendar(record)
    plans = play_plans(calendar, buyer, progress)
    found = Recommendation(
        record, plans, buyer, bool(price_list), added_values(record), calendar.anything_to_learn
    )
    result = Choice(found, inputs)
    if report is not None:
        result.write_report(report, overwrite=overwrite)
    if picture and result.keep is None:
        result.warnings.append(f"With nothing to recommend, {picture.path} was not drawn.")
    elif picture:
        from truecast.reporting import figures

        figures.save(result.plot(), picture)
    return result
