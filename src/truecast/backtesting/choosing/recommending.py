"""Which plan to recommend, and how to say it: in sentences, tables and a chart."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from truecast.backtesting.analysis.advice import doubted
from truecast.backtesting.analysis.scored import percent_saved
from truecast.backtesting.choosing.plans import LARGEST_PLAN, Plan, Plans
from truecast.backtesting.choosing.search import LATELY, Buyer
from truecast.backtesting.views.grids import as_error, error_name, gain_in_words, scale
from truecast.core.arrays import Floats
from truecast.core.option_names import named
from truecast.core.text import some_of
from truecast.engine.record import Record
from truecast.reporting import formats
from truecast.reporting.charts import COLOURS, GREY, Axis, Chart, Mark, error_bars, round_ticks
from truecast.reporting.formats import Columns, Grid, count, grid_of, money
from truecast.reporting.glossary import BASELINES, RANGE
from truecast.scoring.intervals import ENOUGH_EVENTS, ROUNDING
from truecast.scoring.sets import TRIAL, best_of

#: Without an error cost, the smallest plan within this part of the least error is recommended.
_CLOSE_ENOUGH = 0.02
#: A plan that goes unanswered more often than this is of doubtful use.
_OFTEN = 0.05
_NUMBERS = "no one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905

CAVEATS = (
    "This is an analysis of the past, and no truthful rule: someone who knew of it could gain by "
    "differing from the rest. The plan to recommend was picked after seeing the results, which "
    "flatters it a little. Each review saw everyone's past forecasts, so once you cancel the rest, "
    "you cannot review again."
)


def _in_words(number: int) -> str:
    return _NUMBERS[number] if number < len(_NUMBERS) else f"{number:,}"


class Recommendation(NamedTuple):
    record: Record
    plans: Plans
    buyer: Buyer
    has_prices: bool
    #: By forecaster.
    added_values: Floats
    anything_to_learn: bool

    @property
    def everyone(self) -> Plan:
        return self.plans.rows[-1]

    @property
    def best(self) -> Plan | None:
        if not (rows := self.plans.rows):
            return None
        errors, fees = np.array([(plan.error, plan.fees) for plan in rows]).T
        if (costs := self.buyer.costs(errors, fees)).min() == np.inf:
            return None
        if self.buyer.error_cost:
            return rows[best_of(costs, fees, lambda place: (place,))]
        return rows[int(np.argmax(costs <= costs.min() * (1 + _CLOSE_ENOUGH) + ROUNDING))]

    def break_even(self, plan: Plan) -> float | None:
        """What an error of 0.01 must cost, for it to be worth more than every cheaper plan."""
        cheaper = [other for other in self.plans.rows if other.fees < plan.fees]
        if not cheaper or any(other.error <= plan.error + ROUNDING for other in cheaper):
            return None
        return max(
            0.01 * (plan.fees - other.fees) / (other.error - plan.error) for other in cheaper
        )

    def _gain(self, difference: float) -> float | None:
        """In per cent of everyone's error."""
        return percent_saved(0 if abs(difference) < ROUNDING else difference, self.everyone.error)

    # In words. `shown` prepares a name to stand among others.

    def words(self, shown: Callable[[str], str] = str) -> tuple[str, str]:
        """The headline, and its grounds."""
        if (best := self.best) is None:
            return "There is nothing to recommend", " ".join(
                [self._why_not(), *self._on_the_stopped(shown)]
            )
        if best is not self.everyone:
            headline, grounds = (
                f"Keep {some_of(best.keep, LARGEST_PLAN, shown)}",
                self._on_plan(best),
            )
        elif len(best.keep) == 1:
            headline, grounds = (
                f"Keep {shown(best.keep[0])}",
                iter(["There is nobody else to choose."]),
            )
        else:
            headline, grounds = f"Keep {self._all}", self._on_everyone()
        reason = " ".join([*grounds, *self._on_the_stopped(shown)])
        return headline, doubted(reason, self.record.doubts)

    @property
    def _all(self) -> str:
        return (
            "both" if len(self.everyone.keep) == 2 else f"all {_in_words(len(self.everyone.keep))}"
        )

    def _why_not(self) -> str:
        if self.plans.rows:
            return f"Nobody who still answers fits a budget of {money(self.buyer.budget)} an event."
        if not self.anything_to_learn:
            return (
                "No outcome was known before a later event closed, so no choice could have been "
                "made in time, or tested."
            )
        return (
            f"A first choice takes {TRIAL} resolved events, and judging it takes {ENOUGH_EVENTS} "
            f"that close after that. This table has {count(len(self.record.events), 'event')}, of "
            f"which {self.plans.events_judged:,} could be judged."
        )

    def _against_everyone(self, plan: Plan) -> str:
        saved = formats.error_saved(self._gain(plan.error - self.everyone.error))
        fees = f", for {money(plan.fees)} an event in place of {money(self.everyone.fees)}"
        return f"{saved} error than {self._all}{fees if self.has_prices else ''}"

    def _on_plan(self, plan: Plan) -> Iterator[str]:
        """The error is the plan's, and is put down to these names only if it never held others."""
        size, events = _in_words(len(plan.keep)), count(self.plans.events_judged, "event")
        subject = "Together they" if plan.keep[1:] else "Alone they"
        if plan.settled < 1:
            subject = f"The best {size}, picked only from earlier events,"
        yield f"{subject} had {self._against_everyone(plan)}."
        is_clear = plan.interval and not plan.interval[0] <= 0 <= plan.interval[1]
        luck = "is unlikely to be" if is_clear else "could be"
        yield f"Over {events}, that difference in error {luck} luck."
        if plan.settled < 1:
            share = formats.whole_percent(plan.settled)
            yield f"The pick changed along the way, and was today's on {share} of them."
        if plan.unanswered > _OFTEN:
            yield (
                f"On {plan.unanswered:.0%} of them nobody who was kept answered, so a fixed set is "
                "of limited use here."
            )
        yield from self._on_the_rule(plan, self.everyone)

    def _on_everyone(self) -> Iterator[str]:
        rival = self.everyone
        if smaller := self.plans.rows[:-1]:
            errors, fees = np.array([(plan.error, plan.fees) for plan in smaller]).T
            rival = smaller[int(self.buyer.costs(errors, fees).argmin())]
            size = _in_words(len(rival.keep))
            yield f"The best smaller plan, of {size}, had {self._against_everyone(rival)}."
            if rival.unanswered > _OFTEN:
                yield f"On {rival.unanswered:.0%} of the events, nobody whom it kept answered."
        yield from self._on_the_rule(self.everyone, rival)

    def _on_the_rule(self, plan: Plan, rival: Plan) -> Iterator[str]:
        budget = self.buyer.budget
        limit = "" if budget is None else f" that fits the budget of {money(budget)}"
        if cost := self.buyer.error_cost:
            own, other = (money(cost * each.error + each.fees) for each in (plan, rival))
            kept, against = (
                self._all if x is self.everyone else _in_words(len(x.keep)) for x in (plan, rival)
            )
            versus = "" if rival is plan else f", against {other} for {against}"
            yield (
                f"In errors and fees, keeping {kept} is the cheapest plan{limit}: {own} "
                f"an event{versus}."
            )
        elif plan is not self.everyone:
            close = f"within {_CLOSE_ENOUGH:.0%} of the least error{limit}"
            yield f"It is the smallest plan {close}."

    def _on_the_stopped(self, shown: Callable[[str], str]) -> Iterator[str]:
        if stopped := sorted(set(self.record.forecasters) - set(self.plans.candidates)):
            names = some_of(stopped, 3, shown)
            yield f"Left out, as having answered none of the last {LATELY} events: {names}."

    # In tables and a chart.

    def plans_grid(self, shown: Callable[[str], str] = str) -> Grid:
        def gains(plan: Plan) -> str:
            gains = [self._gain(bound) for bound in plan.interval or ()]
            if not gains or None in gains:
                return "cannot tell"
            return formats.skill_interval([(gain or 0) / 100 for gain in reversed(gains)])

        rows, everyone, cost = self.plans.rows, self.everyone, self.buyer.error_cost or 0
        columns: Columns[Plan] = {
            "keep now": lambda x: "everyone" if x is everyone else ", ".join(map(shown, x.keep)),
            error_name(self.record): lambda x: as_error(self.record, x.error),
            "against everyone": lambda x: (
                "–" if x is everyone else gain_in_words(self._gain(x.error - everyone.error))
            ),
            RANGE.name: lambda x: "–" if x is everyone else gains(x),
            "unanswered": lambda x: formats.whole_percent(x.unanswered),
            "fees": lambda x: money(x.fees),
            "break-even": lambda x: money(self.break_even(x)),
            "errors + fees": lambda x: money(cost * x.error + x.fees),
        }
        only_if: dict[str, object] = dict.fromkeys(["fees", "break-even"], self.has_prices)
        only_if |= {"errors + fees": cost, "unanswered": any(x.unanswered for x in rows)}
        notes = [
            f"Each plan buys everyone until {TRIAL} events have resolved. It then keeps the best "
            "set of its size, and reviews that now and then. Its error is that of the consensus of "
            "what it bought, on events that came after each choice.",
            scale(self.record),
            RANGE.sentence(),
        ]
        if only_if["unanswered"]:
            stand_in = "the worst report" if self.record.numbers else "the default"
            notes.append(
                f"Unanswered is how often none of its set answered, and {stand_in} stood in."
            )
        if self.has_prices:
            notes.append(
                "Fees are for one event. Break-even is what an error of 0.01 must cost you for "
                "that plan to be worth more than every cheaper one."
            )
            if not cost:
                notes.append(
                    f"If you know what an error of 1 costs, give it as {named('error_cost')}."
                )
        grid = grid_of("The plans", rows, columns, only_if=only_if, note=" ".join(notes))
        return grid._replace(ranges=(3,))

    def forecasters_grid(self, most: int | None = None) -> Grid:
        names, candidates = self.record.forecasters, set(self.plans.candidates)
        counts, order = np.bincount(self.record.authors), self.by_added_value
        columns: Columns[int] = {
            "forecaster": lambda x: names[x] + ("" if names[x] in candidates else " (stopped)"),
            "price": lambda x: money(self.buyer.fees[x]),
            "events": lambda x: f"{counts[x]:,}",
            "added value": lambda x: formats.signed(round(self.added_values.item(x), 9)),
        }
        baseline = BASELINES[self.record.baseline].name
        note = (
            f"Added value is how much the error of everyone's {baseline} would rise without them. "
            "Someone good adds little if another says the same, and below zero they do harm."
        )
        if most and len(names) > most:
            note += f" These are the first {most:,} of {len(names):,}."
        return grid_of(
            "What each adds", order[:most], columns, only_if={"price": self.has_prices}, note=note
        )

    @property
    def by_added_value(self) -> list[int]:
        names = self.record.forecasters
        return sorted(
            range(len(names)), key=lambda x: (-round(self.added_values.item(x), 12), names[x])
        )

    def chart(self) -> Chart:
        """Error against the fees or, with none, against the number kept."""
        *plans, everyone = rows = self.plans.rows
        is_priced, best = everyone.fees > 0, self.best
        assert best
        spent = np.array([plan.fees if is_priced else len(plan.keep) for plan in rows], dtype=float)
        errors, place = np.array([plan.error for plan in rows]), [rows.index(best)]
        bounds = [plan.interval or (plan.error - everyone.error,) * 2 for plan in plans]
        low, high = np.maximum(0, everyone.error + np.reshape(bounds, (-1, 2)).T)
        tags = [*(str(len(plan.keep)) for plan in plans), "all"]
        marks = [
            Mark(spent[place], errors[place], COLOURS[1], "dots", "recommended"),
            Mark(spent, errors, COLOURS[0], "dots", "a plan, with its 95% range", tags),
            error_bars(spent[:-1], low, high, COLOURS[0]),
            Mark(np.array([0, spent.max()]), errors[[-1, -1]], GREY, "guide", "everyone's error"),
        ]
        across = Axis(
            "fees for an event" if is_priced else "forecasters kept",
            round_ticks(0, spent),
            "number",
        )
        return Chart(
            marks,
            Axis(
                "Error, with the number that each plan keeps",
                round_ticks(errors, low, high),
                "number",
            ),
            across,
        )
