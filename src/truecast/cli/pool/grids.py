"""A pool's results, as tables and sentences for the terminal."""

from collections.abc import Callable, Sequence

from truecast.core.text import in_a_sentence, listed, some_of
from truecast.pool.clock import moment
from truecast.pool.queries.summaries import ranked
from truecast.pool.results import (
    Chances,
    EventRow,
    ForecastRow,
    HistoryRow,
    ListedEvent,
    OutcomeRow,
    PrizeRow,
    Prizes,
    StakeRow,
    StandingRow,
    Standings,
)
from truecast.reporting import glossary
from truecast.reporting.distributions import in_a_line
from truecast.reporting.formats import Grid, chance, count, money, percent, signed
from truecast.reporting.glossary import (
    CONSENSUS,
    CREDIT,
    CREDIT_BLEND,
    ERROR,
    FEES,
    RELATIVE,
    TOTAL,
    WEIGHT,
)

_MOST_PAYOFFS, _MOST_NAMES, _MOST_OUTCOMES = 5, 50, 50


def _brief(report: Chances | None) -> str:
    return in_a_line(report, digits=4)


def _marked(outcome: str | None, corrected: bool) -> str:
    return f"{outcome} (corrected)" if corrected else str(outcome)


def _name(row: StandingRow | PrizeRow) -> str:
    return row["forecaster"] + ("" if row["status"] == "member" else f" ({row['status']})")


def _status(row: EventRow) -> str:
    return "closed" if row["closed"] and row["status"] == "open" else row["status"]


def _titled(row: EventRow | OutcomeRow) -> str:
    return f"{row['event']}: {row['title']}" if row["title"] else row["event"]


def _any_options(rows: Sequence[EventRow]) -> bool:
    return any(row["options"] for row in rows)


def _change(bounds: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(map(signed, bounds)))


def _payoffs(row: StakeRow) -> str:
    """Of many outcomes, only the best and the worst."""
    bounds = row["if_outcome"]
    if len({tuple(each) for each in bounds.values()}) == 1:
        return f"{_change(next(iter(bounds.values())))}, whichever happens"
    shown = row["options"] or ["yes", "no"]
    if len(shown) <= _MOST_PAYOFFS:
        return "; ".join(f"{outcome}: {_change(bounds[outcome])}" for outcome in shown)
    best, worst = (extreme(shown, key=bounds.__getitem__) for extreme in (max, min))
    return f"{best}, at best: {_change(bounds[best])}; {worst}, at worst: {_change(bounds[worst])}"


def published(row: EventRow) -> str:
    """The key `forecast` holds the credit blend, or in a pool that hires, the hires' mean."""
    opening, consensus = f"The forecast for {row['event']} is", row["consensus"]
    if consensus is None:
        return f"{opening} {_brief(row['forecast'])}."
    return (
        f"{opening} {_brief(consensus)}. That is the {CONSENSUS.name}; the {CREDIT_BLEND.name} is "
        f"{_brief(row['forecast'])}."
    )


def _hires(row: EventRow) -> list[str]:
    seats = row["seats"] or {}
    return [
        f"{name} ({seats[name]} seats)" if seats.get(name, 1) > 1 else name for name in row["hires"]
    ]


def _hired(row: EventRow) -> str:
    opening = "The hires are" if row["hires"][1:] else "The hire is"
    fees = "" if row["cost"] is None else f", for {money(row['cost'])}"
    return f"{opening} {in_a_sentence(_hires(row))}{fees}."


def described(row: EventRow) -> list[str]:
    """An event's terms, a line at a time."""
    summary = f"{row['event']} is {_status(row)}."
    if row["options"]:
        summary += f" A report gives the chances of {listed(row['options'], 20)}, in that order."
    if row["hire"]:
        summary += f" {_hired(row)}"
    if row["deadline"]:
        summary += (
            f" Reports {'closed' if row['closed'] else 'close'} at {moment(row['deadline'])}."
        )
    return [
        summary,
        *filter(None, [row["title"]]),
        *(row["details"] or "").expandtabs().splitlines(),
    ]


def standings_grid(standings: Standings) -> Grid:
    rows = ranked(standings)
    note = glossary.explained(WEIGHT, ERROR, RELATIVE)
    columns: dict[str, Callable[[StandingRow], str]] = {"forecaster": _name}
    weight = {WEIGHT.name: lambda row: percent(row["weight"])}
    scores = {
        RELATIVE.name: lambda row: signed(row["relative_brier"]) or "–",
        "events": lambda row: f"{row['events']:,}",
        ERROR.name: lambda row: "–" if row["brier"] is None else f"{row['brier']:.4f}",
    }
    columns |= scores | weight if standings["over_time"] else weight | scores
    if standings["over_time"]:
        note += " Both count each report for as long as it stood. Weights go by those at the lock."
    columns[CREDIT.name] = lambda row: f"{row['credit']:.4f}"
    columns["staked"] = lambda row: f"{row['staked']:.4f}"
    if any(row["hired"] for row in rows):
        columns["hired"] = lambda row: f"{row['hired']:,}"
    if any(row["fees"] is not None for row in rows):
        columns[FEES.name] = lambda row: money(row["fees"])
        note += f" {FEES.sentence()}"
    cells = [[cell(row) for cell in columns.values()] for row in rows]
    return Grid("Standings", list(columns), cells, note=note)


