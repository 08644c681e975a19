"""The cells of a table of numbers. Whether 1,500 has thousands or decimals goes by the others."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from truecast.core.arrays import Floats
from truecast.core.numbers import THOUSANDS_OR_DECIMALS, plain_number, ungrouped, without_unit
from truecast.core.option_names import named
from truecast.core.text import from_spreadsheet, quoted
from truecast.questions.quantiles import LARGEST
from truecast.tables.cells import CellReader, is_a_list
from truecast.tables.columns.roles import Roles
from truecast.tables.options import RANGE_ENDS, texts
from truecast.tables.table import Located

_MARKS = {"point": ".", "comma": ","}
_OTHER = {".": ",", ",": "."}
#: In powers of ten: by how much the other reading must be nearer to the rest, to cast doubt.
_MUCH_NEARER = 1


def with_amounts(roles: Roles) -> Roles:
    """Reads the reports, and rewrites the outcomes and ranges as plain numbers."""
    if not roles.has_numbers:
        return roles
    terms = [each for role in ("outcome", *RANGE_ENDS) for each in roles.columns[role]]
    reports = [_Amounts(Located(roles.table, column), roles.cells) for column in roles.reports]
    others = {each: _Amounts(each, roles.cells) for each in terms}
    for each in reports:
        each.refuse_words(roles)
    everything = [*reports, *others.values()]
    _check_units(everything)
    if "-" not in texts(roles.options.get("missing")):
        _check_dashes(everything)
    _settle(everything, _MARKS.get(roles.options.get("decimal_mark") or ""))
    columns = roles.columns.copy()
    for role in ("outcome", *RANGE_ENDS):
        columns[role] = [others[each].rewritten() for each in columns[role]]
    amounts = {each.column: each.values.clip(-LARGEST, LARGEST) for each in reports}
    return roles._replace(columns=columns, amounts=amounts)


class _Amounts:
    """Of one column's texts."""

    def __init__(self, located: Located, cells: CellReader) -> None:
        (self.table, self.column), texts = located, pa.array(located.column.texts, pa.string())
        # Most are as a program writes them, and there may be millions.
        is_plain = pc.match_substring_regex(texts, r"^-?\d+(\.\d+)?([eE][+-]?\d{1,3})?$")
        is_unclear = pc.match_substring_regex(texts, r"^-?[1-9]\d{0,2}\.\d{3}$")
        is_clear = pc.and_not(is_plain, is_unclear)
        self.values: Floats = np.full(len(texts), np.nan)
        self.values[np.asarray(is_clear)] = pc.cast(texts.filter(is_clear), pa.float64())
        self.values[np.isin(self.values, cells.codes)] = np.nan
        #: An example of each decimal mark that a text proves, and of each unit.
        self.marks, self.units = dict[str, str](), dict[str, str]()
        with_points = pc.and_(is_clear, pc.match_substring(texts, "."))
        self.marks.update((".", text) for text in texts.filter(with_points)[:1].to_pylist())
        self.units.update(("", texts[x].as_py()) for x in np.flatnonzero(abs(self.values) > 0)[:1])
        #: By position, the texts that are like 1,500 or 1.500, and those that are no numbers.
        self.unclear, self.words = dict[int, str](), list[str]()
        for at in np.flatnonzero(~np.asarray(is_clear)).tolist():
            if cells.is_filled(text := self.column.texts[at]):
                self._read(at, text)

    def _read(self, at: int, text: str) -> None:
        bare, unit = without_unit(from_spreadsheet(text))
        if not (number := ungrouped(bare)):
            self.words.append(text)
            return
        self.units.setdefault(unit, text)
        if THOUSANDS_OR_DECIMALS.fullmatch(bare):
            self.unclear[at] = bare
            return
        self.values[at] = float(number)
        if last := next((each for each in reversed(bare) if each in _OTHER), None):
            self.marks.setdefault(last if bare.count(last) == 1 else _OTHER[last], text)

    def refuse(self, text: str, problem: str) -> NoReturn:
        self.table.refuse_text(text, self.column, problem)

    def refuse_words(self, roles: Roles) -> None:
        for text in self.words:
            remedies = [f"{quoted(text)} is not a number"]
            if is_a_list(text):
                remedies.append(f"Give each quantile a column, for {named('levels')}")
            elif any(map(str.isdigit, text)) or text.startswith(("#", "=")):
                remedies.append("Correct it")
            else:
                remedies.append(f"If it marks an absent forecast, add {named('missing', text)}")
            if roles.shape != "long":
                ignore = named("ignore", self.column.name)
                remedies.append(f"If the column holds no forecasts, add {ignore}")
            self.refuse(text, ". ".join(remedies))

    def rewritten(self) -> Located:
        pairs = zip(self.values.tolist(), self.column.texts, strict=True)
        texts = [text if value != value else repr(value) for value, text in pairs]
        return Located(self.table, self.column.respelled(texts))


