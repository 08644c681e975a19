"""Decide which forecasters to trust or hire, by rules that reward honest reports.

The names in `_HOMES` are the whole public Python interface. Every submodule is internal.
Each name is imported on first use, so that the command starts quickly.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

from truecast.core import __version__ as __version__

if TYPE_CHECKING:
    from truecast.backtesting.backtest import backtest as backtest
    from truecast.backtesting.choosing.choice import Choice as Choice
    from truecast.backtesting.choosing.choice import choose as choose
    from truecast.backtesting.forecast import Forecast as Forecast
    from truecast.backtesting.forecast import forecast as forecast
    from truecast.backtesting.result import Backtest as Backtest
    from truecast.core.errors import InputError as InputError
    from truecast.ensemble.ensemble import Ensemble as Ensemble
    from truecast.kernels.formula import where as where
    from truecast.learners.candidates import make_learner as make_learner
    from truecast.learners.chord_exp3 import ChordEXP3 as ChordEXP3
    from truecast.learners.chord_tsallis import ChordTsallis as ChordTsallis
    from truecast.learners.compiling import compile_rule as compile_rule
    from truecast.learners.elf_x import ELFX as ELFX
    from truecast.learners.exp3 import EXP3 as EXP3
    from truecast.learners.fpl_elf import FPLELF as FPLELF
    from truecast.learners.fpl_elf_bandit import FPLELFBandit as FPLELFBandit
    from truecast.learners.hedge import Hedge as Hedge
    from truecast.learners.lb_prod import LBProd as LBProd
    from truecast.learners.ml_prod import MLProd as MLProd
    from truecast.learners.mwu import MWU as MWU
    from truecast.learners.registry import learner_from_dict as learner_from_dict
    from truecast.learners.tsallis_inf import TsallisINF as TsallisINF
    from truecast.learners.wsu import WSU as WSU
    from truecast.learners.wsu_ux import WSUUX as WSUUX
    from truecast.learners.wsu_ux_biased import WSUUXBiased as WSUUXBiased
    from truecast.pool.programme import Programme as Programme
    from truecast.questions.scoring import score as score
    from truecast.questions.yes_no import brier as brier
    from truecast.research.auditing.audit import audit as audit
    from truecast.research.auditing.best_responses import best_report as best_report
    from truecast.research.auditing.conformance import check_learner as check_learner
    from truecast.research.auditing.result import Audit as Audit
    from truecast.research.auditing.selfish_play import SelfishPlay as SelfishPlay
    from truecast.research.auditing.selfish_play import simulate_selfish as simulate_selfish
    from truecast.research.experiments.simulating import Simulation as Simulation
    from truecast.research.experiments.simulating import simulate as simulate
    from truecast.research.experiments.sweeping import sweep as sweep
    from truecast.research.lower_bound.construction import Construction as Construction
    from truecast.research.lower_bound.study import Reproduction as Reproduction
    from truecast.research.lower_bound.study import reproduce as reproduce
    from truecast.river_policy import RiverPolicy as RiverPolicy
    from truecast.scoring.wagers import wager as wager
    from truecast.simulation import scenarios as scenarios
    from truecast.simulation.worst_cases import WorstCase as WorstCase
    from truecast.simulation.worst_cases import worst_case as worst_case

_HOMES = {
    "backtesting.backtest": "backtest",
    "backtesting.choosing.choice": "choose Choice",
    "ensemble.ensemble": "Ensemble",
    "backtesting.forecast": "forecast Forecast",
    "backtesting.result": "Backtest",
    "core.errors": "InputError",
    "research.auditing.audit": "audit",
    "research.auditing.result": "Audit",
    "research.auditing.best_responses": "best_report",
    "research.auditing.selfish_play": "simulate_selfish SelfishPlay",
    "learners.registry": (
        "learner_from_dict WSU Hedge MWU MLProd ELFX FPLELF FPLELFBandit "
        "WSUUX EXP3 ChordEXP3 WSUUXBiased LBProd TsallisINF ChordTsallis"
    ),
    "learners.candidates": "make_learner",
    "learners.compiling": "compile_rule",
    "kernels.formula": "where",
    "research.auditing.conformance": "check_learner",
    "research.lower_bound.construction": "Construction",
    "research.lower_bound.study": "reproduce Reproduction",
    "pool.programme": "Programme",
    "river_policy": "RiverPolicy",
    "questions.yes_no": "brier",
    "questions.scoring": "score",
    "research.experiments.simulating": "simulate Simulation",
    "research.experiments.sweeping": "sweep",
    "simulation.worst_cases": "worst_case WorstCase",
    "simulation.scenarios": "scenarios",
    "scoring.wagers": "wager",
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names.split()}
# RiverPolicy is left out, so that a star import and help() work without the river extra.
__all__ = sorted(_HOME_OF.keys() - {"RiverPolicy"})


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'truecast' has no attribute {name!r}")
    home = _import_module(f"truecast.{_HOME_OF[name]}")
    globals()[name] = home if name == "scenarios" else getattr(home, name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
