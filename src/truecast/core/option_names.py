"""How a message names an option: as a flag in the command, and as a keyword everywhere else."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

_in_command: ContextVar[bool] = ContextVar("in_command", default=False)


@contextmanager
def named_as_flags() -> Iterator[None]:
    before = _in_command.set(True)
    try:
        yield
    finally:
        _in_command.reset(before)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def named(name: str, value: bool | str | Sequence[str] | None = None) -> str:
    """The option as the caller would type it. A switch has the value True."""
    if not _in_command.get():
        return f"`{name}`" if value is None else f"{name}={value!r}"
    if value is None or isinstance(value, bool):
        return flag(name)
    values = [value] if isinstance(value, str) else value
    # After a space, a value that starts with a minus would look like another option.
    return " ".join(
        f"{flag(name)}{'=' if each.startswith('-') else ' '}{shlex.quote(each)}" for each in values
    )


def named_with_few(name: str, values: Sequence[str]) -> str:
    """With its values, unless they are too many to copy from a message."""
    return named(name, values if len(values) <= 6 else None)
