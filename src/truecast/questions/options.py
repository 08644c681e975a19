"""What the kinds with options share. A report is a probability for each option, in their order."""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.checks import unit_array, unit_number
from truecast.core.errors import InputError
from truecast.core.numbers import THOUSANDS_OR_DECIMALS, plain_number, split_numbers
from truecast.core.text import folded, listed, quoted
from truecast.questions.categorical import Categorical, read_probability
from truecast.questions.question import VOID, UnknownOutcome
from truecast.questions.yes_no import YES_NO

MAX_OPTIONS = 500
#: How far from 1 a report's sum may be. The last digits let 0.33, 0.33 and 0.32 through.
_SLACK = 0.02 + 1e-9
#: A report this close to 1 is left alone, so that scaling it again changes nothing.
_ROUNDING = 1e-14


def _as_number(name: str) -> Decimal | None:
    """007 is an id, and 1,000 could be either of two numbers."""
    number = plain_number(name)
    if not number or re.match(r"0\d", name) or THOUSANDS_OR_DECIMALS.fullmatch(name):
        return None
    return Decimal(number)


def option_key(name: str) -> str:
    """Two spellings with the same key are one option, as are 0.5 and +.50."""
    number = _as_number(key := folded(name))
    return key if number is None else str((number + 0).normalize())


def in_numerical_order(names: Sequence[str]) -> tuple[str, ...] | None:
    """None unless they are all numbers."""
    numbers = {name: number for name in names if (number := _as_number(name)) is not None}
    return tuple(sorted(names, key=numbers.__getitem__)) if numbers.keys() == set(names) else None


def adds_up(totals: Any) -> Any:
    return abs(totals - 1) <= _SLACK


def scaled(reports: Floats) -> Floats:
    """Along the last axis, to add up to 1."""
    totals = reports.sum(axis=-1, keepdims=True)
    result: Floats = reports / np.where(abs(totals - 1) < _ROUNDING, 1, totals)
    return result


def as_total(total: float) -> str:
    return f"{100 * total:,.0f}%" if 10 <= total < 1e9 else f"{100 * total:.4g}%"


def not_adding_up(total: float) -> str:
    return f"add up to {as_total(total)}, not to within 2 points of 100%"


