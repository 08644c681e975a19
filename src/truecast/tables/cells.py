"""What a cell's text means: an absence, a probability, an outcome, a time or a name."""

import html
import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import tzinfo
from typing import Literal, TypeAlias

from truecast.core.errors import InputError
from truecast.core.numbers import (
    ambiguous_among,
    plain_number,
    split_numbers,
    ungrouped,
    without_unit,
    written_amount,
    written_number,
)
from truecast.core.option_names import named
from truecast.core.text import folded, from_spreadsheet, quoted, without_point_zero
from truecast.core.times import COMPACT_DATE, DAY_AND_MONTH, DateOrder, read_time, to_microseconds
from truecast.questions.categorical import read_odds, read_probability
from truecast.questions.numeric import Numeric
from truecast.questions.options import WithOptions
from truecast.questions.question import VOID, Outcome, Question, UnknownOutcome
from truecast.questions.registry import KINDS
from truecast.questions.yes_no import YES_NO, YesNo
from truecast.tables.options import JOINER, OneOrMore, ReadingOptions, texts
from truecast.tables.table import Column, header_key

_MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "none", "nil"}
    | {"missing", "-", "--", "–", "—", ".", "?", "\\n"}
)
_UNRESOLVED = {"unresolved", "pending", "open", "tbd"}
#: An outcome in a column that is formatted like the forecasts beside it.
_AS_PERCENTAGES = {100.0: "1", 0.0: "0"}
#: What statistics programs write for an absence: -1, -0.01, 99, 999.
CODE_FOR_MISSING = re.compile(r"[-−].*|9{2,}([.,][09]*)?")
_SUMMARIES = {"average", "avg", "mean", "median", "total", "grandtotal", "sum", "consensus"}
_SUMMARIES |= {"mittelwert", "durchschnitt", "summe", "moyenne", "promedio"}

#: A terminal's colour codes, Excel's escapes, and characters that show nothing.
_UNSEEN = re.compile(r"\x1b\[[0-9;]*[a-z]|_x00[01][0-9a-f]_|[\0\xad\u200b\u2060\ufeff]", re.I)
#: A page's tags, but not those of List<int>.
_MARKUP = re.compile(
    r"</?(?:[abipsu]|br|em|strong|span|div|font|su[bp]|code|mark|small|h\d|li|t[dh])\b[^<>]*>",
    re.IGNORECASE,
)
_PLAIN_ID = re.compile(r"[a-z0-9][a-z0-9:/-]*(_[a-wyz0-9-]+)?", re.ASCII | re.IGNORECASE)
_EMPHASISED = re.compile(r"^(\*\*?|__?|`)(.+)\1$")

#: A time is a date with a zone, a date without one, or a plain number such as a round.
Clock: TypeAlias = Literal["zoned", "unzoned", "counted"]


class _Spellings:
    """Ways to write one thing. A number matches however it is written: -1 is -1.0."""

    def __init__(self, given: OneOrMore) -> None:
        self.words = {text.strip().casefold() for text in texts(given)}
        clear = (word for word in self.words if not ambiguous_among([word]))
        self.numbers = set(map(float, filter(None, map(plain_number, clear))))

    def __contains__(self, text: str) -> bool:
        if text.casefold() in self.words:
            return True
        number = plain_number(text) if self.numbers else None
        return number is not None and float(number) in self.numbers


