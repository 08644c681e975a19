"""Plots as files. Each is signed, so that it can be told from a user's own picture."""

from pathlib import Path
from typing import Any

from truecast.files.outputs import Kind, sample_of

_SIGNATURE = "Plotted by truecast"
#: For each ending, the options of `savefig` that put the signature in its metadata.
SIGNED: dict[str, dict[str, Any]] = {
    ".png": {"metadata": {"Software": _SIGNATURE}},
    ".svg": {"metadata": {"Creator": _SIGNATURE}},
    ".pdf": {"metadata": {"Creator": _SIGNATURE}},
    ".jpg": {"pil_kwargs": {"comment": _SIGNATURE}},
}


def _is_signed(path: Path) -> bool:
    return _SIGNATURE in sample_of(path, from_end=path.suffix.lower() == ".pdf")


PLOT = Kind("plot by truecast", _is_signed, tuple(SIGNED))
