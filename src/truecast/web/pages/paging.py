"""Addresses, and long lists a page at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar
from urllib.parse import urlencode

_Item = TypeVar("_Item")
_Shown = TypeVar("_Shown")


def link(page: str, /, **query: object) -> str:
    """Relative, and without the parts of the query that are empty."""
    asked = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{page or '.'}{'?' if asked else ''}{asked}"


@dataclass
class Paged(Generic[_Item]):
    items: Sequence[_Item]
    number: int
    n_pages: int
    total: int

    def shown(self, show: Callable[[_Item], _Shown]) -> "Paged[_Shown]":
        return Paged(list(map(show, self.items)), self.number, self.n_pages, self.total)


def paged(items: Sequence[_Item], number: int, size: int) -> Paged[_Item]:
    """A number past either end gives the page at that end, since lists shrink."""
    n_pages = max(1, -(-len(items) // size))
    number = min(max(1, number), n_pages)
    return Paged(items[(number - 1) * size : number * size], number, n_pages, len(items))
