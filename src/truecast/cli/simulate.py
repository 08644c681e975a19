"""`truecast simulate`."""

from typing import Annotated, Any

from truecast.cli.options import (
    Json,
    Overwrite,
    Plot,
    Scheduler,
    Seed,
    Threads,
    count,
    option,
    switch,
)
from truecast.cli.output import print_json, progress_display
from truecast.cli.own_rules import Learners, own_rules
from truecast.cli.scenarios import Experts, Losses, Means, Redraw, scenarios_for
from truecast.core.checks import whole_number
from truecast.core.errors import InputError
from truecast.core.progress import Progress
from truecast.reporting import formats, terminal
from truecast.reporting.formats import Grid


def simulate(
    learners: Learners,
    losses: Losses = None,
    horizon: Annotated[
        list[int] | None,
        count(
            "Rounds: by default 1e5; 2,500 for freeman and adaptive; 200 with --selfish. Repeats."
        ),
    ] = None,
    experts: Experts = None,
    means: Means = None,
    redraw: Redraw = False,
    checkpoints: Annotated[
        int | None, count("Note regret and weights at so many rounds, for --plot or --json.")
    ] = None,
    replicates: Annotated[int | None, count("By default 64, or 4 with --selfish.")] = None,
    anytime: Annotated[bool, switch("--anytime", "Use the form for an unknown horizon.")] = False,
    selfish: Annotated[
        bool, switch("--selfish", "Experts hold simulated beliefs, and choose reports.")
    ] = False,
    behaviour: Annotated[str | None, option("best|honest", "With --selfish.")] = None,
    loss: Annotated[str | None, option("squared|absolute", "With --selfish.")] = None,
    reputation: Annotated[str | None, option("probability|weight", "With --selfish.")] = None,
    seed: Seed = 0,
    threads: Threads = None,
    scheduler: Scheduler = None,
    plot: Plot = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Measure learners' regret on a sequence of losses."""
    from truecast.files.outputs import PLOT, checked_output

    selfish_options = _given(behaviour=behaviour, loss=loss, reputation=reputation)
    other_options = _given(losses=losses, means=means, anytime=anytime, scheduler=scheduler)
    other_options |= _given(redraw=redraw, checkpoints=checkpoints is not None)
    if misfits := list(other_options if selfish else selfish_options):
        raise InputError(
            f"--{misfits[0]} {'does not apply with' if selfish else 'needs'} --selfish"
        )
    picture = checked_output(plot, PLOT, overwrite, [losses])
    with progress_display() as progress, own_rules(learners):
        if selfish:
            selfish_options |= {} if replicates is None else {"replicates": replicates}
            results = _selfish(learners, experts, horizon or [200], seed, progress, selfish_options)
        else:
            from truecast.learners.candidates import candidate_for
            from truecast.research.experiments.simulating import checkpoint_rounds, simulate_all
            from truecast.simulation.engine import DEFAULT_REPLICATES
            from truecast.simulation.runs import Run
            from truecast.simulation.workers import open_workers

            candidates = list(map(candidate_for, learners))
            scenarios = scenarios_for(losses, horizon, experts, means, seed)
            runs = [
                Run(candidate, each, checkpoint_rounds(checkpoints, each.horizon), anytime, redraw)
                for candidate in candidates
                for each in scenarios
            ]
            replicates = DEFAULT_REPLICATES if replicates is None else replicates
            with open_workers(threads, scheduler, progress) as workers:
                finished = simulate_all(runs, replicates, seed, workers)
            results = [result.to_dict() for result in finished]
    if as_json:
        print_json({"results": results})
    else:
        terminal.show(_selfish_grid(results) if selfish else _regret_grid(results))
    if picture:
        from truecast.reporting import figures
        from truecast.research.experiments.simulating import plot_paths, plot_regrets

        drawn = plot_paths(finished) if checkpoints else plot_regrets(learners, results)
        figures.save(drawn, picture)
    terminal.wrote(plot)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value}


def _selfish(
    learners: list[str],
    experts: int | None,
    horizons: list[int],
    seed: int,
    progress: Progress,
    options: dict[str, Any],
) -> list[dict[str, Any]]:
    from truecast.research.auditing.selfish_play import simulate_selfish, simulated_beliefs

    n_experts = whole_number("experts", 2 if experts is None else experts, 2)
    worlds = [simulated_beliefs(n_experts, rounds, seed) for rounds in horizons]
    return [
        simulate_selfish(learner, *world, seed=seed, progress=progress, **options).to_dict()
        for learner in learners
        for world in worlds
    ]


def _row(result: dict[str, Any], *figures: str) -> list[str]:
    return [
        formats.learner(result["learner"], result["parameters"]),
        formats.horizon(result["horizon"]),
        *(formats.figure(result[name]) for name in figures),
    ]


def _regret_grid(results: list[dict[str, Any]]) -> Grid:
    first = results[0]
    return Grid(
        f"Simulated regret: {first['experts']} experts, "
        + formats.count(first["replicates"], "replicate"),
        ["learner", "horizon", "regret", "standard error", "proved bound"],
        [_row(result, "regret", "standard_error", "bound") for result in results],
        note="Regret is the learner's expected loss less the best single expert's.",
    )


def _selfish_grid(results: list[dict[str, Any]]) -> Grid:
    figures = ("regret", "belief_regret", "belief_standard_error")
    return Grid(
        f"Selfish play on simulated beliefs: {results[0]['experts']} experts",
        ["learner", "horizon", "regret", "belief regret", "±", "mean lie", "largest lie"],
        [_row(result, *figures, "mean_distortion", "max_distortion") for result in results],
        note="Regret is against the best expert's reports, and belief regret against the best "
        "expert's beliefs; ± is its standard error. A lie is the distance from belief to report.",
    )
