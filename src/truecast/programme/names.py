"""The names that a pool accepts for forecasters and events."""

import unicodedata

from truecast.core.errors import InputError
from truecast.core.text import folded

MAX_NAME_LENGTH = 200
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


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
