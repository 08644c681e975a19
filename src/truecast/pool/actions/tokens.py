"""Tokens for the web service. Each is 256 random bits, so a plain hash is enough to store it."""

import secrets

from truecast.pool.decisions import find_forecaster
from truecast.pool.log.hashes import digest
from truecast.pool.storage.store import Holder, Store

#: The operator's name among the holders. No forecaster's name is empty.
OPERATOR = ""


def issue(
    store: Store, forecaster: str | None, asked_by: Holder | None = None, *, invited: bool = False
) -> str:
    """Replaces the last. One from the operator, over HTTP or by a link, shows no sealed report."""
    token = secrets.token_hex(32)
    with store.writing(needs_credit=False) as state:
        name = OPERATOR if forecaster is None else find_forecaster(state, forecaster)
        hidden_until = store.hidden_from(asked_by)
        if invited or (asked_by and asked_by.name != name):
            hidden_until = state.entries
        store.replace_token(Holder(name, hidden_until, digest(token)))
    return token


def names_with_tokens(store: Store) -> set[str]:
    return {holder.name for holder in store.holders.values()}


def holder_of(store: Store, token: str) -> Holder | None:
    """Waits for the file, if need be."""
    store.catch_up()
    return store.holders.get(digest(token))


def last_known_holder_of(store: Store, token: str) -> Holder | None:
    """For reads. It does not wait for a file that is held."""
    store.glance()
    return store.holders.get(digest(token))
