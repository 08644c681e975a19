"""The forecasts of open events: as rows to save, as a table to read, and as bars on a page."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from truecast.backtesting.replay.blends import OpenForecast
from truecast.backtesting.views.exports import field_column
from truecast.core.option_names import named
from truecast.core.text import in_full, natural_order
from truecast.engine.record import OVERDUE_DAYS, HubRound
from truecast.questions.number import Number
from truecast.questions.quantiles import centres_of
from truecast.questions.question import Question, Report
from truecast.reporting import formats
from truecast.reporting.distributions import MOST_ROWS, as_figure, condensed, gives_chances
from truecast.reporting.formats import Grid
from truecast.reporting.glossary import combined
from truecast.reporting.numbers import interval_in_words, interval_name

#: These keep a page to a size that a browser can open.
_MOST_ON_A_PAGE, _MOST_BARS = 2000, 500
_ELSEWHERE = "truecast forecast --out FILE saves them all."
CURRENT = "Forecasts for the open events"
OVERDUE = f"Overdue: closed more than {OVERDUE_DAYS} days ago, and still with no outcome"


def as_rows(forecasts: Sequence[OpenForecast], baseline: str) -> tuple[list[str], list[list[Any]]]:
    """A header and a row for each event or, where there are several, each option or level."""
    heading, written = field_column(each.question for each in forecasts)
    header = ["event", heading, "forecasters", *combined(baseline), "locks_at"]
    rows = [
        [each.event, field and written(field), each.forecasters, *figures, each.lock_as_saved]
        for each in forecasts
        for field, *figures in (
            zip(each.question.fields, *each.forecasts.values(), strict=True)
            if each.question.shape
            else [(None, *each.forecasts.values())]
        )
    ]
    unused = {
        heading: not any(each.question.shape for each in forecasts),
        "locks_at": all(each.locks_at is None for each in forecasts),
    }
    kept = [place for place, name in enumerate(header) if not unused.get(name)]
    return [header[place] for place in kept], [[row[place] for place in kept] for row in rows]


def as_model_output(
    latest: HubRound, forecasts: Mapping[str, tuple[Question, Report]]
) -> tuple[list[str], list[list[Any]]]:
    """A header and rows, as a model of the hub would submit them. `forecasts` is by event."""
    rows = []
    for event in sorted(latest.events.keys() & forecasts.keys(), key=natural_order):
        (question, said), tasks = forecasts[event], [x or "NA" for x in latest.events[event]]
        ids = ["NA"] if latest.output_type == "median" else question.fields
        rows += [
            [
                *tasks,
                latest.output_type,
                name,
                round(value) if latest.takes_whole_numbers else value,
            ]
            for name, value in zip(ids, np.ravel(said).tolist(), strict=True)
        ]
    return [*latest.task_ids, "output_type", "output_type_id", "value"], rows


def closing_time(forecast: OpenForecast) -> str:
    if isinstance(time := forecast.locks_at, datetime):
        return f"{time.date()} {time:%H:%M} UTC".removesuffix(" 00:00 UTC")
    return "–" if time is None else in_full(time)


def set_apart(forecasts: Sequence[OpenForecast]) -> tuple[list[OpenForecast], list[OpenForecast]]:
    """Those that are current, and those that are long overdue."""
    return [x for x in forecasts if not x.is_overdue], [x for x in forecasts if x.is_overdue]


def readable_rows(forecast: OpenForecast) -> Iterator[tuple[str, list[float]]]:
    """Each label, with the figures of the three forecasts."""
    by_field = np.reshape(list(forecast.forecasts.values()), (len(forecast.forecasts), -1))
    if isinstance(question := forecast.question, Number):
        return iter([("", centres_of(question.taus, by_field).tolist())])
    labels, figures = condensed(forecast.question, by_field)
    return zip(labels, figures.T.tolist(), strict=True)


def first_of(forecasts: Sequence[OpenForecast], most: int, elsewhere: str) -> str:
    """A note, if there are more than are shown. `elsewhere` says where to find the rest."""
    if len(forecasts) <= most:
        return ""
    return f" These are the first {most:,} of {len(forecasts):,}. {elsewhere}"


def _figure(question: Question, number: float) -> str:
    return (
        formats.amount(number, 4) if isinstance(question, Number) else as_figure(question, number)
    )


def _interval(forecast: OpenForecast) -> tuple[str, str]:
    """The name and the ends of the consensus's interval, if it has one."""
    question = forecast.question
    if not (isinstance(question, Number) and (places := question.interval())):
        return "", ""
    return interval_name(question, places), interval_in_words(
        question, forecast.forecasts["consensus"], 4
    )