class CellReader:
    def __init__(self, options: ReadingOptions) -> None:
        self.percent, self.odds = bool(options.get("percent")), bool(options.get("odds"))
        self.normalise = bool(options.get("normalise"))
        self._bins_include = options.get("bins_include")
        self._is_a_number = is_an_amount if options.get("numbers") else written_number
        self._missing = _Spellings([*_MISSING, *texts(options.get("missing"))])
        self._withdrawn = _Spellings(options.get("withdrawn"))
        own = {"yes": options.get("yes"), "no": options.get("no"), VOID: options.get("void")}
        self._outcomes = {outcome: _Spellings(given) for outcome, given in own.items()}
        for word in (word for spellings in self._outcomes.values() for word in spellings.words):
            options_given = [named(key) for key, each in self._outcomes.items() if word in each]
            if len(options_given) > 1:
                raise InputError(f"{word!r} is given to both {' and '.join(options_given[:2])}")

    def is_missing(self, text: str) -> bool:
        return text in self._missing

    def takes_back(self, text: str) -> bool:
        return text in self._withdrawn

    @property
    def codes(self) -> list[float]:
        """The numbers that are not what they say, but mark an absence or the like."""
        return [*self._missing.numbers, *self._withdrawn.numbers, *self._outcomes[VOID].numbers]

    def filled(self, column: Column) -> list[str]:
        """The column's texts that mark neither an absence nor a withdrawal."""
        return list(filter(self.is_filled, column.texts))

    def is_filled(self, text: str) -> bool:
        return text not in self._missing and text not in self._withdrawn

    def has_numbers(self, column: Column) -> bool:
        return any(map(self._is_a_number, filter(self.is_filled, column.texts)))

    def numbers(self, column: Column) -> list[float]:
        """Those among its texts, as they are written."""
        return list(map(float, filter(None, map(written_number, self.filled(column)))))

    def probability(self, text: str) -> float:
        """NaN for a cell that is not filled."""
        if not self.is_filled(text):
            return math.nan
        return read_odds(text) if self.odds else read_probability(text, self.percent)

    def may_be_a_fraction(self, text: str) -> bool:
        """Among percentages, 0.7 is read as 0.7%, but may have been meant as 70%."""
        return self.percent and 0 < float(plain_number(text) or 0) < 1

    def share(self, text: str) -> float:
        """`probability`, for a report that will be scaled, so that it may be of any size."""
        number = plain_number(text)
        if number and 1 < float(number) < math.inf and self.is_filled(text):
            return float(number) / (100 if self.percent else 1)
        return self.probability(text)

    def outcome(self, question: Question, text: str) -> Outcome | None:
        """An outcome of the question, `VOID`, or None while the event is unresolved."""
        if question == YES_NO:
            return self._yes_or_no(text)
        text = from_spreadsheet(text)
        if text in self._outcomes[VOID]:
            return VOID
        if isinstance(question, WithOptions):
            return self._option(question, text)
        return None if self._is_unresolved(text) else question.read_outcome(text)

    def leaves_unscored(self, text: str) -> bool:
        """Whether, as an outcome, it says that the event is void or still open."""
        with suppress(InputError):
            return self._yes_or_no(text) in (VOID, None)
        return False

    def could_be_outcomes(self, column: Column) -> bool:
        try:
            outcomes = set(map(self._yes_or_no, column.texts))
        except InputError:
            return False
        return any(outcomes)

    def _is_unresolved(self, text: str) -> bool:
        return text in self._missing or text.casefold() in _UNRESOLVED

    def _yes_or_no(self, text: str) -> Outcome | None:
        for outcome, spellings in self._outcomes.items():
            if text in spellings:
                return outcome
        # A 0 that marks absent odds still means no, unless no has been given another spelling.
        usual = YES_NO.outcome_named(text.casefold())
        if usual and not self._outcomes[usual].words:
            return usual
        if self._is_unresolved(text):
            return None
        if text.endswith("%") and (number := written_number(text)):
            text = _AS_PERCENTAGES.get(float(number), text)
        try:
            return YES_NO.read_outcome(text)
        except UnknownOutcome:
            raise UnknownOutcome(
                f"{quoted(text)} is not a known outcome. An event's is 1 or 0, yes or no, true or "
                "false, or else void"
            ) from None

    def _option(self, question: WithOptions, text: str) -> Outcome | None:
        """An option's name wins over `none`, but a number marked as missing is no amount."""
        given = next((each for each in self._outcomes if text in self._outcomes[each]), None)
        is_absent = self._is_unresolved(text)
        if is_absent and plain_number(text) and isinstance(question, Numeric):
            return None
        found = question.outcome_named(text.casefold()) or question.outcome_named(given or "")
        edges = question.edges if self._bins_include and isinstance(question, Numeric) else ()
        if (number := float(written_amount(text) or "nan")) in edges:
            return question.options[edges.index(number) + (self._bins_include == "lower")]
        return found or (None if is_absent else question.read_outcome(text))


def is_an_amount(text: str) -> bool:
    return bool(ungrouped(without_unit(from_spreadsheet(text))[0]))


def is_a_list(text: str) -> bool:
    parts = split_numbers(text)
    return len(parts) > 1 and all(map(written_number, parts)) and not written_number(text)


def is_yes_or_no(text: str) -> bool:
    return bool(YES_NO.outcome_named(text.casefold()))


def is_summary(name: str) -> bool:
    return len(name) < 20 and not name[-1:].isdigit() and header_key(name) in _SUMMARIES


def reads_itself(kind: type[Question]) -> bool:
    """Whether a cell is a whole report that only the kind can read, and not a probability."""
    return kind is not YesNo and not issubclass(kind, WithOptions)


def registered_kind(text: str) -> type[Question] | None:
    return next((KINDS[name] for name in KINDS if header_key(name) == header_key(text)), None)


def event_id(parts: list[str]) -> str:
    while parts and not parts[-1]:
        parts.pop()
    return JOINER.join(parts)


def likeness(name: str) -> str:
    """Names with the same likeness may well be one name."""
    if _PLAIN_ID.fullmatch(name):  # As most are, and there may be millions.
        return name.lower()
    if JOINER in name:
        return "|".join(map(likeness, name.split(JOINER)))
    return folded(without_markup(name)) or folded(name)


def loose_key(text: str) -> str:
    """`likeness`, by which 1.0 is 1 too."""
    return without_point_zero(likeness(text))


def without_markup(name: str) -> str:
    return _EMPHASISED.sub(r"\2", html.unescape(_MARKUP.sub("", _UNSEEN.sub("", name))))


def as_seen(name: str) -> str:
    """Names that are the same in this form differ only in width, or in what does not show."""
    return " ".join(unicodedata.normalize("NFKC", _UNSEEN.sub("", name)).split())


def time_in(text: str, order: DateOrder, zone: tzinfo | None = None) -> tuple[int, Clock]:
    """In microseconds since 1970, or in millionths of a plain number."""
    if ":" not in text and (number := plain_number(text)) and not COMPACT_DATE.fullmatch(text):
        value = float(number)
        if abs(value) < 1e8:
            return round(value * 1e6), "counted"
        # Unix time, in whichever of s, ms, µs and ns puts it between 1973 and 5138.
        for per_second in (1, 1e3, 1e6, 1e9):
            if abs(value) < 1e11 * per_second:
                return round(value * (1e6 / per_second)), "zoned"
    time = read_time(text, order)
    return to_microseconds(time, zone), "zoned" if time.tzinfo or zone else "unzoned"


def looks_like_dates(texts: Sequence[str]) -> bool:
    sample = [text for text in texts[:6] if text]
    try:
        clocks = [time_in(x, "day-first")[1] for x in sample if not DAY_AND_MONTH.match(x)]
    except InputError:
        return False
    return bool(sample) and "counted" not in clocks
