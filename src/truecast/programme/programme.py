"""A live pool, with a method for each `truecast pool` command."""

import secrets
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias

from truecast.core.checks import unit_number
from truecast.files.outputs import check_writable, write_csv
from truecast.programme import decisions, draws, exports, queries, tokens, verification
from truecast.programme.entries import Entry, commitment, now
from truecast.programme.state import Event, State
from truecast.programme.store import Ledger, StorageError

DEFAULT_HORIZON = 1000

_Path: TypeAlias = str | PathLike[str]
_Json: TypeAlias = dict[str, Any]


def _new_chain() -> tuple[str, str]:
    """A secret, and the anchor that commits to its every link."""
    seed = secrets.token_hex(32)
    return seed, draws.hashed(seed, draws.CHAIN_LINKS)


def _flat(names: Iterable[str | Iterable[str]]) -> list[str]:
    """Names may be given one by one, or in lists."""
    flat: list[str] = []
    for name in names:
        flat += name if isinstance(name, Iterable) and not isinstance(name, str) else [name]
    return flat


class Programme:
    """Make one with `create` or `load`. Threads and processes may share a pool.

    Each action is one transaction, on disk before it returns. Repeating one changes nothing, and
    a conflicting one raises `InputError`. Each returns what its command prints with `--json`, with
    `changed`, the log's `head` and any `warnings`.
    """

    def __init__(self, path: _Path) -> None:
        self._ledger = Ledger(path)

    @classmethod
    def create(cls, path: _Path, learner: str = "wsu", *, horizon: int = DEFAULT_HORIZON) -> Self:
        """`wsu` blends; the truthful bandit rules hire, tuned for `horizon` events.

        A file that exists is never replaced. If it is a pool with these settings, it is loaded.
        """
        seed, anchor = _new_chain()
        first = decisions.create(learner, horizon, anchor)
        if not Path(path).is_file():
            with suppress(FileExistsError):
                Ledger.create(path, first, seed)
        programme = cls(path)
        with programme._ledger.reading() as state:
            if (state.learner, state.horizon) != (first["learner"], first["horizon"]):
                raise decisions.Conflict(
                    f"{path} is already a pool, of {state.learner} with horizon {state.horizon}"
                )
        return programme

    @classmethod
    def load(cls, path: _Path) -> Self:
        return cls(path)

    def close(self) -> None:
        self._ledger.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _act(
        self,
        decide: Callable[[State], Iterable[tuple[Entry | None, Any]]],
        describe: Callable[[State], _Json] = lambda state: {},
    ) -> _Json:
        """`decide` gives each entry to append, with its secret."""
        with self._ledger.writing() as state:
            entries = [(entry, secret) for entry, secret in decide(state) if entry]
            for entry, secret in entries:
                self._ledger.append(entry, secret)
        try:
            with self._ledger.reading() as state:
                result = {"changed": bool(entries), "head": state.head, "warnings": []}
                result |= describe(state)
                if entries:
                    self._ledger.refresh_snapshot()
                return result
        except StorageError as error:
            problem = f"the action was recorded, but could not be read back ({error.__cause__})"
            raise StorageError(f"{problem}. Repeating it is safe") from error.__cause__

    def join(self, *forecasters: str | Iterable[str]) -> _Json:
        """Each newcomer brings 1 credit."""
        return self._act(
            lambda state: [(decisions.join(state, _flat(forecasters)), None)],
            lambda state: {"warnings": queries.tuning_warnings(state, None)},
        )

    def leave(self, forecaster: str) -> _Json:
        """Their credit is split among the rest, once they can no longer win or lose any."""
        return self._act(lambda state: [(decisions.leave(state, forecaster), None)])

    def open(
        self,
        event: str,
        *,
        deadline: datetime | str | None = None,
        available: Iterable[str] | None = None,
        default_forecast: float = 0.5,
    ) -> _Json:
        """Start taking reports. A hiring pool draws now, and the result names the `hire`."""
        names = None if available is None else _flat([available])

        def decide(state: State) -> Iterable[tuple[Entry | None, Any]]:
            chain, link = state.chains[0], ""
            if state.hiring:
                link = draws.hashed(self._ledger.secret(chain.entry), chain.links_left - 1)
            entry = decisions.open_event(state, event, deadline, names, default_forecast, link)
            yield entry, None
            if entry and link and decisions.renewal_due(state, drawn=1):
                seed, anchor = _new_chain()
                yield decisions.renew(anchor), seed

        def describe(state: State) -> _Json:
            found = decisions.find_event(state, event)
            warnings = queries.tuning_warnings(state, found.available)
            if found.status == "open" and found.deadline and found.deadline < now():
                warnings.append(f"The deadline, {found.deadline}, has already passed.")
            return queries.event(found) | {"warnings": warnings}

        return self._act(decide, describe)

    def _said(self, event: Event, forecaster: str) -> float | None:
        """Their latest report, sealed or not."""
        if forecaster in event.commitments:
            return float(self._ledger.secret(event.commitments[forecaster][0])[0])
        if event.lock_entry:
            revealed = self._ledger.entry(event.lock_entry)["reports"][event.name]
            return revealed[forecaster][0] if forecaster in revealed else None
        return None

    def report(self, event: str, forecaster: str, probability: float) -> _Json:
        """Make or revise a report. Until the lock, the log holds only a commitment to it."""
        said, salt = abs(unit_number("the probability", probability)), secrets.token_hex(16)

        def decide(state: State) -> Iterable[tuple[Entry, Any]]:
            found, name = (
                decisions.find_event(state, event),
                decisions.find_forecaster(state, forecaster),
            )
            if self._said(found, name) != said:
                sealed = commitment(found.name, name, said, salt)
                yield decisions.report(state, event, name, sealed, self._ledger.now), [said, salt]

        return self._act(decide)

    def lock(self, *events: str | Iterable[str]) -> _Json:
        """Reveal the reports and publish the forecasts. Events locked together form a slate."""
        names = _flat(events)

        def decide(state: State) -> Iterable[tuple[Entry | None, Any]]:
            reports = {}
            for found in (decisions.find_event(state, name) for name in names):
                if found.status == "open":
                    sealed = found.commitments.items()
                    reports[found.name] = {who: self._ledger.secret(n) for who, (n, _) in sealed}
                elif not found.lock_entry:
                    raise decisions.Conflict(f"event {found.name!r} was voided, and cannot lock")
            yield decisions.lock(state, reports), None

        return self._act(decide, lambda state: queries.slate(state, names))

    def resolve(self, event: str, outcome: str | bool | int, *, correct: bool = False) -> _Json:
        """Pay out on yes, no or void. With `correct`, replace an outcome that was entered wrongly.

        A correction recomputes all credit as if it had been right at first. Forecasts and hires
        made since then stand.
        """
        word = str(outcome).strip().lower()
        word = {"1": "yes", "true": "yes", "0": "no", "false": "no"}.get(word, word)
        return self._act(
            lambda state: [(decisions.resolve(state, event, word, correct), None)],
            lambda state: queries.event(decisions.find_event(state, event)),
        )

    def standings(self) -> _Json:
        with self._ledger.reading() as state:
            return queries.standings(state)

    def events(self) -> _Json:
        with self._ledger.reading() as state:
            return {"events": [queries.event(event) for event in state.events.values()]}

    def stakes(self, forecaster: str) -> _Json:
        """Their own reports on unresolved events, and what they stand to win or lose on each."""
        return self._stakes(tokens.Holder(forecaster, hidden_until=0))

    def _stakes(self, holder: tokens.Holder) -> _Json:
        with self._ledger.reading() as state:
            name = decisions.find_forecaster(state, holder.name)
            sealed = {
                event.name: self._said(event, name)
                for event in state.unresolved.values()
                if name in event.commitments and event.commitments[name][0] > holder.hidden_until
            }
            return {"forecaster": name, "events": queries.stakes(state, name, sealed, now())}

    def history(self, forecaster: str) -> _Json:
        """Why their weight moved on each event. It replays the whole log."""
        with self._ledger.reading() as state:
            name, until = decisions.find_forecaster(state, forecaster), state.entries
        whole = self._ledger.replayed(State(kept_settlements=None), until)
        return {"forecaster": name, "events": queries.history(whole, name)}

    def token(self, forecaster: str | None = None) -> str:
        """A new token for the web service, replacing the last. With no name, the operator's."""
        return tokens.issue(self._ledger, forecaster)

    def _table(self) -> tuple[list[list[Any]], _Json]:
        with self._ledger.reading() as state:
            rows = exports.table_rows(self._ledger, state.entries)
            warnings = exports.differences(state, rows)
            return rows, {"rows": len(rows), "learner": state.learner, "warnings": warnings}

    def export(self, path: _Path) -> _Json:
        """Write locked reports as CSV for `backtest`, and warn if its weights would differ."""
        check_writable(path)
        rows, summary = self._table()
        write_csv(path, exports.COLUMNS, rows)
        return summary

    def log(self, path: _Path) -> _Json:
        """Write the public log, as JSON Lines. It holds no secret and no unlocked report."""
        check_writable(path)
        with self._ledger.reading() as state:
            entries, head = state.entries, state.head
        with Path(path).open("w", encoding="utf-8", newline="") as file:
            file.writelines(exports.log_lines(self._ledger, entries))
        return {"entries": entries, "head": head}

    def verify(self, head: str | None = None) -> _Json:
        """`verify_log` on this pool's own log. It also checks the rest of the file against it."""
        with self._ledger.reading() as state:
            cached = State.from_dict(state.to_dict())
        lines = exports.log_lines(self._ledger, cached.entries)
        return verification.verify(
            lines, head, partial(verification.check_file, self._ledger, cached)
        )

    @staticmethod
    def verify_log(path: _Path, head: str | None = None) -> _Json:
        """Recheck every draw, forecast and payout, and the chaining. Raises `InputError` if not.

        With a `head` that was published earlier, any change or cut up to it fails too.
        """
        with Path(path).open(encoding="utf-8-sig", errors="replace") as lines:
            return verification.verify(lines, head)
