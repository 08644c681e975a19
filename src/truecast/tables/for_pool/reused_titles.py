"""A weekly question may reuse a title. Answers under it go by when they were made."""

import numpy as np

from truecast.core.arrays import Flags
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import for_spreadsheet, from_spreadsheet, listed, quoted
from truecast.tables.cells import likeness
from truecast.tables.columns.roles import Roles
from truecast.tables.for_pool.known import KnownPool, by_title, with_spellings
from truecast.tables.reports.lateness import ZONE_REACH
from truecast.tables.values.times import NEVER, NO_TIME, TableTimes


def with_reused_titles(roles: Roles, pool: KnownPool) -> Roles:
    """Puts the open question's id for such a title. Any that is left will be refused."""
    if not (roles.headings and roles.columns["submitted_at"]):
        return roles
    titled = by_title({name: event.titles for name, event in pool.events.items()})
    ids, shared = roles.columns["event"][0].column, {}
    for text in ids.texts:
        own = [name for name in [from_spreadsheet(text)] if name in pool.events]
        if len(sharing := {*titled.get(likeness(text), ()), *own}) > 1:
            shared[text] = sorted(sharing, key=lambda name: pool.events[name].opened_at)
    if not shared:
        return roles
    answers, spellings = _Answers(roles, pool), {}
    for text, names in shared.items():
        # A title that is also an id means that event, unless it has been answered since the latest.
        if from_spreadsheet(text) not in pool.events or answers.are_since(text, names[-1]):
            spellings[text] = for_spreadsheet(answers.question_for(text, names))
    columns = roles.columns.copy()
    columns["event"] = [
        with_spellings(x, lambda text: spellings.get(text, text)) for x in columns["event"]
    ]
    return roles._replace(columns=columns, headings=answers.headings, notes=answers.notes)


class _Answers:
    """`headings` lack the answers that were made before the open question was."""

    def __init__(self, roles: Roles, pool: KnownPool) -> None:
        self._roles, self._pool, self._times = roles, pool, TableTimes(roles)
        self.headings, self.notes = list(roles.headings), list(roles.notes)

    def are_since(self, title: str, event: str) -> bool:
        rows = np.any([*self._cells_under(title).values()], axis=0)
        is_later = self._times.submitted[rows] >= self._pool.events[event].opened_at
        return event != from_spreadsheet(title) and bool(is_later.any())

    def question_for(self, title: str, names: list[str]) -> str:
        """`names` have had that title, in the order that they opened."""
        roles, made = self._roles, self._times.submitted
        *earlier, latest = (self._pool.events[name] for name in names)
        cells = self._cells_under(title)
        rows = np.any([*cells.values()], axis=0)
        is_early = rows & (made < latest.opened_at)
        ended = max(min(each.deadline, each.locked_at) for each in earlier)
        doubts = {
            "none of them is open": latest.locked_at != NEVER,
            "the table gives an outcome for it": self._has_an_outcome(title),
            "an answer has no date": not self._times.dated or (made[rows] == NO_TIME).any(),
            f"every answer is from before {quoted(names[-1])} opened": rows.any()
            and is_early[rows].all(),
            "more than one was open to these answers": (made[rows & ~is_early] < ended).any()
            or (is_early.any() and any(each.locked_at == NEVER for each in earlier)),
        }
        is_near = (
            rows & (abs(made - latest.opened_at) < ZONE_REACH) & ("unzoned" in self._times.examples)
        )
        doubts["some times name no zone"] = may_be_zone = bool((is_near & is_early).any())
        if why := next(filter(doubts.get, doubts), None):
            remedy = f". Or name the times' zone, with {named('zone')}" * may_be_zone
            raise InputError(
                f"{roles.table.source}: {quoted(title)} is the title of {listed(names[::-1], 3)}, "
                f"and {why}. Use one's id{remedy}"
            )
        if is_near.any():
            self.notes.append(
                f"Rows that answer {quoted(title)} so soon after {quoted(names[-1])} opened that "
                f"their zone could decide which is meant: {is_near.sum():,}. They were read as "
                f"UTC. If that is wrong, give {named('zone')}."
            )
        if is_early.any():
            for at, is_theirs in cells.items():
                column = self.headings[at].column.blanked(is_theirs & is_early)
                self.headings[at] = self.headings[at]._replace(column=column)
            self.notes.append(
                f"Rows whose answer to {quoted(title)} was left out, since it is from before "
                f"{quoted(names[-1])} opened: {is_early.sum():,}."
            )
        return names[-1]

    def _cells_under(self, title: str) -> dict[int, Flags]:
        """For each column of reports that it is about, the rows that answer it."""
        roles = self._roles
        is_titled = roles.columns["event"][0].column.rows_where(title.__eq__)

        def answered(at: int) -> Flags:
            return ~self.headings[at].column.rows_where(roles.cells.is_missing)

        if roles.shape == "form":
            return {at: answered(at) for at in np.flatnonzero(is_titled).tolist()}
        return {at: answered(at) & is_titled for at in range(len(self.headings))}

    def _has_an_outcome(self, title: str) -> bool:
        ids, is_missing = dict(self._roles.columns["event"]), self._roles.cells.is_missing
        return any(
            (ids[table].rows_where(title.__eq__) & ~column.rows_where(is_missing)).any()
            for table, column in self._roles.columns["outcome"]
        )
