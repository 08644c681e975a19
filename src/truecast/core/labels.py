"""Pairs pandas objects by their labels, where NumPy would pair them by position."""

from typing import Any


def in_order_of(leader: Any, other: Any) -> Any:
    """`other`, reordered along each axis on which both have the same unique labels.

    Axes are paired from the last, as in broadcasting. Anything without labels is left alone.
    """
    ours, theirs = getattr(leader, "axes", []), getattr(other, "axes", [])
    for axis, wanted in zip(reversed(range(len(theirs))), reversed(ours), strict=False):
        labels = theirs[axis]
        if len(labels) == len(wanted) and labels.is_unique and wanted.is_unique:
            positions = labels.get_indexer(wanted.to_flat_index())
            if (positions >= 0).all():
                other = other.take(positions, axis=axis)
    return other


def by_rows_of(leader: Any, other: Any) -> Any:
    """`in_order_of`, where `other` has one value for each of a frame's rows."""
    is_frame = len(getattr(leader, "axes", [])) == 2
    return in_order_of(leader.T if is_frame else leader, other)
