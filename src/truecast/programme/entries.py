"""The log's entries: canonical JSON, each holding the hash of the one before."""

import hashlib
import hmac
import json
import unicodedata
from datetime import UTC, datetime, timedelta
from typing import Any, TypeAlias

from truecast.core.errors import InputError
from truecast.core.text import folded

#: The version of the entries and of the file. Every later release must read every earlier one.
FORMAT = 1
MAX_NAME_LENGTH = 200

Entry: TypeAlias = dict[str, Any]

_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def commitment(event: str, forecaster: str, probability: float, salt: str) -> str:
    """Binds a report without showing it. Unsalted, it would fall to 101 guesses."""
    message = canonical([event, forecaster, probability]).encode()
    return hmac.digest(bytes.fromhex(salt), message, "sha256").hex()


def stamp(moment: datetime | str) -> str:
    """A time in the one spelling whose alphabetical order is its order in time."""
    try:
        parsed = datetime.fromisoformat(moment.strip()) if isinstance(moment, str) else moment
        in_utc = parsed.replace(tzinfo=parsed.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError, AttributeError, TypeError):
        raise InputError(
            f"{moment!r} is not a time like 2027-03-14T18:30+01:00. With no zone, it means UTC"
        ) from None
    return in_utc.isoformat(timespec="microseconds").replace("+00:00", "Z")


def now() -> str:
    return stamp(datetime.now(UTC))


def strictly_after(previous: str, time: str) -> str:
    """`time`, unless the clock stood still or went back."""
    if time > previous:
        return time
    return stamp(datetime.fromisoformat(previous) + timedelta(microseconds=1))


def clean_name(kind: str, text: object) -> str:
    name = unicodedata.normalize("NFC", text).strip() if isinstance(text, str) else ""
    fits = len(name) <= MAX_NAME_LENGTH and folded(name)
    if not fits or (not name.isprintable() and any(map(_is_control, name))):
        raise InputError(
            f"{kind} must be text of 1 to {MAX_NAME_LENGTH} characters, with no control "
            f"characters, not {text!r:.60}"
        )
    return name


def _is_control(character: str) -> bool:
    category = unicodedata.category(character)
    return (
        category in {"Cc", "Cs", "Zl", "Zp"} or unicodedata.bidirectional(character) in _REORDERING
    )
