"""How a measurement is held against a bound, for each kind of statement."""

from typing import Literal, NamedTuple, TypeAlias

from scipy.special import bdtr, bdtrc, stdtrit

from truecast.core.arrays import Floats
from truecast.simulation.engine import finite_or_none, standard_error

Relation: TypeAlias = Literal[">=", "<="]
#: The chance, for each statement, that sampling noise gives the wrong answer.
_RISK = 0.001


class Finding(NamedTuple):
    """A measurement, held against a bound."""

    #: None where the run cannot tell.
    holds: bool | None
    value: float | None
    relation: Relation
    bound: float | None
    standard_error: float | None = None
    note: str = ""
    #: Whether the bound is so weak that nothing could break it.
    vacuous: bool = False


def _margin(value: float, relation: Relation, bound: float) -> float:
    return value - bound if relation == ">=" else bound - value


def exactly(value: float, relation: Relation, bound: float, rounding: float = 0.0) -> Finding:
    holds = bool(_margin(value, relation, bound) >= -rounding)
    return Finding(holds, float(value), relation, float(bound))


def on_average(samples: Floats, relation: Relation, bound: float) -> Finding:
    """Decided only if a Student t test can tell the mean from the bound."""
    mean, error = float(samples.mean()), standard_error(samples)
    margin = _margin(mean, relation, bound)
    if len(samples) < 2 or abs(margin) < stdtrit(len(samples) - 1, 1 - _RISK) * error:
        note = "Too close to call with this many replicates."
        return Finding(None, mean, relation, bound, finite_or_none(error), note)
    return Finding(bool(margin >= 0), mean, relation, bound, error)


def rarely(failures: int, trials: int, bound: float) -> Finding:
    """A bound on a probability, by exact binomial tests."""
    holds, note = None, f"Seen in {failures:,} of {trials:,} paths."
    if bound >= 1:
        holds, note = True, f"{note} The bound is 1 or more, so it says nothing."
    elif failures and bdtrc(failures - 1, trials, bound) < _RISK:
        holds = False
    elif bdtr(failures, trials, bound) < _RISK:
        holds = True
    else:
        note += " So few paths cannot confirm a probability this small."
    rate = failures / trials if trials else None
    return Finding(holds, rate, "<=", bound, note=note, vacuous=bound >= 1)
