"""`truecast audit`."""

import sys
import traceback
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from truecast.cli.shared import Json, Plot, Seed, count, option, print_json, progress_display
from truecast.core.errors import InputError

if TYPE_CHECKING:
    from truecast.auditing.result import Audit


def audit(
    learners: Annotated[
        list[str],
        typer.Argument(metavar="LEARNER...", help="NAME, NAME:eta=0.1, or your own module:Class."),
    ],
    experts: Annotated[int, count("The number of experts.")] = 3,
    lookahead: Annotated[int, count("The liar plans for this many rounds on, up to 4.")] = 1,
    pool: Annotated[
        bool, typer.Option("--pool", help="Audit the pool: overlapping events, and absences.")
    ] = False,
    kind: Annotated[
        list[str] | None,
        option(
            "yes/no|choice|ordered",
            "The questions asked; the last two have three options. Repeats.",
        ),
    ] = None,
    seed: Seed = 0,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Search for a lie that pays, by running a rule's real update."""
    from truecast.auditing import audit as auditing
    from truecast.auditing.result import plot_audits
    from truecast.reporting import terminal

    if plot:
        from truecast.reporting import figures

        figures.check_image(plot)
    results = []
    with progress_display() as progress:
        for learner, each_kind in product(learners, dict.fromkeys(kind or ["yes/no"])):
            is_users = not auditing.names_a_rule(learner)
            if is_users:
                sys.path.insert(0, str(Path.cwd()))
            try:
                results.append(
                    auditing.audit(
                        learner,
                        experts=experts,
                        lookahead=lookahead,
                        pool=pool,
                        kind=each_kind,
                        seed=seed,
                        progress=progress,
                    )
                )
            except Exception as error:
                if not is_users or isinstance(error, InputError):
                    raise
                place = traceback.extract_tb(error.__traceback__)[-1]
                problem = f"{error!r} ({place.filename}, line {place.lineno})"
                raise InputError(f"running {learner} raised {problem}") from None
    for result in results:
        for warning in result.warnings:
            terminal.warn(f"{result.learner}: {warning}")
    if as_json:
        print_json({"results": [result.to_dict() for result in results]})
    else:
        _show(results)
    if plot:
        figures.save(plot_audits(results), plot)
    terminal.wrote(plot)


def _chances(report: float | list[float]) -> str:
    if isinstance(report, list):
        return f"({', '.join(map(_chances, report))})"
    return f"{report:.4g}"


def _show(results: list["Audit"]) -> None:
    from truecast.auditing.result import with_labels
    from truecast.reporting import formats, terminal

    searches = [
        search
        for each in results
        for search in with_labels(each, formats.learner(each.learner, each.parameters))
    ]
    rows = [
        [
            label,
            result.kind,
            "lie found" if result.lie_found else "no lie found",
            f"{result.max_distortion:.3g}",
            f"{result.max_gain:.3g}",
            f"{result.situations_searched:,}",
        ]
        for label, result in searches
    ]
    header = ["learner", "questions", "result", "largest distortion", "largest gain", "situations"]
    note = '"No lie found" is the result of a search, not a proof.'
    if all(result.kind == "yes/no" for result in results):
        note += " --kind choice and --kind ordered search reports over three options."
    if any(result.hired_at_all for result in results):
        note += (
            " A panel's first row is about expected seats. The chance of being hired at all stops "
            "at 1, so someone who is paid once, and is nearly sure of a seat, gains by caution."
        )
    terminal.show(formats.Grid("Audit", header, rows, (0, 1, 2), note))
    for label, result in searches:
        if lie := result.witness:
            kind = "" if result.kind == "yes/no" else f", {result.kind}"
            belief, report = _chances(lie["belief"]), _chances(lie["report"])
            terminal.say(
                f"{label}{kind}: expert {lie['expert']}, who holds "
                f"{lie['probabilities'][lie['expert']]:.3g} and believes {belief}, should report "
                f"{report}. That raises its expected chance of selection from "
                f"{lie['honest_payoff']:.7g} to {lie['lying_payoff']:.7g}."
            )
    if any(result.lie_found for _, result in searches):
        terminal.say("--json gives each witness in full, to replay.", "dim")
