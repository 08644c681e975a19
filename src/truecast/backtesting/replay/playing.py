"""Chooses between a rule's strategy and its compiled twin, which takes seconds to get ready."""

from collections.abc import Callable

from truecast.backtesting.replay.played import Played, play_blend
from truecast.engine.calendar import Calendar
from truecast.engine.record import Record
from truecast.mechanisms.registry import make_strategy
from truecast.mechanisms.tuning import Tuner

#: In events with few forecasters. With fewer, loading compiled code takes longer than it saves.
_WORTH_COMPILING = 6000
#: With this many weights, over all replicates, an event costs a strategy twice as much.
_DOUBLES_AT = 25_000


def is_long(record: Record, replicates: int) -> bool:
    cost = 1 + len(record.forecasters) * replicates / _DOUBLES_AT
    return cost * len(record.events) > _WORTH_COMPILING


def play_blending_rule(calendar: Calendar, tuner: Tuner, tick: Callable[[float], None]) -> Played:
    if is_long(calendar.record, 1):
        from truecast.backtesting.replay import compiled_blends as blends
        from truecast.mechanisms.compiled import registry as twins

        if twin := twins.twin_of(tuner.rule):
            settings = twins.settings_of(tuner, calendar.record.sizes)
            return blends.play_blend(calendar, twin, settings, tick)
    return play_blend(calendar, make_strategy(tuner), tick)
