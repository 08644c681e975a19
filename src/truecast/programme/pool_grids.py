"""A programme's tables, as text for the terminal and the page."""

from collections.abc import Callable, Sequence

from truecast.core.text import in_a_sentence
from truecast.programme.results import (
    Chances,
    EventRow,
    HistoryRow,
    Prizes,
    StakeRow,
    StandingRow,
    Standings,
)
from truecast.reporting.distributions import in_a_line
from truecast.reporting.formats import Grid, count, money, percent, signed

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


def _hires(row: EventRow) -> list[str]:
    seats = row["seats"] or {}
    return [
        f"{name} ({seats[name]} seats)" if seats.get(name, 1) > 1 else name for name in row["hires"]
    ]


def hired(row: EventRow) -> str:
    opening = "The hires are" if row["hires"][1:] else "The hire is"
    fees = "" if row["cost"] is None else f", for {money(row['cost'])}"
    return f"{opening} {in_a_sentence(_hires(row))}{fees}."


def standings_grid(standings: Standings) -> Grid:
    rows = standings["forecasters"]
    note = "A weight is a forecaster's part of all credit, staked or not."
    columns: dict[str, Callable[[StandingRow], str]] = {"forecaster": _name}
    if standings["over_time"]:
        rows = sorted(rows, key=lambda row: (row["relative_brier"] is None, row["relative_brier"]))
        columns["relative"] = lambda row: signed(row["relative_brier"]) or "–"
        columns["events"] = lambda row: f"{row['events']:,}"
        note = (
            "Relative is a forecaster's error less everyone's average, for as long as each report "
            f"stood, so below zero is good. {note} It goes by the reports at the lock."
        )
    columns["weight"] = lambda row: percent(row["weight"])
    columns["credit"] = lambda row: f"{row['credit']:.4f}"
    columns["staked"] = lambda row: f"{row['staked']:.4f}"
    if any(row["hired"] for row in rows):
        columns["hired"] = lambda row: f"{row['hired']:,}"
    if any(row["fees"] is not None for row in rows):
        columns["fees"] = lambda row: money(row["fees"])
        note += " Fees are for every event that they were hired for, void or unanswered ones too."
    cells = [[cell(row) for cell in columns.values()] for row in rows]
    return Grid("Standings", list(columns), cells, note=note)


def prizes_grid(prizes: Prizes) -> Grid:
    cells = [
        [
            row["forecaster"],
            f"{row['events']:,}",
            signed(row["total_relative_brier"], 2),
            f"{row['prize']:,.2f}",
        ]
        for row in prizes["prizes"]
    ]
    note = "Total adds up one's error less everyone's average, so below zero is good."
    title = f"Prizes for {count(prizes['events'], 'event')}"
    return Grid(
        title, ["forecaster", "events", "total", "prize"], cells, note=f"{note} {prizes['text']}"
    )


def events_grid(rows: Sequence[EventRow], note: str = "") -> Grid:
    hiring = any(row["hire"] for row in rows)
    cells = [
        [
            row["event"],
            _marked(row["outcome"] or row["status"], row["corrected"]),
            _brief(row["forecast"]),
            *([] if hiring else [_brief(row["consensus"])]),
            ", ".join(_hires(row)) or str(row["reports"]),
            moment(row["deadline"]),
        ]
        for row in rows
    ]
    header = [
        "event",
        "status",
        "forecast",
        *(["hired"] if hiring else ["consensus", "reports"]),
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
    if any(row["levy"] for row in rows):
        note += " They move by the levy too, after every event."
    words = (0, 1, 2, 6) if any(isinstance(row["report"], dict) for row in rows) else (0, 1, 6)
    return Grid(title, header, cells, words, note)
