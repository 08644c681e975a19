"""Checks a public log by deciding every entry again, from the state known at the time."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from truecast.core.errors import InputError
from truecast.programme import decisions, draws
from truecast.programme.entries import FORMAT, Entry, canonical, commitment, digest, stamp
from truecast.programme.state import State
from truecast.programme.store import Ledger

_ENVELOPE = ("number", "previous", "time")


class Unverified(InputError):
    """The log is not what honest use of the rules would have written."""


def verify(
    lines: Iterable[str], head: str | None, inspect: Callable[[State], None] = lambda state: None
) -> dict[str, Any]:
    """`inspect` is given the state at the end, for any further checks."""
    if head is not None and not re.fullmatch(r"[0-9a-fA-F]{64}", head.strip()):
        raise InputError(f"a head is 64 hexadecimal digits, not {head!r:.80}")
    warnings = []
    state, corrections, counts = State(), {}, Counter[str]()
    seen: list[tuple[Entry, str]] = []
    for place, line in enumerate(map(str.strip, lines), start=1):
        if not line:
            continue
        try:
            entry, own_hash = _chained(line, state)
            _compare(entry, _decide(state, entry))
            seen.append((entry, own_hash))
            if entry["time"] < state.time:
                warnings.append(f"On line {place} the clock goes back, from {state.time}.")
            if entry["action"] == "correct":
                corrections[entry["event"]] = entry["outcome"]
                state = State().replay(seen, corrections)
            else:
                state.replay(seen[-1:], {})
        except InputError as error:
            raise Unverified(f"line {place}: {error}") from None
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            raise Unverified(f"line {place}: this is not an entry of a truecast log") from None
        counts.update(draws="link" in entry, payouts=len(entry.get("payouts", ())))
    if not seen:
        raise Unverified("the log is empty")
    if head is not None and head.strip().lower() not in {own_hash for _, own_hash in seen}:
        raise Unverified(
            f"no entry has the hash {head!r}. Up to that head, the log was changed or cut short"
        )
    inspect(state)
    totals = {name: int(count) for name, count in counts.items()}
    return {"entries": len(seen), "head": state.head, **totals, "warnings": warnings}


def check_file(ledger: Ledger, cached: State, replayed: State) -> None:
    """What a pool's file holds besides the log: the cached state, and the secrets still in use."""
    if not _same(cached.credit.to_dict(), replayed.credit.to_dict()):
        raise Unverified("the file's snapshot disagrees with its log")
    for chain in replayed.chains:
        if draws.hashed(ledger.secret(chain.entry), chain.links_left) != chain.last_link:
            raise Unverified(f"the secret of the chain in entry {chain.entry} is damaged")
    for event in replayed.unresolved.values():
        for name, (number, sealed) in event.commitments.items():
            if commitment(event.name, name, *ledger.secret(number)) != sealed:
                raise Unverified(f"the sealed report by {name!r} on {event.name!r} is damaged")


def _chained(line: str, state: State) -> tuple[Entry, str]:
    entry = json.loads(line)
    if not state.entries and entry.get("format", FORMAT) != FORMAT:
        raise InputError(f"the log is in format {entry['format']!r}. Upgrade truecast")
    # Any other spelling could show a reader one thing and a parser another.
    is_canonical, claimed = canonical(entry) == line, entry.pop("hash")
    if not is_canonical or digest(canonical(entry)) != claimed:
        raise InputError("the entry does not match its hash")
    if (entry["number"], entry["previous"]) != (state.entries + 1, state.head):
        raise InputError("the entry does not follow from the one before it")
    if entry["time"] != stamp(entry["time"]):
        raise InputError("the entry's time is not in the standard form")
    if (entry["action"] == "create") != (state.entries == 0):
        raise InputError("a log starts by creating the pool, once")
    return entry, claimed


def _decide(state: State, entry: Entry) -> Entry | None:
    if state.entries and (entry["action"] == "renew") != decisions.renewal_due(state):
        raise InputError("the next chain must be announced exactly when half of one is left")
    match entry["action"]:
        case "create":
            return decisions.create(entry["learner"], entry["horizon"], entry["anchor"])
        case "renew":
            return decisions.renew(entry["anchor"])
        case "join":
            return decisions.join(state, entry["forecasters"])
        case "leave":
            return decisions.leave(state, entry["forecaster"])
        case "open":
            terms = entry["deadline"], entry["available"], entry["default_forecast"]
            return decisions.open_event(state, entry["event"], *terms, entry.get("link", ""))
        case "report":
            said = entry["event"], entry["forecaster"], entry["commitment"]
            return decisions.report(state, *said, entry["time"])
        case "lock":
            return decisions.lock(state, entry["reports"])
        case "resolve" | "correct":
            is_correction = entry["action"] == "correct"
            return decisions.resolve(state, entry["event"], entry["outcome"], is_correction)
    raise InputError(f"there is no action {entry['action']!r}")


def _compare(entry: Entry, expected: Entry | None) -> None:
    if expected is None:
        raise InputError("the entry repeats what was already done")
    for key in sorted({*entry, *expected}.difference(_ENVELOPE), key=lambda key: key != "hire"):
        if not _same(entry.get(key), expected.get(key)):
            raise InputError(
                f"the entry gives {key} as {entry.get(key)!r:.80}, but the rules give "
                f"{expected.get(key)!r:.80}"
            )


def _same(recorded: Any, expected: Any) -> bool:
    """Another machine may round differently in the last digits."""
    if recorded == expected:
        return True
    if isinstance(recorded, dict) and isinstance(expected, dict):
        return recorded.keys() == expected.keys() and all(
            _same(recorded[k], expected[k]) for k in expected
        )
    if isinstance(recorded, list) and isinstance(expected, list):
        return len(recorded) == len(expected) and all(map(_same, recorded, expected))
    both_numbers = isinstance(recorded, float) and isinstance(expected, float)
    return both_numbers and math.isclose(recorded, expected, rel_tol=1e-9, abs_tol=1e-300)
