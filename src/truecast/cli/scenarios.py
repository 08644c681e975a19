"""The options that choose a sequence of losses."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from truecast.cli.options import count, option, switch
from truecast.core.checks import whole_number
from truecast.core.errors import InputError
from truecast.core.numbers import read_number, split_numbers
from truecast.reporting import terminal

if TYPE_CHECKING:
    from truecast.simulation.scenarios import Scenario

_KINDS = "bernoulli, fractional, constant, lower-bound, freeman, adaptive"

Losses = Annotated[
    str | None,
    option(
        "KIND|FILE", f"{_KINDS}, or a table with a column for each expert. By default the first."
    ),
]
Experts = Annotated[int | None, count("The number of experts: by default 2, or 50 for freeman.")]
Means = Annotated[
    list[str] | None,
    option("A,B,...", "Mean losses: by default 0.4 then 0.6s, or 0 then 1s for constant."),
]
Redraw = Annotated[bool, switch("--redraw", "Draw random losses afresh for each replicate.")]


def scenarios_for(
    kind: str | None,
    horizons: list[int] | None,
    experts: int | None,
    means: list[str] | None,
    seed: int,
) -> list["Scenario"]:
    from truecast.simulation import scenarios

    kind, lengths = kind or "bernoulli", horizons or [10**5]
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
    elif kind == "freeman":
        given = {} if experts is None else {"n_experts": experts}
        made = [scenarios.Freeman(**given, horizon=n, seed=seed) for n in horizons or [2500]]
    elif kind == "adaptive":
        n_experts = 2 if experts is None else experts
        made = [scenarios.AgainstTheLeader(n_experts, rounds) for rounds in horizons or [2500]]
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
    what = "a number for --means, as in 0.4,0.6"
    return [float(read_number(mean, what)) for text in texts for mean in split_numbers(text)]


def _recorded(path: Path, horizons: list[int] | None) -> list["Scenario"]:
    from truecast.simulation.scenarios import Recorded
    from truecast.tables.losses import read_losses

    if not path.exists():
        raise InputError(f"--losses must be {_KINDS} or a file, not '{path}'")
    table, warnings = read_losses(path)
    for warning in warnings:
        terminal.warn(warning)
    rounds = Recorded(table).horizon
    lengths = [whole_number(f"a horizon for {path}", n, 1, rounds) for n in horizons or [rounds]]
    return [Recorded(table[:length]) for length in lengths]
