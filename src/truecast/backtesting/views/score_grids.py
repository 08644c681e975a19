"""The backtest's tables, as text for the terminal and the page."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from truecast.backtesting.analysis.contest import Contest
from truecast.backtesting.analysis.hindsight import Hindsight
from truecast.backtesting.analysis.leaderboard import Leaderboard
from truecast.backtesting.analysis.scored import MEAN, Scored
from truecast.backtesting.views.open_events import PLAIN_NAMES
from truecast.core.option_names import named
from truecast.engine.record import DROP_REASONS, Record
from truecast.questions.ordered import Ordered
from truecast.reporting import formats
from truecast.reporting.formats import Grid
from truecast.scoring.intervals import ENOUGH_EVENTS, paired

WHAT_THEY_ARE = (
    "The plain mean treats everyone alike. The credit blend (wsu) follows credit, which honest and "
    "accurate forecasts earn. The consensus learns from past events how best to combine people."
)


def _gain(gain_percent: float | None) -> str:
    return "the same" if gain_percent == 0 else formats.error_saved(gain_percent)


def _interval(bounds: Sequence[float] | None, n_events: int) -> str:
    if n_events < ENOUGH_EVENTS:
        return "too few"
    return formats.interval(bounds) or "cannot tell"


def _scale(record: Record) -> str:
    if not record.has_options:
        return "A Brier score of 0 is perfect, and always saying 50% scores 0.25."
    scale = (
        "A Brier score of 0 is perfect, 1 is the worst, and giving every option the same chance "
        f"would have scored {record.even_loss:.4f}."
    )
    if any(isinstance(question, Ordered) for question, _ in record.alike):
        scale += (
            " For ordered options it is the ranked probability score, so near misses cost less."
        )
    return scale


def blends_grid(contest: Contest, record: Record) -> Grid:
    return Grid(
        "Three ways to combine the forecasts",
        ["forecast", "error (Brier score)", "against the plain mean"],
        [
            [
                PLAIN_NAMES[each.name],
                f"{each.brier:.6f}",
                _gain(each.gain_percent) if each.baseline else "–",
            ]
            for each in (contest.consensus, contest.wsu, contest.mean)
        ],
        note=f"{_scale(record)} {WHAT_THEY_ARE}",
    )


def members_grid(members: Sequence[Scored]) -> Grid:
    return Grid(
        "The consensus's members",
        ["member", "Brier", "difference", "95% interval"],
        [[member.name, *_scores(member, member.name == MEAN)] for member in members],
        note="Each is compared with the plain mean. Picking the best afterwards flatters it.",
        ranges=(3,),
    )


def _scores(scored: Scored, is_baseline: bool) -> list[str]:
    if is_baseline:
        return [f"{scored.brier:.6f}", "baseline", ""]
    interval = _interval(scored.interval, len(scored.played.losses))
    return [f"{scored.brier:.6f}", formats.signed(scored.difference), interval]


def strategies_grid(strategies: Sequence[Scored]) -> Grid:
    """Each baseline must come just before those that are compared with it."""
    return Grid(
        "Other rules",
        ["rule", "truthful", "Brier", "difference", "95% interval"],
        [
            [
                formats.learner(scored.name, scored.parameters),
                formats.yes_no(scored.truthful) or ("" if scored.baseline is None else "unknown"),
                *_scores(scored, scored.baseline is None),
            ]
            for scored in strategies
        ],
        note="Lower is better. Each is compared with the baseline above it. Under a truthful rule, "
        "honest forecasts earn the most weight. η is how fast a rule learns, and γ how often it "
        "hires at random. A hiring rule pays for one forecast per event, and a panel for one per "
        "seat at most.",
        ranges=(4,),
    )


def hindsight_grid(hindsight: Hindsight, mean: Scored, shown: Callable[[str], str] = str) -> Grid:
    """It gives no Brier score, which beside a name would be taken for that forecaster's own."""
    parts = [f"{weight:.0%} {shown(name)}" for name, weight in hindsight.best_blend.items()]
    blend = ", ".join(parts[:3]) + (f" and {len(parts) - 3} more" if len(parts) > 3 else "")
    best = shown(hindsight.best_forecaster)
    plans = {
        f"copy one forecaster ({best})": hindsight.best_forecaster_brier,
        f"mix in fixed parts ({blend})": hindsight.best_blend_brier,
    }
    gaps = paired(np.array(list(plans.values())), np.array(mean.brier)).tolist()
    return Grid(
        "Only with hindsight: not a ranking",
        ["a plan picked after seeing every outcome", "error against the plain mean"],
        [[plan, _gain(mean.as_gain(gap))] for plan, gap in zip(plans, gaps, strict=True)],
        note="Nobody could have picked these in advance. Each plan covers every event, with the "
        "plain mean standing in for anyone absent, so it favours those who answered many.",
    )


def leaderboard_grid(leaderboard: Leaderboard, most: int | None = None) -> Grid:
    standings, by_total = leaderboard.standings, leaderboard.rank_by == "total"
    notes = [
        "Relative is a forecaster's error less the average error of everyone on the same events, "
        "so below zero is good. Total adds that up over their events. The rank goes by "
        f"{'total' if by_total else 'relative'}. Brier is their own error, which is lower for "
        "those who took easier events. Weight is their part of all credit, which good forecasts "
        "win and poor ones lose."
    ]
    if leaderboard.is_over_time:
        notes.append(
            "Each forecast counts for as long as it stood, and time is how much of an event's span "
            "that was. Weight goes by the forecasts at the lock."
        )
    if any(standing.compared < standing.events for standing in standings):
        notes.append("An event that only one person answered does not count towards a rank.")
    if any(standing.rank is None for standing in standings):
        notes.append(f"A rank takes {formats.count(leaderboard.min_events, 'shared event')}.")
    if leaderboard.assumes_independence:
        notes.append("Most events closed together, so the ranges may be too narrow.")
    if leaderboard.prize:
        notes.append(leaderboard.prize.to_dict()["text"])
    if most and len(standings) > most:
        notes.append(f"{named('leaderboard_out', 'FILE')} saves all {len(standings):,}.")
    header = ["#", "forecaster", "relative", "95% range", "total", "Brier", "events"]
    return Grid(
        "Leaderboard",
        [
            *header,
            *(["time"] if leaderboard.is_over_time else []),
            "weight",
            *(["prize"] if leaderboard.prize else []),
        ],
        [
            [
                str(standing.rank or "–"),
                standing.forecaster,
                formats.signed(standing.relative_brier) if standing.compared else "–",
                _interval(standing.interval, standing.compared),
                formats.signed(standing.total_relative_brier, 2) if standing.compared else "–",
                f"{standing.brier:.4f}",
                f"{standing.events:,}",
                *(
                    []
                    if standing.time_covered is None
                    else [formats.percent(standing.time_covered)]
                ),
                formats.percent(standing.weight),
                *([] if standing.prize is None else [f"{standing.prize:,.2f}"]),
            ]
            for standing in standings[:most]
        ],
        words=(1,),
        note=" ".join(notes),
        ranges=(3,),
    )


def dropped_grid(dropped: Mapping[str, int], *, over_time: bool = False) -> Grid:
    rows = [[DROP_REASONS[reason], f"{number:,}"] for reason, number in dropped.items()]
    note = ""
    if over_time and dropped.keys() & {"superseded", "withdrawn"}:
        note = "The leaderboard does count a replaced or withdrawn forecast, while it stood."
    return Grid("What was not scored", ["reason", "forecasts"], rows, note=note)
