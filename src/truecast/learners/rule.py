"""What a learner's file declares, and how a rule is given its parameters."""

import math
import numbers
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.checks import whole_number
from truecast.core.errors import InputError
from truecast.core.text import in_a_sentence
from truecast.kernels.formula import Extras, Formula
from truecast.kernels.weights import WEIGHT

if TYPE_CHECKING:
    from truecast.kernels.drivers import Formulas

MAX_EXPERTS = 100_000
MAX_HORIZON = 10**15


class Parameter(NamedTuple):
    """A number that users may set, as `NAME:eta=0.1` or as a keyword."""

    name: str
    #: None for η and γ, which come from the rule's tuning. Any other parameter needs one.
    default: float | None = None
    #: What it may be on its own. `Rule.is_valid` then tests the parameters together.
    allows: Callable[[float], bool] = lambda value: 0 < value < math.inf
    #: That range in words, unless the rule's `valid_range` covers it.
    valid_range: str = ""
    #: A count, which is shown as one, and even at its default.
    is_whole: bool = False


#: The learning rate and the share of uniform exploration, which the drivers act on too.
ETA, GAMMA = Parameter("eta"), Parameter("gamma")
#: The levy: after each update, every weight moves this part of the way to the mean.
ALPHA = Parameter("alpha", 0.0, lambda value: 0 <= value < 1, "0 ≤ alpha < 1")


class Rates(NamedTuple):
    """The values of a rule's parameters. η or γ is 0 if the rule has none, or sets it itself."""

    eta: float = 0.0
    gamma: float = 0.0
    extras: Extras = ()
    alpha: float = 0.0


