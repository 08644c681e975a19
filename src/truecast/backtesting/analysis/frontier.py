"""What each number of seats is worth: as JSON, as a table, and in a sentence."""

from collections.abc import Iterator
from copy import copy
from typing import Any

from truecast.backtesting.analysis.hirers import Frontier, Point
from truecast.backtesting.analysis.scored import Scored
from truecast.backtesting.analysis.spending import SPENDING_NOTE, spending_cells, spending_header
from truecast.core.text import in_a_sentence
from truecast.reporting import formats
from truecast.reporting.formats import Grid, count
from truecast.scoring.intervals import ENOUGH_EVENTS, paired

#: A panel with no more error than this above the plain mean's, in per cent, is said to match it.
MATCHES_WITHIN = 1.0
_MOST_HIRES = 12
_EVERYTHING = "buying everything"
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
        more = {"cost_at_random": at_random.purchases.cost, "hired": copy(panel.purchases.hired)}
        return scores | panel.spending() | more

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


def hires_grid(frontier: Frontier) -> Grid:
    hired = [point.panel.purchases.hired or {} for point in frontier.points]
    names = sorted(hired[0], key=lambda name: -sum(each[name] for each in hired))
    rest = f" These are the first {_MOST_HIRES} of {len(names):,}." if names[_MOST_HIRES:] else ""
    return Grid(
        "Whom the panels hired",
        ["forecaster", *(count(point.seats, "seat") for point in frontier.points)],
        [[name, *(f"{each[name]:.0%}" for each in hired)] for name in names[:_MOST_HIRES]],
        note="The part of all events for which each was hired, as a mean over the runs. A panel "
        f"starts by treating everyone alike.{rest}",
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
    return " ".join([*_on_total_cost(frontier), *_on_matching(frontier)])


def _on_total_cost(frontier: Frontier) -> Iterator[str]:
    plans = {_seats(x): x.panel for x in frontier.points} | {_EVERYTHING: frontier.everything}
    if not (totals := {name: x.money.total_cost for name, x in plans.items() if x.money}):
        return
    best, *others = sorted(totals, key=totals.__getitem__)
    rival = others[0] if best == _EVERYTHING else _EVERYTHING
    yield (
        f"Counting errors and fees together, {best} cost least: {formats.money(totals[best])} an "
        f"event, against {formats.money(totals[rival])} for {rival}."
    )
    if close := [x for x in others if totals[x] <= totals[best] * (1 + MATCHES_WITHIN / 100)]:
        yield f"But {in_a_sentence(close)} cost about the same."


def _on_matching(frontier: Frontier) -> Iterator[str]:
    mean = frontier.everything

    def gain(point: Point) -> float | None:
        return mean.as_gain(float(paired(point.panel.played.losses, mean.played.losses).mean()))

    def matches(point: Point) -> bool:
        return (its := gain(point)) is not None and its >= -MATCHES_WITHIN

    match = next(filter(matches, frontier.points), None)
    point = match or min(frontier.points, key=lambda point: point.panel.brier)
    yield from _against_random(point)
    everyone = "both" if frontier.n_forecasters == 2 else f"all {_in_words(frontier.n_forecasters)}"
    error, buying = f"{formats.error_saved(gain(point))} error", _buying(point.panel)
    if match:
        subject = f"{_seats(point).capitalize()} {'matches' if point.seats == 1 else 'match'}"
        yield f"{subject} the mean of {everyone}, buying {buying} ({error})."
    else:
        yield (
            f"No panel matches the mean of {everyone}. The closest, with {_seats(point)}, has "
            f"{error}, and buys {buying}."
        )


def _against_random(point: Point) -> Iterator[str]:
    low, high = point.panel.interval or (0.0, 0.0)
    if low > 0:
        yield f"With {_seats(point)}, hiring at random had less error than the panel."
    elif high >= 0:
        yield f"With {_seats(point)}, the panel was not shown to beat hiring at random."
