"""Libraries that come only with an extra."""

import importlib
from types import ModuleType

from truecast.core.errors import InputError


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"this needs {module}, which comes with the '{extra}' extra. "
            f'In the truecast checkout, run: pip install ".[{extra}]"'
        ) from None
