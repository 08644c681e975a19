"""Reading simulated files: how soon too much is refused, and how time grows with size."""

import gzip
import resource
import subprocess
import tempfile
import time
import zipfile
from functools import partial
from pathlib import Path

from measuring import COMMAND, command, fastest, in_another_process, table

MEMORY_CAP = 2 * 10**9
LONG = "event,forecaster,probability,outcome\n"


def wide(path, rows, columns):
    with path.open("w") as file:
        file.write(",".join(["outcome", *(f"f{n}" for n in range(columns))]) + "\n")
        for row in range(rows):
            said = (f".{(row * 7 + n * 13) % 97 + 1:02}" for n in range(columns))
            file.write(",".join([str(row % 2), *said]) + "\n")


def form(path, questions):
    rows = [["forecaster", *(f"q{n}" for n in range(questions))]]
    rows += [
        [name, *(f"0.{(n + len(name)) % 9 + 1}" for n in range(questions))] for name in ("a", "bb")
    ]
    rows += [["outcome", *(str(n % 2) for n in range(questions))]]
    path.write_text("".join(",".join(row) + "\n" for row in rows))


def long(path, rows, forecasters=50, first=0):
    with path.open("w") as file:
        file.write(LONG)
        for row in range(first, first + rows):
            event, author = divmod(row, forecasters)
            file.write(f"e{event},f{author},0.{row % 997:03},{event % 2}\n")


def folder(path, files, rows=10):
    path.mkdir()
    for number in range(files):
        long(path / f"{number}.csv", rows, first=number * rows)


def workbook(path, rows, formulas=0):
    import xlsxwriter

    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, LONG.strip().split(","))
        for row in range(rows):
            event, author = divmod(row, 50)
            sheet.write_row(row + 1, 0, [f"e{event}", f"f{author}", row % 997 / 1000, event % 2])
        for row in range(formulas):
            sheet.write_formula(row + 1, 2, "=1-0.5", None, 0.5)


def repeated(file, line, times):
    file.write(LONG.encode())
    for _ in range(times // 100_000):
        file.write(line * 100_000)


def packed(path, inner=None):
    """3.5 GB once unpacked."""
    line = b"e" * 340 + b",f,0.5,1\n"
    if inner is None:
        with gzip.open(path, "wb", compresslevel=1) as file:
            return repeated(file, line, 10**7)
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(inner, "w", force_zip64=True) as file,
    ):
        return repeated(file, line, 10**7)


def lines(path, line, times):
    with path.open("wb") as file:
        repeated(file, line, times)


TOO_MUCH = {
    "a workbook that unpacks to 3.5 GB": (
        "xlsx",
        partial(packed, inner="xl/worksheets/sheet1.xml"),
    ),
    "a .zip that does": ("zip", partial(packed, inner="t.csv")),
    "a .gz that does": ("csv.gz", packed),
    "a million columns": ("csv", partial(wide, rows=3, columns=10**6)),
    "a line of 100 MB": ("csv", partial(lines, line=b"x" * 1000, times=10**5)),
    "21 million rows": ("csv", partial(lines, line=b"e,f,0.5,1\n", times=21 * 10**6)),
    "130 million cells": ("csv", partial(lines, line=b"1," * 99 + b"1\n", times=13 * 10**5)),
    "100,001 files": ("d", partial(folder, files=100_001, rows=1)),
    "20,001 forecasters, wide": ("csv", partial(wide, rows=3, columns=20_001)),
    "20,001 forecasters, long": ("csv", partial(long, rows=100_005, forecasters=20_001)),
    "21 million forecasts, wide": ("csv", partial(wide, rows=210_000, columns=100)),
}
GROWING = {
    "columns of a wide table": ("csv", lambda path, n: wide(path, 3, n), 2000, {}),
    "questions of a form": ("csv", form, 2000, {"by_person": True}),
    "rows": ("csv", long, 100_000, {}),
    "rows of a workbook": ("xlsx", workbook, 20_000, {}),
    "files": ("d", folder, 1000, {}),
}


def refusal(name, scratch):
    ending, write = TOO_MUCH[name]
    with tempfile.TemporaryDirectory(dir=scratch) as own:
        write(path := Path(own, f"t.{ending}"))
        start = time.perf_counter()
        finished = subprocess.run(
            [*COMMAND, "backtest", path],
            capture_output=True,
            text=True,
            check=False,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
        )
        seconds = time.perf_counter() - start
    assert finished.returncode == 2 and "past the limit" in finished.stderr, finished.stderr
    return [name, f"{seconds:.1f}"]


def growth(name, scratch):
    from truecast.tables.read import read_record

    ending, write, size, options = GROWING[name]
    paths = {n: Path(scratch, f"{name} {n}.{ending}") for n in (size, 10 * size)}
    for n, path in paths.items():
        write(path, n)
    seconds, _ = fastest({n: partial(read_record, paths[n], options) for n in paths}, rounds=3)
    small, large = seconds.values()
    return [f"{size:,} {name}", f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}"]


def with_formulas(formulas, scratch):
    path = Path(scratch, f"{formulas}.xlsx")
    in_another_process(workbook, path, 200_000, formulas)
    seconds, megabytes = min(command("forecast", path) for _ in range(2))
    return [formulas, f"{seconds:.1f}", f"{megabytes:.0f}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = (with_formulas(formulas, scratch) for formulas in (0, 2))
        table("`forecast` on a workbook of 200,000 rows", ["formulas", "seconds", "peak MB"], rows)
        rows = (refusal(name, scratch) for name in TOO_MUCH)
        table("Refusals, under a 2 GB cap (target: 5 s)", ["input", "seconds"], rows)
        rows = (growth(name, scratch) for name in GROWING)
        header = ["size", "seconds", "at ten times the size", "ratio"]
        table("Reading (target: a ratio near 10)", header, rows)
