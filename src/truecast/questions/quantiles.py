"""The arithmetic of quantiles. Arrays end in an axis of levels, and are on their final scale."""

from typing import Any, NamedTuple

import numpy as np

from truecast.core.arrays import Floats, row_medians

#: Larger numbers are cut to this, so that any sum of errors is finite.
LARGEST = 1e300
#: In spreads: how far from the median a quantile is wild.
_WILD = 10
_LEAST_SPREAD = 0.001


def quantile_error(levels: Floats, quantiles: Floats, outcomes: Any) -> Floats:
    """(2/L) Σ (1[y ≤ q] − τ)(q − y), written with |q − y| in place of the indicator."""
    gaps = quantiles - np.asarray(outcomes)[..., None]
    errors: Floats = (abs(gaps) @ np.ones(len(levels)) + gaps @ (1 - 2 * levels)) / len(levels)
    return errors


def error_parts(levels: Floats, quantiles: Floats, outcomes: Floats) -> Floats:
    """[3, report]: the error that no outcome could have avoided, and the rest if it was too high,
    or too low. With symmetric levels, these are the three parts of the weighted interval score.
    """
    kindest = quantiles[:, len(levels) - int(np.ceil(levels.sum().round(9)))]
    spread = quantile_error(levels, quantiles, kindest)
    rest = np.maximum(quantile_error(levels, quantiles, outcomes) - spread, 0)
    return np.array([spread, rest * (outcomes < kindest), rest * (outcomes > kindest)])


def centres_of(levels: Floats, quantiles: Floats) -> Floats:
    """At the level 0.5, by linear interpolation, or else at the nearest level."""
    place = float(np.interp(0.5, levels, np.arange(len(levels))))
    below, above = quantiles[..., int(place)], quantiles[..., int(np.ceil(place))]
    centres: Floats = below + place % 1 * (above - below)
    return centres


class Middle(NamedTuple):
    """Where the reports on each event lie."""

    #: [event, level]
    medians: Floats
    centres: Floats
    spreads: Floats

    @classmethod
    def of(cls, levels: Floats, reports: Floats) -> "Middle":
        """`reports` is [event, forecaster, level]."""
        medians = row_medians(reports)
        centres = centres_of(levels, medians)
        distances = abs(reports - centres[:, None, None]) @ np.full(len(levels), 1 / len(levels))
        return cls(
            medians, centres, np.maximum(row_medians(distances), _LEAST_SPREAD * abs(centres))
        )

    def tamed(self, reports: Floats) -> Floats:
        medians, reach = self.medians[:, None], _WILD * self.spreads[:, None, None]
        tamed: Floats = np.minimum(np.maximum(reports, medians - reach), medians + reach)
        return tamed


def divided(values: Any, divisors: Any) -> Any:
    """Without overflow. The divisors must be above 0."""
    limits = LARGEST * np.minimum(divisors, 1)
    return np.minimum(np.maximum(values, -limits), limits) / divisors