def prizes_grid(prizes: Prizes) -> Grid:
    cells = [
        [
            _name(row),
            f"{row['events']:,}",
            signed(row["total_relative_brier"], 2),
            f"{row['prize']:,.2f}",
        ]
        for row in prizes["prizes"]
    ]
    note = f"{glossary.explained(TOTAL, RELATIVE)} {prizes['text']}"
    title = f"Prizes for {count(prizes['events'], 'event')}"
    return Grid(title, ["forecaster", "events", TOTAL.name, "prize"], cells, note=note)


def events_grid(rows: Sequence[EventRow]) -> Grid:
    hiring, note = any(row["hire"] for row in rows), ""
    if any(_status(row) == "closed" for row in rows):
        note = "A closed event is past its deadline, and waits to be locked."
    cells = [
        [
            _titled(row),
            _marked(row["outcome"] or _status(row), row["corrected"]),
            *([] if hiring else [_brief(row["consensus"])]),
            _brief(row["forecast"]),
            ", ".join(_hires(row)) or str(row["reports"]),
            moment(row["deadline"]),
        ]
        for row in rows
    ]
    header = [
        "event",
        "status",
        *(["forecast", "hired"] if hiring else [CONSENSUS.name, CREDIT_BLEND.name, "reports"]),
        "deadline",
    ]
    words = (0, 1, 3) if hiring else (0, 1)
    return Grid("Events", header, cells, (0, 1, 2, 3) if _any_options(rows) else words, note)


def waiting_grid(rows: Sequence[ListedEvent]) -> Grid:
    cells = [
        [
            row["event"],
            f"{len(row['yet_to_report']):,}",
            some_of(row["yet_to_report"], _MOST_NAMES),
        ]
        for row in rows
        if row["yet_to_report"]
    ]
    return Grid("Yet to report", ["event", "how many", "who"], cells, (0, 2))


def forecasts_grid(rows: Sequence[ForecastRow]) -> Grid:
    def shown(forecast: Chances | None) -> str:
        return chance(forecast) if isinstance(forecast, float) else in_a_line(forecast)

    header = glossary.FORECAST_NAMES
    figures = [[row["consensus"], row["wsu"], row["mean"]] for row in rows]
    if any(row["consensus"] is None for row in rows):
        header, figures = ["forecast"], [[row["forecast"]] for row in rows]
    cells = [
        [row["event"], *map(shown, theirs), f"{row['forecasters']:,}"]
        for row, theirs in zip(rows, figures, strict=True)
    ]
    has_options = any(isinstance(row["forecast"], dict) for row in rows)
    note = (
        "This is what a lock would publish now; with no report, that is the default. Keep it "
        "private until then, since it can give away a sealed report."
    )
    words = range(1 + len(header) if has_options else 1)
    return Grid("Forecasts so far", ["event", *header, "reports"], cells, words, note)


def outcomes_grid(rows: Sequence[OutcomeRow]) -> Grid:
    """The latest, since those of a long history would push the rest of the import out of sight."""
    cells = [[_titled(row), row["outcome"]] for row in rows[-_MOST_OUTCOMES:]]
    note = f"These are the last {len(cells)} of {len(rows):,}." if len(cells) < len(rows) else ""
    return Grid("Outcomes", ["event", "outcome"], cells, (0, 1), note)


def stakes_grid(rows: Sequence[StakeRow]) -> Grid:
    has_options = _any_options(rows)
    cells = [
        [
            _titled(row),
            _status(row),
            _brief(row["report"]),
            f"{row['stake']:.4f}",
            *(
                [_payoffs(row)]
                if has_options
                else [_change(row["if_outcome"][outcome]) for outcome in ("yes", "no")]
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
    note = "In credit. A blended event's stake is an estimate until it locks."
    return Grid("At stake", header, cells, (0, 1, 2, 4) if has_options else (0, 1), note)


def history_grid(rows: Sequence[HistoryRow], name: str) -> Grid:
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
    header = ["event", "outcome", "report", "stake", "change", WEIGHT.name, "why"]
    note = "Stakes and changes are in credit. Weights also move when someone joins or leaves."
    if any(row["levy"] for row in rows):
        note += " They move by the levy too, after every event."
    words = (0, 1, 2, 6) if any(isinstance(row["report"], dict) for row in rows) else (0, 1, 6)
    return Grid(f"The history of {name}", header, cells, words, note)
