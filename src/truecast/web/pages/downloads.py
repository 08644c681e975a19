"""The downloads: the prizes, the export and the log."""

from operator import itemgetter

from fastapi import APIRouter, Response

from truecast.core.errors import InputError
from truecast.files.csv_tables import as_csv
from truecast.scoring.prizes import PRIZE_RULES
from truecast.web.api import routes as api
from truecast.web.api.errors import status_of
from truecast.web.pages.views import Paged
from truecast.web.pages.visits import Admitted
from truecast.web.pages.wording import sentence

router = APIRouter()

_PRIZES = 50


def _as_file(response: Response, name: str) -> Response:
    response.headers["content-disposition"] = f'attachment; filename="{name}"'
    return response


@router.get("/downloads")
def downloads(visit: Admitted, pot: str = "", rule: str = "shared", page: int = 1) -> Response:
    prizes, fault, status = None, "", 200
    try:
        prizes = api.prize(visit.service, pot, rule) if pot else None
    except InputError as error:
        fault, status = sentence(error), status_of(error)
    return visit.page(
        "operator/downloads.html",
        status,
        pot=pot,
        rule=rule,
        rules=PRIZE_RULES,
        prizes=prizes,
        rows=Paged(prizes["prizes"] if prizes else [], page, _PRIZES),
        fault=fault,
    )


@router.get("/prizes.csv")
def prizes_file(visit: Admitted, pot: str, rule: str = "shared") -> Response:
    header = ["forecaster", "events", "total_relative_brier", "prize", "status"]
    prizes = api.prize(visit.service, pot, rule)["prizes"]
    rows = map(itemgetter(*header), ({**row, "prize": f"{row['prize']:.2f}"} for row in prizes))
    table = "".join(as_csv(header, rows, excel=True))
    return _as_file(Response(table, media_type="text/csv"), "prizes.csv")


@router.get("/export.csv")
async def export_file(visit: Admitted) -> Response:
    return _as_file(await api.export(visit.service, excel=True), "export.csv")


@router.get("/log.jsonl")
async def log_file(visit: Admitted) -> Response:
    """The API has the same file, but only for a token."""
    return _as_file(await api.log(visit.service), "log.jsonl")