def refuse_unknown(rule: str, names: Iterable[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(
                f"{rule} takes {in_a_sentence(known or ['no parameters'])}, not {name!r}"
            )


class BondFormulas(NamedTuple):
    """The two formulas that define a truthful hiring rule. See `bonds`."""

    bond: Formula
    claim: Formula


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule:
    name: str
    feedback: Literal["full", "bandit"]
    #: A label, which the audit never reads. None if a user's rule makes no claim.
    truthful: bool | None
    guarantee: str
    source: str

    #: `update(state, expert, seen, now)` changes `state` in place. A bandit has `seen` the drawn
    #: expert's loss, and any other rule everyone's losses. If the rule has a lottery, `expert` is
    #: its winner. A rule with no update exists only as its mechanism.
    update: Formula | None
    #: Whether the experts not drawn keep their proportions, and the rule has no memory rows.
    #: The simulator may then lump them into one, which is faster when there are many.
    lumpable: bool = False
    #: Whether a round multiplies a weight by at most exp(η). That is not known of a user's rule.
    eta_limits_growth: bool = True
    #: `lottery(chances, weights, hire, seen, gamma)` fills in each expert's chance to win. With
    #: the chance that is left nobody does, and the winner is numbered K. It needs a scratch row.
    lottery: Formula | None = None
    #: `schedule(n_experts, round_number)` is η when the horizon is unknown.
    schedule: Formula | None = None
    #: The names of the rows that the state holds after weight and depth. Scratch rows come last.
    memory: tuple[str, ...] = ()
    scratch_rows: int = 0
    #: Fills the memory rows, given the starting weights.
    prepare: Callable[[Floats], None] | None = None
    #: `raw_weight(before, after, expert)`: an unnormalised weight, in units fixed before the round.
    raw_weight: Callable[[Floats, Floats, int], float] | None = None

    #: How it runs with absences and overlapping events: a key of `MECHANISMS` or `COMPARISONS`
    #: in `mechanisms.registry`. Without one, it cannot be backtested or run live.
    runs_as: str | None = None
    #: What the "hiring" mechanism needs.
    bond_formulas: BondFormulas | None = None

    #: In a pool, its η whatever the horizon and the number present.
    pool_eta: float | None = None
    #: If it takes a levy, whether a backtest or a new pool has one unasked.
    levies_in_a_pool: bool = False

    parameters: tuple[Parameter, ...] = ()
    #: Whether it takes `ALPHA` too. Mixing is affine, so it keeps a truthful rule truthful.
    takes_levy: bool = False
    #: The valid range, in words and as a test of (rates, n_experts).
    valid_range: str = ""
    is_valid: Callable[[Rates, int], bool] = lambda rates, n_experts: True
    #: The rates for (n_experts, horizon). A rule without one needs no horizon.
    tuning: Callable[[int, int], Rates] | None = None
    #: The proved bound on expected regret for (rates, n_experts, horizon), from uniform weights.
    bound: Callable[[Rates, int, int], float | None] = lambda rates, n_experts, horizon: None
    #: The same under `schedule`, for (n_experts, horizon).
    anytime_bound: Callable[[int, int], float | None] = lambda n_experts, horizon: None
    #: Whether `bound` still holds under a levy, once its cost is added.
    bound_survives_levy: bool = False

    def __deepcopy__(self, memo: object) -> "Rule":
        return self

    @property
    def bandit(self) -> bool:
        return self.feedback == "bandit"

    @property
    def random(self) -> bool:
        return self.bandit or self.lottery is not None

    @property
    def needs_horizon(self) -> bool:
        return self.tuning is not None and self.schedule is None

    @property
    def rate_names(self) -> list[str]:
        """Which of η and γ it takes."""
        return [each.name for each in self.parameters if each.default is None]

    @property
    def parameter_names(self) -> list[str]:
        return list(self._declared)

    @property
    def _declared(self) -> dict[str, Parameter]:
        return {
            each.name: each for each in (*self.parameters, *([ALPHA] if self.takes_levy else []))
        }

    @property
    def _extras(self) -> dict[str, float]:
        return {each.name: each.default for each in self.parameters if each.default is not None}

    def formulas(self, rates: Rates) -> "Formulas":
        from truecast.kernels.drivers import Formulas

        assert self.update
        schedule = None if rates.eta else self.schedule
        return Formulas(self.bandit, self.update, self.lottery, schedule, rates.alpha > 0)

    def proved_bound(self, rates: Rates, n_experts: int, horizon: int) -> float | None:
        if self.schedule and not rates.eta:
            return None if rates.alpha else self.anytime_bound(n_experts, horizon)
        bound = self.bound(rates, n_experts, horizon)
        if bound is None or not rates.alpha:
            return bound
        if not self.bound_survives_levy:
            return None
        # Such a bound is proved from ln π, and the levy keeps 1 − α of every weight.
        return bound - horizon * math.log1p(-rates.alpha) / rates.eta

    def start(self, weights: Floats) -> Floats:
        state = np.zeros((2 + len(self.memory) + self.scratch_rows, len(weights)))
        state[WEIGHT] = weights
        if self.prepare:
            self.prepare(state)
        return state

    def describe(self, rates: Rates) -> dict[str, float]:
        """The values by name, without those that are unset or at their default."""
        extras = dict(zip(self._extras, rates.extras, strict=False))
        values = {"eta": rates.eta, "gamma": rates.gamma, **extras, "alpha": rates.alpha}
        return {
            name: value
            for name, value in self.typed(values).items()
            if isinstance(value, int) or value != self._extras.get(name, 0)
        }

    def typed(self, values: Mapping[str, float]) -> dict[str, float]:
        """Counts as ints, and the rest as floats."""
        whole = {each.name for each in self.parameters if each.is_whole}
        return {name: int(x) if name in whole else float(x) for name, x in values.items()}

    def check_given(self, given: Mapping[str, object]) -> None:
        """Refuse a parameter that the rule does not take, or a value that it never could."""
        declared = self._declared
        refuse_unknown(self.name, given, self.parameter_names)
        for name, value in given.items():
            is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
            if not (is_number and declared[name].allows(value)):  # type: ignore[arg-type]
                valid = declared[name].valid_range or self.valid_range
                raise InputError(f"{self.name} needs {valid}; {name} is {value!r}")

    def unset_rates(self, given: Mapping[str, float]) -> list[str]:
        return [name for name in self.rate_names if name not in given]

    def override(self, tuned: Rates, given: Mapping[str, float]) -> Rates:
        """What was given, with tuned rates and defaults for the rest. Nothing is checked."""
        return Rates(
            float(given.get("eta", tuned.eta)),
            float(given.get("gamma", tuned.gamma)),
            tuple(float(given.get(name, default)) for name, default in self._extras.items()),
            float(given.get("alpha", 0.0)),
        )

    def rates(self, n_experts: int, horizon: int | None, given: Mapping[str, float]) -> Rates:
        """What was given, completed from the tuning for the horizon, and checked."""
        self.check_given(given)
        if horizon is not None:
            horizon = whole_number("horizon", horizon, 1, MAX_HORIZON)
        rates = self.override(self._tuned(n_experts, horizon, self.unset_rates(given)), given)
        if not self.is_valid(rates, n_experts):
            values = ", ".join(f"{name} = {x:g}" for name, x in self.describe(rates).items())
            raise InputError(
                f"{self.name} needs {self.valid_range}; here {values} and K = {n_experts} experts"
            )
        return rates

    def _tuned(self, n_experts: int, horizon: int | None, unset: list[str]) -> Rates:
        all_unset = unset == self.rate_names
        sets_its_own = self.tuning is None or (horizon is None and self.schedule is not None)
        if not unset or (all_unset and sets_its_own):
            return Rates()
        if horizon is None or self.tuning is None:
            raise InputError(
                f"{self.name} has no form for an unknown horizon: "
                f"give horizon, or {' and '.join(self.rate_names)}"
            )
        if all_unset and horizon < (shortest := self.shortest_horizon(n_experts)):
            raise InputError(
                f"{self.name}'s tuning for {n_experts} experts is valid from a horizon of "
                f"{shortest:,}, not {horizon:,}. Lengthen it, or give {self.valid_range}"
            )
        return self.tuning(n_experts, horizon)

    def shortest_horizon(self, n_experts: int) -> int:
        """The least horizon whose tuning is valid. Tunings only get gentler from there."""
        if (tuning := self.tuning) is None:
            return 1

        def is_valid_at(horizon: int) -> bool:
            return self.is_valid(self.override(tuning(n_experts, horizon), {}), n_experts)

        return bisect_left(range(MAX_HORIZON), True, lo=1, key=is_valid_at)
