"""The twin of `mechanisms.panels` and its seats. An event's `terms` are the seats held."""

from truecast.kernels.formula import Real, formula, maximum, where
from truecast.kernels.weights import dot
from truecast.learners.payouts import payout
from truecast.mechanisms.compiled import credit
from truecast.mechanisms.compiled.draws import fill_seats
from truecast.mechanisms.compiled.twin import Books, Event, Settings
from truecast.mechanisms.panels import FIRST_PAR, wager_fraction

#: `learned` has the hires' total loss in each class of event, and then the number of its events.
_CLASSES = 3


@formula
def _class_of(event: Event, side: int) -> int:
    return side if event.n_sides == 2 else 2


@formula
def _highest_par(event: Event) -> Real:
    return maximum(event.pars[0], event.pars[1])


@formula
def _lock(books: Books, event: Event, settings: Settings) -> None:
    credit.find_shares(books, event)
    fill_seats(books, event, settings.seats)
    for i in range(len(event.present)):
        event.terms[i] = event.seats[i]
    for side in range(2):
        kind = _class_of(event, side)
        event.pars[side] = books.learned[kind] / books.learned[_CLASSES + kind]


@formula
def _hold(books: Books, event: Event, settings: Settings) -> None:
    n_present, seats = len(event.present), event.terms
    fraction = wager_fraction(settings.etas[n_present], event.unsettled, settings.seats, n_present)
    pot, sole_hires = 0.0, 0.0
    for i in range(n_present):
        free = credit.free_credit(books, event, i)
        pot, sole_hires = pot + free, where(seats[i] == settings.seats, free, sole_hires)
    # Among several hires this is 0, so the others stake nothing.
    others_risk = credit.ratio(sole_hires, pot) * _highest_par(event)
    for i in range(n_present):
        wager = fraction * credit.free_credit(books, event, i)
        credit.deposit(books, event, i, wager * where(seats[i] > 0, 1.0, others_risk))


@formula
def _settle(books: Books, event: Event, settings: Settings) -> None:
    stakes, seats, losses = event.stakes, event.terms, event.losses
    kind = _class_of(event, event.side)
    books.learned[kind] += dot(seats, losses) / settings.seats
    books.learned[_CLASSES + kind] += 1
    wagered, lost, opposed = 0.0, 0.0, 0.0
    for i in range(len(stakes)):
        wager = where(seats[i] > 0, stakes[i], 0.0)
        wagered += wager
        lost += wager * losses[i]
        opposed += stakes[i] - wager
    hires_loss = credit.ratio(lost, wagered)
    won = (hires_loss - event.pars[event.side]) / _highest_par(event)
    for i in range(len(stakes)):
        if_hired = payout(stakes[i], losses[i], hires_loss) - opposed * won
        paid = where(seats[i] > 0, if_hired, stakes[i] + stakes[i] * won)
        credit.pay_out(books, event, i, maximum(paid, 0.0))
    credit.levy(books, event.joined, settings.alpha)


PANEL = credit.on_credit(_lock, _hold, _settle)._replace(
    learned=(FIRST_PAR,) * _CLASSES + (1.0,) * _CLASSES
)
