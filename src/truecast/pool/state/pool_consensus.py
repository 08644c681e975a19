"""A blended pool's consensus. It is part of the state, so a correction teaches it afresh."""

from collections.abc import Iterable, Mapping

import numpy as np

from truecast.consensus.categorical.consensus import Consensus
from truecast.core.arrays import Floats, Ints
from truecast.questions.question import Question, Report


class PoolConsensus(Consensus):
    """It numbers those who join together by name, where credit keeps the order they were given."""

    def __init__(self) -> None:
        super().__init__()
        self.numbers: dict[str, int] = {}

    def enrol(self, names: Iterable[str]) -> None:
        before = len(self.numbers)
        self.numbers |= {name: number for number, name in enumerate(sorted(names), start=before)}
        self.join(len(self.numbers) - before)

    def votes(self, question: Question, reports: Mapping[str, Report]) -> tuple[Ints, Floats]:
        """Who is present and what they said, as a ballot takes them."""
        names = sorted(reports, key=self.numbers.__getitem__)
        present = np.array([self.numbers[name] for name in names])
        return present, question.distributions(np.array([reports[name] for name in names], float))