def open_grid(forecasts: Sequence[OpenForecast], most: int, elsewhere: str) -> Grid:
    shown = forecasts[:most]
    has_options = any(each.has_options for each in shown)
    has_locks = any(each.locks_at is not None for each in shown)
    intervals = list(map(_interval, shown))
    names = {name for name, _ in intervals if name}
    rows = [
        [
            "" if place else each.event,
            *([label] if has_options else []),
            *(["" if place else closing_time(each)] if has_locks else []),
            _figure(each.question, figures[0]),
            *([f"{name}: {ends}" if name and len(names) > 1 else ends] if names else []),
            *(_figure(each.question, figure) for figure in figures[1:]),
            "" if place else f"{each.forecasters:,}",
        ]
        for each, (name, ends) in zip(shown, intervals, strict=True)
        for place, (label, figures) in enumerate(readable_rows(each))
    ]
    chances = [each.question for each in shown if gives_chances(each.question)]
    meaning = f"is the chance of {'that option' if has_options else 'yes'}, from"
    note = (
        f"Each figure {meaning if len(chances) == len(shown) else 'combines'} every forecaster's "
        f"latest forecast.{first_of(forecasts, most, elsewhere)}"
    )
    if names:
        note += f" Quantiles are shown by their middle. {named('out', 'FILE')} saves every level."
    if any(len(question.fields) > MOST_ROWS for question in chances):
        note += f" Past {MOST_ROWS} options, some share a row."
    is_overdue = any(each.is_overdue for each in shown)
    first = [
        "event",
        *["option"] * has_options,
        *["closed" if is_overdue else "closes"] * has_locks,
    ]
    *_, baseline = shown[0].forecasts if shown else ["mean"]
    consensus, *others = (term.name for term in combined(baseline).values())
    interval = (
        [f"its {min(names)} interval" if len(names) == 1 else "its interval"] if names else []
    )
    header, words = [*first, consensus, *interval, *others, "forecasters"], range(1 + has_options)
    ranges = [len(first) - 1] * has_locks + [len(first) + 1] * len(interval)
    return Grid(OVERDUE if is_overdue else CURRENT, header, rows, words, note, ranges)


class Bars(NamedTuple):
    event: str
    forecasters: int
    #: Empty if the table does not say.
    closes: str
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
    closes = "" if forecast.locks_at is None else closing_time(forecast)
    return Bars(forecast.event, forecast.forecasters, closes, rows)


class Section(NamedTuple):
    """Of a page. Events with options have bars, and the rest share a table."""

    title: str
    total: int
    grid: Grid
    distributions: list[Bars]
    more_distributions: str


def sections(forecasts: Sequence[OpenForecast]) -> list[Section]:
    """The current events, and the overdue ones."""
    found = []
    for title, group in zip((CURRENT, OVERDUE), set_apart(forecasts), strict=True):
        in_rows, in_bars = [x for x in group if not has_bars(x)], list(filter(has_bars, group))
        found.append(
            Section(
                title,
                len(group),
                open_grid(in_rows, _MOST_ON_A_PAGE, _ELSEWHERE),
                list(map(bars, in_bars[:_MOST_BARS])),
                first_of(in_bars, _MOST_BARS, _ELSEWHERE),
            )
        )
    return found
