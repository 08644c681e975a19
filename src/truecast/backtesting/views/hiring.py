"""What hiring costs, and what each number of seats is worth: as JSON, tables, a chart and words."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np

from truecast.backtesting.analysis.comparison import Comparison
from truecast.backtesting.analysis.hiring import Frontier, Point
from truecast.backtesting.analysis.scored import RANDOM_HIRE, Scored
from truecast.backtesting.replay.hiring_runs import HIRING_REPLICATES
from truecast.core.arrays import Floats
from truecast.core.option_names import named
from truecast.core.text import in_a_sentence
from truecast.reporting import formats
from truecast.reporting.charts import COLOURS, GREY, Axis, Chart, Mark, error_bars, round_ticks
from truecast.reporting.formats import Grid, count
from truecast.reporting.glossary import ERROR
from truecast.scoring.intervals import ENOUGH_EVENTS, ROUNDING, paired

#: A panel with no more error than this above the plain mean's, in per cent, is said to match it.
_MATCHES_WITHIN = 1.0
_MOST_HIRES = 12
_EVERYTHING = "buying everything"
_WORDS = "no one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_SPENDING_NOTE = (
    f"Hires are drawn, so each score is a mean over {HIRING_REPLICATES} runs. You get one run: "
    "8 in 10 fell within the range shown. What is bought and paid is for one event."
)


def _spending_header(scored: Scored) -> list[str]:
    fees = [] if scored.purchases.cost is None else ["fees"]
    return ["one run", "forecasts bought", *fees, *(["errors + fees"] if scored.money else [])]


def _spending_cells(scored: Scored) -> list[str]:
    purchases = scored.purchases
    return [
        "{:.4f} to {:.4f}".format(*purchases.spread) if purchases.spread else "",
        f"{purchases.bought:,.2f}",
        *([] if purchases.cost is None else [formats.money(purchases.cost)]),
        *([formats.money(scored.money.total_cost)] if scored.money else []),
    ]


def spending_grid(hirers: Sequence[Scored]) -> Grid:
    rows = [[each.label, f"{each.error:.4f}", *_spending_cells(each)] for each in hirers]
    header = ["rule", ERROR.name, *_spending_header(hirers[0])]
    return Grid("What hiring buys", header, rows, note=_SPENDING_NOTE, ranges=(2,))


def on_prices(comparison: Comparison) -> str:
    """For prices with no frontier. Otherwise it is empty."""
    everything = comparison.buying_everything.cost
    if everything is None or comparison.frontier:
        return ""
    one = next(each for each in comparison.baselines if each.name == RANDOM_HIRE)
    text = (
        f"At these prices, every forecast together costs {formats.money(everything)} an event, and "
        f"one at random {formats.money(one.purchases.cost)}."
    )
    if one.error_cost:
        totals = everything + one.error_cost * comparison.mean.error, one.total_costs.mean()
        text += " With what their errors cost, that is {} and {}.".format(
            *map(formats.money, totals)
        )
    return f"{text} To see how many to hire, add {named('frontier', True)}."


def frontier_keys(frontier: Frontier) -> dict[str, Any]:
    def row(point: Point) -> dict[str, Any]:
        seats, panel, at_random = point
        scores = {"seats": seats, "brier": panel.error, "at_random": at_random.error}
        more = {"cost_at_random": at_random.purchases.cost, "hired": copy(panel.purchases.hired)}
        return scores | panel.spending() | more

    everything = frontier.everything
    return {
        "frontier": list(map(row, frontier.points)),
        "buying_everything": {"brier": everything.error, **everything.spending()},
        "frontier_text": on_frontier(frontier),
    }


def frontier_chart(frontier: Frontier) -> Chart | str:
    """Error against the fees or, with no prices, against the number of forecasts bought."""
    is_priced = frontier.everything.purchases.cost is not None

    def points(plans: Sequence[Scored]) -> tuple[Floats, Floats]:
        spent = [each.purchases.cost if is_priced else each.purchases.bought for each in plans]
        return np.array(spent), np.array([each.error for each in plans])

    seats, panels, at_random = zip(*frontier.points, strict=True)
    panel, by_lot, everything = map(points, (panels, at_random, [frontier.everything]))
    spent, errors = np.hstack([panel, by_lot, everything])
    if np.ptp(errors) < ROUNDING or not spent.any():
        return "Every plan has the same error, or costs nothing, so there is no chart."
    low, high = np.array([each.purchases.spread for each in panels]).T
    marks = [
        Mark(*panel, COLOURS[0], "dots", tags=list(map(str, seats))),
        Mark(*panel, COLOURS[0], label="a panel, with 8 runs in 10"),
        error_bars(panel[0], low, high, COLOURS[0]),
        Mark(*everything, COLOURS[1], "dots", _EVERYTHING),
        Mark(np.append(0, everything[0]), everything[1].repeat(2), COLOURS[1], "guide"),
        Mark(*by_lot, GREY, "dots"),
        Mark(*by_lot, GREY, label="as many seats at random"),
    ]
    bought = "fees for an event" if is_priced else "forecasts bought for an event"
    up = Axis("Error, with each panel's seats", round_ticks(errors, low, high), "number")
    return Chart(marks, up, Axis(bought, round_ticks(0, spent), "number"))


def frontier_grid(frontier: Frontier) -> Grid:
    everything = frontier.everything
    rows = [
        [
            count(seats, "seat"),
            f"{panel.error:.4f}",
            f"{at_random.error:.4f}",
            *_spending_cells(panel),
        ]
        for seats, panel, at_random in frontier.points
    ]
    rows.append(["buy everything", f"{everything.error:.4f}", "", *_spending_cells(everything)])
    return Grid(
        "How many to hire",
        ["panel", ERROR.name, "at random", *_spending_header(everything)],
        rows,
        note="A panel learns whom to hire, and averages their forecasts. Someone good may hold "
        "several seats, and is paid once. At random is the error of filling as many seats by lot. "
        f"Buying everything gives the plain mean. {_SPENDING_NOTE}",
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
    if close := [x for x in others if totals[x] <= totals[best] * (1 + _MATCHES_WITHIN / 100)]:
        yield f"But {in_a_sentence(close)} cost about the same."


def _on_matching(frontier: Frontier) -> Iterator[str]:
    mean = frontier.everything

    def gain(point: Point) -> float | None:
        return mean.as_gain(float(paired(point.panel.played.losses, mean.played.losses).mean()))

    def matches(point: Point) -> bool:
        return (its := gain(point)) is not None and its >= -_MATCHES_WITHIN

    match = next(filter(matches, frontier.points), None)
    point = match or min(frontier.points, key=lambda point: point.panel.error)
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