def _check_units(columns: Sequence[_Amounts]) -> None:
    """Beside 5%, a bare 0.05 may be the same number. Beside $5, a bare 5 is."""
    units = {unit: (each, text) for each in columns for unit, text in each.units.items()}
    if len(units) > 1 and ("%" in units or len(units.keys() - {""}) > 1):
        (_, other), (column, text) = (units[unit] for unit in sorted(units)[-2:])
        problem = f"{quoted(text)} may be in another unit than {quoted(other)}. Write them alike"
        column.refuse(text, problem)


def _check_dashes(columns: Sequence[_Amounts]) -> None:
    """Accounts, which have brackets for a minus, also have a dash for 0."""
    dashed = [each for each in columns if "-" in each.column.texts]
    if dashed and any(text.endswith(")") for each in columns for text in each.column.texts):
        absent = named("missing", "-")
        dashed[0].refuse("-", f"in accounts a dash is 0. Write 0, or if it is absent, add {absent}")


def _check_are_text(columns: Sequence[_Amounts]) -> None:
    """A cell that holds the number 1.125 comes here as text, and must not become 1125."""
    for each in columns:
        pointed = [at for at, bare in each.unclear.items() if "." in bare]
        rows = np.flatnonzero(np.isin(each.column.codes, pointed) & each.table.may_be_typed)
        for text in map(each.column.text, rows[:1]):
            problem = f"{quoted(text)} may be a number's decimals, or text with thousands"
            each.refuse(text, f"{problem}. Make every cell a number, and give no decimal mark")


def _settle(columns: Sequence[_Amounts], given: str | None) -> None:
    """Reads those that are unclear, by the user's word or else by what the other numbers prove."""
    proved = {mark: (each, text) for each in columns for mark, text in each.marks.items()}
    if given and _OTHER[given] in proved:
        column, text = proved[_OTHER[given]]
        column.refuse(text, f"{quoted(text)} has another decimal mark than {named('decimal_mark')}")
    mark = given or ("," if "," in proved else ".")
    unclear = [(each, at, bare) for each in columns for at, bare in each.unclear.items()]
    has_commas = "," in proved or any("," in bare for *_, bare in unclear)
    if mark == ",":
        _check_are_text(columns)
    decimals = np.array([float(plain_number(bare) or 0) for *_, bare in unclear])
    wholes = (1000 * decimals).round()
    are_decimals = np.array([mark in bare for *_, bare in unclear], dtype=bool)
    chosen, other = np.where(are_decimals, [decimals, wholes], [wholes, decimals])
    if unclear and not given and (has_commas or not proved):
        clear = np.concatenate([each.values for each in columns])
        is_doubted = _nearness(other, clear) > _nearness(chosen, clear) + _MUCH_NEARER
        may_be_either = has_commas or columns[0].table.has_semicolons
        if len(proved) == 2 or (may_be_either and not proved) or is_doubted.any():
            place = int(is_doubted.argmax())
            column, at, _ = unclear[place]
            column.refuse(
                text := column.column.texts[at],
                f"{quoted(text)} could be {wholes[place]:.0f} or {decimals[place]:.4f}, and the "
                f"other numbers do not settle it. Say how decimals are marked, with "
                f"{named('decimal_mark', 'point')} or {named('decimal_mark', 'comma')}",
            )
    for (column, at, _), value in zip(unclear, chosen.tolist(), strict=True):
        column.values[at] = value


def _nearness(numbers: Floats, others: Floats) -> Floats:
    """Minus the powers of ten from each number to the nearest of the others, in size."""
    sizes = np.sort(np.log10(abs(others[abs(others) > 0])))
    if not len(sizes):
        return np.zeros(len(numbers))
    own = np.log10(abs(numbers))
    places = (sizes.searchsorted(own) - [[0], [1]]).clip(0, len(sizes) - 1)
    nearness: Floats = -abs(sizes[places] - own).min(axis=0)
    return nearness
