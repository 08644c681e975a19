"""Limits how often one address may fail to sign in."""

import math
import threading
from collections import OrderedDict, deque
from contextlib import suppress
from ipaddress import IPv6Address, IPv6Network

from fastapi import HTTPException, Request

from truecast.programme import clock
from truecast.reporting.formats import count

MOST_FAILURES, WITHIN_SECONDS = 10, 600
_MOST_ADDRESSES = 10_000


def _source(request: Request) -> str:
    """One IPv6 customer has a whole /64."""
    host = request.client.host if request.client else ""
    with suppress(ValueError):
        address = IPv6Address(host)
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return host


class Attempts:
    def __init__(self) -> None:
        #: The times of each source's latest failures. The source that failed last comes last.
        self._failures: OrderedDict[str, deque[str]] = OrderedDict()
        self._lock = threading.Lock()

    def judge(self, request: Request, *, succeeded: bool) -> None:
        """Past the limit, a right guess is refused like a wrong one, and neither is counted."""
        source, now = _source(request), clock.now()
        with self._lock:
            times = self._failures.get(source) or deque(maxlen=MOST_FAILURES)
            if len(times) == MOST_FAILURES:
                _refuse_for(WITHIN_SECONDS - clock.seconds_between(times[0], now))
            if not succeeded:
                times.append(now)
                self._failures[source] = times
                self._failures.move_to_end(source)
                if len(self._failures) > _MOST_ADDRESSES:
                    self._failures.popitem(last=False)


def _refuse_for(seconds: float) -> None:
    if seconds > 0:
        wait = count(math.ceil(seconds / 60), "minute")
        problem = f"too many sign-ins from your address have failed. Try again in {wait}"
        raise HTTPException(429, problem, {"Retry-After": str(math.ceil(seconds))})
