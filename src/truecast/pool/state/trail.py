"""Samples of everyone's weight as events settle, for charts."""

from dataclasses import dataclass, field

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.mechanisms.credit import Credit

_MOST_SAMPLES = 120


@dataclass
class Trail:
    #: Events with stakes that have resolved.
    settled: int = 0
    #: The weights before the first of them, and after every `stride`. They are thinned as it grows.
    samples: list[Floats] = field(default_factory=list)
    stride: int = 1

    def start(self, credit: Credit) -> None:
        if not self.samples:
            self.samples.append(credit.weights()[:, 0])

    def step(self, credit: Credit) -> None:
        self.settled += 1
        if self.settled % self.stride == 0:
            self.samples.append(credit.weights()[:, 0])
        if len(self.samples) > _MOST_SAMPLES:
            self.samples, self.stride = self.samples[::2], 2 * self.stride

    def up_to_now(self, credit: Credit) -> tuple[Ints, Floats]:
        """Counts of events, and weights as [sample, forecaster], NaN before joining.

        Whoever joined after the last sample has no column.
        """
        samples = {self.stride * place: each for place, each in enumerate(self.samples)}
        samples.setdefault(self.settled, credit.weights()[:, 0])
        weights = np.full((len(samples), len(samples[self.settled])), np.nan)
        for row, sample in zip(weights, samples.values(), strict=True):
            row[: len(sample)] = sample
        return np.array(list(samples)), weights
