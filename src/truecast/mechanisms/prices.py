"""What forecasts cost, and how a fee counts against a hire."""

import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.core.money import MAX_AMOUNT
from truecast.core.option_names import named
from truecast.core.text import listed, nearest, quoted


def is_amount(value: object) -> bool:
    is_number = isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool)
    return is_number and 0 <= float(value) < MAX_AMOUNT  # type: ignore[arg-type]


class Surcharges(NamedTuple):
    """Fees in units of error, so that they can count against a hire."""

    fees: Floats
    #: Of all on the list.
    highest: float

    def scored(self, losses: Floats, max_loss: Floats | float) -> Floats:
        """A hire's score, from 0 to 1. A fee does not depend on the report, so it stays proper."""
        return (losses + self.fees) / (max_loss + self.highest)


@dataclass(frozen=True)
class Prices:
    #: Each forecaster's, for one forecast.
    fees: Mapping[str, float]
    #: The money that a loss of 1 costs the buyer. Without it, fees do not affect who is hired.
    error_cost: float | None = None

    @classmethod
    def checked(cls, fees: Mapping[str, float] | None, error_cost: float | None) -> "Prices | None":
        if error_cost is not None and not (is_amount(error_cost) and error_cost > 0):
            raise InputError(
                f"{named('error_cost')} must be an amount above 0 and under {MAX_AMOUNT:,}, not "
                f"{error_cost!r:.60}"
            )
        if fees is None:
            if error_cost is not None:
                raise InputError(
                    f"{named('error_cost')} is weighed against {named('prices')}, so give those too"
                )
            return None
        if not fees:
            raise InputError(f"{named('prices')} lists nobody")
        for name, fee in fees.items():
            if not is_amount(fee):
                raise InputError(
                    f"the price of {quoted(name)} must be an amount of 0 or more and under "
                    f"{MAX_AMOUNT:,}, not {fee!r:.60}"
                )
        in_order = {name: abs(float(fees[name])) for name in sorted(fees)}
        return cls(in_order, error_cost and float(error_cost))

    @classmethod
    def with_fee(
        cls, prices: "Prices | None", roster: Iterable[str], name: str, fee: float
    ) -> "Prices":
        """Where there were no prices, the rest of the roster costs nothing."""
        prices = prices or cls(dict.fromkeys(roster, 0.0))
        changed = cls.checked({**prices.fees, name: fee}, prices.error_cost)
        assert changed
        return changed

    def of(self, names: Sequence[str]) -> Floats:
        if unpriced := [name for name in names if name not in self.fees]:
            close = nearest(unpriced[0], self.fees.keys() - set(names))
            hint = f"; {quoted(close)} is listed, but names must match" if close else ""
            raise InputError(f"there is no price for {listed(unpriced, 5, 'or')}{hint}")
        return np.array([self.fees[name] for name in names])

    def warnings(self, names: Sequence[str]) -> Iterator[str]:
        """Given everyone who can be hired."""
        dearest = max(self.fees, key=self.fees.__getitem__)
        if self.error_cost and self.fees[dearest] > self.of(names).max():
            yield (
                f"The highest price is that of {quoted(dearest)}, who has no forecast here. Every "
                "hire's score is scaled by it, which slows learning, so consider deleting that row."
            )

    def surcharges(self, fees: Floats) -> Surcharges | None:
        """None if fees do not affect who is hired."""
        if self.error_cost is None:
            return None
        return Surcharges(fees / self.error_cost, max(self.fees.values()) / self.error_cost)
