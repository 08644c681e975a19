"""Five ways to combine quantiles, averaged with more weight on those that have erred less.

The arithmetic takes many events at once, with as many reports each. The engine gives it one.
"""

from typing import Any, NamedTuple

import numpy as np

from truecast.consensus.family import Combined, Family, Pull, Votes
from truecast.consensus.numbers.memory import Lesson, Memory, Step, with_more
from truecast.consensus.numbers.mixture import Mixture
from truecast.core.arrays import Flags, Floats, Ints
from truecast.questions.number import Number
from truecast.questions.quantiles import Middle, quantile_error


class Ballots(NamedTuple):
    """What is known at some events' lock, on their question's scale."""

    question: Number
    #: [event, position]
    present: Ints
    #: [event, position, level], with the wild ones pulled in.
    reports: Floats
    #: [event, level]
    medians: Floats

    @classmethod
    def of(cls, question: Number, present: Ints, reports: Floats) -> "Ballots":
        said = question.by_level(question.scaled(reports))
        middle = Middle.of(question.taus, said)
        return cls(question, present, middle.tamed(said), middle.medians)

    def forecasts(self, memory: Memory) -> Floats:
        """[the consensus and then each member, event, level]"""
        long, recent, gradient = memory.weights(self.present)
        mixture, equal = (
            Mixture(self.question.taus, self.reports),
            np.full_like(long, 1 / len(long.T)),
        )
        # As offsets from the median, so that reports which agree give exactly that report.
        medians = self.medians
        offsets = np.stack([recent, gradient], axis=1) @ (self.reports - medians[:, None])
        means = medians + offsets.swapaxes(0, 1)
        members = np.array([medians, mixture.quantiles(equal), mixture.quantiles(long), *means])
        consensus = medians + ((members - medians).T @ memory.member_weights()).T
        return np.concatenate([consensus[None], members])

    def published(self, forecasts: Floats) -> Floats:
        """As reports, in the question's own units."""
        return self.question.from_means(self.question.as_reports(forecasts))

    def marked(self, members: Floats, encoded: Floats) -> "Marks":
        question, levels = self.question, self.question.taus
        outcomes = question.scaled(encoded)
        errors, gradient = quantile_error(levels, members, outcomes), members[-1]
        slopes = 2 / len(levels) * ((outcomes[:, None] <= gradient) - levels)
        gains = ((gradient[:, None] - self.reports) @ slopes[..., None])[..., 0]
        own = quantile_error(levels, self.reports, outcomes[:, None])
        teaches = ~question.are_absurd(errors[0], encoded)
        return Marks._make([*map(question.over_width, (own, gains, errors.T)), teaches])


class Marks(NamedTuple):
    """How the forecasts of some events turned out. The first two are by report."""

    own: Floats
    gains: Floats
    #: [event, member]
    members: Floats
    teaches: Flags

    def lesson(self, authors: Ints, sizes: Ints) -> Lesson:
        """Each event has so many of the reports, by these authors."""
        kept = self.teaches.repeat(sizes)
        by_report = authors, self.own, self.members[:, 0].repeat(sizes), self.gains
        said: Any = (each.ravel()[kept] for each in by_report)
        return Lesson._make([*said, self.members[self.teaches].sum(axis=0)])


class NumberConsensus(Family):
    member_names = ("median", "mixture", "skill-mixture", "recent-mean", "gradient")

    def __init__(self) -> None:
        self.memory, self.next_step = Memory.empty(), Step.empty(0)

    def join(self, count: int) -> None:
        self.memory = self.memory.joined(count)
        self.next_step = self.next_step._replace(sums=with_more(self.next_step.sums, count))

    def step(self) -> None:
        self.memory = self.memory.after(self.next_step)
        self.next_step = Step.empty(len(self.memory.gains))

    def forecast(self, votes: Votes) -> Combined:
        ballots = _as_ballots(votes)
        forecasts = ballots.forecasts(self.memory.after(self.next_step))
        said = ballots.published(forecasts[:, 0])
        return Combined(said[0].tolist(), said[1:], working=forecasts[1:])

    def pulls(self, votes: Votes) -> list[Pull]:
        ballots, blank = _as_ballots(votes), Memory.empty().joined(len(self.memory.gains))
        unlearned, median = ballots.published(ballots.forecasts(blank)[:2, 0]).reshape(2, -1)
        return [
            Pull(unlearned - median, "hearing every forecast, and not just the middle one"),
            Pull(
                np.ravel(self.forecast(votes).consensus) - unlearned,
                "how each of these forecasters has done before",
            ),
        ]

    def learn(self, votes: Votes, working: Floats, encoded: Any) -> None:
        marks = _as_ballots(votes).marked(working, np.array([encoded]))
        self.next_step.add(marks.lesson(votes.present, np.array([len(votes.present)])))

    def learned(self) -> list[Floats]:
        return [*self.memory, *self.next_step]

    def restore(self, learned: list[Floats]) -> None:
        self.memory, self.next_step = Memory._make(learned[:-2]), Step._make(learned[-2:])


def _as_ballots(votes: Votes) -> Ballots:
    assert isinstance(votes.question, Number)
    return Ballots.of(votes.question, votes.present[None], votes.reports[None])
