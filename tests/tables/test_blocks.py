"""A long CSV file, which is split in C, reads exactly as it would by the `csv` module alone."""

import random

import pytest

import truecast as tc
from truecast.tables.sources import delimited
from truecast.tables.sources.delimited import split_block
from truecast.tables.sources.rows import Expectations
from truecast.tables.sources.source import Source, open_table

PLAIN = ["e1", "e2", "0.5", "7", "é", "007", "NA", "null"]
ODD = ["", " ", " x ", '"q"', '""', '"a,b"', '"a;b"', ' "a,b"', '"a" ', '"a"b"c', 'a"b', '"a""b"']
ODD += [
    '"two\nlines"',
    '"two\rlines"',
    '"open',
    "\ufeff",
    "\\",
    "\x0b",
    "\x1c",
    "\u2028",
    "\t",
    "#",
]


def odd_file(seed):
    dice = random.Random(seed)
    delimiter, ending = dice.choice(",;\t"), dice.choice(["\n", "\r\n", "\r"])
    header = ["event", "forecaster", "probability"][: dice.choice([1, 3, 3, 3])]
    rows = [header] + [dice.choices(PLAIN, k=len(header)) for _ in range(90)]
    for _ in range(dice.randrange(5)):
        dice.choice(rows[55:])[dice.randrange(len(header))] = dice.choice(ODD)
    rows[-1][-1] = dice.choice([*ODD, *PLAIN])
    for _ in range(dice.randrange(3)):
        whole = [[], header, [""] * len(header), ["short"], [*PLAIN[:3], ""], PLAIN]
        rows.insert(dice.randrange(55, 92), dice.choice(whole))
    return ending.join(map(delimiter.join, rows)) + dice.choice(["", ending, ending * 2])


def as_read(path, drop_ragged):
    try:
        table = open_table(Source(path), Expectations(["event", "forecaster"], drop_ragged))
    except tc.InputError as error:
        return str(error)
    columns = [(each.name, each.texts, each.codes.tolist()) for each in table.columns]
    return columns, table.places.tolist(), table.ragged_rows


@pytest.fixture
def split_in_c(monkeypatch):
    """Each block that was tried, or None where it was left to the `csv` module."""
    tried = []

    def noting(*arguments):
        tried.append(split_block(*arguments))
        return tried[-1]

    monkeypatch.setattr(delimited, "split_block", noting)
    return tried


def test_cells_lines_and_refusals_do_not_depend_on_the_splitter(tmp_path, monkeypatch, split_in_c):
    path, refusals = tmp_path / "t.csv", 0
    # So that of two faults, both ways meet the earlier one first.
    monkeypatch.setattr("truecast.tables.sources.rows._BATCH_ROWS", 1)
    for seed in range(400):
        path.write_bytes(odd_file(seed).encode())
        monkeypatch.setattr(delimited, "_FIRST_STRETCH", 10**6)
        expected = as_read(path, drop_ragged=seed % 2)
        monkeypatch.setattr(delimited, "_FIRST_STRETCH", 1)
        monkeypatch.setattr(delimited, "_BLOCK", [1, 40, 10**6][seed % 3])
        assert as_read(path, drop_ragged=seed % 2) == expected, seed
        refusals += isinstance(expected, str)
    assert 40 < refusals < 300 and 200 < split_in_c.count(None) < len(split_in_c) / 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("e,a,oops,1", "line 30003, column 'probability': 'oops'"),
        ("e,a,0.5", "line 30003: the row is ragged"),
        ('e,a,0.5,"1', "line 30003: a quotation mark never closes"),
        (f"e,{'a' * 200_000},0.5,1", "line 30003: a cell is past the limit"),
    ],
    ids=["cell", "ragged", "quote", "long"],
)
def test_a_fault_deep_in_a_file_is_refused_by_its_line(tmp_path, split_in_c, fault, message):
    rows = [f'"e{n}",a,0.5,1' for n in range(30_000)]
    lines = ["event,forecaster,probability,outcome", *rows[:20_000], "", *rows[20_000:], fault]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    with pytest.raises(tc.InputError, match=message):
        tc.backtest(tmp_path / "t.csv")
    assert split_in_c
