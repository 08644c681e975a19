"""What hiring costs in a backtest, as a table and in words."""

from collections.abc import Sequence

from truecast.backtesting.analysis.comparison import Comparison
from truecast.backtesting.analysis.scored import RANDOM_HIRE, Scored
from truecast.backtesting.replay.hiring_runs import HIRING_REPLICATES
from truecast.reporting import formats
from truecast.reporting.formats import Grid
from truecast.reporting.glossary import ERROR

_SPENDING_NOTE = (
    f"Hires are drawn, so each score is a mean over {HIRING_REPLICATES} runs. You get one run: "
    "8 in 10 fell within the range shown. What is bought and paid is for one event."
)


def _error(value: float) -> str:
    return formats.error(value, has_numbers=value > 1)


def _spending_header(scored: Scored) -> list[str]:
    fees = [] if scored.purchases.cost is None else ["fees"]
    return ["one run", "forecasts bought", *fees, *(["errors + fees"] if scored.money else [])]


def _spending_cells(scored: Scored) -> list[str]:
    purchases = scored.purchases
    return [
        " to ".join(map(_error, purchases.spread)) if purchases.spread else "",
        f"{purchases.bought:,.2f}",
        *([] if purchases.cost is None else [formats.money(purchases.cost)]),
        *([formats.money(scored.money.total_cost)] if scored.money else []),
    ]


def spending_grid(hirers: Sequence[Scored]) -> Grid:
    rows = [[each.label, _error(each.error), *_spending_cells(each)] for each in hirers]
    header = ["rule", ERROR.name, *_spending_header(hirers[0])]
    return Grid("What hiring buys", header, rows, note=_SPENDING_NOTE, ranges=(2,))


def on_prices(comparison: Comparison) -> str:
    """Empty if there are none."""
    everything = comparison.buying_everything.cost
    if everything is None:
        return ""
    one = next(each for each in comparison.baselines if each.name == RANDOM_HIRE)
    text = (
        f"At these prices, every forecast together costs {formats.money(everything)} an event, and "
        f"one at random {formats.money(one.purchases.cost)}."
    )
    if one.error_cost:
        totals = everything + one.error_cost * comparison.baseline.error, one.total_costs.mean()
        text += " With what their errors cost, that is {} and {}.".format(
            *map(formats.money, totals)
        )
    return f"{text} `truecast choose` says whom to keep."
