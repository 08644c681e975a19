"""What each blend forecast at each lock, with a row for each probability."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from truecast.backtesting.analysis.scored import Scored
from truecast.core.arrays import Floats
from truecast.engine.record import Record
from truecast.questions.options import WithOptions
from truecast.questions.reports import Reports


def event_table(record: Record, strategies: Iterable[Scored]) -> pd.DataFrame:
    labels = [x.options if isinstance(x, WithOptions) else (None,) for x in record.questions]
    events = np.repeat(np.arange(len(labels)), list(map(len, labels)))
    numbers = np.arange(len(labels))
    in_batches = [numbers[at].repeat(said[0].size) for _, at, said in record.means.batches]
    order = np.argsort(np.concatenate(in_batches), kind="stable")

    def column(forecasts: Reports) -> Floats:
        return forecasts.flat()[order]

    columns: dict[str, Any] = {"event": [record.events[event] for event in events]}
    if record.has_options:
        columns["option"] = [label for each in labels for label in each]
    if record.dated:
        columns["locks_at"] = pd.to_datetime(record.locks[events], unit="us", utc=True)
    columns["outcome"] = column(record.means.certain(record.outcomes)).astype(np.int64)
    columns["forecasters"] = record.sizes[events]
    for scored in strategies:
        if scored.played.forecasts is not None:
            columns.setdefault(scored.label, column(scored.played.forecasts))
    return pd.DataFrame(columns)
