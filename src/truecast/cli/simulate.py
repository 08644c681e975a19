"""`truecast simulate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from truecast.cli.shared import (
    Json,
    Plot,
    Scheduler,
    Seed,
    Threads,
    count,
    option,
    print_json,
    progress_display,
)
from truecast.core.checks import whole_number
from truecast.core.errors import InputError
from truecast.core.progress import Progress

if TYPE_CHECKING:
    from truecast.simulation.scenarios import Scenario


def simulate(
    learners: Annotated[
        list[str], typer.Argument(metavar="LEARNER...", help="NAME or NAME:eta=0.08,gamma=0.4.")
    ],
    losses: Annotated[
        str | None,
        option(
            "KIND|FILE",
            "bernoulli (the default), fractional, constant, lower-bound, or a table with a column "
            "for each expert.",
        ),
    ] = None,
    horizon: Annotated[
        list[int] | None, count("Rounds: by default 1e5, or 200 with --selfish. Repeats.")
    ] = None,
    experts: Annotated[int | None, count("The number of experts: by default 2.")] = None,
    means: Annotated[
        list[str] | None,
        option("A,B,...", "Mean losses: by default 0.4 then 0.6s, or 0 then 1s for constant."),
    ] = None,
    replicates: Annotated[int | None, count("By default 64, or 4 with --selfish.")] = None,
    anytime: Annotated[
        bool, typer.Option("--anytime", help="Use the form for an unknown horizon.")
    ] = False,
    selfish: Annotated[
        bool, typer.Option("--selfish", help="Experts hold simulated beliefs, and choose reports.")
    ] = False,
    behaviour: Annotated[str | None, option("best|honest", "With --selfish.")] = None,
    loss: Annotated[str | None, option("squared|absolute", "With --selfish.")] = None,
    reputation: Annotated[str | None, option("probability|weight", "With --selfish.")] = None,
    seed: Seed = 0,
    threads: Threads = None,
    scheduler: Scheduler = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Measure learners' regret on a sequence of losses."""
    from truecast.learners.registry import choose_learner
    from truecast.reporting import regrets, terminal
    from truecast.simulation import engine, workers

    choices = list(map(choose_learner, learners))
    selfish_options = _given(behaviour=behaviour, loss=loss, reputation=reputation)
    other_options = _given(losses=losses, means=means, anytime=anytime, scheduler=scheduler)
    if misfits := list(other_options if selfish else selfish_options):
        raise InputError(
            f"--{misfits[0]} {'does not apply with' if selfish else 'needs'} --selfish"
        )
    if plot:
        from truecast.reporting import figures

        figures.check_image(plot, losses)
    with progress_display() as progress:
        if selfish:
            selfish_options |= {} if replicates is None else {"replicates": replicates}
            results = _selfish(learners, experts, horizon or [200], seed, progress, selfish_options)
        else:
            scenarios = _scenarios(losses or "bernoulli", horizon, experts, means, seed)
            runs = [(choice, scenario) for choice in choices for scenario in scenarios]
            replicates = engine.DEFAULT_REPLICATES if replicates is None else replicates
            with workers.workers(threads, scheduler, progress) as crew:
                finished = engine.simulate_all(runs, replicates, seed, anytime, crew)
            results = [result.to_dict() for result in finished]
    if as_json:
        print_json({"results": results})
    else:
        terminal.show(regrets.selfish_grid(results) if selfish else regrets.regret_grid(results))
    if plot:
        figures.save(regrets.plot_regrets(learners, results), plot)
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
    from truecast.auditing.selfish_play import simulate_selfish, simulated_beliefs

    n_experts = whole_number("experts", 2 if experts is None else experts, 2)
    worlds = [simulated_beliefs(n_experts, rounds, seed) for rounds in horizons]
    return [
        simulate_selfish(learner, *world, seed=seed, progress=progress, **options).to_dict()
        for learner in learners
        for world in worlds
    ]


def _scenarios(
    kind: str, horizons: list[int] | None, experts: int | None, means: list[str] | None, seed: int
) -> list["Scenario"]:
    from truecast.simulation import scenarios

    lengths = horizons or [10**5]
    made: list[Scenario]
    if kind == "constant":
        made = [scenarios.Constant(_means(means, experts, 0, 1), rounds) for rounds in lengths]
    elif kind in ("bernoulli", "fractional"):
        family = scenarios.Bernoulli if kind == "bernoulli" else scenarios.Fractional
        made = [family(_means(means, experts, 0.4, 0.6), rounds, seed) for rounds in lengths]
    elif means:
        raise InputError("--means applies to bernoulli, fractional and constant losses")
    elif kind == "lower-bound":
        made = list(map(scenarios.LowerBound, lengths))
    else:
        made = _recorded(Path(kind), horizons)
    if experts not in (None, made[0].n_experts):
        raise InputError(f"--experts is {experts}, but these losses are for {made[0].n_experts}")
    return made


def _means(texts: list[str] | None, experts: int | None, best: float, rest: float) -> list[float]:
    from truecast.learners.rule import MAX_EXPERTS

    if not texts:
        n_experts = whole_number("experts", 2 if experts is None else experts, 2, MAX_EXPERTS)
        return [best] + [rest] * (n_experts - 1)
    try:
        return [float(mean) for text in texts for mean in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"--means must be numbers such as 0.4,0.6, not {texts}") from None


def _recorded(path: Path, horizons: list[int] | None) -> list["Scenario"]:
    from truecast.reporting import terminal
    from truecast.simulation.scenarios import Recorded
    from truecast.tables.losses import read_losses

    if not path.exists():
        raise InputError(
            f"--losses must be bernoulli, fractional, constant, lower-bound or a file, not '{path}'"
        )
    table, warnings = read_losses(path)
    for warning in warnings:
        terminal.warn(warning)
    rounds = Recorded(table).horizon
    lengths = [whole_number(f"a horizon for {path}", n, 1, rounds) for n in horizons or [rounds]]
    return [Recorded(table[:length]) for length in lengths]
