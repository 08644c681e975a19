"""The period and the twins, and the downloads: the prizes, the export and the log."""

from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter

from fastapi import APIRouter, Response

from truecast.core.errors import InputError
from truecast.core.text import isolated
from truecast.core.times import read_time
from truecast.files.csv_tables import as_csv
from truecast.pool.actions import commands
from truecast.pool.queries.exports import backtest_arguments
from truecast.pool.queries.standings import Scoreboard
from truecast.pool.results import PrizeRow, Prizes
from truecast.scoring.prizes import PRIZE_RULES, OnlyHistory, Prize, UnsettledTwins
from truecast.web.api import routes as api
from truecast.web.api.errors import status_of
from truecast.web.pages.site import Flash
from truecast.web.pages.times import from_box
from truecast.web.pages.views import Paged
from truecast.web.pages.visits import Admitted, Visit
from truecast.web.pages.wording import sentence

router = APIRouter()

_PRIZES = 50
_DAY_ENDS = {"since": "00:00", "until": "23:59:59.999999"}
#: In place of messages that name the command's options.
_WHERE_TO_MEND: dict[type[InputError], str] = {
    UnsettledTwins: "Some accounts gave almost the same answers. First settle the twins, above.",
    OnlyHistory: "Every question that counts was imported already resolved. To pay for those, "
    "give the period a first day, above.",
}
_PRIZE_COLUMNS: dict[str, Callable[[PrizeRow], object]] = {
    "Forecaster": itemgetter("forecaster"),
    "Prize": lambda row: f"{row['prize']:.2f}",
    "Rank": itemgetter("rank"),
    "Less error than the crowd (%)": lambda row: row["skill"] and round(100 * row["skill"], 2),
    "Questions scored": itemgetter("events"),
    "Presence": itemgetter("presence"),
    "Bankroll": itemgetter("bankroll"),
    "Total relative error": itemgetter("total_relative_brier"),
    "Twins": lambda row: "; ".join(row["twins"]),
    "Status": itemgetter("status"),
}


def _as_file(response: Response, name: str) -> Response:
    response.headers["content-disposition"] = f'attachment; filename="{name}"'
    return response


def as_table(header: Sequence[str], rows: Iterable[Sequence[object]], name: str) -> Response:
    table = "".join(as_csv(header, rows, excel=True))
    return _as_file(Response(table, media_type="text/csv"), name)


@router.get("/downloads")
def downloads(visit: Admitted, pot: str = "", rule: str = "merit", page: int = 1) -> Response:
    scoreboard, prizes, faults, status = Scoreboard(visit.store), None, {}, 200
    try:
        prizes = scoreboard.prizes(Prize.checked(pot, rule), isolated) if pot else None
    except InputError as error:
        faults, status = {"pot": _WHERE_TO_MEND.get(type(error), sentence(error))}, status_of(error)
    return _page(visit, scoreboard, status, faults, pot=pot, rule=rule, prizes=prizes, page=page)


def _page(
    visit: Visit,
    scoreboard: Scoreboard,
    status: int,
    faults: dict[str, str],
    pot: str = "",
    rule: str = "merit",
    prizes: Prizes | None = None,
    page: int = 1,
) -> Response:
    with visit.store.reading(needs_credit=False) as state:
        arguments = backtest_arguments(state)
    days = {end: visit.times.for_box(getattr(scoreboard.judged, end))[:10] for end in _DAY_ENDS}
    return visit.page(
        "operator/downloads.html",
        status,
        judged=scoreboard.judged,
        days=days | {end: visit.text(end) for end in _DAY_ENDS if "period" in faults},
        twins=scoreboard.twins(),
        rules=PRIZE_RULES,
        rows=Paged(prizes["prizes"] if prizes else [], page, _PRIZES),
        faults=faults,
        arguments=" ".join(arguments),
        pot=pot,
        rule=rule,
        prizes=prizes,
    )


@router.post("/period")
def set_period(visit: Admitted) -> Response:
    """One form gives the days, and another settles the twins."""
    twins, ends = visit.text("twins") or None, dict.fromkeys(_DAY_ENDS)
    try:
        for end, time in () if twins else _DAY_ENDS.items():
            day = visit.text(end)
            ends[end] = day and from_box(f"{read_time(day):%Y-%m-%d}T{time}", visit.text("zone"))
        commands.set_period(visit.store, twins=twins, **ends)
    except InputError as error:
        return _page(visit, Scoreboard(visit.store), status_of(error), {"period": sentence(error)})
    return visit.redirect("downloads", Flash("Saved. Everyone's standings now go by this."))


@router.get("/prizes.csv")
def prizes_file(visit: Admitted, pot: str, rule: str = "merit") -> Response:
    prizes = api.prize(visit.service, pot, rule)
    unused = ["Total relative error"] if rule == "merit" else ["Presence", "Bankroll"]
    columns = {name: read for name, read in _PRIZE_COLUMNS.items() if name not in unused}
    rows = ([read(row) for read in columns.values()] for row in prizes["prizes"])
    return as_table(list(columns), rows, "prizes.csv")


@router.get("/export.csv")
async def export_file(visit: Admitted) -> Response:
    return _as_file(await api.export(visit.service, excel=True), "export.csv")


@router.get("/log.jsonl")
async def log_file(visit: Admitted) -> Response:
    """The API has the same file, but only for a token."""
    return _as_file(await api.log(visit.service), "log.jsonl")
