"""Runs users' own rules from the command line."""

import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import truecast
from truecast.cli.options import argument
from truecast.core.errors import InputError

LEARNER_HELP = "NAME, NAME:eta=0.08,gamma=0.4, or your own module:Name."
Learners = Annotated[list[str], argument("LEARNER", LEARNER_HELP)]


@contextmanager
def own_rules(learners: Iterable[str]) -> Iterator[None]:
    """Finds their modules in this folder, and turns their errors into one line with the place."""
    from truecast.learners.registry import names_own_rule

    own = list(filter(names_own_rule, learners))
    if own:
        sys.path.insert(0, str(Path.cwd()))
    try:
        yield
    except Exception as error:
        if not own or isinstance(error, InputError):
            raise
        raise InputError(f"running {', '.join(own)} raised {error!r} ({_place(error)})") from None


def _place(error: Exception) -> str:
    """The last line that ran outside this package and the libraries, or else the very last."""
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}"
    libraries = (str(Path(truecast.__file__).parent), sys.prefix, sys.base_prefix, "<")
    frames = traceback.extract_tb(error.__traceback__)
    last = ([each for each in frames if not each.filename.startswith(libraries)] or frames)[-1]
    return f"{last.filename}, line {last.lineno}"
