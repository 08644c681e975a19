"""Which learners can run in a pool, and as what."""

from truecast.core.errors import InputError
from truecast.learners.exp3 import EXP3
from truecast.learners.registry import RULES, Choice
from truecast.learners.rule import Rates, Rule
from truecast.learners.wsu import WSU
from truecast.mechanisms.comparisons import DelayedBlend, DelayedEXP3
from truecast.mechanisms.credit import Credit
from truecast.mechanisms.strategy import Blending, Hiring, Strategy, Tuner


def runs_on_credit(rule: Rule) -> bool:
    """Whether the rule stays truthful in a pool, and so may run a live programme."""
    return rule is WSU._rule or rule.hiring is not None


def can_backtest(rule: Rule) -> bool:
    fits_delayed_blend = "log_weight" in rule.memory
    return runs_on_credit(rule) or fits_delayed_blend or rule is EXP3._rule


def check_poolable(choice: Choice, *, live: bool = False) -> None:
    """Refuse a rule with no pool form, or rates that no number of forecasters would make valid."""
    rule = choice.rule
    fits = runs_on_credit if live else can_backtest
    allowed = [name for name, other in RULES.items() if fits(other)]
    if rule.name not in allowed:
        reason = (
            "its update is neither a wager nor a bond, so it has no form for absences and "
            "overlapping events"
        )
        if live and not rule.truthful:
            reason = "forecasters would gain by lying to it"
        place = "run a live programme" if live else "run in a pool"
        raise InputError(f"{rule.name} cannot {place}: {reason}. Use one of {', '.join(allowed)}")
    if len(choice.given) == len(rule.parameters):
        rule.rates(2, None, choice.given)


def blend_rates(choice: Choice, default_eta: float) -> Rates:
    """A rule that would need a horizon takes the pool's η. One that tunes itself is left to."""
    return Rates(choice.given.get("eta", default_eta if choice.rule.tuning else 0.0))


def blender(choice: Choice, default_eta: float) -> Strategy:
    rates = blend_rates(choice, default_eta)
    return Blending(rates.eta) if runs_on_credit(choice.rule) else DelayedBlend(choice.rule, rates)


def hirer(tuner: Tuner, replicates: int) -> Strategy:
    if runs_on_credit(tuner.rule):
        return Hiring(tuner, Credit(replicates))
    return DelayedEXP3(tuner, replicates)
