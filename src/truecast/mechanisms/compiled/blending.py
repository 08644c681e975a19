"""The twin of `mechanisms.blending` and its wagers."""

from truecast.kernels.formula import formula
from truecast.kernels.weights import dot, total
from truecast.learners.payouts import payout
from truecast.mechanisms.blending import stake_fraction
from truecast.mechanisms.compiled import credit
from truecast.mechanisms.compiled.twin import Books, Event, Settings


@formula
def _lock(books: Books, event: Event, settings: Settings) -> None:
    credit.find_shares(books, event)
    fraction = stake_fraction(settings.etas[len(event.present)], event.unsettled)
    for i in range(len(event.present)):
        event.stakes[i] = fraction * credit.free_credit(books, event, i)


@formula
def _hold(books: Books, event: Event, settings: Settings) -> None:
    for i in range(len(event.present)):
        credit.deposit(books, event, i, event.stakes[i])


@formula
def _settle(books: Books, event: Event, settings: Settings) -> None:
    mean_loss = credit.ratio(dot(event.stakes, event.losses), total(event.stakes))
    for i in range(len(event.present)):
        credit.pay_out(books, event, i, payout(event.stakes[i], event.losses[i], mean_loss))
    credit.levy(books, event.joined, settings.alpha)


BLENDING = credit.on_credit(_lock, _hold, _settle)
