"""The error that users see, for bad input or a missing extra."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """The caller's input cannot be used. The message says why, and how to put it right."""


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"this needs {module}, which comes with the '{extra}' extra. "
            f'In the truecast checkout, run: pip install ".[{extra}]"'
        ) from None
