"""What a column's name and values suggest about its role. They shape suggestions and stops."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats, Ints
from truecast.core.numbers import written_number
from truecast.questions.yes_no import YES_NO
from truecast.tables.cells import CellReader, is_an_amount, is_yes_or_no, looks_like_dates
from truecast.tables.table import Column

#: So many of a column's distinct texts are looked at, and about so many of its rows.
_SAMPLE, _ROWS = 300, 1000
#: For each role, the words that speak strongly for it, those that do weakly, and those against it.
_WORDS = {
    "event": (
        "event|question|qid|ifp|game|match|fixture|market|race|contract|contest|item|case|task",
        "id|title|q|key|slug|uid|location|place|region|store|series",
        "type|category|kind|group|author|weight",
    ),
    "forecaster": (
        "forecaster|user(name|id)?|author|model|tipster|respondent|participant|entrant|expert"
        "|analyst|bookmaker|bookie|vendor|member|who|contributor|agent|bot|provider|person",
        "name|source|team|player|email|method|system|llm|judge|version",
        "event|question|game|match|type|count|n|home|away",
    ),
    "probability": (
        r"\w?prob\w*|p|pop|pred\w*|forecast|chance|likelihood|\w?confidence",
        "value|estimate|pct|percent|yes|odds|yhat|guess",
        "no|not|away|low|lower|high|upper|min|max|community|id|n|count|before|lead|hours",
    ),
    "outcome": (
        "outcome|result|resolution|actual|observed|observation|obs|truth|reali[sz]ed|rlz|real"
        "|happened|occurred|winner|won|ftr|label|gold|resultado|r[eé]sultat|ergebnis",
        "y|target|answer|win|true|resolved",
        r"pred\w*|prob\w*|forecast|is|has|type|criteria|source|horizon|flag",
    ),
    "option": ("option|choice|bin", "answer|candidate|category|outcome|selection|team", "n|count"),
    "level": ("quantile|level|percentile", "tau|q|alpha", "value"),
    "score": (
        "goals?|scores?|ft[ha]g",
        "points|pts|runs",
        r"half|ht|pred\w*|proj\w*|expected|brier",
    ),
    "locks_at": (
        "locks?|locked|deadline|suspend|suspended|kickoff|cutoff|due|reference|origin",
        "closes?|closed|closing|date|day|week|start|starts|datetime",
        "created|opened|opens?|published?|updated|resol\\w*|end|ended|birth",
    ),
    "resolves_at": (
        r"resol\w*|settled?",
        "ended|end|ends|finished|closed|known",
        "scheduled|expected",
    ),
    "submitted_at": (
        r"submit\w*|submission|timestamp|made|completion|forecast|predicted|prediction|answered",
        "created|issued|updated|start|date|time|datetime|when",
        r"end|resol\w*|closed?|question",
    ),
    "withdrawn_at": (r"withdraw\w*|retracted", "end|ended", "target|question"),
}
_PATTERNS = {role: [re.compile(rf"\b({x})\b") for x in each] for role, each in _WORDS.items()}


def words_in(name: str) -> str:
    """In lower case, with a space between each: `homeWon2` gives `home won 2`."""
    return " ".join(
        re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    )


class Clues:
    def __init__(self, column: Column, cells: CellReader) -> None:
        self.column, self.name, self._words = column, column.name, words_in(column.name)
        self.texts = list(filter(cells.is_filled, column.texts[:_SAMPLE]))
        self.numbers = [float(x) for x in map(written_number, self.texts) if x]
        self._cells = cells

    def fit(self, role: str) -> int:
        """Of its name: 2 or 3 if strong, 1 if weak, and otherwise 0."""
        strong, weak, _ = (bool(x.search(self._words)) for x in _PATTERNS[role])
        return 0 if self.rules_out(role) else 2 * strong + weak

    def rules_out(self, role: str) -> bool:
        return bool(_PATTERNS[role][-1].search(self._words))

    @cached_property
    def is_time(self) -> bool:
        """Large ids look like Unix times, so those need a name too."""
        is_named = re.search(r"time|date|\bat\b", self._words)
        return looks_like_dates(self.texts) and bool(is_named or not self.numbers)

    @cached_property
    def is_numeric(self) -> bool:
        return not self.is_time and 2 * sum(map(is_an_amount, self.texts)) > len(self.texts)

    @property
    def has_fractions(self) -> bool:
        is_percent = any(text.endswith("%") for text in self.texts)
        return self.is_numeric and (is_percent or not all(map(float.is_integer, self.numbers)))

    @cached_property
    def is_yes_or_no(self) -> bool:
        """Perhaps with a code or two for something else."""
        others = [x for x in self.texts if not (is_yes_or_no(x) or self._cells.leaves_unscored(x))]
        meanings = {YES_NO.outcome_named(text.casefold()) for text in self.texts} - {None}
        codes = [
            x for x in others if x.startswith("-") or (meanings == {"yes", "no"} and x.isalpha())
        ]
        return bool(meanings) and len(others) == len(codes) <= 2

    @property
    def may_be_chances(self) -> bool:
        """Or percentages, or odds. A code for absence may be among them."""
        within = sum(0 <= number <= 100 for number in self.numbers)
        return self.is_numeric and within > 0.8 * len(self.numbers) and not self.is_yes_or_no

    @property
    def are_fractions(self) -> bool:
        """Or are marked as percentages. A code for absence may be among them."""
        is_marked = any(text.endswith("%") for text in self.texts)
        return is_marked or sum(number > 1 for number in self.numbers) <= len(self.numbers) / 10

    @property
    def may_be_ids(self) -> bool:
        return bool(self.texts) and not self.has_fractions and "" not in self.column.texts

    @cached_property
    def by_row(self) -> Floats:
        """The numbers of some rows from all over the table, or NaN. Yes is 1, and no is 0."""

        def number(text: str) -> float:
            word = YES_NO.outcome_named(text.casefold())
            return float(word == "yes" if word else written_number(text) or "nan")

        some = self.sample()
        numbers: Floats = np.array(list(map(number, some.texts)))[some.codes]
        return np.where(abs(numbers) < 1e100, numbers, np.nan)

    def sample(self) -> Column:
        return self.column.take(slice(None, None, 1 + len(self.column.codes) // _ROWS))

    def has_gaps_within(self, groups: Ints | None) -> bool:
        """Whether some group has it in only some of its rows."""
        filled = ~self.column.rows_where(self._cells.is_missing)
        return groups is not None and bool(np.isin(groups[~filled], groups[filled]).any())

    def varies_within(self, groups: NDArray[Any]) -> bool:
        filled = ~self.column.rows_where(self._cells.is_missing)
        groups, codes = groups[filled], self.column.codes[filled]
        usual = np.zeros(groups.max(initial=0) + 1, dtype=codes.dtype)
        usual[groups] = codes
        return bool((usual[groups] != codes).any())


def correlation(own: Floats, others: Floats) -> float:
    """Over the places where both are known. It is 0 if either never changes."""
    both = np.stack([own, others])[:, ~np.isnan(own + others)]
    if not (both.size and (both.std(axis=1) > 1e-12).all()):
        return 0.0
    return float(np.corrcoef(*both).item(1))


def follows(own: Floats, others: Floats) -> bool:
    """By a correlation that chance seldom gives. With nothing to go by, it is taken to."""
    known = others[~np.isnan(own + others)]
    if len(known) < 3 or not np.ptp(known):
        return True
    return correlation(own, others) > min(max(2.5 / len(known) ** 0.5, 0.2), 0.8)


def best_for(role: str, among: Iterable[Clues], least: int = 1) -> Clues | None:
    """By name. The first of equals wins."""
    fitting = [each for each in among if each.fit(role) >= least]
    return max(fitting, key=lambda each: each.fit(role), default=None)


def likely_times(
    spare: Iterable[Clues], event_of_row: Ints | None, roles: Collection[str]
) -> dict[str, Clues]:
    """For those of the roles that a column fits. In a form, rows have no event."""
    times, found = [each for each in spare if each.is_time], dict[str, Clues]()
    own = [x for x in times if event_of_row is None or x.varies_within(event_of_row)]
    shared = [each for each in times if each not in own]
    for role, among, least in (
        ("withdrawn_at", [*own, *(x for x in shared if x.has_gaps_within(event_of_row))], 1),
        ("submitted_at", own, 1),
        ("submitted_at", [x for x in shared if not x.fit("locks_at") > 1], 2),
        ("resolves_at", shared, 2),
        ("locks_at", shared, 1),
        ("resolves_at", shared, 1),
    ):
        free = (each for each in among if each not in found.values())
        if role in roles and role not in found and (best := best_for(role, free, least)):
            found[role] = best
    return found
