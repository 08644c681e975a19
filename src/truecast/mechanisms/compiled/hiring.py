"""The twin of `mechanisms.hiring`. An event's `terms` are each position's part of the forfeit."""

from functools import cache

from truecast.kernels.formula import Round, formula, maximum, minimum, where
from truecast.kernels.weights import dot, explore
from truecast.learners.bonds import own_and_claims
from truecast.learners.rule import BondFormulas
from truecast.mechanisms.compiled import credit
from truecast.mechanisms.compiled.draws import hire
from truecast.mechanisms.compiled.twin import Books, Event, Settings, Twin
from truecast.mechanisms.hiring import MAX_BOND

#: Below this, the reciprocal would overflow. A bond is then as small, so nothing is lost.
_LEAST_CLAIMS = 1e-300


@formula
def _hold(books: Books, event: Event, settings: Settings) -> None:
    """Until now, the stakes were fractions of free credit."""
    for i in range(len(event.present)):
        credit.deposit(books, event, i, event.stakes[i] * credit.free_credit(books, event, i))


@formula
def _settle(books: Books, event: Event, settings: Settings) -> None:
    forfeit = dot(event.stakes, event.losses)
    for i in range(len(event.present)):
        kept = (1 - event.losses[i]) * event.stakes[i]
        credit.pay_out(books, event, i, event.terms[i] * forfeit + kept)
    credit.levy(books, event.joined, settings.alpha)


@cache
def hiring(formulas: BondFormulas) -> Twin:
    bond, claim = formulas

    @formula
    def lock(books: Books, event: Event, settings: Settings) -> None:
        n_present, shares = len(event.present), event.chances
        now = Round(
            0, n_present, settings.etas[n_present], settings.gammas[n_present], settings.extras
        )
        credit.find_shares(books, event)
        hired = hire(books, event, now.gamma)
        own, claims = own_and_claims(claim, shares, hired)
        fraction, scale = 0.0, 1 / maximum(claims, _LEAST_CLAIMS)
        if n_present > 1:
            fraction = minimum(bond(own, claims, now)[0] * claims, MAX_BOND)
        for i in range(n_present):
            event.stakes[i] = event.seats[i] * fraction
            event.terms[i] = where(hired == i, 0.0, claim(shares[i]) * scale)
            event.chances[i] = explore(shares[i], n_present, now.gamma)

    return credit.on_credit(lock, _hold, _settle)
