"""A forecaster's resolved events: how they did on each, and why their weight moved."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from truecast.core.text import in_a_sentence
from truecast.pool.decisions import find_forecaster
from truecast.pool.queries.summaries import default_of, published
from truecast.pool.results import History, HistoryRow
from truecast.pool.state.archive import Settlement, Transfers, position_in
from truecast.pool.state.events import Event
from truecast.pool.storage.store import Store
from truecast.questions.question import VOID, Report
from truecast.reporting.distributions import gives_chances
from truecast.reporting.formats import short_error


class Part(NamedTuple):
    """One forecaster's part in a resolved event."""

    event: Event
    settlement: Settlement
    #: Their positions among the authors, and among those who could win or lose.
    heard_at: int | None
    present_at: int | None

    @property
    def took_part(self) -> bool:
        return self.heard_at is not None or self.present_at is not None

    @property
    def report(self) -> Report | None:
        answers, at = self.settlement.answers, self.heard_at
        return answers.said[at] if at is not None and answers.reported[at] else None


def part_in(event: Event, settlement: Settlement, number: int) -> Part:
    moved = settlement.transfers
    heard_at = position_in(settlement.answers.authors, number)
    return Part(event, settlement, heard_at, position_in(moved.present, number) if moved else None)


def parts_of(store: Store, forecaster: str) -> tuple[str, list[Part]]:
    """Their name, and each event on which they were scored or had a stake, as they resolved."""
    with store.reading(needs_credit=False) as state:
        name = find_forecaster(state, forecaster)  # A wrong name should not cost a replay.
    with store.reading_archive() as (state, archive):
        number = state.numbers[name]
        settled = [(state.events[event], each) for event, each in archive.settlements.items()]
    parts = (part_in(*each, number) for each in settled)
    return name, [part for part in parts if part.took_part]


def whole_history(store: Store, forecaster: str) -> History:
    name, parts = parts_of(store, forecaster)
    return {"forecaster": name, "events": list(history_rows(parts))}


def history_rows(parts: Iterable[Part]) -> Iterator[HistoryRow]:
    return (_history_row(part) for part in parts if part.present_at is not None)


def _history_row(part: Part) -> HistoryRow:
    event, settlement, heard_at, at = part
    moved, outcome, loss = settlement.transfers, settlement.outcome, None
    assert moved and at is not None
    if heard_at is not None and outcome != VOID:
        loss = float(event.question.loss_if(settlement.answers.said[heard_at], outcome))
    stake, change, levy, weight = (
        float(each[at]) for each in (moved.stakes, moved.changes, moved.levies, moved.weights)
    )
    return {
        "event": event.name,
        "kind": event.question.kind,
        "outcome": outcome,
        "corrected": event.corrected,
        "report": published(event, part.report),
        "loss": loss,
        "stake": stake,
        "change": change,
        "levy": levy,
        "weight_before": weight - (change + levy) / moved.total_credit,
        "weight_after": weight,
        "reason": _reason(event, moved, at, loss, reported=part.report is not None),
    }


def _reason(event: Event, moved: Transfers, at: int, loss: float | None, *, reported: bool) -> str:
    if moved.scored is None:
        return "void, so every stake came back"
    hires, stake, score = in_a_sentence(event.hires or [""]), moved.stakes[at], moved.scored[at]
    if loss is None:
        if not event.seats:
            return f"a part of what the hire, {hires}, forfeited"
        if event.hires[1:]:
            return f"not hired, and {hires} wagered only against each other"
        return f"took the other side of the hire, {hires}, against a par of {moved.par:.3f}"
    own = short_error(loss)
    if not math.isclose(score, loss):
        how = "with the fee" if gives_chances(event.question) else "from 0 to 1"
        own += f" (scored as {score:.3f} {how})"
    silent = "" if reported else f", on the default forecast of {default_of(event)}"
    if event.hires and not event.seats:
        return f"hired, and forfeited the error of {own} times the bond{silent}"
    if len(event.hires) == 1:
        return f"hired, with an error of {own}, against a par of {moved.par:.3f}{silent}"
    pot_loss = score + moved.changes[at] / stake if stake else score
    rivals = "the hires" if event.hires else "the pot"
    return f"an error of {own}, against {pot_loss:.3f} for {rivals} as a whole{silent}"
