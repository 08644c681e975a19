"""Tokens for the web service. Each is 256 random bits, so a plain hash is enough to store it."""

import secrets
from contextlib import suppress
from typing import NamedTuple

from truecast.programme.database import GLANCE_SECONDS, FileHeld
from truecast.programme.decisions import find_forecaster
from truecast.programme.log.hashes import digest
from truecast.programme.store import Store

#: The operator's name among the holders. No forecaster's name is empty.
OPERATOR = ""


class Holder(NamedTuple):
    name: str
    #: Sealed reports up to this entry are not shown to the token.
    hidden_until: int


class Tokens:
    """A pool's tokens, with a copy in memory for when another process holds the file."""

    def __init__(self, store: Store) -> None:
        self._store, self._database = store, store.database
        self._holders: dict[str, Holder] = {}
        self._data_version: int | None = None

    def issue(self, forecaster: str | None, asked_by: Holder | None = None) -> str:
        """Replaces the last. One that the operator gets over HTTP shows no earlier report."""
        token = secrets.token_hex(32)
        with self._store.writing(needs_credit=False) as state:
            name = OPERATOR if forecaster is None else find_forecaster(state, forecaster)
            hidden_until = 0
            if asked_by:
                hidden_until = asked_by.hidden_until if asked_by.name == name else state.entries
            row = name, digest(token), hidden_until
            self._database.execute("REPLACE INTO tokens VALUES (?, ?, ?)", *row)
            holders = self._read_all()
            self._database.commit()
            self._holders = holders
        return token

    def holder_of(self, token: str) -> Holder | None:
        """Waits for the file, if need be."""
        self.refresh()
        return self._holders.get(digest(token))

    def last_known_holder_of(self, token: str) -> Holder | None:
        """For reads. It does not wait for a file that is held."""
        with suppress(FileHeld), self._database.transaction("read", GLANCE_SECONDS):
            self.refresh()
        return self._holders.get(digest(token))

    def refresh(self) -> None:
        with self._database.transaction("read"):
            # It changes whenever another connection commits.
            ((version,),) = self._database.execute("PRAGMA data_version")
            if version != self._data_version:
                self._holders, self._data_version = self._read_all(), version

    def _read_all(self) -> dict[str, Holder]:
        rows = self._database.execute("SELECT hash, holder, hidden_until FROM tokens")
        return {hashed: Holder(name, hidden_until) for hashed, name, hidden_until in rows}
