"""The forecasters who are no input to the consensus, but are compared with it."""

from collections.abc import Sequence

import numpy as np

from truecast.core.arrays import Flags, Ints
from truecast.core.errors import InputError
from truecast.core.option_names import named
from truecast.core.text import did_you_mean, listed, quoted
from truecast.engine.record import Compared
from truecast.tables.columns.roles import Roles
from truecast.tables.options import texts
from truecast.tables.reports.parsed import ParsedTable
from truecast.tables.values.forecasts import Forecasts


def compared_authors(roles: Roles, names: Sequence[str]) -> Flags:
    """By forecaster."""
    wanted = texts(roles.options.get("compare"))
    for name in (name for name in wanted if name not in names):
        raise InputError(
            f"{named('compare')} names {quoted(name)}, but there is no such forecaster. "
            + did_you_mean(name, names)
        )
    if wanted and set(wanted) == set(names):
        raise InputError(
            f"no forecaster is left to combine. These are only compared with the consensus, as a "
            f"hub's ensembles are, and any named by {named('compare')}: {listed(names)}"
        )
    return np.array([name in wanted for name in names], dtype=bool)


def as_compared(table: ParsedTable, forecasts: Forecasts, events: Ints) -> list[Compared]:
    """`forecasts` stood at the locks of the record's `events`. They come in the user's order."""
    places, names, found = np.full(len(table.events), -1), table.written.forecasters, []
    places[events] = np.arange(len(events))
    for name in dict.fromkeys(texts(table.roles.options.get("compare"))):
        own = forecasts.take(forecasts.authors == names.index(name))
        own = own.take(np.argsort(places[own.events]))
        if len(own.rows):
            reports = table.batched(own.reports, own.events, np.arange(len(own.rows) + 1))
            found.append(Compared(name, places[own.events], reports))
    return found
