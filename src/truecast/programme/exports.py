"""The log for the public, and as a table for `truecast backtest`."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

from truecast.consensus.stacks import MAX_STACKED
from truecast.programme.clock import strictly_after
from truecast.programme.events import Event
from truecast.programme.log.entries import (
    Action,
    Corrected,
    Created,
    Entry,
    Joined,
    Locked,
    Opened,
    Reported,
    Resolved,
)
from truecast.programme.log.hashes import canonical, digest
from truecast.programme.results import Exported
from truecast.programme.state import PoolState
from truecast.programme.store import Store
from truecast.programme.stored_log import StoredLog
from truecast.questions.options import WithOptions, in_numerical_order
from truecast.questions.ordered import Ordered
from truecast.questions.question import VOID, Question

_COLUMNS = ["event", "forecaster", "probability", "outcome"]
_TIMES = ["submitted_at", "locks_at", "resolves_at"]
#: Only in a pool that scores over time.
_SPAN = ["opens_at", "due_at"]
#: Only if an event has options.
_OPTION, _KIND = "option", "kind"


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Any]]
    summary: Exported


def log_lines(log: StoredLog, until: int) -> Iterator[str]:
    """Secrets are stored beside the entries, never in them, so nothing has to be taken out."""
    for row in log.rows(0, until):
        if digest(row.body) == row.hash:
            yield canonical(json.loads(row.body) | {"hash": row.hash}) + "\n"
        else:  # A damaged entry goes out as it is, and fails to verify.
            yield row.body + "\n"


def table(store: Store) -> Table:
    """The locked reports, and why a backtest of them might not agree with the pool."""
    past = _Past(store.log.entries(0, store.log.length(), ""))
    reports = past.reports()
    with store.reading(needs_credit=False) as state:
        warnings = [*_differences(state, reports), *_differences_in_consensus(state, past)]
        learner = state.learner
    header, rows, option = [*_COLUMNS, *_TIMES, *(_SPAN if past.over_time else [])], reports, None
    if any(isinstance(past.questions[event], WithOptions) for event, *_ in reports):
        header, option = [*header, _OPTION, _KIND], _OPTION
        rows = [row for each in reports for row in _by_option(past.questions[each[0]], each)]
    summary: Exported = {
        "rows": len(rows),
        "learner": learner,
        "option": option,
        "over_time": past.over_time,
        "warnings": warnings,
    }
    return Table(header, rows, summary)


def _by_option(question: Question, report: list[Any]) -> list[list[Any]]:
    if not isinstance(question, WithOptions):
        return [[*report, None, question.kind]]
    event, who, chances, *rest = report
    # The outcome is given as its bin, so a numeric event needs no edges.
    kind = Ordered.kind if isinstance(question, Ordered) else question.kind
    named = question.published(chances).items()
    return [[event, who, chance, *rest, option, kind] for option, chance in named]


class _Past:
    """What the log says that the state does not keep."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._submitted: dict[tuple[str, str], list[str]] = {}
        self._spans: dict[str, tuple[str, str | None]] = {}
        self.over_time = False
        self._locks: list[tuple[Locked, str]] = []
        self._outcomes: dict[str, str] = {}
        self._resolved: dict[str, str] = {}
        self.questions: dict[str, Question] = {}
        #: For each forecaster, how many locks and resolutions came before.
        self.joined: dict[str, int] = {}
        self.first_heard: dict[str, int] = {}
        time = ""
        for entry in entries:
            # A backtest goes by the times, so they must keep the log's order.
            time = strictly_after(time, entry.time)
            self._note(entry.action, time)

    def _note(self, action: Action, time: str) -> None:
        steps = len(self._locks) + len(self._resolved)
        match action:
            case Reported():
                times = self._submitted.setdefault((action.event, action.forecaster), [])
                earlier = times[-1] if times and self.over_time else ""
                times.append(strictly_after(earlier, action.received_at))
            case Created():
                self.over_time = action.over_time
            case Joined():
                self.joined |= dict.fromkeys(action.forecasters, steps)
            case Opened():
                self.questions[action.event] = action.question
                self._spans[action.event] = time, action.deadline
            case Locked():
                self._locks.append((action, time))
                for name in chain.from_iterable(action.reports.values()):
                    self.first_heard.setdefault(name, steps)
            case Resolved() | Corrected():
                self._outcomes[action.event] = action.outcome
                self._resolved.setdefault(action.event, time)

    def reports(self) -> list[list[Any]]:
        """Each that a lock revealed. A corrected outcome takes the first resolution's time."""
        rows = []
        for locked, locks_at in self._locks:
            for event, openings in locked.reports.items():
                outcome, span = (
                    self._outcomes.get(event),
                    self._spans[event] if self.over_time else (),
                )
                for who in openings:
                    revealed = locked.openings_of(event, who)
                    times = self._submitted[event, who][-len(revealed) :]
                    rows += [
                        [
                            event,
                            who,
                            said,
                            outcome,
                            time,
                            locks_at,
                            self._resolved.get(event),
                            *span,
                        ]
                        for (said, _), time in zip(revealed, times, strict=True)
                    ]
        return rows


def _differences(state: PoolState, rows: list[list[Any]]) -> list[str]:
    if state.mechanism.hires:
        return [
            "This pool hires, so the table holds only the hires' reports. A backtest will differ."
        ]
    locked = [event for event in state.events.values() if event.lock_entry]
    scored = {who for _, who, _, outcome, *_ in rows if outcome not in (None, VOID)}
    causes = {
        "drops void events": [event.name for event in locked if event.outcome == VOID],
        "drops unresolved events": [event.name for event in locked if not event.outcome],
        "never sees an event without reports": [e.name for e in locked if not e.n_reports],
        "sorts ordered options that are numbers": [e.name for e in locked if _is_unsorted(e)],
        "does not know that anyone left": [n for n in state.names if not state.is_member(n)],
        "never sees someone without a scored report": [n for n in state.names if n not in scored],
    }
    return _explained(causes, "weights")


def _is_unsorted(event: Event) -> bool:
    """A scale scores the same from either end."""
    options = event.question.outcomes
    in_order = None, options, options[::-1]
    return isinstance(event.question, Ordered) and in_numerical_order(options) not in in_order


def _differences_in_consensus(state: PoolState, past: _Past) -> list[str]:
    """These change forecasts, though not the final weights."""
    if all(event.consensus is None for event in state.events.values()):
        return []
    heard = sorted(past.first_heard, key=lambda name: (past.first_heard[name], name))
    causes = {
        "knows each corrected outcome from the start": [
            event.name for event in state.events.values() if event.corrected
        ],
        "has each forecaster join at their first lock, not before": [
            name for name in heard if past.joined[name] < past.first_heard[name]
        ],
        f"counts other forecasters among the first {MAX_STACKED}": [
            name for name in heard[:MAX_STACKED] if state.consensus.numbers[name] >= MAX_STACKED
        ],
    }
    return _explained(causes, "blend and consensus")


def _explained(causes: Mapping[str, list[str]], figures: str) -> list[str]:
    return [
        f"A backtest {cause} ({len(names):,}, such as {names[0]!r}), so its {figures} may differ."
        for cause, names in causes.items()
        if names
    ]
