"""Limits how fast one person, or one address without a token, may make requests."""

import math
import threading
from collections import OrderedDict
from contextlib import suppress
from ipaddress import IPv6Address, IPv6Network
from time import monotonic

from fastapi import Request

from truecast.core.errors import InputError

#: How many requests may come at once, with a token or a session and without.
BURST_SIGNED_IN, BURST_OF_VISITORS = 2000, 1000
#: How many may follow in each second.
STEADY_RATE = 10
MOST_ADDRESSES = 10_000


class TooOften(InputError):
    def __init__(self, problem: str, seconds_to_wait: float) -> None:
        super().__init__(problem)
        self.seconds_to_wait = math.ceil(seconds_to_wait)


def address_of(request: Request) -> str:
    """One IPv6 customer has a whole /64."""
    host = request.client.host if request.client else ""
    with suppress(ValueError):
        address = IPv6Address(host)
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return host


class Rates:
    def __init__(self, burst: int) -> None:
        self._burst, self._lock = burst, threading.Lock()
        #: Each source's remaining requests, and when that was. The latest source comes last.
        self._allowances: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def count(self, source: str) -> None:
        """A request that is refused is not counted."""
        with self._lock:
            now = monotonic()
            left, since = self._allowances.get(source, (self._burst, now))
            left = min(self._burst, left + (now - since) * STEADY_RATE)
            if left < 1:
                raise TooOften(
                    f"there have been too many requests. The limit is {self._burst:,} at once, and "
                    f"then {STEADY_RATE} a second. Wait a moment, and try again",
                    (1 - left) / STEADY_RATE,
                )
            self._allowances[source] = left - 1, now
            self._allowances.move_to_end(source)
            if len(self._allowances) > MOST_ADDRESSES:
                self._allowances.popitem(last=False)
