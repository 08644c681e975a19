"""A programme's tables, as text for the terminal and the page."""

from collections.abc import Sequence

from truecast.programme.results import Chances, EventRow, HistoryRow, StakeRow, StandingRow
from truecast.reporting.distributions import in_a_line
from truecast.reporting.formats import Grid, percent, signed

_MOST_PROSPECTS = 5


def moment(time: str | None) -> str:
    return f"{time[:10]} {time[11:19].removesuffix(':00')} UTC" if time else ""


def _brief(report: Chances | None) -> str:
    return in_a_line(report, digits=4)


def _marked(outcome: str | None, corrected: bool) -> str:
    return f"{outcome} (corrected)" if corrected else str(outcome)


def _name(row: StandingRow) -> str:
    return f"{row['forecaster']} (leaving)" if row["status"] == "leaving" else row["forecaster"]


def _any_options(rows: Sequence[EventRow]) -> bool:
    return any(row["options"] for row in rows)


def prospect(bounds: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(map(signed, bounds)))


def prospects(row: StakeRow) -> str:
    """Of many outcomes, only the best and the worst."""
    bounds = row["if_outcome"]
    if len({tuple(each) for each in bounds.values()}) == 1:
        return f"{prospect(next(iter(bounds.values())))}, whichever happens"
    shown = row["options"] or ["yes", "no"]
    if len(shown) <= _MOST_PROSPECTS:
        return "; ".join(f"{outcome}: {prospect(bounds[outcome])}" for outcome in shown)
    best, worst = (extreme(shown, key=bounds.__getitem__) for extreme in (max, min))
    return (
        f"{best}, at best: {prospect(bounds[best])}; {worst}, at worst: {prospect(bounds[worst])}"
    )


def published(row: EventRow) -> str:
    sentence = f"The forecast for {row['event']} is {_brief(row['forecast'])}."
    if row["consensus"] is None:
        return sentence
    return f"{sentence} The consensus is {_brief(row['consensus'])}."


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
            _brief(row["forecast"]),
            *([] if hiring else [_brief(row["consensus"])]),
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
    words = (0, 1, 3) if hiring else (0, 1)
    return Grid("Events", header, cells, (0, 1, 2, 3) if _any_options(rows) else words, note)


def stakes_grid(rows: Sequence[StakeRow]) -> Grid:
    has_options = _any_options(rows)
    cells = [
        [
            row["event"],
            row["status"],
            _brief(row["report"]),
            f"{row['stake']:.4f}",
            *(
                [prospects(row)]
                if has_options
                else [prospect(row["if_outcome"][outcome]) for outcome in ("yes", "no")]
            ),
        ]
        for row in rows
    ]
    header = [
        "event",
        "status",
        "report",
        "stake",
        *(["by outcome"] if has_options else ["if yes", "if no"]),
    ]
    note = "In credit. A blended event's stake is fixed only when it locks."
    return Grid("At stake", header, cells, (0, 1, 2, 4) if has_options else (0, 1), note)


def history_grid(rows: Sequence[HistoryRow], title: str) -> Grid:
    cells = [
        [
            row["event"],
            _marked(row["outcome"], row["corrected"]),
            _brief(row["report"]),
            f"{row['stake']:.4f}",
            signed(row["change"]),
            percent(row["weight_after"]),
            row["reason"],
        ]
        for row in rows
    ]
    header = ["event", "outcome", "report", "stake", "change", "weight", "why"]
    note = "Stakes and changes are in credit. Weights also move when someone joins or leaves."
    words = (0, 1, 2, 6) if any(isinstance(row["report"], dict) for row in rows) else (0, 1, 6)
    return Grid(title, header, cells, words, note)
