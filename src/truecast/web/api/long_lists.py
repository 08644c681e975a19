"""The API's long answers, a part at a time, so that no request holds up the others for long."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import dropwhile
from typing import Any, TypeVar

from fastapi import Response

from truecast.pool.decisions import Unknown

#: A part ends with the row or line that takes it past this many characters.
PART_SIZE = 500_000
_Item = TypeVar("_Item")


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def json_response(result: object) -> Response:
    """Serialises in the caller's thread. FastAPI would do it on the event loop."""
    return Response(_as_json(result), media_type="application/json")


def following(
    items: Iterable[_Item], event_of: Callable[[_Item], str], after: str | None
) -> list[_Item]:
    if after is None:
        return list(items)
    rest = list(dropwhile(lambda item: event_of(item) != after, items))
    if not rest:
        raise Unknown(f"this list has no event {after!r:.200}. For `after`, give a `next`")
    return rest[1:]


def first_part(rows: Iterator[Mapping[str, Any]], **about: object) -> Response:
    """With the rows under `events` and, if more follow, the last one's id under `next`."""
    taken, size = list[Mapping[str, Any]](), 0
    for row in rows:
        if size > PART_SIZE:
            about["next"] = taken[-1]["event"]
            break
        taken.append(row)
        size += len(_as_json(row))
    return json_response({**about, "events": taken})


def next_lines(lines: Iterator[str]) -> str:
    """Empty at the end."""
    taken, size = [], 0
    while size <= PART_SIZE and (line := next(lines, "")):
        taken.append(line)
        size += len(line)
    return "".join(taken)
