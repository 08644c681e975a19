"""The simulator's results, as a table and a plot."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from truecast.reporting import formats
from truecast.reporting.formats import Grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_Results: TypeAlias = Sequence[Mapping[str, Any]]


def _row(result: Mapping[str, Any], *figures: str) -> list[str]:
    return [
        formats.learner(result["learner"], result["parameters"]),
        formats.horizon(result["horizon"]),
        *(formats.figure(result[name]) for name in figures),
    ]


def regret_grid(results: _Results) -> Grid:
    first = results[0]
    return Grid(
        f"Simulated regret: {first['experts']} experts, "
        + formats.count(first["replicates"], "replicate"),
        ["learner", "horizon", "regret", "standard error", "proved bound"],
        [_row(result, "regret", "standard_error", "bound") for result in results],
        note="Regret is the learner's expected loss less the best single expert's.",
    )


def selfish_grid(results: _Results) -> Grid:
    figures = ("regret", "belief_regret", "belief_standard_error")
    return Grid(
        f"Selfish play on simulated beliefs: {results[0]['experts']} experts",
        ["learner", "horizon", "regret", "belief regret", "±", "mean lie", "largest lie"],
        [_row(result, *figures, "mean_distortion", "max_distortion") for result in results],
        note="Regret is against the best expert's reports, and belief regret against the best "
        "expert's beliefs; ± is its standard error. A lie is the distance from belief to report.",
    )


def plot_regrets(labels: Sequence[str], results: _Results) -> "Figure":
    """`results` holds each label's horizons in turn."""
    from truecast.reporting.figures import canvas, legend

    each = len(results) // len(labels)
    with canvas() as (figure, axes):
        for number, label in enumerate(labels):
            own = sorted(results[number * each :][:each], key=lambda result: result["horizon"])
            horizons, regrets = ([result[key] for result in own] for key in ("horizon", "regret"))
            (line,) = axes.plot(horizons, regrets, "o-", markersize=4, label=label)
            errors = [2 * (result["standard_error"] or 0) for result in own]
            axes.errorbar(horizons, regrets, errors, fmt="none", color=line.get_color())
            if all(result.get("bound") for result in own):
                bounds = [result["bound"] for result in own]
                axes.plot(horizons, bounds, "_:", color=line.get_color(), linewidth=1)
        positive = all(result["regret"] > 0 for result in results)
        axes.set(xscale="log", yscale="log" if positive else "symlog", xlabel="horizon")
        axes.set(ylabel="regret", title="Simulated regret ± 2 standard errors; bounds dotted")
        legend(axes)
    return figure
