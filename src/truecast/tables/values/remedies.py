"""One message for all the cells that cannot be read, with only the remedies that fit them.

An option applies to the whole table, so each remedy says what it would do, and when it is right.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from statistics import median_high

from truecast.core.errors import InputError
from truecast.core.numbers import plain_number, written_number
from truecast.core.option_names import named, named_with_few
from truecast.core.text import listed, quoted
from truecast.questions.yes_no import YES_NO
from truecast.tables.cells import (
    CODE_FOR_MISSING,
    CellReader,
    is_a_list,
    is_an_amount,
    is_summary,
    is_yes_or_no,
    looks_like_dates,
)
from truecast.tables.columns import shape_hints
from truecast.tables.columns.derived import SCORELINE
from truecast.tables.columns.roles import Roles
from truecast.tables.table import Column, Misread, Table

#: More unknown outcomes than this are not just other ways to write yes and no.
_SPELLINGS = 10
#: Unlike 99, these cannot be percentages.
_SURE_CODE = re.compile(r"[-−](1|0[.,]0*1|9+)([.,]0*)?|9{3,}([.,][09]*)?")
_OTHER_ODDS = re.compile(r"\d+/\d+|[+\-−][1-9]\d{2,3}|evens", re.IGNORECASE)


def _unreadable(texts: Sequence[str], read: Callable[[str], object]) -> dict[str, str]:
    """Each text that is refused, and why."""
    refused = {}
    for text in texts:
        try:
            read(text)
        except InputError as error:
            refused[text] = str(error)
    return refused


def unreadable_outcomes(table: Table, column: Column, cells: CellReader) -> InputError:
    unknown = _unreadable(column.texts, lambda text: cells.outcome(YES_NO, text))
    first, *others = unknown
    sentences = [f"{table.cell_label(column.first_row(first), column)}: {unknown[first]}"]
    sides = [
        x.name for x in table.columns if x is not column and not unknown.keys().isdisjoint(x.texts)
    ]
    if others and len(sides) == 2:
        return InputError(
            f"{sentences[0]}. If it names the winner among {listed(sides)}, add a column that "
            f"says whether the side that was forecast won, and name that with {named('outcome')}"
        )
    if SCORELINE.fullmatch(first):
        return Misread(f"{sentences[0]}. {if_scores(column)}")
    if shape_hints.holds_amounts(column):
        sentences[0] += f". {shape_hints.if_numbers()}"
    if len(others) > _SPELLINGS:
        return Misread(
            f"{sentences[0]}. With {len(unknown):,} such values, the column may not say whether "
            f"something happened. Name one that does with {named('outcome')}. "
            + shape_hints.if_options()
        )
    if others:
        sentences.append(f"The column also holds {listed(others)}")
    known = [text for text in column.texts if text not in unknown and plain_number(text)]
    if known and any(text[:1].isdigit() for text in unknown):
        meanings = (f"{text} as {cells.outcome(YES_NO, text) or 'absent'}" for text in known[:3])
        sentences.append(
            f"It reads {' and '.join(meanings)}, which is wrong if the column holds counts, or "
            "numbers the options"
        )
    ways = [named(option, first) for option in ("yes", "no", "void", "missing")]
    sentences.append(
        f"Say what it means: {ways[0]}, {ways[1]}, {ways[2]} if the event was called off, or "
        f"{ways[3]} if it is unresolved"
    )
    if others:
        sentences.append(
            "Do so for each value. Yes is the result whose chance was forecast, and no is any other"
        )
    sentences.append(shape_hints.if_options())
    # Beside only one of them, -1 may be the other.
    has_both = {cells.outcome(YES_NO, text) for text in known} >= {"yes", "no"}
    if has_both and not others and first.startswith("-"):
        return Misread(". ".join(sentences), {"void": [first]}, f"{first} is taken as void.")
    return Misread(". ".join(sentences))


def if_scores(column: Column) -> str:
    scores, outcome = named("outcome_from", column.name), named("outcome")
    return f"If these are scores, use {scores} in place of {outcome}"


def unreadable_probabilities(roles: Roles, read: Callable[[str], float]) -> InputError:
    table, cells = roles.table, roles.cells
    refused = {column: _unreadable(column.texts, read) for column in roles.reports}
    faults = {column: list(texts) for column, texts in refused.items() if texts}
    column, (text, *_) = next(iter(faults.items()))
    row = column.first_row(text)
    sentences = [f"{table.cell_label(row, column)}: {refused[column][text]}"]
    if len(names := list(dict.fromkeys(each.name for each in faults))) > 1:
        sentences.append(
            f"{len(names):,} columns have values that cannot be read: {listed(names, 30)}"
        )
    if any(is_summary(each.text(row)) for each in table.columns):
        sentences.append("If that row sums up the others, delete it")
        return InputError(". ".join(sentences))
    if remedy := _on_row_of_answers(roles, row, text) or shape_hints.if_a_hub(roles.unused):
        return Misread(". ".join([*sentences, remedy]))
    if _look_like_amounts(roles, faults):
        return Misread(". ".join([*sentences, shape_hints.if_numbers()]), {"numbers": True})
    if roles.shape == "long" and not roles.has_options and is_a_list(text):
        sentences.append(f"If it has a chance for each option, list them with {named('options')}")
    if cells.odds and 0 < float(plain_number(text) or 0) < 1:
        sentences.append(f"Correct it, or for probabilities, leave out {named('odds', True)}")
    stray, scale = _on_stray_columns(roles, faults), _on_scale(roles.reports, faults, cells)
    # The likelier remedy comes first.
    sentences += [*scale, *stray] if len(faults) == len(roles.reports) else [*stray, *scale]
    sentences += _on_markers(faults, cells)
    has_outcomes = any(cells.filled(each) for _, each in roles.columns["outcome"])
    if not (has_outcomes or roles.has_options) and is_an_amount(text):
        sentences.append(shape_hints.if_numbers())
    if len(sentences) == 1:
        sentences.append(f"Correct it, or if such rows hold no forecasts, use {named('where')}")
    return Misread(". ".join(sentences), *_likeliest(roles, faults))


def _likeliest(roles: Roles, faults: dict[Column, list[str]]) -> tuple[dict[str, object], str]:
    """With a sentence on why. There is none where it would take a guess that may lose forecasts."""
    cells, texts = roles.cells, dict.fromkeys(x for each in faults.values() for x in each)
    codes = [x for x in texts if _SURE_CODE.fullmatch(x) or (cells.odds and x == "0")]
    if 0 < len(codes) <= 3 and len([x for x in texts if x[0] in "-−"]) <= 3:
        return {"missing": codes}, f"A forecast of {listed(codes, last='or')} is taken as absent."
    if not all(map(plain_number, texts)) or cells.odds:
        return {}, ""
    everything = [x for column in faults for x in cells.numbers(column)]
    if cells.percent or (2 * len(faults) <= len(roles.reports) and roles.shape != "form"):
        return {}, ""
    if _look_like_odds(everything):
        return {"odds": True}, "The numbers are taken as decimal odds."
    if min(everything) >= 0 and 1 < median_high(everything) <= max(everything) <= 100:
        return {"percent": True}, "The numbers are taken as percentages."
    return {}, ""


def _look_like_amounts(roles: Roles, faults: dict[Column, list[str]]) -> bool:
    has_amounts = any(shape_hints.holds_amounts(column) for _, column in roles.columns["outcome"])
    first, *_ = next(iter(faults.values()))
    return has_amounts and is_an_amount(first) and not roles.has_options


def _on_row_of_answers(roles: Roles, row: int, text: str) -> str | None:
    if roles.shape != "form":
        return None
    name = roles.columns["forecaster"][0].column.text(row) or roles.table.columns[0].text(row)
    if looks_like_dates([text]):
        return f"If that row says when forecasts closed, add {named('locks_at', name)}"
    if is_yes_or_no(text) and not roles.columns["outcome"]:
        return f"If that row says what happened, add {named('outcome', name)}"
    return None


def _on_stray_columns(roles: Roles, faults: dict[Column, list[str]]) -> Iterator[str]:
    stray = [column.name for column, texts in faults.items() if _is_stray(texts, column)]
    if not stray:
        return
    if roles.shape == "wide" and any(heading.option for heading in roles.headings):
        yield f"If only some sets of columns hold forecasts, name each with {named('keep')}"
        return
    if roles.shape == "long":
        yield f"If the forecasts are in another column, name it with {named('probability')}"
        return
    keep = f"name each forecaster with {named('keep')}, or " if roles.shape == "wide" else ""
    if len(stray) == len(roles.reports):
        yield f"If only some hold forecasts, {keep}leave out the rest with {named('ignore')}"
        return
    these, them = ("these hold", "them") if len(stray) > 1 else ("this column holds", "it")
    ignore = named_with_few("ignore", stray)
    yield f"If {these} no forecasts, {keep}leave {them} out with {ignore}"
    if roles.shape == "wide" and len(roles.reports) - len(stray) == 1:
        yield shape_hints.if_long()


def _is_stray(refused: list[str], column: Column) -> bool:
    """Whether the column is not one of probabilities. A count of 0 or 1 only reads as one."""
    others = set(column.texts) - set(refused)
    return not any(re.search(r"[.,%]", text) for text in others) or len(refused) > len(others)


def _on_scale(
    columns: Sequence[Column], faults: dict[Column, list[str]], cells: CellReader
) -> Iterator[str]:
    """Whether the numbers could be odds or percentages."""
    if cells.odds:
        return
    numbers = {
        column: [float(x) for x in map(plain_number, cells.filled(column)) if x]
        for column in columns
    }
    highest = {column: max(numbers[column], default=0) for column in columns}
    high = {column: numbers[column] for column in faults if highest[column] > 1}
    if odds := [column.name for column in high if _look_like_odds(high[column])]:
        yield (
            f"The numbers in {listed(odds, 5)} look like decimal odds. If they are, "
            f"{named('odds', True)} reads 4 as 25%"
        )
    could_be = [x for values in high.values() for x in values if 1 < x <= 100]
    if cells.percent or not could_be or all(CODE_FOR_MISSING.fullmatch(f"{x:g}") for x in could_be):
        return
    example = f"{median_high(could_be):g} means {median_high(could_be):g}%"
    fractions = [x for values in numbers.values() for x in values if 0 < x < 1]
    if len(fractions) > len(could_be) or any(0 < each < 1 for each in highest.values()):
        yield (
            f"If {example}, write it with the sign, since "
            f"{named('percent', True)} would also read {fractions[0]:g} as {fractions[0]:g}%"
        )
    elif not odds:
        yield f"If every number is a percentage, so that {example}, add {named('percent', True)}"
    else:
        yield f"They are percentages, for {named('percent', True)}, only if {example}"


def _look_like_odds(numbers: list[float]) -> bool:
    """They are never below 1, seldom whole, and mostly short."""
    is_short = sorted(numbers)[len(numbers) // 4] < 10
    return min(numbers) >= 1 and is_short and not all(x.is_integer() for x in numbers)


def _on_markers(faults: dict[Column, list[str]], cells: CellReader) -> Iterator[str]:
    """Whether the odd values could mark an absence, or be forecasts in another notation."""
    texts = list(dict.fromkeys(text for each in faults.values() for text in each))
    if other_odds := [x for x in texts if _OTHER_ODDS.fullmatch(x) and not x.endswith("999")]:
        yield (
            f"If {quoted(other_odds[0])} is odds, convert them all to decimal odds, in which 3/2 "
            f"and +150 are 2.5, for {named('odds', True)}"
        )
        return
    words = [text for text in texts if not any(map(str.isdigit, text))]
    numbers = list(filter(written_number, texts))
    are_codes = all(CODE_FOR_MISSING.fullmatch(x) or (cells.odds and x == "0") for x in numbers)
    codes = numbers if are_codes and len(numbers) <= 3 else []
    if errors := [text for text in texts if text.startswith(("#", "="))]:
        yield f"Mend or recalculate {listed(errors, 3)} in the spreadsheet, and save it again"
    if markers := [x for x in words if x[:1] not in "#="] + codes:
        marks = "marks" if len(markers) == 1 else "mark"
        yield (
            f"If {listed(markers, 5)} {marks} an absent forecast, add "
            f"{named('missing', markers[:5])}; if one that was taken back, "
            f"{named('withdrawn', markers[:1])}"
        )
    if vague := sorted(set(texts) - {*words, *errors, *numbers}):
        yield f"Retype {listed(vague, 5)} as one number"
