"""One SQLite file: the append-only log with its secrets, the tokens' hashes, and a cache."""

import json
import os
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from truecast import __version__
from truecast.core.errors import InputError
from truecast.files.outputs import check_writable
from truecast.programme.entries import FORMAT, Entry, canonical, digest, now
from truecast.programme.state import State

_APPLICATION_ID = int.from_bytes(b"TRUC")
_BUSY_SECONDS = 60
_SNAPSHOT_EVERY = 1000
_PAGE = 2000
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE entries (
    number INTEGER PRIMARY KEY, action TEXT NOT NULL, body TEXT NOT NULL, hash TEXT NOT NULL,
    secret TEXT
);
CREATE INDEX corrections ON entries (number) WHERE action = 'correct';
CREATE TRIGGER never_edited BEFORE UPDATE ON entries
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER never_cut BEFORE DELETE ON entries
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TABLE tokens (
    holder TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, hidden_until INTEGER NOT NULL
);
CREATE TABLE snapshot (id INTEGER PRIMARY KEY, checksum TEXT NOT NULL, state TEXT NOT NULL);
"""


class NotAPool(InputError):
    pass


class StorageError(OSError):
    """The file could not be read or written."""


def _checksum(snapshot: str) -> str:
    """Covers the release too, since the state's layout is not a stored format."""
    return digest(__version__ + snapshot)


