"""What an audit found, as JSON and as a plot."""

from collections.abc import Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import numpy as np

from truecast.core.errors import InputError
from truecast.questions.yes_no import YES_NO
from truecast.reporting.charts import GREY
from truecast.research.auditing.best_responses import Situation
from truecast.research.auditing.quantile_lies import BELIEFS, respond
from truecast.research.auditing.search import Lie
from truecast.research.auditing.three_options import Curves, triangle
from truecast.research.auditing.three_values import THREE_VALUES

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

VERDICTS = {
    "lie": "lie found",
    "not_affine": "no lie found, but not affine",
    "ignores_reports": "no lie found: ignores reports",
    "weak": "no lie found: weakly truthful",
    "strict": "no lie found: strictly truthful",
}


class Audit:
    """The result of a search. Finding no lie is evidence, not proof."""

    def __init__(
        self,
        learner: str,
        parameters: dict[str, float],
        situations: Sequence[Situation],
        lies: tuple[Lie, Lie] | None,
        warnings: Sequence[str] = (),
    ) -> None:
        self.learner, self.parameters, self.warnings = learner, parameters, list(warnings)
        #: The kind of question. With options, a witness's belief and report are lists of three.
        self.kind = situations[0].question.kind
        self.situations_searched = len(situations)
        self.lie_found = lies is not None
        #: How far any payoff strays from c − s·(own loss). It is 0 if rounding could explain it.
        self.max_bend = max(each.shape.bend for each in situations)
        self.affine = not self.max_bend
        #: A key of `VERDICTS`.
        self.verdict = "lie" if lies else _verdict_without_a_lie(situations)
        #: In expected probability of selection.
        self.max_gain = lies[0].response.gain if lies else 0.0
        #: The greatest distance from a belief to its best report.
        self.max_distortion = lies[1].response.distortion if lies else 0.0
        #: The lie with `max_gain`, and the one with `max_distortion`. None if there is none.
        self.witness = _witness(lies[0]) if lies else None
        self.distortion_witness = _witness(lies[1]) if lies else None
        #: For a panel of several seats, a second audit: of someone who wants only to hold one.
        self.hired_at_all: Audit | None = None
        self._situations = [lie.situation for lie in lies] if lies else [situations[0]]

    def replay(self, report: float | Sequence[float]) -> float:
        """Run the real update again, in the situation of `witness`.

        Args:
            report: What the expert says this time.

        Returns:
            The expert's expected chance of selection, by the witness's belief.
        """
        if self.witness is None:
            raise InputError("no lie was found, so there is no witness to replay")
        situation = self._situations[0]
        said = situation.question.checked_report("the report", report)
        return situation.expected(said, self.witness["belief"])

    def to_dict(self) -> dict[str, Any]:
        """Return one of the results that `truecast audit --json` prints."""
        public = {name: x for name, x in vars(self).items() if not name.startswith("_")}
        return deepcopy(
            public | {"hired_at_all": self.hired_at_all and self.hired_at_all.to_dict()}
        )

    def plot(self) -> "Figure":
        """Return a figure of the best report against the belief."""
        return plot_audits([self])

    def __repr__(self) -> str:
        if not self.lie_found:
            return (
                f"<Audit of {self.learner}: no lie found in {self.situations_searched} situations>"
            )
        figures = f"strays {self.max_distortion:.3g}, gains {self.max_gain:.3g}"
        return f"<Audit of {self.learner}: a lie {figures}>"


def _verdict_without_a_lie(situations: Sequence[Situation]) -> str:
    if any(each.shape.bend for each in situations):
        return "not_affine"
    if all(each.shape.is_flat for each in situations):
        return "ignores_reports"
    return "weak" if any(each.shape.is_flat and each.is_early for each in situations) else "strict"


