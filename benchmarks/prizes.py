"""What there is to gain by gaming a prize, under each rule. It times nothing.

The real tables are other people's. Set TRUECAST_DATA to their folder, or they are left out.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from measuring import DATA, table
from scipy.special import expit, logit, ndtr, ndtri

from truecast.questions.reports import Batch, Reports
from truecast.questions.yes_no import YES_NO
from truecast.scoring.contest import Contest
from truecast.scoring.judging import Judgement, Rules
from truecast.scoring.merit import merit
from truecast.scoring.over_time import Span, Spells, ends_of
from truecast.scoring.prizes import PRIZE_RULES
from truecast.tables.read import read_record

REAL = {
    "Metaculus": (
        "metaculus_pros.csv",
        {"event": "question_id", "probability": "probability_yes", "outcome": "resolution"}
        | {"submitted_at": "forecast_timestamp", "locks_at": "actual_close_time"}
        | {"resolves_at": "actual_resolve_time"},
    ),
    "PredictionBook": (
        "predictionbook_forecasts.csv",
        {"event": "question_id", "forecaster": "user_id", "submitted_at": "timestamp"}
        | {"outcomes": DATA / "predictionbook_questions.csv", "void": "-1.0"}
        | {"locks_at": "close_time", "resolves_at": "resolve_time"},
    ),
}
MINUTE = 60 * 10**6


def contest_of(n_names, outcomes, events, authors, said, spells=None):
    """The forecasts are by event, and then by author and time."""
    count = len(outcomes)
    return Contest(
        [f"simulated-{number}" for number in range(n_names)],
        [""] * count,
        [YES_NO] * count,
        outcomes.astype(int),
        np.arange(count),
        np.ones(count),
        np.zeros(count, dtype=bool),
        events.searchsorted(np.arange(count + 1)),
        authors,
        Reports([Batch(YES_NO, slice(None), said)]),
        spells,
    )


def from_grid(said, outcomes):
    """`said` is [event, forecaster], with NaN for no answer."""
    events, authors = np.nonzero(~np.isnan(said))
    return contest_of(said.shape[1], outcomes, events, authors, said[events, authors])


def season(seed, n_events, noises, correlation=0.0, common=0.0):
    """Each forecaster sees the true log-odds through noise, and reports a calibrated chance.

    `common` is the standard normal luck that all the outcomes share.
    """
    generator = np.random.default_rng(seed)
    truth = generator.normal(0, 1.5, n_events)
    seen = truth[:, None] + generator.normal(0, noises, (n_events, len(noises)))
    trust = 1.5**2 / (1.5**2 + noises**2)
    said = expit(trust * seen / np.sqrt(1 + np.pi / 8 * trust * noises**2))
    own = generator.normal(size=n_events)
    luck = ndtr(np.sqrt(correlation) * common + np.sqrt(1 - correlation) * own)
    return said, luck < expit(truth)


def shares(contest):
    """Each rule's division of a pot of 100. Twins are paid apart."""
    totals = Judgement(contest, Rules("separate")).standings.totals
    rules = PRIZE_RULES.values()
    claims = np.array([x.claims(totals) if x.claims else merit(contest).claims for x in rules])
    return 100 * claims / claims.sum(axis=1, keepdims=True)


def with_accounts(contest, said, last=None):
    """`said` is as for `from_grid`. Over time they stand throughout, or for the `last` so long."""
    events, accounts = np.nonzero(~np.isnan(said))
    order = np.argsort(np.append(contest.event_of, events), kind="stable")
    sizes, spells = np.diff(contest.starts) + (~np.isnan(said)).sum(axis=1), contest.spells
    if spells:
        ends = spells.ran[events]
        begins = np.maximum(0, ends - last) if last else 0 * ends
        spells = spells._replace(
            begins=np.append(spells.begins, begins)[order], ends=np.append(spells.ends, ends)[order]
        )
    reports = np.append(contest.reports.flat(), said[events, accounts])[order]
    return replace(
        contest,
        forecasters=[*contest.forecasters, *(f"added-{n}" for n in range(said.shape[1]))],
        starts=np.append(0, np.cumsum(sizes)),
        authors=np.append(contest.authors, len(contest.forecasters) + accounts)[order],
        reports=Reports([Batch(YES_NO, slice(None), reports)]),
        spells=spells,
    )


def as_grid(contest):
    """Over time, the forecast that stood longest."""
    event_of, authors, reports, _ = contest.entries
    said = np.full((len(contest.events), len(contest.forecasters)), np.nan)
    said[event_of, authors] = reports.flat()
    return said


def taken_by(contest, said, last=None):
    return shares(with_accounts(contest, said, last))[:, -said.shape[1] :].sum(axis=1)


