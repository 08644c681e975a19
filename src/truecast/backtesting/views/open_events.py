"""The forecasts of open events, as JSON, as rows, as a table to read, and as bars on a page."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from truecast.core.arrays import Floats
from truecast.questions.options import WithOptions
from truecast.questions.question import Question, Report
from truecast.reporting import formats
from truecast.reporting.distributions import MOST_ROWS, condensed
from truecast.reporting.formats import Grid
from truecast.reporting.glossary import FORECAST_NAMES, FORECASTS


class OpenForecast(NamedTuple):
    event: str
    question: Question
    forecasters: int
    #: In the order of `FORECASTS`.
    forecasts: list[Report]

    @property
    def has_options(self) -> bool:
        return isinstance(self.question, WithOptions)

    @property
    def chances(self) -> Floats:
        """[forecast, outcome]"""
        return self.question.distributions(np.array(self.forecasts))

    def to_dict(self) -> dict[str, Any]:
        published = zip(FORECASTS, map(self.question.published, self.forecasts), strict=True)
        return {"event": self.event, "forecasters": self.forecasters, **dict(published)}


def as_rows(forecasts: Sequence[OpenForecast]) -> tuple[list[str], list[list[Any]]]:
    """A header and a row for each event or, where there are options, for each option."""
    if not any(each.has_options for each in forecasts):
        rows = [[each.event, each.forecasters, *each.forecasts] for each in forecasts]
        return ["event", "forecasters", *FORECASTS], rows
    rows = [
        [each.event, option, each.forecasters, *chances]
        for each in forecasts
        for option, *chances in (
            zip(each.question.outcomes, *each.forecasts, strict=True)
            if each.has_options
            else [(None, *each.forecasts)]
        )
    ]
    return ["event", "option", "forecasters", *FORECASTS], rows


def _shown(forecast: OpenForecast) -> Iterator[tuple[str, list[float]]]:
    if not forecast.has_options:
        return iter([("yes", forecast.forecasts)])
    labels, chances = condensed(forecast.question, forecast.chances)
    return zip(labels, chances.T.tolist(), strict=True)


def first_of(forecasts: Sequence[OpenForecast], most: int, elsewhere: str) -> str:
    """A note, if there are more than are shown. `elsewhere` says where to find the rest."""
    if len(forecasts) <= most:
        return ""
    return f" These are the first {most:,} of {len(forecasts):,}. {elsewhere}"


def open_grid(forecasts: Sequence[OpenForecast], most: int, elsewhere: str) -> Grid:
    shown = forecasts[:most]
    has_options = any(each.has_options for each in shown)
    rows = [
        [
            "" if place else each.event,
            *([label] if has_options else []),
            *map(formats.chance, chances),
            "" if place else f"{each.forecasters:,}",
        ]
        for each in shown
        for place, (label, chances) in enumerate(_shown(each))
    ]
    note = (
        f"Each figure is the chance of {'that option' if has_options else 'yes'}, from every "
        f"forecaster's latest forecast.{first_of(forecasts, most, elsewhere)}"
    )
    if any(len(each.question.outcomes) > MOST_ROWS for each in shown):
        note += f" Past {MOST_ROWS} options, some share a row."
    header = ["event", *(["option"] if has_options else []), *FORECAST_NAMES, "forecasters"]
    return Grid(
        "Forecasts for the open events", header, rows, (0, 1) if has_options else (0,), note
    )


class Bars(NamedTuple):
    event: str
    forecasters: int
    #: Each label, its three chances as text, and the lengths of the consensus's bar and the mean's.
    rows: list[tuple[str, list[str], float, float]]


def bars(forecast: OpenForecast) -> Bars:
    shown = list(_shown(forecast))
    longest = max(max(chances) for _, chances in shown)
    rows = [
        (label, list(map(formats.chance, chances)), chances[0] / longest, chances[-1] / longest)
        for label, chances in shown
    ]
    return Bars(forecast.event, forecast.forecasters, rows)
