"""Builds a file aside and then gives it its name, so that a crash never leaves half of one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def private_draft(target: Path, mode: int = 0o600) -> Iterator[Path]:
    """An empty file on the target's disk, in a folder that only its owner can open."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".truecast-") as folder:
        draft = Path(folder, "draft")
        draft.touch(mode)
        yield draft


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
    _sync_name(target)


def put_over(draft: Path, target: Path) -> None:
    with draft.open("ab") as file:  # Or a power cut could leave the name with nothing behind it.
        os.fsync(file.fileno())
    draft.replace(target)
    _sync_name(target)


def _sync_name(target: Path) -> None:
    """A new name is durable only once its folder is synced. Windows and some shares cannot."""
    with suppress(OSError):
        descriptor = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
