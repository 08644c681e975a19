"""What an `Ensemble` shows of its team: the standings, the alerts, and why a forecast is so."""

from operator import attrgetter
from typing import Any

import numpy as np

from truecast.core.errors import InputError
from truecast.core.text import quoted
from truecast.engine.alerts import Observed
from truecast.ensemble.team import Event, Team
from truecast.reporting.alerts import AlertRow, alert_rows
from truecast.reporting.explanations import Records, explain
from truecast.reporting.numbers import with_error_keys
from truecast.reporting.standings import figures_of
from truecast.scoring.judging import Rules, Standings
from truecast.scoring.standings import rank


def _names(team: Team) -> list[str]:
    """By their numbers in the engine. Those whom it has not met come last."""
    return [*team.numbers, *(name for name in team.is_member if name not in team.numbers)]


def _ranks(team: Team) -> Standings:
    names = _names(team)
    totals = team.engine.totals.joined(len(names) - len(team.numbers))
    entrants = list(range(len(names)))
    return Standings(names, team.n_scored, Rules(), [], entrants, totals, rank(totals, names), [])


def standings(team: Team) -> dict[str, Any]:
    ranks, weights = _ranks(team), team.engine.credit.weights()[:, 0].tolist()

    def row(number: int) -> dict[str, Any]:
        name, figures = ranks.names[number], figures_of(ranks, number)
        del figures["twins"]  # Finding them takes the whole history.
        return figures | {
            "status": "member" if team.is_member[name] else "left",
            "weight": weights[number] if number < len(weights) else 0.0,
            "hired": team.hired[name],
            "price": team.prices and team.prices.fees[name],
            "fees": team.prices and team.owed.get(name, 0.0),
        }

    rows = list(map(with_error_keys if team.has_numbers else dict, map(row, ranks.accounts)))
    return {"events": team.n_scored, "truthful": not team.value, "forecasters": rows}


def alerts(team: Team) -> list[AlertRow]:
    names = _names(team)
    numbers, events = {name: number for number, name in enumerate(names)}, []
    for each in sorted([*team.recent, *team.open.values()], key=attrgetter("turn")):
        if each.answers:
            asked = np.array([numbers[name] for name in each.asked], dtype=np.int64)
            about = each.turn, each.outcome, team.open.get(each.name) is each
            events.append(Observed(each.name, each.answers.stated, asked, *about))
    watched = [numbers[name] for name in team.roster]
    return alert_rows(team.engine, events, names, watched, must_answer=True)


def explanation(team: Team, event: Event) -> dict[str, Any]:
    if not (event.answers and len(event.answers.stated.forecasters)):
        raise InputError(f"{quoted(event.name)} has no report, so there is nothing to explain")
    ranks = _ranks(team)
    records = Records(ranks.names, ranks.ranking.skills, ranks.totals.events)
    return explain(team.engine, event.name, event.answers.stated, records, {}).to_dict()
