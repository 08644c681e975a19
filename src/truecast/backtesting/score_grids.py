"""The backtest's tables, as text for the terminal and the page."""

from collections.abc import Mapping, Sequence

from truecast.backtesting.contest import MEAN, RANDOM_HIRE, Scored
from truecast.backtesting.hindsight import Hindsight
from truecast.backtesting.leaderboard import Leaderboard
from truecast.backtesting.replay import HIRING_REPLICATES
from truecast.reporting import formats
from truecast.reporting.formats import Grid
from truecast.tables.record import DROP_REASONS


def strategies_grid(strategies: Sequence[Scored]) -> Grid:
    def row(scored: Scored) -> list[str]:
        unknown = "cannot tell" if scored.baseline else ""
        return [
            formats.learner(scored.name, scored.parameters),
            formats.yes_no(scored.truthful),
            f"{scored.brier:.6f}",
            formats.signed(scored.difference) or "baseline",
            formats.interval(scored.interval) or unknown,
        ]

    blends, hirers = (
        [scored for scored in strategies if name in (scored.name, scored.baseline)]
        for name in (MEAN, RANDOM_HIRE)
    )
    return Grid(
        "Strategies",
        ["strategy", "truthful", "Brier", "difference", "95% interval"],
        [row(scored) for scored in (*blends, *hirers)],
        words=(0, 1),
        note="Lower is better. Each is compared with the baseline above it. A hiring rule pays for "
        f"one forecast per event; its score is a mean over {HIRING_REPLICATES} runs of the draws.",
    )


def hindsight_grid(hindsight: Hindsight) -> Grid:
    parts = [f"{weight:.0%} {name}" for name, weight in hindsight.best_blend.items()]
    blend = ", ".join(parts[:3]) + (f" and {len(parts) - 3} more" if len(parts) > 3 else "")
    return Grid(
        "In hindsight",
        ["benchmark", "who", "Brier"],
        [
            [
                "best forecaster",
                hindsight.best_forecaster,
                f"{hindsight.best_forecaster_brier:.6f}",
            ],
            ["best fixed blend", blend, f"{hindsight.best_blend_brier:.6f}"],
        ],
        words=(0, 1),
        note="Picked knowing every outcome, so nobody could have used them. The mean stands in for "
        "anyone absent.",
    )


def leaderboard_grid(leaderboard: Leaderboard, most: int | None = None) -> Grid:
    standings = leaderboard.standings
    notes = [
        "Relative is a forecaster's Brier score less the mean of all who answered those events."
    ]
    if any(standing.rank is None for standing in standings):
        notes.append(f"Those with fewer than {leaderboard.min_events} events are not ranked.")
    if leaderboard.assumes_independence:
        notes.append("There are too few lock times to allow for correlation in these intervals.")
    if most and len(standings) > most:
        notes.append(f"The other {len(standings) - most:,} are in the report and the JSON.")
    return Grid(
        "Leaderboard",
        ["#", "forecaster", "relative", "95% interval", "Brier", "events", "cover", "weight"],
        [
            [
                str(standing.rank or "–"),
                standing.forecaster,
                formats.signed(standing.relative_brier),
                formats.interval(standing.interval),
                f"{standing.brier:.4f}",
                f"{standing.events:,}",
                f"{standing.coverage:.0%}",
                formats.percent(standing.weight),
            ]
            for standing in standings[:most]
        ],
        words=(1,),
        note=" ".join(notes),
    )


def dropped_grid(dropped: Mapping[str, int]) -> Grid:
    rows = [[DROP_REASONS[reason], f"{number:,}"] for reason, number in dropped.items()]
    return Grid("What was dropped", ["reason", "forecasts"], rows)