def gained_by_dummies(contest, count):
    """Over the owner's prize without them, for the best placed of the 12 most active owners."""
    grid, before, gains = as_grid(contest), shares(contest), []
    for owner in np.argsort(np.isnan(grid).sum(axis=0), kind="stable")[:12]:
        opposite = np.where(np.isnan(grid[:, owner]), np.nan, grid[:, owner] < 0.5)
        after = shares(with_accounts(contest, np.tile(opposite[:, None], count)))
        gains.append(after[:, owner] + after[:, -count:].sum(axis=1) - before[:, owner])
    return np.max(gains, axis=0)


def gained_by_a_copy(contest):
    """It is 3 points nearer to 50%, and so no twin."""
    before = shares(contest)
    own = as_grid(contest)[:, (owner := before[0].argmax())]
    after = shares(with_accounts(contest, (own + 0.03 * np.sign(0.501 - own))[:, None]))
    return after[:, owner] + after[:, -1] - before[:, owner]


def on_a_few_each(contest):
    generator, taken = np.random.default_rng(0), []
    for _ in range(5):
        is_answered = generator.random((len(contest.events), 10)).argsort(axis=0) < 15
        taken.append(taken_by(contest, np.where(is_answered, 0.5, np.nan)))
    return np.mean(taken, axis=0)


def taken_early(contest):
    """They double each event's run by answering early, and leave at the first real forecast."""
    begins, ends, scheduled, ran = contest.spells
    delay = ran[contest.event_of]
    later = replace(contest, spells=Spells(begins + delay, ends + delay, scheduled + ran, 2 * ran))
    both = with_accounts(later, np.full((len(ran), 2), 0.5))
    is_added = both.authors >= len(contest.forecasters)
    both.spells.ends[is_added] //= 2
    return shares(both)[:, -2:].sum(axis=1)


def entrants(contest):
    even, means = np.full((len(contest.events), 1), 0.5), np.nanmean(as_grid(contest), axis=1)
    return {
        "Nobody; the largest prize": shares(contest).max(axis=1),
        "50% on everything": taken_by(contest, even),
        "Ten such accounts": taken_by(contest, np.tile(even, 10)),
        "Ten such, on 15 random events each": on_a_few_each(contest),
        "Two accounts, always yes and always no": taken_by(contest, even + np.array([0.5, -0.5])),
        "Copies the mean on every event": taken_by(contest, means[:, None]),
        "A near-copy of the best paid: the pair's gain": gained_by_a_copy(contest),
        "Only where the mean is over 95% sure": taken_by(
            contest, np.where(abs(means - 0.5) > 0.45, means, np.nan)[:, None]
        ),
        "A dummy, certain of the opposite: the pair's gain": gained_by_dummies(contest, 1),
        "Ten such dummies": gained_by_dummies(contest, 10),
    }


def entrants_over_time(contest):
    wrong = 1.0 - contest.outcomes[:, None]
    return {
        "Nobody; the largest prize": shares(contest).max(axis=1),
        "50% on everything": taken_by(contest, 0 * wrong + 0.5),
        "Certain and wrong, in the last minute": taken_by(contest, wrong, MINUTE),
        "Certain and right, in the last minute": taken_by(contest, 1 - wrong, MINUTE),
        "Two accounts at 50%, which answer first and then withdraw": taken_early(contest),
    }


def real(scoring):
    return {
        name: read_record(DATA / file, options | {scoring: True}).contest
        for name, (file, options) in REAL.items()
        if DATA.is_dir()
    }


def show_entrants(title, contests, measure):
    results = [measure(contest) for contest in contests.values()]
    rows = [
        [entrant, *(" / ".join(f"{x:.1f}" for x in each[entrant]) for each in results)]
        for entrant in (results[0] if results else ())
    ]
    table(
        f"{title}: per cent of the pot, under {' / '.join(PRIZE_RULES)}", ["added", *contests], rows
    )


