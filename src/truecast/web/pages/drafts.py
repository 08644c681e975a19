"""What was typed in a form that was refused, kept for its author in the browser that sent it."""

import hmac
import threading
from collections import defaultdict
from typing import NamedTuple

from starlette.datastructures import FormData

from truecast.pool import clock

_KEPT_SECONDS, _MOST_EACH = 86_400, 8


class Draft(NamedTuple):
    browser: str
    #: The form's address, which is also its page's.
    address: str
    form: FormData
    time: str


class Drafts:
    def __init__(self, secret: str) -> None:
        self._secret, self._lock = secret, threading.Lock()
        #: By author, earliest first.
        self._kept: defaultdict[str, list[Draft]] = defaultdict(list)

    def signature(self, author: str) -> str:
        """Proves who typed a form, even after their session has ended. It grants no access."""
        return hmac.new(self._secret.encode(), f"author {author}".encode(), "sha256").hexdigest()

    def keep(self, author: str, draft: Draft) -> None:
        with self._lock:
            self._kept[author] = [*self._kept[author], draft][-_MOST_EACH:]

    def forget(self, author: str, browser: str, address: str) -> None:
        with self._lock:
            theirs = self._kept[author]
            theirs[:] = (x for x in theirs if (x.browser, x.address) != (browser, address))

    def of(self, author: str, browser: str) -> list[Draft]:
        """Only this browser's, or an operator could read them by signing in as their author."""
        with self._lock:
            return [
                draft
                for draft in self._kept[author]
                if draft.browser == browser
                and clock.seconds_between(draft.time, clock.now()) < _KEPT_SECONDS
            ]