class Ledger:
    """Safe to share between threads, and with other processes that have the same file open."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path, self._lock = Path(path), threading.RLock()
        self._state: State | None = None
        self._unsaved = 0
        self._tip = 0, "", ""
        if not self.path.is_file():
            raise InputError(f"there is no pool at {path}. Make one with `truecast pool create`")
        with self._explained():
            self._db = sqlite3.connect(
                f"{self.path.resolve().as_uri()}?mode=rw",
                uri=True,
                timeout=_BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        try:
            self._check_header()
        except BaseException:
            self.close()
            raise

    def _check_header(self) -> None:
        with self._explained():
            if self._value("PRAGMA application_id") != _APPLICATION_ID:
                raise NotAPool(f"{self.path} is not a truecast pool")
            if (version := self._value("PRAGMA user_version")) != FORMAT:
                raise InputError(
                    f"{self.path} is in format {version}, and this release of truecast reads "
                    f"format {FORMAT}. Upgrade truecast"
                )
            # A rollback journal, not WAL, so that between actions the one file is the whole pool.
            self._db.execute("PRAGMA synchronous = EXTRA")

    @classmethod
    def create(cls, path: str | os.PathLike[str], first: Entry, secret: str) -> None:
        """Built aside and then linked into place, so that it is whole and replaces nothing."""
        check_writable(path)
        with tempfile.TemporaryDirectory(dir=Path(path).parent, prefix=".truecast-") as folder:
            draft = Path(folder, "pool")
            draft.touch(0o600)
            try:
                with closing(sqlite3.connect(draft)) as db:
                    db.executescript(_SCHEMA)
                with closing(cls(draft)) as ledger, ledger.writing():
                    ledger.append(first, secret)
            except (sqlite3.Error, StorageError) as error:
                raise StorageError(f"cannot create {path}: {error.__cause__ or error}") from error
            os.link(draft, path)
        if os.name == "posix":  # A new name is durable only once its folder has been synced.
            descriptor = os.open(Path(path).parent, os.O_RDONLY)
            os.fsync(descriptor)
            os.close(descriptor)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorname", "")
            if code == "SQLITE_NOTADB":
                raise NotAPool(f"{self.path} is not a truecast pool") from None
            hint = ". Is the disk full?" if code.startswith("SQLITE_IOERR") else "."
            message = f"cannot use {self.path}: {error}{hint} Nothing was changed"
            raise StorageError(message) from error

    def execute(self, query: str, *arguments: object) -> list[Any]:
        with self._lock, self._explained():
            return self._db.execute(query, arguments).fetchall()

    def _value(self, query: str, *arguments: object) -> Any:
        rows = self.execute(query, *arguments)
        return rows[0][0] if rows else None

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[None]:
        with self._lock, self._explained():
            try:
                self._db.execute(f"BEGIN {kind}")
                yield
                self._db.execute("COMMIT")
            finally:
                if self._db.in_transaction:
                    self._db.execute("ROLLBACK")

    @contextmanager
    def reading(self) -> Iterator[State]:
        with self._lock:
            yield self._caught_up()

    @contextmanager
    def writing(self) -> Iterator[State]:
        """One transaction. The state shows what is appended only after it has committed."""
        with self._lock:
            self._caught_up()  # Any long replay happens before other writers are shut out.
            with self._transaction("IMMEDIATE"):
                state = self._caught_up()
                self._tip = state.entries, state.head, now()
                yield state

    @property
    def now(self) -> str:
        """The time that this transaction's entries bear."""
        return self._tip[2]

    def append(self, body: Entry, secret: Any = None) -> None:
        count, head, time = self._tip
        text = canonical(body | {"number": count + 1, "previous": head, "time": time})
        own_hash = digest(text)
        row = count + 1, body["action"], text, own_hash, secret and canonical(secret)
        self._db.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", row)
        self._tip = count + 1, own_hash, time

    def secret(self, number: int) -> Any:
        return json.loads(self._value("SELECT secret FROM entries WHERE number = ?", number))

    def rows(self, after: int, until: int | None = None) -> Iterator[tuple[str, str]]:
        """Bodies and hashes, a page at a time so that a long read never holds up a writer."""
        query = "SELECT body, hash FROM entries WHERE number > ? AND number <= ? ORDER BY number"
        last = (self._value("SELECT max(number) FROM entries") or 0) if until is None else until
        for first in range(after, last, _PAGE):
            yield from self.execute(query, first, min(first + _PAGE, last))

    def entries(self, after: int, until: int, head: str | None) -> Iterator[tuple[Entry, str]]:
        """Checked against their hashes, and against `head` if the one before them is known."""
        for number, (text, stored) in enumerate(self.rows(after, until), start=after + 1):
            entry = json.loads(text) if digest(text) == stored else {}
            if entry.get("number") != number or head not in (None, entry["previous"]):
                raise InputError(f"{self.path} is damaged at entry {number}. Restore a backup")
            head = stored
            yield entry, stored

    def _corrections(self, after: int, until: int) -> dict[str, str]:
        query = "SELECT number FROM entries WHERE action = 'correct' AND number BETWEEN ? AND ?"
        numbers = self.execute(f"{query} ORDER BY number", after + 1, until)
        return {each["event"]: each["outcome"] for each in (self.entry(n) for (n,) in numbers)}

    def entry(self, number: int) -> Entry:
        return next(self.entries(number - 1, number, None))[0]

    def replayed(self, state: State, until: int) -> State:
        """Carry `state` on to an entry. A correction in between needs a state that is new."""
        entries = self.entries(state.entries, until, state.head)
        return state.replay(entries, self._corrections(state.entries, until))

    def _caught_up(self) -> State:
        # Taken out while it changes, so that an interruption cannot leave it half-updated.
        state, self._state = self._state or self._snapshot(), None
        last, known = self.execute(
            "SELECT max(number), (SELECT hash FROM entries WHERE number = ?) FROM entries",
            state.entries,
        )[0]
        last = last or 0
        if known != state.head or (last > state.entries and self._corrections(state.entries, last)):
            state = State()
        self._unsaved += last - state.entries
        self._state = self.replayed(state, last) if last > state.entries else state
        return self._state

    def _snapshot(self) -> State:
        with suppress(StorageError, LookupError, TypeError, ValueError):
            ((checksum, text),) = self.execute("SELECT checksum, state FROM snapshot")
            if checksum == _checksum(text):
                return State.from_dict(json.loads(text))
        return State()

    def refresh_snapshot(self) -> None:
        """It is only a cache, so failing to write it must not fail the action before it."""
        with self._lock, suppress(StorageError):
            if self._unsaved >= _SNAPSHOT_EVERY:
                state = self._caught_up()
                text, self._unsaved = json.dumps(state.to_dict(), separators=(",", ":")), 0
                with self._transaction("IMMEDIATE"):
                    self._db.execute(
                        "REPLACE INTO snapshot VALUES (1, ?, ?)", (_checksum(text), text)
                    )
