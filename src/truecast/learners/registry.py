"""Every learner by name. A new one needs its own file and a line in `LEARNERS`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from truecast.core.errors import InputError
from truecast.learners import panel
from truecast.learners.chord_exp3 import ChordEXP3
from truecast.learners.chord_tsallis import ChordTsallis
from truecast.learners.elf_x import ELFX
from truecast.learners.exp3 import EXP3
from truecast.learners.hedge import Hedge
from truecast.learners.lb_prod import LBProd
from truecast.learners.learner import Learner, check_format, resumed, rule_of
from truecast.learners.ml_prod import MLProd
from truecast.learners.mwu import MWU
from truecast.learners.rule import Rule
from truecast.learners.tsallis_inf import TsallisINF
from truecast.learners.wsu import WSU
from truecast.learners.wsu_ux import WSUUX
from truecast.learners.wsu_ux_biased import WSUUXBiased

LEARNERS: tuple[type[Learner], ...] = (
    WSU,
    Hedge,
    MWU,
    MLProd,
    ELFX,
    WSUUX,
    EXP3,
    ChordEXP3,
    WSUUXBiased,
    LBProd,
    TsallisINF,
    ChordTsallis,
)
CLASSES = {rule_of(learner).name: learner for learner in LEARNERS}
RULES = {name: rule_of(learner) for name, learner in CLASSES.items()}
#: These have no class, and run only in backtests, live pools and audits of a pool.
POOL_RULES = {rule.name: rule for rule in (panel.RULE,)}


class ChosenRule(NamedTuple):
    """A rule, with the parameters that the user gave for it."""

    rule: Rule
    given: dict[str, float]

    def __str__(self) -> str:
        settings = ",".join(f"{name}={value!r}" for name, value in sorted(self.given.items()))
        return f"{self.rule.name}:{settings}" if settings else self.rule.name


def all_rules() -> dict[str, Rule]:
    return RULES | POOL_RULES


def choose_learner(text: str, **parameters: float | None) -> ChosenRule:
    """`choose`, for a rule that is to be played round by round."""
    chosen = choose(text, **parameters)
    if chosen.rule.name in POOL_RULES:
        raise InputError(
            f"{chosen.rule.name} works on forecasters' credit, so it runs only in a backtest, a "
            "live pool or an audit"
        )
    return chosen


def choose(text: str, **parameters: float | None) -> ChosenRule:
    """Read `NAME` or `NAME:eta=0.08,gamma=0.4`, adding any parameters given as keywords."""
    name, _, settings = (part.strip() for part in str(text).lower().partition(":"))
    if name not in (rules := all_rules()):
        raise InputError(f"there is no learner {name!r}. Choose from: {', '.join(rules)}")
    given = {key: value for key, value in parameters.items() if value is not None}
    for setting in filter(None, settings.split(",")):
        key, _, value = (part.strip() for part in setting.partition("="))
        if key in given:
            raise InputError(f"{key} is given twice for {name}")
        try:
            given[key] = float(value)
        except ValueError:
            raise InputError(
                f"cannot read {setting!r} in {text!r}. Write it like wsu-ux:eta=0.08,gamma=0.4"
            ) from None
    rules[name].check_given(given)
    return ChosenRule(rules[name], rules[name].typed(given))


def make_learner(
    name: str,
    n_experts: int,
    *,
    horizon: int | None = None,
    seed: int | None = None,
    weights: ArrayLike | None = None,
    **parameters: float | None,
) -> Any:
    """Build a learner by name.

    Args:
        name: One that `truecast learners` lists, perhaps with parameters, as "wsu:eta=0.1".
        n_experts: How many experts there are, at least 2.
        horizon: The number of rounds to tune for.
        seed: Fixes the draws. Without one, each learner draws differently.
        weights: The starting point, scaled to sum to 1. It is uniform by default.
        **parameters: The rule's own, such as `eta`, in place of the tuned ones.

    Returns:
        An instance of the rule's class.

    >>> make_learner("wsu-ux:eta=0.08", 2, gamma=0.4)
    WSUUX(n_experts=2, eta=0.08, gamma=0.4)
    """
    rule, given = choose_learner(name, **parameters)
    return CLASSES[rule.name](n_experts, horizon=horizon, seed=seed, weights=weights, **given)


def learner_from_dict(saved: Mapping[str, Any]) -> Any:
    """Resume a saved learner.

    Args:
        saved: What its `to_dict()` returned, in this release or an earlier one.

    Returns:
        A learner that goes on as the saved one would have, draws included.
    """
    if not isinstance(saved, Mapping) or "format" not in saved:
        raise InputError("this is not a saved learner: expected the result of to_dict()")
    check_format(saved)
    try:
        return resumed(CLASSES[saved["learner"]], saved)
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        problem = f"unknown or missing {error}" if isinstance(error, KeyError) else error
        raise InputError(f"this saved learner is damaged: {problem}") from None
