"""Each number's levels, range, scale and unit, as the options or the table's columns give them."""

from functools import lru_cache
from typing import NamedTuple

from truecast.core.errors import InputError
from truecast.core.names import clean_name
from truecast.core.numbers import read_number
from truecast.core.text import from_spreadsheet
from truecast.questions.asking import read_levels, read_range
from truecast.questions.number import Number
from truecast.tables.options import RANGE_ENDS, range_columns
from truecast.tables.values.event_rows import EventRows


class NumberTerms(NamedTuple):
    #: None leaves them to the reports.
    levels: tuple[float, ...] | None
    range: tuple[float | None, float | None] | None
    scale: str
    unit: str | None

    @lru_cache(1000)  # noqa: B019 - it holds only small tuples
    def question(self, usual_levels: tuple[float, ...]) -> Number:
        if self.range and None in self.range:
            raise InputError("its range has only one end. Fill in the other")
        return Number(self.levels or usual_levels, read_range(self.range), self.scale, self.unit)

    def check_against(self, known: Number) -> None:
        for term in ("levels", "range", "scale"):
            if getattr(self, term) not in (None, "linear", fixed := getattr(known, term)):
                raise InputError(f"in the pool, its {term} is fixed at {fixed}. Give no other")


def number_terms(events: EventRows) -> list[NumberTerms]:
    """By event."""
    options = events.roles.options
    levels, scale = read_levels(options.get("levels")), options.get("scale") or "linear"
    ends = None if range_columns(options) else read_range(options.get("range"))
    Number(range=ends, scale=scale)  # So that a fault in them is not blamed on a row.
    by_event = zip(
        events.given_values("levels", read_levels),
        events.given_values("range", lambda text: read_range(from_spreadsheet(text))),
        zip(
            *(events.given_values(x, lambda text: float(read_number(text))) for x in RANGE_ENDS),
            strict=True,
        ),
        events.given_values("scale", str.casefold),
        events.given_values("unit", lambda text: clean_name("the unit", from_spreadsheet(text))),
        strict=True,
    )
    return [
        NumberTerms(
            own or levels, whole or (ends if two == (None, None) else two), its or scale, unit
        )
        for own, whole, two, its, unit in by_event
    ]
