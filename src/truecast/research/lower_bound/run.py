"""What one horizon and tuning showed."""

from dataclasses import asdict
from typing import Any

from truecast.core.arrays import Floats
from truecast.learners import wsu_ux
from truecast.research.lower_bound.construction import (
    CONDITIONS,
    TUNINGS,
    K,
    holds_from,
    rates_of,
    three_terms,
)
from truecast.research.lower_bound.evidence import Evidence, second_order_terms
from truecast.research.lower_bound.statements import judge
from truecast.simulation.engine import finite_or_none, standard_error

TERMS = ("concentration", "second_order", "exploration")


def _error(samples: Floats) -> float | None:
    return standard_error(samples) if len(samples) > 1 else None


class Run:
    def __init__(self, tuning: str, evidence: Evidence) -> None:
        self.tuning, self.evidence = tuning, evidence
        self.construction = proof = evidence.proof
        self.horizon, self.eta, self.gamma = proof.horizon, proof.eta, proof.gamma
        #: On Definition 9's sequence.
        self.regret = float(evidence.switching.regrets.mean())
        self.standard_error = _error(evidence.switching.regrets)
        rates = TUNINGS.get(tuning, lambda horizon: rates_of(proof))
        thresholds = {condition: holds_from(condition, rates) for condition in CONDITIONS}
        if tuning not in TUNINGS:  # Fixed rates become the trivial case once T passes γ⁻³.
            thresholds = {
                c: t if t and t <= self.gamma**-3 else None for c, t in thresholds.items()
            }
        self.statements = {each.id: each for each in judge(evidence, thresholds)}

    def to_dict(self) -> dict[str, Any]:
        """Return one of the runs that `truecast lower-bound --json` prints."""
        proof, paths, constant = self.evidence[:3]
        exp3, wsu = second_order_terms(self.evidence)
        bounds = three_terms(proof)
        return {
            "tuning": self.tuning,
            "horizon": self.horizon,
            "eta": self.eta,
            "gamma": self.gamma,
            "case": proof.case,
            "replicates": len(paths.regrets),
            "regret": self.regret,
            "standard_error": self.standard_error,
            "direct_regret": float(paths.direct_regrets.mean()),
            "direct_standard_error": _error(paths.direct_regrets),
            "constant_regret": float(constant.regrets.mean()),
            "upper_bound": wsu_ux.bound(rates_of(proof), K, self.horizon),
            "terms": {
                name: {"value": float(term.mean()), "standard_error": _error(term), "bound": bound}
                for name, term, bound in zip(TERMS, paths.terms, bounds, strict=True)
            },
            "phase_ends": list(proof.phase_ends),
            "M": proof.M,
            "T_prime": finite_or_none(proof.T_prime),
            "conditions": proof.conditions(),
            "potential": {
                "exp3": {"peak": float(exp3.max()), "bound": 2 * K},
                "wsu-ux": {"peak": float(wsu.max()), "bound": 2 * K + K / self.gamma},
            },
            "statements": [
                asdict(each) | {"unmet": list(each.unmet)} for each in self.statements.values()
            ],
        }

    def __repr__(self) -> str:
        return f"<Run of {self.tuning} at T = {self.horizon:.3g}: regret {self.regret:.6g}>"
