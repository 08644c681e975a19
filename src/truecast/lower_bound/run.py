"""What one horizon and tuning showed."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from truecast.core.arrays import Floats
from truecast.learners import wsu_ux
from truecast.lower_bound import walker
from truecast.lower_bound.construction import CONDITIONS, TUNINGS, K, holds_from, three_terms
from truecast.lower_bound.evidence import Evidence
from truecast.lower_bound.statements import judge
from truecast.simulation.engine import standard_error

TERMS = ("concentration", "second_order", "exploration")


def _error(samples: Floats) -> float | None:
    return standard_error(samples) if len(samples) > 1 else None


class Run:
    def __init__(self, tuning: str, evidence: Evidence) -> None:
        self.tuning, self._evidence = tuning, evidence
        self.construction = proof = evidence.proof
        self.horizon, self.eta, self.gamma = proof.horizon, proof.eta, proof.gamma
        #: On Definition 9's sequence.
        self.regret = float(evidence.switching.regrets.mean())
        self.standard_error = _error(evidence.switching.regrets)
        rates = TUNINGS.get(tuning, lambda horizon: proof._rates)
        thresholds = {condition: holds_from(condition, rates) for condition in CONDITIONS}
        if tuning not in TUNINGS:  # Fixed rates become the trivial case once T passes γ⁻³.
            thresholds = {
                c: t if t and t <= self.gamma**-3 else None for c, t in thresholds.items()
            }
        self.statements = {each.id: each for each in judge(evidence, thresholds)}

    def _second_order_terms(self) -> tuple[Floats, Floats]:
        """Section 3.1's two terms for one round, at each mark: EXP3's form, then WSU-UX's.

        They are E Σπ_j ℓ̂_j² and E (ℓ̂₁ − π·ℓ̂)², on the same paths.
        """
        paths, rates = self._evidence.switching, self.construction._rates
        means = []
        for mark, weights in zip(
            paths.marks, np.exp(paths.log_weights).transpose(1, 2, 0), strict=True
        ):
            loser = int(mark > paths.request.switch)
            chance, _, x = walker.pull_terms(loser, weights[0], weights[1], rates)
            means.append([np.mean(weights[loser] / chance), np.mean(chance * (x / rates.eta) ** 2)])
        exp3, wsu = np.transpose(means)
        return exp3, wsu

    def to_dict(self) -> dict[str, Any]:
        proof, paths, constant = self._evidence[:3]
        exp3, wsu = self._second_order_terms()
        bounds = three_terms(self.horizon, self.eta, self.gamma)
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
            "upper_bound": wsu_ux.bound(proof._rates, K, self.horizon),
            "terms": {
                name: {"value": float(term.mean()), "standard_error": _error(term), "bound": bound}
                for name, term, bound in zip(TERMS, paths.terms, bounds, strict=True)
            },
            "phase_ends": list(proof.phase_ends),
            "M": proof.M,
            "T_prime": proof.T_prime if math.isfinite(proof.T_prime) else None,
            "conditions": proof.conditions(),
            "potential": {
                "exp3": {"peak": float(exp3.max()), "bound": 2 * K},
                "wsu-ux": {"peak": float(wsu.max()), "bound": 2 * K + K / self.gamma},
            },
            "statements": [asdict(statement) for statement in self.statements.values()],
        }

    def __repr__(self) -> str:
        return f"<Run of {self.tuning} at T = {self.horizon:.3g}: regret {self.regret:.6g}>"
