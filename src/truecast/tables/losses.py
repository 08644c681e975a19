"""A table of losses for the simulator: a row for each round, a column for each expert."""

from pathlib import Path

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.errors import InputError
from truecast.core.numbers import written_number
from truecast.questions.categorical import read_probability
from truecast.tables.sources.rows import Expectations
from truecast.tables.sources.source import Source, open_table


def _loss(text: str) -> float:
    try:
        return read_probability(text)
    except InputError:
        raise InputError(
            f"{text!r} is not a loss in [0, 1]. Every column must hold one expert's losses"
        ) from None


def read_losses(path: Path) -> tuple[Floats, list[str]]:
    """A `.npy` array, or any table that the backtest reads, with or without a header.

    Also gives warnings about how it was read.
    """
    if path.suffix.lower() == ".npy":
        try:
            return np.load(path, allow_pickle=False), []
        except (ValueError, EOFError):
            raise InputError(f"{path} is not a NumPy array of numbers") from None
    table = open_table(Source(path), Expectations(header_may_be_data=True))
    columns = [column for column in table.columns if column.name or any(column.texts)]
    if not columns[0].name:  # The row numbers that pandas and R write.
        columns = columns[1:]
    text = [column.name for column in columns if not any(map(written_number, column.texts))]
    warnings = [f"Columns set aside because they hold no numbers: {text}."] if text else []
    columns = [column for column in columns if any(map(written_number, column.texts))]
    if len(columns) < 2:
        raise InputError(f"{path} needs a column of losses for each of two or more experts")
    losses = np.column_stack([table.parse(column, _loss) for column in columns])
    if table.header_place is None and [column.text(0) for column in columns] == ["0", "1"]:
        warnings.append(
            f"{path}: the first line, 0 and 1, was read as a round's losses. If it names the "
            "experts, change it to words."
        )
    return losses, [*table.warnings, *warnings]