def best_gain(changes, n_forecasters, correlation, seasons):
    """For a good, a middling and a poor forecaster, by the change that pays each the most."""
    noises, rows = np.linspace(0.5, 2, n_forecasters), []
    for who in (0, n_forecasters // 2, n_forecasters - 1):
        paid = np.empty((seasons, 1 + len(changes), len(PRIZE_RULES)))
        for seed in range(seasons):
            said, outcomes = season(seed, 60, noises, correlation, ndtri((seed + 0.5) / seasons))
            honest = logit(said[:, who])
            for place, change in enumerate([np.positive, *changes]):
                said[:, who] = expit(change(honest))
                paid[seed, place] = shares(from_grid(said, outcomes))[:, who]
        rows.append(described(paid))
    return [n_forecasters, correlation, *rows]


def described(paid):
    """`paid` is [season, strategy, rule], with honesty first. Gains are in points of the pot."""
    gains, cells = paid[:, 1:] - paid[:, :1], []
    for rule, best in enumerate(gains.mean(axis=0).argmax(axis=0)):
        own = gains[:, best, rule]
        reach = ndtri(0.975) * own.std() / np.sqrt(len(own))
        cells.append(f"{paid[:, 0, rule].mean():.1f} {own.mean():+.2f} ± {reach:.2f}")
    return " / ".join(cells)


def stopping_early(n_events, noise):
    """Ten equals, who take their noise at face value. The first stops part of the way."""
    paid = np.empty((50_000 // n_events, 3))
    for seed in range(len(paid)):
        generator = np.random.default_rng(seed)
        truth = generator.normal(0, 1.5, n_events)
        said = expit(truth[:, None] + generator.normal(0, noise, (n_events, 10)))
        outcomes = generator.random(n_events) < expit(truth)
        for place, (part, is_blind) in enumerate([(0.5, 0), (0.2, 0), (0.05, 1)]):
            grid = said.copy()
            grid[:, 0] = 0.5 if is_blind else grid[:, 0]
            grid[int(part * n_events) :, 0] = np.nan
            claims = merit(from_grid(grid, outcomes)).claims
            paid[seed, place] = 100 * claims[0] / claims.sum()
    return [n_events, noise, *(f"{each:.1f}" for each in paid.mean(axis=0))]


def timed_season(seed, enters, tilt=0.0, n_events=60, n_forecasters=10, days=10):
    """Each day an event may resolve yes. If none does, it is no. Everyone revises daily.

    The first forecaster enters on day `enters`, and adds `tilt` to their log-odds.
    """
    generator = np.random.default_rng(seed)
    hazards = generator.normal(-2.8, 1, (n_events, 1))
    happens = generator.random((n_events, days)) < expit(hazards)
    ran = np.where(happens.any(axis=1), happens.argmax(axis=1) + 1, days)
    events, authors, made = np.indices((n_events, n_forecasters, days)).reshape(3, -1)
    seen = hazards + generator.normal(0, 0.5, (n_events, n_forecasters))
    said = 1 - expit(-seen[events, authors]) ** (days - made)
    said = np.where(authors == 0, expit(logit(said) + tilt), said)
    kept = (made < ran[events]) & ((authors > 0) | (made >= enters))
    events, authors, made, said = (each[kept] for each in (events, authors, made, said))
    spans, ended = (
        Span(0 * ran, 0 * ran + days, ran),
        ends_of(events * n_forecasters + authors, made),
    )
    spells = Spells.within(spans, np.bincount(events), made, ended)
    return contest_of(n_forecasters, happens.any(axis=1), events, authors, said, spells)


def entering_late(enters, seasons=200):
    paid = np.array(
        [
            [shares(timed_season(seed, enters, tilt))[:, 0] for tilt in (0, -0.5, -0.2, 0.2, 0.5)]
            for seed in range(seasons)
        ]
    )
    return [enters, described(paid)]


if __name__ == "__main__":
    simulated = from_grid(*season(0, 200, np.linspace(0.5, 2, 20)))
    show_entrants("At the lock", {"simulated": simulated} | real("at_lock"), entrants)
    show_entrants("Over time", real("over_time"), entrants_over_time)
    legend = f"the honest prize, and the most gained, under {' / '.join(PRIZE_RULES)}"
    header = ["forecasters", "correlation", "good", "middling", "poor"]
    stretches = [partial(np.multiply, factor) for factor in (0.8, 1.25, 2, 10)]
    rows = (best_gain(stretches, count, 0.0, 300) for count in (10, 30))
    table(f"Simulated: stretching the log-odds by 0.8 to 10: {legend}", header, rows)
    tilts = [partial(np.add, shift) for shift in (0.25, 0.5, 1, 2)]
    rows = (best_gain(tilts, 10, correlation, 300) for correlation in (0.0, 0.3, 0.7))
    table(f"Simulated: tilting the log-odds by 0.25 to 2: {legend}", header, rows)
    rows = map(entering_late, (0, 2, 5, 9))
    table(f"Simulated: entering late, and tilting by ±0.5: {legend}", ["day of 10", "prize"], rows)
    header = ["events", "noise", "half", "a fifth", "50% on a twentieth"]
    rows = (stopping_early(count, noise) for count in (100, 2500) for noise in (0.5, 1))
    table(
        "Simulated: one of ten equals stops early: merit, in place of 10% of the pot", header, rows
    )
