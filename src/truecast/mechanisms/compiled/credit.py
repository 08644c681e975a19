"""The twin of `mechanisms.credit`. An event costs time for those present, not for everyone."""

from truecast.kernels.formula import Formula, Real, any_lane, formula, maximum, minimum, where
from truecast.kernels.weights import total
from truecast.mechanisms.compiled.twin import Books, Event, Twin

#: The rows of the accounts. `STAKED` is a running total, which the driver recounts now and then.
FREE, STAKED = range(2)
#: If the absentees hold less of all credit than this, subtraction would lose too many digits of it.
_TOO_LITTLE = 1e-4


@formula
def _held(books: Books, forecaster: int) -> Real:
    return books.accounts[FREE, forecaster] + books.accounts[STAKED, forecaster]


@formula
def _join(books: Books, before: int, joined: int) -> None:
    for forecaster in range(before, joined):
        books.accounts[FREE, forecaster] = 1.0


@formula
def _weight(books: Books, forecaster: int, joined: int) -> Real:
    return _held(books, forecaster) * (1 / joined)


@formula
def _held_by_absentees(books: Books, event: Event) -> Real:
    held, position = 0.0, 0
    for forecaster in range(event.joined):
        if position < len(event.present) and event.present[position] == forecaster:
            position += 1
        else:
            held += _held(books, forecaster)
    return held


@formula
def find_shares(books: Books, event: Event) -> None:
    """Into `event.chances`. Each forecaster brought 1 credit, so the total is known."""
    shares, n_present, held = event.chances, len(event.present), 0.0
    for i in range(n_present):
        shares[i] = _held(books, event.present[i])
        held += shares[i]
    absent = event.joined - held
    is_little = absent < _TOO_LITTLE * event.joined
    if any_lane(is_little):
        absent = where(is_little, _held_by_absentees(books, event), absent)
    scale, spread = 1 / (held + absent), absent / n_present
    for i in range(n_present):
        shares[i] = (shares[i] + spread) * scale


@formula
def free_credit(books: Books, event: Event, position: int) -> Real:
    return books.accounts[FREE, event.present[position]]


@formula
def deposit(books: Books, event: Event, position: int, amount: Real) -> None:
    forecaster = event.present[position]
    stake = minimum(amount, books.accounts[FREE, forecaster])
    event.stakes[position] = stake
    books.accounts[FREE, forecaster] -= stake
    books.accounts[STAKED, forecaster] += stake


@formula
def pay_out(books: Books, event: Event, position: int, amount: Real) -> None:
    forecaster = event.present[position]
    books.accounts[FREE, forecaster] += amount
    left = books.accounts[STAKED, forecaster] - event.stakes[position]
    books.accounts[STAKED, forecaster] = maximum(left, 0.0)


@formula
def levy(books: Books, joined: int, alpha: float) -> None:
    if alpha:
        free = books.accounts[FREE, :joined]
        shared = alpha * total(free) / joined
        for forecaster in range(joined):
            free[forecaster] = (1 - alpha) * free[forecaster] + shared


@formula
def ratio(part: Real, whole: Real) -> Real:
    """An empty pot pays nothing."""
    return part / where(whole > 0, whole, 1.0)


def on_credit(lock: Formula, hold: Formula, settle: Formula) -> Twin:
    return Twin(lock, hold, settle, _join, _weight, on_credit=True)
