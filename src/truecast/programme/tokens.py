"""Tokens for the web service. Each is 256 random bits, so a plain hash is enough to store it."""

import secrets
from typing import NamedTuple

from truecast.programme import decisions
from truecast.programme.entries import digest
from truecast.programme.store import Ledger

#: The operator's name among the holders. No forecaster's name is empty.
OPERATOR = ""


class Holder(NamedTuple):
    name: str
    #: Sealed reports up to this entry are not shown to the token.
    hidden_until: int


def issue(ledger: Ledger, forecaster: str | None, asked_by: Holder | None = None) -> str:
    """Replaces the last. One that the operator gets over HTTP shows no report that was sealed."""
    token = secrets.token_hex(32)
    with ledger.writing() as state:
        name = OPERATOR if forecaster is None else decisions.find_forecaster(state, forecaster)
        hidden_until = 0
        if asked_by:
            hidden_until = asked_by.hidden_until if asked_by.name == name else state.entries
        ledger.execute("REPLACE INTO tokens VALUES (?, ?, ?)", name, digest(token), hidden_until)
    return token


def holder_of(ledger: Ledger, token: str) -> Holder | None:
    rows = ledger.execute("SELECT holder, hidden_until FROM tokens WHERE hash = ?", digest(token))
    return Holder(*rows[0]) if rows else None
