"""The error that users see, for bad input or a missing extra."""

import importlib
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any


class InputError(ValueError):
    """The caller's input cannot be used. The message says why, and how to put it right."""


class Suggestion(InputError):
    """It comes with options that have been tried, in which None stands for one to leave out."""

    def __init__(
        self, problem: str, options: Mapping[str, Any], table: Path | None = None, rest: str = ""
    ) -> None:
        """`table` is the file to read in place of the one given. `rest` is what they leave open."""
        super().__init__(problem, options, table, rest)
        self.problem, self.options, self.table, self.rest = problem, options, table, rest

    def __str__(self) -> str:
        return f"{self.problem}. {self.rest}" if self.rest else self.problem


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"this needs {module}, which comes with the '{extra}' extra. "
            f'In the truecast checkout, run: pip install ".[{extra}]"'
        ) from None
