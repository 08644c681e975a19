"""What the leaderboard and the prizes go by: each forecaster's score on each of their events."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.questions.question import Encoded
from truecast.questions.reports import Reports


@dataclass(frozen=True, eq=False)
class Scoresheet:
    """Over time, it also has the events and the people whose forecasts were all taken back."""

    #: Those of the record come first. Some of the rest may have no score.
    forecasters: list[str]
    #: By event, as the record has them.
    slates: Ints
    outcomes: Encoded
    happened: Ints
    #: The rest are by score, in the order of the events.
    event_of: Ints
    authors: Ints
    losses: Floats
    relative: Floats
    #: Over time, the one that stood longest.
    reports: Reports
    #: Over time, the part of the event's span for which a forecast stood.
    covered: Floats | None = None

    @property
    def sizes(self) -> Ints:
        """For each score, the number of forecasters on its event."""
        return np.bincount(self.event_of)[self.event_of]

    @cached_property
    def by_author(self) -> list[Ints]:
        """Where each forecaster's scores are, in the order of the events."""
        ends = np.cumsum(np.bincount(self.authors, minlength=len(self.forecasters)))
        # NumPy sorts integers of two bytes by counting, which is several times as fast.
        narrow = self.authors.astype(np.min_scalar_type(len(self.forecasters)))
        return np.split(np.argsort(narrow, kind="stable"), ends[:-1])
