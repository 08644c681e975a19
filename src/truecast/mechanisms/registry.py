"""Every mechanism, under the name that a rule gives as `runs_as`."""

from collections.abc import Callable

from truecast.core.errors import InputError
from truecast.learners.registry import ChosenRule, all_rules
from truecast.learners.rule import Rule
from truecast.mechanisms.blending import Blending
from truecast.mechanisms.comparisons import DelayedBandit, DelayedBlend, DelayedEXP3, DelayedLottery
from truecast.mechanisms.hiring import Hiring
from truecast.mechanisms.mechanism import Mechanism
from truecast.mechanisms.panels import Panel
from truecast.mechanisms.strategy import OnCredit, Strategy
from truecast.mechanisms.tuning import Tuner

#: These move credit and stay truthful, so they also run live.
MECHANISMS: dict[str | None, type[Mechanism]] = {
    "blending": Blending,
    "hiring": Hiring,
    "panel": Panel,
}
#: These are not known to be truthful with absences, and run only in backtests and audits.
COMPARISONS: dict[str | None, Callable[[Tuner, int], Strategy]] = {
    "delayed-blend": DelayedBlend,
    "delayed-exp3": DelayedEXP3,
    "delayed-bandit": DelayedBandit,
    "delayed-lottery": DelayedLottery,
}


def can_run_live(rule: Rule) -> bool:
    return rule.runs_as in MECHANISMS


def can_backtest(rule: Rule) -> bool:
    return rule.runs_as is not None


def check_runnable(chosen: ChosenRule, *, live: bool = False) -> None:
    """Refuse a rule with no mechanism, or rates that no number of forecasters would make valid."""
    rule, given = chosen
    fits = can_run_live if live else can_backtest
    if not fits(rule):
        reason = (
            "its update is neither a wager nor a bond, so it has no form for absences and "
            "overlapping events"
        )
        if live and not rule.truthful:
            reason = "forecasters would gain by lying to it"
        place = "run a live programme" if live else "run in a pool"
        allowed = ", ".join(name for name, other in all_rules().items() if fits(other))
        raise InputError(f"{rule.name} cannot {place}: {reason}. Use one of {allowed}")
    if not rule.unset_rates(given):
        rule.rates(2, None, given)


def make_mechanism(tuner: Tuner) -> Mechanism:
    return MECHANISMS[tuner.rule.runs_as](tuner)


def make_strategy(tuner: Tuner, replicates: int = 1) -> Strategy:
    if can_run_live(tuner.rule):
        return OnCredit(make_mechanism(tuner), replicates)
    return COMPARISONS[tuner.rule.runs_as](tuner, replicates)
