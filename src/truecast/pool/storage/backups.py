"""Copies a pool, and puts a copy back. A crash at any point leaves the old file or the new."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from truecast.core.errors import InputError
from truecast.core.text import in_a_sentence, quoted
from truecast.files.outputs import check_has_folder, is_same_file, not_an_earlier, refuse_pool
from truecast.files.placing import private_draft, put_in_place, put_over
from truecast.files.sqlite import journal_of, refuse_stray_journal
from truecast.learners.registry import choose
from truecast.pool import clock
from truecast.pool.decisions import Conflict
from truecast.pool.results import LogWritten, Restored
from truecast.pool.storage.database import Corrupt, NotAPool
from truecast.pool.storage.serving import not_served
from truecast.pool.storage.store import Holder, Store
from truecast.pool.storage.stored_log import StoredLog
from truecast.reporting.formats import count


class _Losses(NamedTuple):
    """What the replaced file had and the copy has not. None where it was too damaged to tell."""

    entries: int | None = None
    draws: int | None = None
    #: The holders of tokens that were replaced or made since.
    tokens: list[str] | None = None


def back_up(store: Store, copy: Path, overwrite: bool) -> LogWritten:
    _check_target(copy, store.database.path)
    refuse_stray_journal(copy)
    with _checked_copy(store, copy) as (draft, written), not_served(copy):
        if copy.exists():
            _check_may_replace(copy, store, overwrite)
            put_over(draft, copy.resolve())
        else:
            put_in_place(draft, copy)
    return written


def restore(copy: Path, pool: Path) -> Restored:
    _check_target(pool, copy)
    with closing(Store(copy)) as source, not_served(pool), _checked_copy(source, pool) as checked:
        (draft, written), target = checked, pool.resolve()
        kept = target.with_name(f"{target.name}.replaced-{_for_a_name(clock.now())}")
        losses = _overwrite(target, draft, kept, source) if target.exists() else None
        if losses is None:
            _set_aside(target, kept)
            put_over(draft, target)
            losses = _Losses()
        hires = choose(source.log.founding().learner).rule.bandit
    return {
        **written,
        "kept": str(kept) if kept.exists() else None,
        "entries_lost": losses.entries,
        "draws_lost": losses.draws if hires else 0,
        "warnings": list(_warnings(losses, hires)),
    }


def _check_target(target: Path, source: Path) -> None:
    check_has_folder(target)
    if is_same_file(target, source):
        raise InputError(f"{source} and {target} are the same file")


def _for_a_name(time: str) -> str:
    return time.replace("-", "").replace(":", "").replace(".", "-").removesuffix("Z")


@contextmanager
def _checked_copy(source: Store, target: Path) -> Iterator[tuple[Path, LogWritten]]:
    """A damaged pool must never replace a sound one."""
    with private_draft(target.resolve()) as draft:
        source.database.copy_to(draft)
        try:
            with closing(Store(draft)) as copied:
                written = _whole(copied)
        except (InputError, Corrupt) as error:
            problem = str(error).replace(str(draft), str(source.database.path))
            raise InputError(f"nothing was copied, because {problem}") from None
        yield draft, written


def _whole(store: Store) -> LogWritten:
    if store.database.execute("PRAGMA integrity_check(1)") != [("ok",)]:
        raise InputError(f"{store.database.path} is damaged. Restore a backup")
    hashes = [entry.hash for entry in store.log.entries(0, store.log.length(), "")]
    if not hashes:
        raise store.log.damage(1)
    return {"entries": len(hashes), "head": hashes[-1]}


def _check_may_replace(copy: Path, store: Store, overwrite: bool) -> None:
    """So that a backup can never lose a pool, even if the two names were swapped."""
    what = f"copy of {store.database.path}"
    with suppress(NotAPool, Corrupt), closing(Store(copy)) as earlier:
        if _shared_entries(earlier.log, store.log) == earlier.log.length():
            return
        raise Conflict(f"{copy} exists, and is not an earlier {what}. Choose another name")
    refuse_pool(copy)
    if not overwrite:
        raise not_an_earlier(what, copy)


def _shared_entries(one: StoredLog, other: StoredLog) -> int:
    """Each hash covers all those before it, so two logs that part never meet again."""
    numbers = range(1, one.length() + 1)
    return bisect_left(numbers, True, key=lambda n: one.hash_at(n) != other.hash_at(n))


def _overwrite(target: Path, draft: Path, kept: Path, source: Store) -> _Losses | None:
    """Through SQLite, which first undoes any crash, and tells whoever has the file open.

    None if the file is too damaged for that.
    """
    with suppress(NotAPool, Corrupt), closing(Store(target)) as old:
        old.database.hold_until_closed()
        if old.log.hash_at(1) not in (None, source.log.hash_at(1)):
            raise Conflict(
                f"{source.database.path} is a copy of another pool than {target}. To use it under "
                "that name, first move that one away"
            )
        losses = _losses(old, source)
        with private_draft(kept) as keeping:
            old.database.copy_to(keeping)
            put_in_place(keeping, kept)
        old.database.overwrite_with(draft)
        return losses
    return None


def _set_aside(target: Path, kept: Path) -> None:
    if target.exists() and not kept.exists():
        put_in_place(target, kept)
    if journal_of(target).exists():
        put_over(journal_of(target), journal_of(kept))


def _losses(old: Store, new: Store) -> _Losses:
    old.catch_up()
    new.catch_up()
    return _Losses(
        old.log.length() - _shared_entries(old.log, new.log),
        max(0, old.log.count("open") - new.log.count("open")),
        _with_other_tokens(old.holders, new.holders),
    )


def _with_other_tokens(old: Mapping[str, Holder], new: Mapping[str, Holder]) -> list[str]:
    names = sorted(holder.name for hashed, holder in old.items() if hashed not in new)
    return [quoted(name) if name else "the operator" for name in names]


def _warnings(losses: _Losses, hires: bool) -> Iterator[str]:
    if losses.entries is None:
        yield (
            "There was no readable pool to compare with. Whatever was entered after the backup is "
            "gone, and any token that was replaced since works again."
        )
    elif losses.entries:
        yield (
            f"Entries made after the backup, and so gone: {losses.entries:,}. Enter them again, "
            "and publish the new head, since one that was published meanwhile no longer verifies."
        )
    if hires and losses.draws != 0:
        events = count(losses.draws, "event") if losses.draws else "one event for each of them"
        yield (
            "The draws made after the backup revealed their links, which the pool will now use "
            f"again, so anyone who saw the log can foresee its next hires. Open and void {events} "
            "before you hire again."
        )
    if losses.tokens:
        yield (
            f"Tokens were made after the backup, for {in_a_sentence(losses.tokens)}. They no "
            "longer work, and those that they replaced do, so make new ones."
        )
