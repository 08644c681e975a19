"""Bytes to text, and a warning where the encoding was only a guess."""

import codecs
import io
import logging

from bs4.dammit import UnicodeDammit

from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import listed
from truecast.tables.table import Table

# The library logs a warning about bytes that are not text. `not_text` reports that instead.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def decode(data: bytes, encoding: str | None) -> io.TextIOWrapper:
    if encoding is None:
        guess = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        data, encoding = guess.markup, guess.original_encoding
    try:
        if codecs.lookup(encoding or "utf-8").name == "utf-8":
            encoding = "utf-8-sig"
        return io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    except LookupError:
        raise InputError(
            f"{named('encoding', encoding)} is not a known encoding, such as utf-8, cp1250 or "
            "shift-jis"
        ) from None


def not_text(label: str, encoding: str | None) -> InputError:
    return InputError(
        f"{label} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. If it is text, "
        f"save it as CSV in UTF-8, or name its encoding with {named('encoding')}. If not, give it "
        "the ending of its format: .xlsx, .parquet, .zip or .gz. Unpack any other archive first"
    )


def guess_warning(guessed: list[tuple[Table, str]]) -> list[str]:
    """About the tables that were not in Unicode, each with the encoding that it was read in."""
    samples = [
        text
        for table, _ in guessed
        for column in table.columns
        for text in (column.name, *column.texts)
        if not text.isascii()
    ]
    if not samples:
        return []
    # Names matter most, and they are the short texts with letters.
    samples = sorted(dict.fromkeys(samples), key=lambda x: (not any(map(str.isalpha, x)), len(x)))
    files = listed([table.source for table, _ in guessed], 3)
    return [
        f"Text that is not UTF-8 was read as {guessed[0][1].capitalize()}, in {files}. It gave "
        f"{listed(samples, 5)}. If that is garbled, save it as CSV in UTF-8; or if every file has "
        f"one encoding, name it, as with {named('encoding', 'cp1250')}. If one name has two "
        "spellings, the file mixes encodings, and only retyping the name will mend it."
    ]
