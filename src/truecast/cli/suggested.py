"""The command that was typed, with the options that an error suggests."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from truecast.core.errors import Suggestion
from truecast.core.names import is_control
from truecast.core.option_names import flag, named, named_as
from truecast.core.text import printable
from truecast.tables.options import OPTIONS


def suggested_command(words: Sequence[str], suggestion: Suggestion) -> str:
    replaced = {flag(name): OPTIONS[name].typed_as is not bool for name in suggestion.options}
    own, rest = list(words), []
    if "--" in own:
        own, rest = own[: own.index("--")], own[own.index("--") :]
    kept, typed = [], iter(own)
    for word in typed:
        if replaced.get(word):
            next(typed, None)  # Its value.
        elif word.partition("=")[0] not in replaced:
            is_swapped = suggestion.table and Path(word) == Path(suggestion.options["outcomes"])
            kept.append(str(suggestion.table) if is_swapped else word)
    with named_as("flags"):
        added = [named(name, value) for name, value in suggestion.options.items() if value]
    command = " ".join(["truecast", shlex.join(kept), *added, shlex.join(rest)]).rstrip()
    return "".join(printable(each) if is_control(each) else each for each in command)
