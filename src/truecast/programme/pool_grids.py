"""A programme's tables, as text for the terminal and the page."""

from collections.abc import Sequence

from truecast.programme.results import EventRow, HistoryRow, StakeRow, StandingRow
from truecast.reporting.formats import Grid, percent, signed


def moment(time: str | None) -> str:
    return f"{time[:10]} {time[11:19].removesuffix(':00')} UTC" if time else ""


def _probability(value: float | None) -> str:
    return "" if value is None else f"{value:.4g}"


def _marked(outcome: str | None, corrected: bool) -> str:
    return f"{outcome} (corrected)" if corrected else str(outcome)


def _name(row: StandingRow) -> str:
    return f"{row['forecaster']} (leaving)" if row["status"] == "leaving" else row["forecaster"]


def prospect(bounds: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(map(signed, bounds)))


def published(row: EventRow) -> str:
    sentence = f"The forecast for {row['event']} is {_probability(row['forecast'])}."
    if row["consensus"] is None:
        return sentence
    return f"{sentence} The consensus is {_probability(row['consensus'])}."


def standings_grid(rows: Sequence[StandingRow]) -> Grid:
    cells = [
        [
            _name(row),
            percent(row["weight"]),
            f"{row['credit']:.4f}",
            f"{row['staked']:.4f}",
        ]
        for row in rows
    ]
    note = "A weight is a forecaster's part of all credit, staked or not."
    return Grid("Standings", ["forecaster", "weight", "credit", "staked"], cells, note=note)


def events_grid(rows: Sequence[EventRow], note: str = "") -> Grid:
    hiring = any(row["hire"] for row in rows)
    cells = [
        [
            row["event"],
            _marked(row["outcome"] or row["status"], row["corrected"]),
            _probability(row["forecast"]),
            *([] if hiring else [_probability(row["consensus"])]),
            row["hire"] or str(row["reports"]),
            moment(row["deadline"]),
        ]
        for row in rows
    ]
    header = [
        "event",
        "status",
        "forecast",
        *(["hire"] if hiring else ["consensus", "reports"]),
        "deadline",
    ]
    return Grid("Events", header, cells, (0, 1, 3) if hiring else (0, 1), note)


def stakes_grid(rows: Sequence[StakeRow]) -> Grid:
    cells = [
        [
            row["event"],
            row["status"],
            _probability(row["report"]),
            f"{row['stake']:.4f}",
            *map(prospect, (row["if_yes"], row["if_no"])),
        ]
        for row in rows
    ]
    header = ["event", "status", "report", "stake", "if yes", "if no"]
    note = "In credit. A blended event's stake is fixed only when it locks."
    return Grid("At stake", header, cells, (0, 1), note)


def history_grid(rows: Sequence[HistoryRow], title: str) -> Grid:
    cells = [
        [
            row["event"],
            _marked(row["outcome"], row["corrected"]),
            _probability(row["report"]),
            f"{row['stake']:.4f}",
            signed(row["change"]),
            percent(row["weight_after"]),
            row["reason"],
        ]
        for row in rows
    ]
    header = ["event", "outcome", "report", "stake", "change", "weight", "why"]
    note = "Stakes and changes are in credit. Weights also move when someone joins or leaves."
    return Grid(title, header, cells, (0, 1, 6), note)