def _witness(lie: Lie) -> dict[str, Any]:
    belief, report, honest, best, truth = lie.response
    payoffs: dict[str, Any] = {"honest_payoff": honest, "lying_payoff": best}
    if truth:
        payoffs |= {"values": list(THREE_VALUES.outcomes), "honest_report": truth}
    return {"belief": belief, "report": report, **payoffs, **lie.situation.describe()}


def with_labels(audit: Audit, label: str) -> list[tuple[str, Audit]]:
    """The audit, and any second one that it holds."""
    second = [(f"{label}, to be hired at all", audit.hired_at_all)] if audit.hired_at_all else []
    return [(label, audit), *second]


def plot_audits(audits: Sequence[Audit]) -> "Figure":
    """Best report against belief, in each witness's situation. Each kind has a row."""
    from truecast.reporting.figures import canvas, legend

    searches = [search for each in audits for search in with_labels(each, each.learner)]
    kinds = list(dict.fromkeys(each.kind for each in audits))
    with canvas(2, height=4.2 * len(kinds), rows=len(kinds)) as (figure, panels):
        for kind, row in zip(kinds, np.reshape(panels, (-1, 2)), strict=True):
            draw = {YES_NO.kind: _on_a_line, THREE_VALUES.kind: _as_quantiles}.get(
                kind, _on_a_triangle
            )
            suffix = "" if kind == YES_NO.kind else f": {kind}"
            for axes, which, title in zip(row, (0, -1), ("gains most", "strays most"), strict=True):
                # Private to users, but this module's own.
                shown = [(label, x._situations[which]) for label, x in searches if x.kind == kind]  # noqa: SLF001
                draw(axes, shown)
                axes.set_title(f"Where a lie {title}{suffix}")
            legend(row[1])
    return figure


def _on_a_line(axes: "Axes", shown: Sequence[tuple[str, Situation]]) -> None:
    beliefs = np.linspace(0, 1, 81)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=5, alpha=0.3, label="honest")
    for number, (learner, situation) in enumerate(shown):
        reports = [situation.respond(belief).report for belief in beliefs.tolist()]
        axes.plot(beliefs, reports, label=learner, gid=f"audit-{number}")
    axes.set(xlabel="belief", ylabel="best report")


def _as_quantiles(axes: "Axes", shown: Sequence[tuple[str, Situation]]) -> None:
    axes.plot([0, 100], [0, 100], color=GREY, linewidth=5, alpha=0.3, label="honest")
    honest = THREE_VALUES.reports_from(BELIEFS).ravel()
    for number, (learner, situation) in enumerate(shown):
        best = np.ravel([respond(situation, belief).report for belief in BELIEFS])
        axes.plot(
            honest,
            best,
            "o",
            markersize=max(3, 9 - 3 * number),
            label=learner,
            gid=f"audit-{number}",
        )
    axes.set(xlabel="honest quantile", ylabel="best to report")


def _on_a_triangle(axes: "Axes", shown: Sequence[tuple[str, Situation]]) -> None:
    """A line runs from each belief to its best report."""
    beliefs, corners = triangle(8), np.array([[0, 0], [0.5, 0.75**0.5], [1, 0]])
    starts, gaps = beliefs @ corners, np.full((len(beliefs), 2), np.nan)
    axes.plot(*starts.T, "o", color=GREY, markersize=7, alpha=0.3, label="belief")
    for number, (learner, situation) in enumerate(shown):
        respond = Curves(situation).respond
        ends = np.array([respond(belief).report for belief in beliefs]) @ corners
        path = np.hstack([starts, ends, gaps]).reshape(-1, 2)
        marks: Any = {"markevery": slice(1, None, 3), "markersize": 3}
        axes.plot(*path.T, "o-", **marks, label=learner, gid=f"audit-{number}")
    for corner, lift, name in zip(corners, (-16, 8, -16), "abc", strict=True):
        axes.annotate(f"sure of {name}", corner, (0, lift), textcoords="offset points", ha="center")
    axes.set(aspect="equal", xlim=(-0.12, 1.12), ylim=(-0.12, 0.98))
    axes.set_axis_off()
