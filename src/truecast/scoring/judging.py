"""From a contest to its standings, and the grounds for a prize. Each is worked out when needed."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from truecast.core.arrays import Flags, Floats
from truecast.core.checks import one_of
from truecast.core.option_names import named
from truecast.scoring.contest import Contest
from truecast.scoring.intervals import ROUNDING
from truecast.scoring.leaders import Comparisons, Interval, Lead
from truecast.scoring.scoresheet import Scoresheet, score
from truecast.scoring.standings import RANK_BY, Ranking, Totals, rank
from truecast.scoring.twins import TWINS, find_twins, whole_crowds


class Rules(NamedTuple):
    #: One of `TWINS`, or None if nobody has said, in which case they are ranked apart.
    twins: str | None = None
    rank_by: str = "skill"
    min_events: int | None = None

    def checked(self) -> "Rules":
        one_of("rank_by", self.rank_by, RANK_BY)
        if self.twins is not None:
            one_of(named("twins").strip("`"), self.twins, TWINS)
        return self


class Standings(NamedTuple):
    """Each account counts for an *entrant*: itself or, once twins are merged, the first of them."""

    names: Sequence[str]
    n_events: int
    rules: Rules
    #: Groups of accounts, each in the order of their names.
    twins: list[list[int]]
    #: By account.
    entrants: list[int]
    #: The rest go by the entrant's number.
    totals: Totals
    ranking: Ranking
    #: Pairs of someone, and the one other who was their whole crowd on many of their events.
    whole_crowds: list[tuple[int, int]]

    @property
    def accounts(self) -> list[int]:
        """Best first."""
        places = np.argsort(self.ranking.order)[self.entrants].tolist()
        return sorted(range(len(places)), key=lambda each: (places[each], self.names[each]))

    @property
    def n_ranked(self) -> int:
        return sum(map(bool, self.ranking.ranks))

    def twins_of(self, account: int) -> list[str]:
        group = next((group for group in self.twins if account in group), ())
        return [self.names[each] for each in group if each != account]

    def label(self, entrant: int) -> str:
        twins = self.twins_of(entrant) if self.rules.twins == "merge" else []
        others = [f"{len(twins)} twins"] if len(twins) > 2 else twins
        return " + ".join([self.names[entrant], *others])


class Judgement:
    def __init__(
        self,
        whole: Contest,
        rules: Rules,
        counts: Flags | None = None,
        totals: Totals | None = None,
    ) -> None:
        """`counts` marks the events to go by. `totals` are those of them all, if they are known."""
        contest = whole if counts is None else whole.take(counts)
        twins, entrants = find_twins(contest, whole), np.arange(len(contest.forecasters))
        #: The contest of the accounts, and that of the entrants.
        self.of_accounts = self.contest = contest
        if twins and rules.twins == "merge":
            for group in twins:
                entrants[group] = group[0]
            self.contest = contest.merged(entrants)
        if totals is None or self.contest is not whole:
            totals = Totals.empty(len(entrants))
            if self.contest.events:
                totals.add(self.sheet)
        ranking = rank(totals, contest.forecasters, rules.rank_by, rules.min_events)
        self.standings = Standings(
            contest.forecasters,
            len(contest.events),
            rules,
            twins,
            entrants.tolist(),
            totals,
            ranking,
            [pair for pair in whole_crowds(self.contest) if ranking.ranks[pair[0]]],
        )

    @cached_property
    def sheet(self) -> Scoresheet:
        return score(self.contest)

    @cached_property
    def by_edges(self) -> Comparisons:
        worst = self.sheet.contest.entries.reports.max_losses()
        return Comparisons(self.sheet, -self.sheet.edges, 1 / worst)

    @cached_property
    def by_relative(self) -> Comparisons:
        return Comparisons(self.sheet, self.sheet.relative, np.ones(len(self.sheet.relative)))

    @cached_property
    def lead(self) -> Lead:
        return self._lead_among(len(self.standings.names))

    @property
    def has_a_clear_leader(self) -> bool:
        """The runner-up alone usually shows that it has not."""
        return self._lead_among(2).is_clear and self.lead.is_clear

    def _lead_among(self, first_few: int) -> Lead:
        ranking = self.standings.ranking
        comparisons = self.by_edges if self.standings.rules.rank_by == "skill" else self.by_relative
        return comparisons.lead(ranking._replace(order=ranking.order[:first_few]))

    def skill_interval(self, entrant: int) -> Interval:
        """Of their own record, widened to hold their skill, which is drawn to the typical."""
        totals, skill = self.standings.totals, self.standings.ranking.skills[entrant]
        bounds = self._rescaled(self.by_edges, entrant, -totals.crowd_errors)
        if skill is None or bounds is None or totals.crowd_errors[entrant] <= ROUNDING:
            return None
        return min(bounds[1], skill), min(1.0, max(bounds[0], skill))

    def relative_interval(self, entrant: int) -> Interval:
        return self._rescaled(self.by_relative, entrant, self.standings.totals.compared_weights)

    def _rescaled(self, comparisons: Comparisons, entrant: int, divisors: Floats) -> Interval:
        """The interval of their summed scores over a divisor, in place of their count."""
        if not (bounds := comparisons.intervals[entrant]) or not divisors[entrant]:
            return None
        scale = float(self.standings.totals.compared[entrant] / divisors[entrant])
        return scale * bounds[0], scale * bounds[1]
