"""The twins of `mechanisms.draws`. They fill an event's seats from its chances."""

from truecast.kernels.formula import Real, floor, formula, minimum, where
from truecast.kernels.lanes import gather, next_uniform, scatter
from truecast.kernels.weights import draw
from truecast.mechanisms.compiled.twin import Books, Event


@formula
def hire(books: Books, event: Event, gamma: float) -> Real:
    """Gives the position. With `gamma`, the chances are those before exploration."""
    hired, _ = draw(event.chances, gamma, next_uniform(books.stream), event.chances)
    for i in range(len(event.seats)):
        event.seats[i] = where(hired == i, 1.0, 0.0)
    return hired


@formula
def fill_seats(books: Books, event: Event, count: int) -> None:
    """The random order comes from Fisher and Yates's shuffle, which needs no sorting."""
    if count == 1:
        hire(books, event, 0.0)
        return
    waiting, last = books.scratch, len(event.seats) - 1
    for i in range(last + 1):
        waiting[i] = i
    offset, end, filled = next_uniform(books.stream), 0.0, 0.0
    for i in range(last):
        pick = i + floor(next_uniform(books.stream) * (last + 1 - i))
        position = gather(waiting, pick)
        scatter(waiting, pick, waiting[i])
        end += gather(event.chances, position)
        seats_before = minimum(-floor(offset - count * end), count)
        scatter(event.seats, position, seats_before - filled)
        filled = seats_before
    scatter(event.seats, waiting[last], count - filled)
