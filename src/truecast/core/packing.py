"""JSON with arrays in it. A saved `Ensemble` is written this way, so it is a stored format."""

import json
from base64 import b64decode, b64encode
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: The key that marks an array. No name can be blank, so none can be mistaken for it.
_ARRAY = ""


def packed(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=_as_bytes)


def unpacked(text: str | bytes) -> Any:
    return json.loads(text, object_hook=_as_array)


def _as_bytes(array: NDArray[Any]) -> dict[str, Any]:
    """The consensus holds up to half a million numbers."""
    return {_ARRAY: [array.dtype.str, array.shape, b64encode(array.tobytes()).decode()]}


def _as_array(saved: dict[str, Any]) -> Any:
    if _ARRAY not in saved:
        return saved
    kind, shape, data = saved[_ARRAY]
    return np.frombuffer(b64decode(data), kind).reshape(shape).copy()
