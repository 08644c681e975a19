"""The public object: it checks what a program gives, and lets one thread in at a time."""

import math
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from truecast.core.errors import InputError
from truecast.core.names import clean_name
from truecast.core.text import nearest, quoted
from truecast.ensemble import saving, views
from truecast.ensemble.team import Event, Team
from truecast.files.outputs import AnyPath, Output
from truecast.kernels.streams import checked_seed
from truecast.learners.registry import choose
from truecast.mechanisms.prices import Prices
from truecast.mechanisms.registry import check_runnable
from truecast.mechanisms.tuning import to_record, with_levy
from truecast.questions.asking import Listed, ask, ask_number
from truecast.questions.question import VOID, Question, Report, is_void
from truecast.reporting.alerts import AlertRow
from truecast.reporting.formats import count


def _learner(hire: object) -> str:
    if hire is None or hire == "value":
        return to_record(with_levy(choose("wsu")))
    try:
        chosen = choose(hire)
        check_runnable(chosen, live=True)
        if not chosen.rule.bandit:
            raise InputError(f"{chosen.rule.name} hears from everyone")
    except InputError as error:
        raise InputError(
            f'hire must be None, "value" or a rule such as "panel:seats=2": {error}'
        ) from None
    return to_record(with_levy(chosen))


class Ensemble:
    """Combines forecasters' reports as they come, learns from outcomes, and can choose whom to ask.

    It lives in memory, and keeps no more than its latest events. Threads may share one.

    >>> team = Ensemble(["big", "small"])
    >>> round(team.predict("q1", {"big": 0.8, "small": 0.6}), 2)
    0.71
    >>> team.resolve("q1", "yes")
    >>> team.standings()["forecasters"][0]["forecaster"]
    'big'
    """

    def __init__(
        self,
        forecasters: Iterable[str] = (),
        *,
        hire: str | None = None,
        prices: Any = None,
        error_cost: float | None = None,
        seed: int | None = None,
    ) -> None:
        """Start with no record of anyone.

        Args:
            forecasters: Their names.
            hire: Whom `choose` names. By default, everyone. "value" finds the set that costs least
                in errors and fees together. It is for models and feeds, since it is not truthful.
                For people, use a panel, such as "panel:seats=2".
            prices: Each one's fee for one forecast, as `backtest` takes them.
            error_cost: The money that an error of 1 costs you. "value" needs it.
            seed: Fixes the draws.
        """
        if isinstance(forecasters, str) or not isinstance(forecasters, Iterable):
            raise InputError(f"forecasters must be a list of names, not {forecasters!r:.60}")
        names = [clean_name("a forecaster's name", name) for name in forecasters]
        if len(set(names)) < len(names):
            raise InputError(f"{quoted(max(names, key=names.count))} is named twice")
        if prices is not None:
            from truecast.tables.by_forecaster import read_prices  # It loads pandas.

            prices, _ = read_prices(prices)
        price_list = Prices.checked(prices, error_cost)
        if hire == "value" and error_cost is None:
            raise InputError(
                'hire="value" weighs fees against error, so it needs prices and an error_cost'
            )
        team = Team(_learner(hire), hire == "value", price_list, checked_seed(seed))
        team.change(dict.fromkeys(names, True), price_list)
        self._take_up(team, {})

    def _take_up(self, team: Team, files: dict[Path, str]) -> None:
        self._team, self._lock = team, threading.Lock()
        #: The checksum of each file that it was loaded from or saved to.
        self._files = files

    @property
    def forecasters(self) -> list[str]:
        """Those who are on the roster now."""
        return self._team.roster

    @property
    def open(self) -> list[str]:
        """The events that were chosen for or predicted, and have not resolved."""
        return list(self._team.open)

    def choose(self, event: object) -> list[str]:
        """Say whom to ask. They are charged for, and asking again gives the same names.

        Args:
            event: Its id, which is kept as text.

        Returns:
            Their names.
        """
        with self._lock:
            return list(self._team.choose(str(event)).asked)

    def predict(
        self,
        event: object,
        reports: Mapping[str, Any],
        *,
        options: Listed = None,
        ordered: bool = False,
        bins: Listed = None,
        number: bool = False,
        levels: Listed = None,
        range: Listed = None,
        scale: str | None = None,
    ) -> Any:
        """Combine the reports. Until the event resolves, another call replaces this one.

        Args:
            event: Its id.
            reports: By name, each one's probability of yes. With options, a list in their order or
                a dict. With levels, the same of quantiles. None, NaN or no entry is no answer.
            options: The things that can happen, if the question is not yes or no.
            ordered: They are steps on a scale, so a near miss costs less.
            bins: For a numeric outcome, the edges between the options.
            number: Each report is one number: its author's median.
            levels: Each report is the quantiles at these levels, such as [0.1, 0.5, 0.9].
            range: The lowest and highest number that counts. Errors are then parts of its width.
            scale: "linear" or "log".

        Returns:
            The consensus: a chance of yes or a number, or a dict by option or level. None if nobody
            answered.
        """
        question = ask(options, ordered, bins, ask_number(number, levels, range, scale))
        if not hasattr(reports, "items"):
            raise InputError(f"reports must be a dict from name to report, not {reports!r:.60}")
        with self._lock:
            given = {self._known(name): _report(question, name, x) for name, x in reports.items()}
            consensus = self._team.predict(str(event), question, given)
        return None if consensus is None else question.published(consensus)

    def resolve(self, event: object, outcome: str | bool | float) -> None:
        """Learn from an event's outcome, and then forget the event. They may come in any order.

        Args:
            event: Its id.
            outcome: "yes", "no" or "void", in any spelling that a table may use, such as 1. With
                options, one of them or "void"; with bins, a number too. For a number, itself.
        """
        with self._lock:
            found = self._open(event)
            if found.answers:
                self._team.resolve(found, found.answers.question.read_outcome(str(outcome)))
            elif is_void(str(outcome)):
                self._team.resolve(found, VOID)
            else:
                raise InputError(
                    f"{quoted(found.name)} has no forecast. Predict it first, or void it"
                )

    def join(self, forecaster: str, *, price: float | None = None) -> None:
        """Add a forecaster. One who left comes back to their record.

        Args:
            forecaster: Their name.
            price: Their fee for one forecast. If there are prices, they need one.
        """
        name = clean_name("a forecaster's name", forecaster)
        with self._lock:
            self._team.change(
                {name: True}, self._team.prices if price is None else self._priced(name, price)
            )

    def leave(self, forecaster: str) -> None:
        """Ask a forecaster no more. They may still answer what they were already asked.

        Args:
            forecaster: Their name.
        """
        with self._lock:
            self._team.change({self._known(forecaster): False}, self._team.prices)

    def set_price(self, forecaster: str, price: float) -> None:
        """Change a fee, from the next choice on.

        Args:
            forecaster: Their name.
            price: Their fee for one forecast. If there were no prices, the others cost 0.
        """
        with self._lock:
            self._team.change({}, self._priced(self._known(forecaster), price))

    def standings(self) -> dict[str, Any]:
        """Rank everyone by their skill against the crowd.

        Returns:
            `forecasters`, best first, each with a `rank`, `skill`, `weight`, how often they were
            `hired`, their `price` and their `fees` so far; the number of scored `events`; and
            whether the way of choosing is `truthful`.
        """
        with self._lock:
            return views.standings(self._team)

    def alerts(self) -> list[AlertRow]:
        """Look for a feed that is stuck, much worse, missing, or far from all the others.

        Returns:
            For each, the `forecaster`, a `code`, a `text`, and the open forecasts `without` them.
        """
        with self._lock:
            return views.alerts(self._team)

    def explain(self, event: object) -> dict[str, Any]:
        """Say why an open event's consensus is what it is, given all that has been learned by now.

        Args:
            event: Its id.

        Returns:
            A `text` on what moved it, and `reports`: each with its `forecaster`, their `skill`, and
            the consensus `without` it.
        """
        with self._lock:
            return views.explanation(self._team, self._open(event))

    def save(self, path: AnyPath, *, overwrite: bool = False) -> None:
        """Write all that it knows as JSON, whole or not at all.

        Args:
            path: The file to write.
            overwrite: Replace a file that may hold work which this ensemble lacks.
        """
        with self._lock:
            text, checksum = saving.as_text(self._team)
            file = Path(path).resolve()
            kind = saving.earlier_save(self._team, self._files.get(file))
            Output(path, kind, overwrite).write([text])
            self._files[file] = checksum

    @classmethod
    def load(cls, path: AnyPath) -> Self:
        """Resume an ensemble that this release or an earlier one saved.

        Args:
            path: Its file.

        Returns:
            One that goes on as the saved one would have, draws included.
        """
        state, checksum = saving.from_text(Path(path).read_bytes(), path)
        ensemble = cls.__new__(cls)
        cls._take_up(ensemble, Team.from_dict(state), {Path(path).resolve(): checksum})
        return ensemble

    def __getstate__(self) -> str:
        with self._lock:
            return saving.as_text(self._team)[0]

    def __setstate__(self, text: str) -> None:
        self._take_up(Team.from_dict(saving.from_text(text, "the pickle").state), {})

    def __repr__(self) -> str:
        team = self._team
        how = ", hiring by value, which is not truthful" if team.value else ""
        how = f", hiring by {team.learner}" if team.has_seats else how
        events = f"{count(team.n_scored, 'event')} scored and {len(team.open):,} open"
        return f"<Ensemble of {count(len(team.roster), 'forecaster')}{how}: {events}.>"

    def _known(self, forecaster: object) -> str:
        everyone = self._team.is_member
        if isinstance(forecaster, str) and forecaster in everyone:
            return str(forecaster)
        if (name := clean_name("a forecaster's name", forecaster)) in everyone:
            return name
        close = nearest(name, everyone)
        hint = f"Did you mean {quoted(close)}?" if close else "They must join first"
        raise InputError(f"there is no forecaster {quoted(name)}. {hint}")

    def _open(self, event: object) -> Event:
        if not (found := self._team.open.get(str(event))):
            raise InputError(
                f"{quoted(str(event))} is not open: it was never predicted, or has resolved"
            )
        return found

    def _priced(self, name: str, price: float) -> Prices:
        return Prices.with_fee(self._team.prices, self._team.is_member, name, price)


def _is_missing(given: object) -> bool:
    """As Python, NumPy or pandas says so, for a number or for every option."""
    if isinstance(given, float | np.floating):
        return math.isnan(given)
    if isinstance(given, list | tuple) or (isinstance(given, np.ndarray) and given.ndim):
        return len(given) > 0 and all(map(_is_missing, given))
    return given is None or type(given).__name__ == "NAType"  # pandas is slow to import.


def _report(question: Question, name: str, given: object) -> Report | None:
    if _is_missing(given):
        return None
    try:
        return question.accepted("it", given)
    except InputError as error:
        raise InputError(f"the report of {quoted(name)} cannot be used: {error}") from None
