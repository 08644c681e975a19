"""The forecasts of open events: as rows to save, as a table to read, and as bars on a page."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from truecast.backtesting.replay.blends import OpenForecast
from truecast.reporting import formats
from truecast.reporting.distributions import MOST_ROWS, as_figure, condensed, gives_chances
from truecast.reporting.formats import Grid
from truecast.reporting.glossary import FORECAST_NAMES, FORECASTS


def as_rows(forecasts: Sequence[OpenForecast]) -> tuple[list[str], list[list[Any]]]:
    """A header and a row for each event or, where there are options, for each option."""
    if not any(each.has_options for each in forecasts):
        rows = [[each.event, each.forecasters, *each.forecasts] for each in forecasts]
        return ["event", "forecasters", *FORECASTS], rows
    rows = [
        [each.event, option, each.forecasters, *figures]
        for each in forecasts
        for option, *figures in (
            zip(each.question.fields, *each.forecasts, strict=True)
            if each.has_options
            else [(None, *each.forecasts)]
        )
    ]
    return ["event", "option", "forecasters", *FORECASTS], rows


def readable_rows(forecast: OpenForecast) -> Iterator[tuple[str, list[float]]]:
    """Each label, with the figures of the three forecasts."""
    by_field = np.reshape(forecast.forecasts, (len(FORECASTS), -1))
    labels, figures = condensed(forecast.question, by_field)
    return zip(labels, figures.T.tolist(), strict=True)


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
            *(as_figure(each.question, figure) for figure in figures),
            "" if place else f"{each.forecasters:,}",
        ]
        for each in shown
        for place, (label, figures) in enumerate(readable_rows(each))
    ]
    chances = [each.question for each in shown if gives_chances(each.question)]
    meaning = f"is the chance of {'that option' if has_options else 'yes'}, from"
    note = (
        f"Each figure {meaning if len(chances) == len(shown) else 'combines'} every forecaster's "
        f"latest forecast.{first_of(forecasts, most, elsewhere)}"
    )
    if any(len(question.fields) > MOST_ROWS for question in chances):
        note += f" Past {MOST_ROWS} options, some share a row."
    header = ["event", *(["option"] if has_options else []), *FORECAST_NAMES, "forecasters"]
    words = (0, 1) if has_options else (0,)
    return Grid("Forecasts for the open events", header, rows, words, note)


class Bars(NamedTuple):
    event: str
    forecasters: int
    #: Each label, its three chances as text, and the lengths of the consensus's bar and the mean's.
    rows: list[tuple[str, list[str], float, float]]


def has_bars(forecast: OpenForecast) -> bool:
    return forecast.has_options and gives_chances(forecast.question)


def bars(forecast: OpenForecast) -> Bars:
    shown = list(readable_rows(forecast))
    longest = max(max(chances) for _, chances in shown)
    rows = [
        (label, list(map(formats.chance, chances)), chances[0] / longest, chances[-1] / longest)
        for label, chances in shown
    ]
    return Bars(forecast.event, forecast.forecasters, rows)
