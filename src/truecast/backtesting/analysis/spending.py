"""What the hiring rules bought and paid, and how much one run of each varies, as a table."""

from collections.abc import Sequence

from truecast.backtesting.analysis.scored import Scored
from truecast.backtesting.replay.hiring_runs import HIRING_REPLICATES
from truecast.reporting import formats
from truecast.reporting.formats import Grid

SPENDING_NOTE = (
    f"Hires are drawn, so each score is a mean over {HIRING_REPLICATES} runs. You get one run: "
    "8 in 10 fell within the range shown. What is bought and paid is for one event."
)


def spending_header(scored: Scored) -> list[str]:
    fees = [] if scored.purchases.cost is None else ["fees"]
    return ["one run", "forecasts bought", *fees, *(["errors + fees"] if scored.money else [])]


def spending_cells(scored: Scored) -> list[str]:
    purchases = scored.purchases
    return [
        "{:.4f} to {:.4f}".format(*purchases.spread) if purchases.spread else "",
        f"{purchases.bought:,.2f}",
        *([] if purchases.cost is None else [formats.money(purchases.cost)]),
        *([formats.money(scored.money.total_cost)] if scored.money else []),
    ]


def spending_grid(hirers: Sequence[Scored]) -> Grid:
    rows = [[each.label, f"{each.brier:.4f}", *spending_cells(each)] for each in hirers]
    header = ["rule", "Brier", *spending_header(hirers[0])]
    return Grid("What hiring buys", header, rows, note=SPENDING_NOTE, ranges=(2,))
