"""What the log amounts to. It applies recorded fractions and divisions, and chooses none."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.core.text import folded
from truecast.learners.registry import choose
from truecast.mechanisms.credit import Bond, Credit
from truecast.programme.entries import Entry
from truecast.scoring import squared_loss

OUTCOMES = {"yes": 1, "no": 0, "void": None}
RECENT_SETTLEMENTS = 20
_TRAIL_SAMPLES = 120
_RECENT_LOCKS = 10


@dataclass
class Event:
    name: str
    deadline: str | None
    #: None for every member.
    available: list[str] | None
    default_forecast: float
    hire: str | None = None
    status: Literal["open", "locked", "resolved"] = "open"
    #: Until the lock: the entry's number and the commitment, for each latest report.
    commitments: dict[str, tuple[int, str]] = field(default_factory=dict)
    #: Until it resolves: the numbers of those who can win or lose, and the reports revealed.
    present: list[int] = field(default_factory=list)
    reports: dict[str, float] = field(default_factory=dict)
    n_reports: int = 0
    lock_entry: int | None = None
    forecast: float | None = None
    outcome: str | None = None
    corrected: bool = False


class Chain(NamedTuple):
    #: The entry that announced it.
    entry: int
    last_link: str
    links_left: int


class Settlement(NamedTuple):
    """How an event moved credit. The lists run over `present`."""

    event: str
    present: list[int]
    reports: dict[str, float]
    stakes: list[float]
    changes: list[float]
    weights: list[float]
    total_credit: int


class State:
    def __init__(self, kept_settlements: int | None = RECENT_SETTLEMENTS) -> None:
        self.entries, self.head, self.time = 0, "", ""
        self.learner, self.horizon, self.hiring = "", 0, False
        self.names: list[str] = []
        self.numbers: dict[str, int] = {}
        self.events: dict[str, Event] = {}
        self.unresolved: dict[str, Event] = {}
        #: Each name in use, under its kind and its folded spelling.
        self.spellings: dict[tuple[str, str], str] = {}
        self.chains: list[Chain] = []
        self.credit = Credit()
        self.lock_fractions: deque[float] = deque(maxlen=_RECENT_LOCKS)
        self.settled = 0
        self.settlements: deque[Settlement] = deque(maxlen=kept_settlements)
        #: (events settled, weights), thinned as it grows.
        self.trail: list[tuple[int, list[float]]] = []
        self._stride = 1

    def replay(self, entries: Iterable[tuple[Entry, str]], corrections: Mapping[str, str]) -> Self:
        """Apply entries, given with their hashes. `corrections` overrides their outcomes."""
        for entry, head in entries:
            if entry["action"] == "resolve" and entry["event"] in corrections:
                entry = entry | {"outcome": corrections[entry["event"]]}
            getattr(self, f"_on_{entry['action']}")(entry)
            self.entries, self.head, self.time = entry["number"], head, entry["time"]
        return self

    def is_member(self, name: str) -> bool:
        return name in self.numbers and bool(self.credit.members[self.numbers[name]])

    def roster(self, names: Iterable[str] | None) -> Ints:
        """The numbers of these forecasters, or of every member, in the order they joined."""
        if names is None:
            return np.flatnonzero(self.credit.members)
        return np.array(sorted(self.numbers[name] for name in names), dtype=np.int64)

    def losses(self, event: Event, outcome: str) -> Floats | None:
        """For those present. Of a hired event's, only the hire's is read."""
        if OUTCOMES[outcome] is None:
            return None
        said = [event.reports.get(self.names[n], event.default_forecast) for n in event.present]
        losses: Floats = squared_loss(np.array(said), OUTCOMES[outcome])
        return losses

    def stakes(self, event: Event) -> Floats:
        """For those present."""
        held = self.credit.stakes_on(event.name)
        if event.hire is None:
            return held
        stakes: Floats = held * np.equal(event.present, self.numbers[event.hire])
        return stakes

    def has_stakes(self, event: Event) -> bool:
        return event.status == "locked" or (self.hiring and event.status == "open")

    def _on_create(self, entry: Entry) -> None:
        self.learner, self.horizon = entry["learner"], entry["horizon"]
        self.hiring = choose(self.learner).rule.bandit
        self._on_renew(entry)

    def _on_renew(self, entry: Entry) -> None:
        self.chains.append(Chain(entry["number"], entry["anchor"], entry["links"]))

    def _on_join(self, entry: Entry) -> None:
        self._enrol(entry["forecasters"])
        self.credit.join(len(entry["forecasters"]))

    def _enrol(self, names: Iterable[str]) -> None:
        for name in names:
            self.numbers[name], self.spellings["forecaster", folded(name)] = len(self.names), name
            self.names.append(name)

    def _on_leave(self, entry: Entry) -> None:
        self.credit.leave(self.numbers[entry["forecaster"]])
        self._release_leavers()

    def _release_leavers(self) -> None:
        waiting = (self.numbers[n] for event in self.unresolved.values() for n in event.commitments)
        self.credit.release_leavers(waiting)

    def _list(self, event: Event) -> None:
        self.events[event.name], self.spellings["event", folded(event.name)] = event, event.name
        if event.status != "resolved":
            self.unresolved[event.name] = event

    def _on_open(self, entry: Entry) -> None:
        event = Event(
            *(entry[key] for key in ("event", "deadline", "available", "default_forecast"))
        )
        self._list(event)
        if self.hiring:
            chain, *later = self.chains
            chain = chain._replace(last_link=entry["link"], links_left=chain.links_left - 1)
            self.chains = [chain, *later] if chain.links_left else later
            present = self.roster(event.available)
            event.hire, event.present = entry["hire"], present.tolist()
            position = event.present.index(self.numbers[entry["hire"]])
            terms = [position], [entry["fraction"]], np.array(entry["division"])[:, None]
            self.credit.post_bond(event.name, present, Bond(*map(np.array, terms)))

    def _on_report(self, entry: Entry) -> None:
        event = self.events[entry["event"]]
        event.commitments[entry["forecaster"]] = entry["number"], entry["commitment"]
        event.n_reports = len(event.commitments)

    def _on_lock(self, entry: Entry) -> None:
        slate = {}
        for name, opened in entry["reports"].items():
            event = self.events[name]
            event.reports = {forecaster: report for forecaster, (report, _) in opened.items()}
            event.status, event.lock_entry, event.commitments = "locked", entry["number"], {}
            event.forecast = entry["forecasts"][name]
            if not self.hiring:
                slate[name] = self.roster(opened)
                event.present = slate[name].tolist()
        if not self.hiring:
            self.credit.stake(slate, entry["fraction"])
            self.lock_fractions.append(entry["fraction"])

    def _on_resolve(self, entry: Entry) -> None:
        event = self.unresolved.pop(entry["event"])
        if self.has_stakes(event):
            stakes = self.stakes(event)
            paid = self.credit.settle(event.name, self.losses(event, entry["outcome"]))[:, 0]
            weights = self.credit.weights()[:, 0]
            figures = (part.tolist() for part in (stakes, paid - stakes, weights[event.present]))
            moved = event.name, event.present, event.reports, *figures, len(self.names)
            self.settlements.append(Settlement._make(moved))
            self._extend_trail(weights)
        event.status, event.outcome = "resolved", entry["outcome"]
        event.commitments, event.present, event.reports = {}, [], {}
        self._release_leavers()

    def _on_correct(self, entry: Entry) -> None:
        """The credit was put right at the resolution, by `replay`."""
        self.events[entry["event"]].corrected = True

    def _extend_trail(self, weights: Floats) -> None:
        self.settled += 1
        if self.settled % self._stride == 0:
            self.trail.append((self.settled, weights.round(6).tolist()))
        if len(self.trail) == _TRAIL_SAMPLES:
            self.trail, self._stride = self.trail[1::2], 2 * self._stride

    _PLAIN = (
        "entries",
        "head",
        "time",
        "learner",
        "horizon",
        "hiring",
        "settled",
        "trail",
        "_stride",
    )

    def to_dict(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in self._PLAIN},
            "names": self.names,
            "events": [list(vars(event).values()) for event in self.events.values()],
            "chains": self.chains,
            "credit": self.credit.to_dict(),
            "lock_fractions": list(self.lock_fractions),
            "settlements": list(self.settlements),
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        state = cls()
        vars(state).update({name: saved[name] for name in cls._PLAIN})
        state._enrol(saved["names"])
        for fields in saved["events"]:
            state._list(Event(*fields))
        state.chains = list(map(Chain._make, saved["chains"]))
        state.credit = Credit.from_dict(saved["credit"])
        state.lock_fractions.extend(saved["lock_fractions"])
        state.settlements.extend(map(Settlement._make, saved["settlements"]))
        return state
