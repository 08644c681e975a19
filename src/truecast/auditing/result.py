"""What an audit found, as JSON and as a plot."""

from collections.abc import Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import numpy as np

from truecast.auditing.best_responses import Situation
from truecast.auditing.search import Lie
from truecast.core.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
        self.situations_searched = len(situations)
        self.lie_found = lies is not None
        #: In expected probability of selection.
        self.max_gain = lies[0].response.gain if lies else 0.0
        #: The greatest distance from a belief to its best report.
        self.max_distortion = lies[1].response.distortion if lies else 0.0
        #: The lie with `max_gain`, and the one with `max_distortion`. None if there is none.
        self.witness = _witness(lies[0]) if lies else None
        self.distortion_witness = _witness(lies[1]) if lies else None
        self._situations = [lie.situation for lie in lies] if lies else [situations[0]]

    def replay(self, report: float) -> float:
        """Run the real update again, in the situation of `witness`.

        Args:
            report: What the expert says this time.

        Returns:
            The expert's expected chance of selection, by the witness's belief.
        """
        if self.witness is None:
            raise InputError("no lie was found, so there is no witness to replay")
        return self._situations[0].expected(report, self.witness["belief"])

    def to_dict(self) -> dict[str, Any]:
        """Return one of the results that `truecast audit --json` prints."""
        return deepcopy({name: x for name, x in vars(self).items() if not name.startswith("_")})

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


def _witness(lie: Lie) -> dict[str, Any]:
    belief, report, honest, best = lie.response
    payoffs = {"honest_payoff": honest, "lying_payoff": best}
    return {"belief": belief, "report": report, **payoffs, **lie.situation.describe()}


def plot_audits(audits: Sequence[Audit]) -> "Figure":
    """Best report against belief, in each witness's situation."""
    from truecast.reporting.colours import GREY
    from truecast.reporting.figures import canvas, legend

    beliefs = np.linspace(0, 1, 81)
    with canvas(2, height=4.2) as (figure, panels):
        for axes, which, title in zip(panels, (0, -1), ("gains most", "strays most"), strict=True):
            axes.plot([0, 1], [0, 1], color=GREY, linewidth=5, alpha=0.3, label="honest")
            for number, each in enumerate(audits):
                situation = each._situations[which]  # noqa: SLF001 (this module's own class)
                reports = [situation.respond(belief).report for belief in beliefs.tolist()]
                axes.plot(beliefs, reports, label=each.learner, gid=f"audit-{number}")
            axes.set(title=f"Where a lie {title}", xlabel="belief", ylabel="best report")
        legend(panels[1])
    return figure
