"""Gives a finished file its name, without ever replacing another."""

import os
from contextlib import suppress
from pathlib import Path


def put_in_place(draft: Path, target: Path) -> None:
    """Raises `FileExistsError` if the name is taken. The draft may be left behind."""
    try:
        os.link(draft, target)
    except FileExistsError:
        raise
    except OSError:
        # FAT drives and many shares have no hard links. There the name is claimed and then filled,
        # so a crash in between can leave an empty file.
        target.touch(0o600, exist_ok=False)
        draft.replace(target)
    # A new name is durable only once its folder is synced. Windows and some shares cannot do that.
    with suppress(OSError):
        descriptor = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
