"""What the pages keep between requests, besides the pool."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

from truecast.pool import clock
from truecast.pool.actions.tokens import OPERATOR
from truecast.pool.storage.database import StorageError
from truecast.pool.storage.store import Holder, Store
from truecast.web.auth.access import Role, role_of
from truecast.web.auth.attempts import Attempts
from truecast.web.auth.sessions import Sessions
from truecast.web.pages.drafts import Drafts
from truecast.web.pages.uploads import Upload

#: A session's use is written down no more often, so that reading a page seldom needs the disk.
_NOTED_EVERY_SECONDS = 600


class Lifetime(NamedTuple):
    unused: timedelta
    longest: timedelta


def lifetime(holder: Holder) -> Lifetime:
    if holder.name == OPERATOR:
        return Lifetime(timedelta(hours=12), timedelta(days=7))
    return Lifetime(timedelta(days=30), timedelta(days=180))


class SignedIn(NamedTuple):
    secret: str
    #: Of the token that the session was started with.
    holder: Holder
    role: Role


@dataclass
class Flash:
    """What a form did, for the page that follows it."""

    done: str = ""
    warnings: list[str] = field(default_factory=list)
    #: The events whose answers were saved.
    saved: list[str] = field(default_factory=list)


class Site:
    def __init__(self, store: Store, *, simulated: bool) -> None:
        self._store, self.simulated = store, simulated
        pool, first = store.database.real_path, store.log.entry(1)
        self.pool_id = first.hash[:12]
        with store.reading(needs_credit=False) as state:  # These are fixed when a pool is created.
            self.hires, self.over_time = state.mechanism.hires, state.over_time
            self.lock_at_deadline = state.lock_at_deadline
        self.title = store.database.path.stem
        # Browsers share cookies between ports, and a new pool may take an old one's name.
        self.cookie = f"truecast-session-{self.pool_id}"
        self.browser_cookie = f"truecast-device-{self.pool_id}"
        self.sessions = Sessions(pool.with_name(f".{pool.name}-sessions-{self.pool_id}"))
        self.attempts = Attempts()
        # The pool's own secret, so that a page that was shown before a restart is still known.
        self.drafts = Drafts(str(first.secret))
        #: By the session's secret.
        self.flashes: dict[str, Flash] = {}
        #: By the ticket of their latest preview.
        self.uploads: dict[str, Upload] = {}

    def signed_in(self, secret: str, *, to_write: bool) -> SignedIn | None:
        """Only a read may rest on the tokens as they were last seen."""
        if not (session := self.sessions.find(secret)):
            return None
        if to_write:
            self._store.catch_up()
        else:
            self._store.glance()
        holder = self._store.holders.get(session.token)
        unused = clock.seconds_between(session.seen_at, clock.now())
        if holder is None or unused >= lifetime(holder).unused.total_seconds():
            return None
        if unused > _NOTED_EVERY_SECONDS:
            with suppress(StorageError):  # A full disk must not stop anyone from reading.
                self.sessions.note_use(secret)
        return SignedIn(secret, holder, role_of(self._store, holder))
