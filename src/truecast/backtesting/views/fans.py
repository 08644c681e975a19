"""The consensus against the outcomes, by date, for each series of numbers."""

from collections import defaultdict

import numpy as np

from truecast.core.text import natural_order
from truecast.engine.record import Record
from truecast.questions.number import Number
from truecast.questions.reports import Reports
from truecast.reporting.charts import COLOURS, Chart, Mark, over_time
from truecast.reporting.numbers import interval_name

#: With more points a fan could not be read, so it shows the latest.
_MOST_POINTS = 300
_OUTCOMES = COLOURS[1]


def series_of(record: Record) -> dict[str, list[int]]:
    """Each one's events, in order. Of several about one time, only the last to lock is kept."""
    found = defaultdict(list)
    for event, (question, point) in enumerate(zip(record.questions, record.points, strict=False)):
        if isinstance(question, Number):
            found[point.series].append(event)
    for name, events in found.items():
        by_time = {record.points[event].time or 0: event for event in events}
        if (name and 0 not in by_time) or len(by_time) == len(events):
            found[name] = [by_time[time] for time in sorted(by_time)]
    return {name: found[name] for name in sorted(found, key=natural_order) if found[name][1:]}


def fan(record: Record, consensus: Reports, name: str, events: list[int]) -> Chart:
    shown = events[-_MOST_POINTS:]
    times = [record.points[event].time for event in shown]
    across = np.arange(len(events))[-_MOST_POINTS:] + 1
    if None not in times and len(set(times)) == len(times):
        across = np.array(times, dtype="datetime64[us]")
    questions = [each for event in shown if isinstance(each := record.questions[event], Number)]
    said = [consensus[event] for event in shown]
    centres = np.array([q.centres(x) for q, x in zip(questions, said, strict=True)])
    marks = [
        Mark(
            across,
            record.outcomes[shown],
            _OUTCOMES,
            "dots" if len(shown) < 120 else "line",
            "outcome",
        ),
        Mark(across, centres, COLOURS[0], label="consensus"),
    ]
    last = questions[-1]
    intervals = [x for x in dict.fromkeys([last.interval(0.5), last.interval()]) if x]
    for places in intervals if all(each.levels == last.levels for each in questions) else ():
        low, high = np.array(said)[:, places].T
        names = " and ".join(interval_name(last, each) for each in intervals)
        label = f"its {names} interval{'s' * len(intervals[1:])}" * (places == intervals[-1])
        marks.append(
            Mark(
                np.append(across, across[::-1]),
                np.append(low, high[::-1]),
                COLOURS[0],
                "band",
                label,
            )
        )
    title = name or "The consensus and the outcomes"
    if len(shown) < len(events):
        title += f": the latest {len(shown)} events"
    return over_time(marks, title, "events", shares=False)
