"""`truecast lower-bound`."""

from typing import Annotated

import typer

from truecast.cli.options import (
    Json,
    Overwrite,
    ReportPage,
    Scheduler,
    Seed,
    Threads,
    as_keywords,
    count,
    option,
    rate,
)
from truecast.cli.output import present, progress_display


def lower_bound(
    horizon: Annotated[list[int] | None, count("Rounds: by default 1e4 to 1e8. Repeats.")] = None,
    tuning: Annotated[
        list[str] | None, option("corner|freeman|sqrt", "By default, all three. Repeats.")
    ] = None,
    eta: Annotated[float | None, rate("With --gamma, in place of a tuning.")] = None,
    gamma: Annotated[float | None, rate("With --eta.")] = None,
    replicates: Annotated[int | None, count("By default 256, falling to 8 as T grows.")] = None,
    search: Annotated[
        bool | None,
        typer.Option(
            "--search/--no-search",
            help="Find the best tunings and the worst cases, which takes minutes. "
            "A report, or a call with no options, makes a shorter search by default.",
        ),
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
    scheduler: Scheduler = None,
    report: ReportPage = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Reproduce WSU-UX's T^(2/3) lower bound, lemma by lemma."""
    keywords = as_keywords(locals())

    from truecast.research.lower_bound.study import reproduce

    with progress_display() as progress:
        result = reproduce(**keywords, progress=progress)
    present(result, as_json, report)
