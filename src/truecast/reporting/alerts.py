"""What is said of a feed that seems broken, alike in a forecast, a pool and an `Ensemble`."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Any, NamedTuple

from typing_extensions import TypedDict

from truecast.engine.alerts import Alert, Code, Observed, find_alerts
from truecast.engine.engine import Engine
from truecast.questions.question import Report
from truecast.reporting.distributions import as_text
from truecast.reporting.formats import count

_MOST_SHOWN = 10


class AlertRow(TypedDict):
    """`without` has the consensus of everyone else, on each open event that the alert bears on."""

    forecaster: str
    code: Code
    text: str
    without: dict[str, Any]


class _Change(NamedTuple):
    """What leaving someone out does to the consensus."""

    size: float
    event: Observed
    before: Report
    after: Report


def alert_rows(
    engine: Engine,
    events: Sequence[Observed],
    names: Sequence[str],
    watched: Sequence[int],
    *,
    must_answer: bool = False,
) -> list[AlertRow]:
    """Those that matter most to an open forecast come first."""
    rows: list[tuple[float, AlertRow]] = []
    for alert in find_alerts(events, watched, must_answer=must_answer):
        number, name = alert.forecaster, names[alert.forecaster]
        affected = [events[at] for at in alert.events] if alert.code == "outlier" else events
        changes = [] if alert.code == "missing" else list(_changes(engine, affected, number))
        largest = max(changes, key=lambda change: change.size, default=None)
        shown = largest.event if largest and alert.code == "outlier" else events[alert.events[-1]]
        text = f"{name} {_finding(alert, shown)}."
        if largest:
            question, event = largest.event.answers.question, largest.event.name
            text += (
                f" Without {name}, the consensus on {event} is {as_text(question, largest.after)}, "
                f"in place of {as_text(question, largest.before)}."
            )
        if len(changes) > 1:
            text += f" That is the largest change, among {len(changes):,} open events."
        without = {x.event.name: x.event.answers.question.published(x.after) for x in changes}
        row: AlertRow = {"forecaster": name, "code": alert.code, "text": text, "without": without}
        rows.append((largest.size if largest else 0, row))
    rows.sort(key=lambda each: (each[1]["code"] == "outlier", -each[0]))
    return [row for _, row in rows]


def _changes(engine: Engine, events: Sequence[Observed], number: int) -> Iterator[_Change]:
    for event in events:
        answers = event.answers
        if event.is_open and number in answers.forecasters:
            after = engine.forecast(event.name, answers.without(number))
            if after and (before := engine.forecast(event.name, answers)):
                size = answers.question.distance(before.consensus, after.consensus)
                yield _Change(size, event, before.consensus, after.consensus)


def _finding(alert: Alert, event: Observed) -> str:
    events = count(len(alert.events), "event")
    if alert.code == "missing":
        return f"has stopped coming, with no answer on the last {events} to close"
    if alert.code == "worse":
        recent, usual = (f"{abs(x):.2f} {'above' if x >= 0 else 'below'}" for x in alert.excess)
        error = "error" if event.answers.question.max_loss < inf else "error, from 0 to 1,"
        return (
            f"has become much worse. Over the last {events} scored, their {error} was {recent} the "
            f"crowd's, where it used to be {usual}"
        )
    question, forecasters, reports, *_ = event.answers
    said = as_text(question, reports[forecasters == alert.forecaster][0])
    if alert.code == "stuck":
        return f"seems stuck, having said {said} on {events} in a row"
    others = f", and is far off on {len(alert.events) - 1:,} more" if len(alert.events) > 1 else ""
    return f"says {said} on {event.name}, far from everyone else{others}"


def alert_lines(rows: Sequence[AlertRow]) -> list[str]:
    """For a terminal."""
    lines = [f"Alert: {row['text']}" for row in rows[:_MOST_SHOWN]]
    if len(rows) > _MOST_SHOWN:
        lines.append(f"There are {len(rows):,} alerts in all. The JSON has every one.")
    return lines
