"""Limits how often one address may fail to sign in."""

import math
import threading
from collections import OrderedDict, deque

from fastapi import Request

from truecast.pool import clock
from truecast.reporting.formats import count
from truecast.web.auth.rates import MOST_ADDRESSES, TooOften, address_of

MOST_FAILURES, WITHIN_SECONDS = 10, 600


class Attempts:
    def __init__(self) -> None:
        #: The times of each source's latest failures. The source that failed last comes last.
        self._failures: OrderedDict[str, deque[str]] = OrderedDict()
        self._lock = threading.Lock()

    def judge(self, request: Request, *, succeeded: bool) -> None:
        """Past the limit, a right guess is refused like a wrong one, and neither is counted."""
        source, now = address_of(request), clock.now()
        with self._lock:
            times = self._failures.get(source) or deque(maxlen=MOST_FAILURES)
            if len(times) == MOST_FAILURES:
                _refuse_for(WITHIN_SECONDS - clock.seconds_between(times[0], now))
            if not succeeded:
                times.append(now)
                self._failures[source] = times
                self._failures.move_to_end(source)
                if len(self._failures) > MOST_ADDRESSES:
                    self._failures.popitem(last=False)


def _refuse_for(seconds: float) -> None:
    if seconds > 0:
        wait = count(math.ceil(seconds / 60), "minute")
        problem = f"too many sign-ins from your address have failed. Try again in {wait}"
        raise TooOften(problem, seconds)
