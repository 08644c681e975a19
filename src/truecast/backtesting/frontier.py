"""What each number of seats is worth: as JSON, as a table, and in a sentence."""

from collections.abc import Iterator
from typing import Any

from truecast.backtesting.hirers import Frontier, Point
from truecast.backtesting.intervals import ENOUGH_EVENTS, paired
from truecast.backtesting.scored import Scored
from truecast.backtesting.spending import SPENDING_NOTE, spending_cells, spending_header
from truecast.reporting import formats
from truecast.reporting.formats import Grid, count

#: A panel with no more error than this above the plain mean's, in per cent, is said to match it.
MATCHES_WITHIN = 1.0
_WORDS = [
    "no",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]


def frontier_keys(frontier: Frontier) -> dict[str, Any]:
    def row(point: Point) -> dict[str, Any]:
        seats, panel, at_random = point
        scores = {"seats": seats, "brier": panel.brier, "at_random": at_random.brier}
        return scores | panel.spending() | {"cost_at_random": at_random.purchases.cost}

    everything = frontier.everything
    return {
        "frontier": list(map(row, frontier.points)),
        "buying_everything": {"brier": everything.brier, **everything.spending()},
        "frontier_text": on_frontier(frontier),
    }


def spent(scored: Scored) -> float:
    """For an event: money if there are prices, or else forecasts."""
    return scored.purchases.bought if scored.purchases.cost is None else scored.purchases.cost


def spent_title(frontier: Frontier) -> str:
    is_money = frontier.everything.purchases.cost is not None
    return "fees for an event" if is_money else "forecasts bought for an event"


def frontier_grid(frontier: Frontier) -> Grid:
    everything = frontier.everything
    rows = [
        [
            count(seats, "seat"),
            f"{panel.brier:.4f}",
            f"{at_random.brier:.4f}",
            *spending_cells(panel),
        ]
        for seats, panel, at_random in frontier.points
    ]
    rows.append(["buy everything", f"{everything.brier:.4f}", "", *spending_cells(everything)])
    return Grid(
        "How many to hire",
        ["panel", "Brier", "at random", *spending_header(everything)],
        rows,
        note="A panel learns whom to hire, and averages their forecasts. Someone good may hold "
        "several seats, and is paid once. At random is the error of filling as many seats by lot. "
        f"Buying everything gives the plain mean. {SPENDING_NOTE}",
        ranges=(3,),
    )


def _in_words(number: int) -> str:
    return _WORDS[number] if number < len(_WORDS) else f"{number:,}"


def _seats(point: Point) -> str:
    return "one seat" if point.seats == 1 else f"{_in_words(point.seats)} seats"


def _buying(scored: Scored) -> str:
    bought, cost = f"{scored.purchases.bought:.1f}", scored.purchases.cost
    forecasts = "1 forecast" if bought == "1.0" else f"{bought} forecasts"
    return f"{forecasts} an event" + ("" if cost is None else f" for {formats.money(cost)}")


def on_frontier(frontier: Frontier) -> str:
    if frontier.n_forecasters == 1:
        return "There is only one forecaster, so there is nobody to choose between."
    if (n_events := len(frontier.everything.played.losses)) < ENOUGH_EVENTS:
        return f"With only {count(n_events, 'event')}, it is too early to say how many to hire."
    return " ".join([*_on_total_cost(frontier), _on_matching(frontier)])


def _on_total_cost(frontier: Frontier) -> Iterator[str]:
    if not (everything := frontier.everything.money):
        return
    totals = {_seats(x): x.panel.money.total_cost for x in frontier.points if x.panel.money}
    best = min(totals, key=totals.__getitem__)
    panel, all_of_it = formats.money(totals[best]), formats.money(everything.total_cost)
    if totals[best] < everything.total_cost:
        least = f"{best} cost least: {panel} an event, against {all_of_it} for buying everything"
    else:
        least = f"buying everything cost least: {all_of_it} an event, against {panel} for {best}"
    yield f"Counting errors and fees together, {least}."


def _on_matching(frontier: Frontier) -> str:
    mean = frontier.everything

    def gain(point: Point) -> float | None:
        return mean.as_gain(float(paired(point.panel.played.losses, mean.played.losses).mean()))

    everyone = "both" if frontier.n_forecasters == 2 else f"all {_in_words(frontier.n_forecasters)}"
    matching = (
        x for x in frontier.points if (its := gain(x)) is not None and its >= -MATCHES_WITHIN
    )
    match = next(matching, None)
    point = match or min(frontier.points, key=lambda point: point.panel.brier)
    error = f"{formats.error_saved(gain(point))} error"
    if not point.panel.interval or point.panel.interval[1] >= 0:
        error += ", though not clearly less than hiring at random"
    if not match:
        return (
            f"No panel matches the mean of {everyone}. The closest, with {_seats(point)}, has "
            f"{error}, and buys {_buying(point.panel)}."
        )
    verb = "matches" if point.seats == 1 else "match"
    return (
        f"{_seats(point).capitalize()} {verb} the mean of {everyone}, buying "
        f"{_buying(point.panel)} ({error})."
    )
