"""How those who were kept out of the consensus did against it, and against each forecaster."""

from typing import Any, NamedTuple

import numpy as np

from truecast.backtesting.analysis.scored import Scored, percent_saved
from truecast.core.arrays import Flags
from truecast.engine.record import Compared, Record
from truecast.questions.quantiles import divided
from truecast.scoring.intervals import mean_interval, paired


class Rival(NamedTuple):
    """Its figures are over the events that both it and the consensus forecast."""

    name: str
    events: int
    error: float
    consensus: float
    #: Of the consensus's error less its own.
    interval: tuple[float, float] | None

    @property
    def gain_percent(self) -> float | None:
        return percent_saved(self.consensus - self.error, self.error)

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"interval": self.interval and list(self.interval)}


def rivals_of(record: Record, consensus: Scored) -> list[Rival]:
    rivals = []
    for name, events, reports in record.compared:
        own, ours = reports.losses(record.outcomes[events]), consensus.played.losses[events]
        interval = mean_interval(paired(ours, own), record.slates[events])
        rivals.append(Rival(name, len(events), float(own.mean()), float(ours.mean()), interval))
    return rivals


def error_ratios(record: Record, other: Compared, counts: Flags) -> list[float | None]:
    """Each forecaster's error over the other's, on the events that both forecast and that count."""
    theirs = np.full(len(record.events), np.nan)
    theirs[other.events] = other.reports.losses(record.outcomes[other.events])
    is_shared = (counts & ~np.isnan(theirs))[record.event_of]
    own, their = (
        np.bincount(record.authors[is_shared], losses[is_shared], len(record.forecasters))
        for losses in (record.losses, theirs[record.event_of])
    )
    return [float(divided(x, y)) if y else None for x, y in zip(own, their, strict=True)]
