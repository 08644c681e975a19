"""The quantiles of a mixture of reports, each of which is known only by its own quantiles."""

import numpy as np

from truecast.core.arrays import Floats


class Mixture:
    """Each quantile is a point, whose mass is its level's cell times its author's weight."""

    def __init__(self, levels: Floats, reports: Floats) -> None:
        """`reports` is [event, forecaster, level]."""
        edges = np.concatenate([[0], (levels[1:] + levels[:-1]) / 2, [1]])
        self._cells, self._wanted = np.diff(edges), (edges[1:] + edges[:-1]) / 2
        self._reports, self._all_agree = reports, (reports == reports[:, :1]).all(axis=(1, 2))
        points = reports.reshape(len(reports), -1)
        firsts = points.shape[1] * np.arange(len(points))
        self._order = (points.argsort(axis=1) + firsts[:, None]).ravel()
        ordered = points.ravel()[self._order]
        is_new = np.append(True, ordered[1:] != ordered[:-1])
        is_new[firsts] = True
        #: Where each run of equal values starts, and where the last ends.
        self._runs = np.append(np.flatnonzero(is_new), len(ordered))
        self._values = ordered[self._runs[:-1]]
        #: Each event's first run, and where the last event's end.
        self._bounds = self._runs.searchsorted(np.append(firsts, len(ordered)))

    def quantiles(self, weights: Floats) -> Floats:
        """[event, level], given weights [event, forecaster] that add up to 1 on each event."""
        masses = (weights[..., None] * self._cells).ravel()[self._order]
        # The events' masses are laid end to end, so that one interpolation serves them all.
        below = np.append(0, masses.cumsum())[self._runs]
        places = (below[1:] + below[:-1]) / 2
        firsts, lasts = self._bounds[:-1, None], self._bounds[1:, None] - 1
        wanted = below[firsts] + self._wanted
        upper = np.minimum(np.maximum(places.searchsorted(wanted), firsts), lasts)
        lower = np.maximum(upper - 1, firsts)
        gaps = places[upper] - places[lower]
        parts = np.minimum(wanted - places[lower], gaps) / np.where(gaps > 0, gaps, np.inf)
        read = self._values[lower] + parts * (self._values[upper] - self._values[lower])
        return np.where(self._all_agree[:, None], self._reports[:, 0], read)
