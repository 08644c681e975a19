"""What settled events did to credit, kept for `history` and for the page's chart."""

from collections import deque
from typing import Any, NamedTuple

from truecast.core.arrays import Floats
from truecast.questions.question import Report

RECENT_SETTLEMENTS = 20
_TRAIL_SAMPLES = 120


class Settlement(NamedTuple):
    """How an event moved credit. The lists run over `present`."""

    event: str
    present: list[int]
    reports: dict[str, Report]
    #: Their losses, with any fees that count. Empty if it was void.
    scored: list[float]
    #: What a panel's sole hire would be scored against.
    par: float | None
    stakes: list[float]
    changes: list[float]
    levies: list[float]
    weights: list[float]
    total_credit: int


class Settlements:
    def __init__(self, kept: int | None) -> None:
        self.count = 0
        self.recent: deque[Settlement] = deque(maxlen=kept)
        #: (events settled, weights), at every `_stride` events. It is thinned as it grows.
        self.trail: list[tuple[int, list[float]]] = []
        self._stride = 1

    def add(self, settlement: Settlement, all_weights: Floats) -> None:
        self.recent.append(settlement)
        self.count += 1
        if self.count % self._stride == 0:
            self.trail.append((self.count, all_weights.round(6).tolist()))
        if len(self.trail) == _TRAIL_SAMPLES:
            self.trail, self._stride = self.trail[1::2], 2 * self._stride

    def saved(self) -> list[Any]:
        return [self.count, list(self.recent), self.trail, self._stride]

    def restore(self, saved: list[Any]) -> None:
        self.count, recent, self.trail, self._stride = saved
        self.recent.extend(map(Settlement._make, recent))
