"""How uniform numbers choose who is hired. A live pool differs only in where it gets them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from truecast.core.arrays import Floats, Ints


class Draw:
    def __init__(self, uniforms: Callable[[int], Floats]) -> None:
        """`uniforms(count)` gives one event's numbers in [0, 1), as [number, replicate]."""
        self._uniforms = uniforms

    def hire(self, chances: Floats) -> Ints:
        """The position in whose stretch of [0, 1) each replicate's number falls."""
        positions: Ints = (np.cumsum(chances[:-1], axis=0) <= self._uniforms(1)).sum(axis=0)
        return positions

    def seats(self, shares: Floats, count: int) -> Ints:
        """The position that holds each seat, [seat, replicate]. One holder's seats are adjacent.

        The first number is U, and the rest order the shares, which are laid end to end. Seat j
        is at (U + j)/count, so a holder expects exactly `count` times their share.
        """
        if count == 1:  # The order would make no difference.
            return self.hire(shares)[None]
        uniforms = self._uniforms(1 + len(shares))
        order = np.argsort(uniforms[1:].T, kind="stable")
        ends = np.cumsum(np.take_along_axis(shares.T, order, axis=1), axis=1)
        seats_before = np.minimum(np.ceil(count * ends - uniforms[0, :, None]), count)
        seats_before[:, -1] = count  # The shares may add up to just under 1.
        held = np.diff(seats_before, prepend=0).astype(np.int64)
        return np.repeat(order.ravel(), held.ravel()).reshape(-1, count).T


def _no_randomness(count: int) -> Floats:
    raise RuntimeError("a hire was to be drawn with no source of randomness")


#: To give where nobody is hired.
NO_DRAW = Draw(_no_randomness)


def first_seats(holders: Ints) -> NDArray[np.bool_]:
    """Marks one seat of each hire's, since a hire is paid once."""
    firsts: NDArray[np.bool_] = np.diff(holders, axis=0, prepend=-1) != 0
    return firsts