@dataclass(frozen=True)
class WithOptions(Categorical):
    options: tuple[str, ...]

    def __post_init__(self) -> None:
        if not 2 <= len(self.options) <= MAX_OPTIONS:
            raise InputError(
                f"a question has from 2 to {MAX_OPTIONS} options, not {len(self.options):,}"
            )
        for position, name in enumerate(self.options):
            key = option_key(name)
            if key in ("", VOID):
                why = f"called {VOID!r}, which marks an event that was called off"
                raise InputError(f"an option cannot be {why if key else 'blank'}. Give it a name")
            if (last := self._positions[key]) != position:
                twins = listed([name, self.options[last]])
                raise InputError(f"the options {twins} are the same. Give each its own name")

    @staticmethod
    @abstractmethod
    def _coordinates(distributions: Any) -> Any:
        """Linear along the last axis. The loss is the squared distance there, over `_divisor`."""

    @staticmethod
    @abstractmethod
    def _divisor(n_options: int) -> int:
        """The greatest such squared distance."""

    @property
    def outcomes(self) -> tuple[str, ...]:
        return self.options

    @property
    def fields(self) -> tuple[str, ...]:
        return self.options

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {option_key(name): position for position, name in enumerate(self.options)}

    def position_of(self, name: str) -> int | None:
        return self._positions.get(option_key(name))

    def outcome_named(self, word: str) -> str | None:
        if (position := self.position_of(word)) is not None:
            return self.options[position]
        if len(self.options) > 2:
            return None
        # Options called yes and no answer to 1 and 0 too.
        meanings = {YES_NO.outcome_named(name.casefold()): name for name in self.options}
        is_yes_no = meanings.keys() == set(YES_NO.outcomes)
        return meanings.get(YES_NO.outcome_named(word)) if is_yes_no else None

    def unknown_outcome(self, text: str) -> UnknownOutcome:
        return UnknownOutcome(
            f"the outcome must be one of the options, {listed(self.options, last='or')}, or else "
            f"{VOID}, not {quoted(text)}"
        )

    def read_report(self, text: str) -> list[float]:
        """As 0.2,0.8 in the options' order, or as rain=20%,sun=80%."""
        said: Any
        try:
            if "=" in text:
                said = _named_chances(text)
            else:
                said = list(map(read_probability, split_numbers(text)))
        except InputError as error:
            raise InputError(f"{error}. {self._how_to_write()}") from None
        return self.checked_report("the report", said)

    def _how_to_write(self) -> str:
        example = {2: "0.7,0.3", 3: "0.2,0.5,0.3"}.get(len(self.options), "0.1,0.25,…")
        return f"Give a probability for each of {listed(self.options)}, in order, as {example}"

    def checked_report(self, name: str, value: Any) -> list[float]:
        """A mapping may leave out the options that it gives no chance."""
        chances = self._by_name(name, value) if hasattr(value, "keys") else unit_array(name, value)
        if chances.shape != (len(self.options),):
            raise InputError(
                f"there are {len(self.options)} options, but {name} is {value!r:.60}. "
                + self._how_to_write()
            )
        if not adds_up(chances.sum()):
            raise InputError(f"the options' chances {not_adding_up(chances.sum())}. Correct them")
        report: list[float] = abs(scaled(chances)).tolist()  # −0.0 must be the same as 0.0.
        return report

    def _by_name(self, name: str, chances: Mapping[Any, Any]) -> Floats:
        report = np.full(len(self.options), np.nan)
        for option, chance in chances.items():
            if (position := self.position_of(str(option))) is None:
                raise InputError(
                    f"{name} names {quoted(str(option))}, which is not an option. Choose among "
                    + listed(self.options)
                )
            if not np.isnan(report[position]):
                raise InputError(f"{name} names {quoted(str(option))} twice. Name it once")
            report[position] = unit_number(name, chance)
        return np.where(np.isnan(report), 0.0, report)

    def from_medians(self, medians: Floats) -> Floats:
        """Scaled to add up to 1. If all are 0, the options have equal chances."""
        return scaled(np.where(medians.any(axis=1, keepdims=True), medians, 1.0))

    def loss(self, reports: Any, encoded: Any) -> Any:
        happened = np.arange(len(self.options)) == np.asarray(encoded)[..., None]
        gaps = self._coordinates(np.asarray(reports) - happened)
        return np.minimum((gaps * gaps).sum(axis=-1) / self._divisor(len(self.options)), 1)

    @classmethod
    def points(cls, reports: Floats) -> Floats:
        points: Floats = cls._coordinates(reports) / np.sqrt(cls._divisor(reports.shape[-1]))
        return points

    @property
    def corners(self) -> Floats:
        return _corners(type(self), len(self.options))

    def distributions(self, reports: Any) -> Floats:
        return np.asarray(reports, dtype=np.float64)

    def reports_from(self, distributions: Floats) -> Floats:
        return self.from_means(distributions)


def _named_chances(text: str) -> dict[str, float]:
    pairs = [part.rpartition("=") for part in text.split(";" if ";" in text else ",")]
    named = {name.strip(): chance.strip() for name, _, chance in pairs}
    if "" in named or len(named) < len(pairs):
        raise InputError(f"{quoted(text)} does not name each option once, before an = sign")
    return {name: read_probability(chance) for name, chance in named.items()}


@lru_cache(maxsize=32)
def _corners(kind: type[WithOptions], n_options: int) -> Floats:
    """Cached by kind and size, since the options' names do not affect them."""
    return np.ascontiguousarray(kind.points(np.eye(n_options)))
