"""Divides a pot of money among the forecasters."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from truecast.core.arrays import Floats
from truecast.core.checks import one_of
from truecast.core.errors import InputError
from truecast.core.money import read_cents, to_the_cent
from truecast.core.option_names import named
from truecast.core.text import listed
from truecast.scoring.judging import Judgement, Standings
from truecast.scoring.merit import merit, presence_in, turnouts
from truecast.scoring.standings import Totals

Pot: TypeAlias = float | str | Decimal


class NoPrizeYet(InputError):
    """The pot cannot be divided as things stand."""


class UnsettledTwins(NoPrizeYet):
    pass


class OnlyHistory(NoPrizeYet):
    def __init__(self) -> None:
        super().__init__(
            "every event that counts was imported already resolved, so none earns a prize. To pay "
            f"for those, start the period before them, with {named('since')}"
        )


def _squared(totals: Totals) -> Floats:
    # Rounded, so that an error in the last digits cannot win the whole pot.
    claims: Floats = np.maximum(0, -totals.relative.round(12)) ** 2
    return claims if claims.any() else np.sign(totals.compared)


class PrizeRule(NamedTuple):
    #: None for `merit`, which needs the events one by one.
    claims: Callable[[Totals], Floats] | None
    truthful: bool
    pays: str
    rewards: str


PRIZE_RULES = {
    "merit": PrizeRule(
        None,
        truthful=False,
        pays="It pays in proportion to presence times bankroll, so for both taking part and "
        "beating the others.",
        rewards="Honest forecasts do best on each event. But where outcomes move together, as in "
        "one election, a gamble on them all can pay, and the shared rule is safer.",
    ),
    "shared": PrizeRule(
        lambda totals: totals.events_won,
        truthful=True,
        pays="Each event gets an equal part, and those who answered it divide that by their "
        "relative scores.",
        rewards="Honest forecasts earn the most, but the rule is flat: it mostly pays for taking "
        "part, however briefly.",
    ),
    "squared": PrizeRule(
        _squared,
        truthful=False,
        pays="It pays in proportion to the square of how far one's total beat the others, or "
        "equally if nobody did.",
        rewards="That favours the leaders, and so it rewards gambling: an exaggerated forecast can "
        "earn more than an honest one.",
    ),
}


class Prize(NamedTuple):
    cents: int
    rule: str

    @classmethod
    def checked(cls, pot: Pot, rule: str) -> "Prize":
        one_of(named("prize_rule").strip("`"), rule, PRIZE_RULES)
        try:
            cents = read_cents(str(pot))
        except InputError as error:
            raise InputError(f"the prize: {error}") from None
        if not cents:
            raise InputError("the prize must be more than 0")
        return cls(cents, rule)


class PrizeClaims(NamedTuple):
    """What each account is owed of any pot, by one rule. The arrays are by account."""

    standings: Standings
    has_a_clear_leader: bool
    #: How many of the events were imported already resolved.
    n_imported: int
    #: They add up to 1.
    parts: Floats
    #: Only under `merit`. Merged twins have their entrant's bankroll, and divide its presence.
    presence: Floats | None
    bankrolls: Floats | None

    def divided(self, cents: int) -> list[int]:
        """Of equal remainders, the first in the alphabet gets an odd cent."""
        names = self.standings.names
        order = sorted(range(len(names)), key=names.__getitem__)
        # Rounded, so that the order of a sum cannot break a tie.
        parts = [round(10**14 * part) for part in self.parts[order].tolist()]
        rate = Fraction(cents, sum(parts))
        paid = dict(zip(order, to_the_cent([rate * part for part in parts]), strict=True))
        return [paid[number] for number in range(len(names))]


def claims_on(judgement: Judgement, rule: str) -> PrizeClaims:
    standings = judgement.standings
    if standings.twins and not standings.rules.twins:
        raise UnsettledTwins(_on_unsettled_twins(standings))
    if not standings.totals.compared.any():
        raise NoPrizeYet(
            "no two entrants met on any event that counts, so there is nothing to judge by"
        )
    entrants, split = standings.entrants, _split_among_twins(judgement)
    presence = bankrolls = None
    if by_totals := PRIZE_RULES[rule].claims:
        claims = by_totals(standings.totals)
    else:
        earned = merit(judgement.contest.bounded)
        claims, presence = earned.claims, split * earned.presence[entrants]
        bankrolls = np.exp(earned.log_bankrolls[entrants])
    parts = split * claims[entrants] / claims.sum()
    n_imported = int(judgement.contest.is_history.sum())
    return PrizeClaims(
        standings, judgement.has_a_clear_leader, n_imported, parts, presence, bankrolls
    )


def _split_among_twins(judgement: Judgement) -> Floats:
    """Each account's part of its entrant's prize, by the presence that it would have had apart."""
    accounts, entrants = judgement.of_accounts, judgement.standings.entrants
    if accounts is judgement.contest:
        return np.ones(len(entrants))
    _, presence = presence_in(accounts, turnouts(accounts))
    together, evenly = (
        np.bincount(entrants, presence)[entrants],
        1 / np.bincount(entrants)[entrants],
    )
    split: Floats = np.divide(presence, together, out=evenly, where=together > 0)
    return split


def _on_unsettled_twins(standings: Standings) -> str:
    groups = [listed([standings.names[each] for each in group]) for group in standings.twins]
    more = f" So did {'; '.join(groups[1:11])}" if groups[1:] else ""
    more += f"; and {len(groups) - 11:,} more groups" if groups[11:] else ""
    return (
        f"{groups[0]} gave almost the same forecasts, and may be one entrant who would be paid "
        f"more than once.{more}{'.' if more else ''} To pay each group as one, add "
        f"{named('twins', 'merge')}. If they are different people, add {named('twins', 'separate')}"
    )
