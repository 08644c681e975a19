"""What is listed in public_surface.txt is promised for good. Lines are added, and never removed."""

import dataclasses
import inspect

import typer
from conftest import CASES, PUBLIC_NAMES, ROOT, client_for

import truecast as tc
from truecast.cli.main import app
from truecast.learners.registry import LEARNERS
from truecast.lower_bound.tuning import BestTuning

#: Keys under these are the user's own names, or depend on the rule.
OPAQUE = {"hired", "best_blend", "state", "if_outcome", "slopes"}


def arguments(label, function):
    for position, (name, each) in enumerate(inspect.signature(function).parameters.items()):
        place = f" at {position}" * (each.kind == each.POSITIONAL_OR_KEYWORD)
        if name != "self":
            yield f"{label}({name}{place}{', optional' * (each.default is not each.empty)})"


def members(label, thing):
    for name in dir(thing):
        if not name.startswith("_") and not hasattr((), name):
            yield f"{label}.{name}"
            if inspect.isroutine(member := getattr(thing, name)):
                yield from arguments(f"{label}.{name}", member)


def python_names():
    backtest, reproduction = tc.backtest(example=True, learner="wsu"), tc.reproduce(100, "sqrt")
    results = [backtest, backtest.verdict, backtest.advice, tc.forecast(CASES / "open.csv")]
    results += [reproduction, reproduction.runs[0]]
    results += [reproduction.runs[0].statements["claim-1"], tc.audit("wsu", history=0)]
    results += [tc.simulate("wsu", [[0, 1]]), tc.simulate_selfish("wsu", [[0, 1]], [1])]
    results += [tc.worst_case("wsu", 2, 1)]
    built = [*(kind(2, horizon=100) for kind in LEARNERS), tc.Construction(100, 0.1, 0.4)]
    for thing in (*results, *built, tc.Programme):
        yield from members(getattr(thing, "__name__", type(thing).__name__), thing)
    public = {f"tc.{name}": getattr(tc, name) for name in PUBLIC_NAMES}
    public |= {f"tc.scenarios.{n}": getattr(tc.scenarios, n) for n in tc.scenarios.__all__}
    not_built_by_users = (*map(type, results), tc.InputError, tc.Programme, tc.scenarios)
    for name, thing in public.items():
        yield name
        if thing not in not_built_by_users:
            yield from arguments(name, thing)


def flags(label, command):
    """A script gives an argument by its place, so the placeholder in `--help` is free to change."""
    yield label
    positional = [each for each in command.params if each.param_type_name == "argument"]
    for position, each in enumerate(positional):
        for optional in [""] if each.required else ["", ", optional"]:  # It may still be given.
            yield f"{label} (argument {position}{optional})"
            if each.nargs < 0:
                yield f"{label} (argument {position} and on{optional})"
    for each in command.params:
        if each not in positional:
            yield from (f"{label} {word}" for word in (*each.opts, *each.secondary_opts))
    for name, inner in getattr(command, "commands", {}).items():
        yield from flags(f"{label} {name}", inner)


def keys(label, value):
    if isinstance(value, list):
        for each in value:
            yield from keys(label, each)
    elif isinstance(value, dict):
        for key, each in value.items():
            yield f"{label}.{key}"
            if key not in OPAQUE:
                yield from keys(f"{label}.{key}", each)


def json_keys(cli, tmp_path):
    (tmp_path / "w").write_text("forecaster,report,wager\na,1,1\n")
    (tmp_path / "f").write_text("a,b\n0.2,0.4\n")
    (tmp_path / "d").write_text("a,b,outcome,submitted_at,locks_at\n0.2,0.4,1,0,1\n")
    (tmp_path / "fees").write_text("forecaster,price\na,1\nb,2\n")
    (tmp_path / "i").write_text("event,forecaster,probability\nf,b,0.4\n")
    commands = """backtest --example --members; forecast f; learners; wager w --outcome no
        backtest d --over-time --frontier --prices fees --error-cost 9 --prize 5
        audit exp3 --lookahead 2; audit hedge --pool; simulate wsu --horizon 9
        simulate wsu --selfish --horizon 1; simulate wsu --horizon 9 --checkpoints 1
        sweep wsu --horizon 9 --eta 0.1; worst-case wsu --horizon 9
        lower-bound --horizon 100; pool create p; pool join p a b; pool open p e
        pool report p e a 1; pool stakes p a; pool lock p e; pool resolve p e no; pool standings p
        pool events p; pool history p a; pool leave p a; pool token p; pool export p t; pool log p l
        pool verify l; pool prize p 5; pool open p f; pool report p f b 1; pool forecast p
        pool amend p f --title T; pool withdraw p f b; pool import p i; pool backup p c
        pool restore c p"""
    for command in commands.replace("\n", ";").split(";"):
        words = command.split()
        label = " ".join(words[: 1 + (words[0] == "pool")])
        yield from keys(f"json {label} ", cli(command, "--json").json)
    yield from (f"json lower-bound .best_tunings.{f.name}" for f in dataclasses.fields(BestTuning))


def routes(pool):
    with client_for(pool, public=True) as client:
        described = client.get("/openapi.json").json()
    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            label = f"{method.upper()} {path}"
            yield label
            yield from (f"{label} ?{each['name']}" for each in operation.get("parameters", ()))
            if body := operation.get("requestBody"):
                schema = body["content"]["application/json"]["schema"]["$ref"].split("/")[-1]
                fields = described["components"]["schemas"][schema]["properties"]
                yield from (f"{label} .{field}" for field in fields)


def test_the_public_surface_is_exactly_what_was_promised(cli, tmp_path):
    present = {*python_names(), *flags("truecast", typer.main.get_command(app))}
    present |= {*json_keys(cli, tmp_path), *routes(tmp_path / "p")}
    (tmp_path / "public_surface.txt").write_text("".join(f"{line}\n" for line in sorted(present)))
    promised = set((ROOT / "tests" / "public_surface.txt").read_text().splitlines())
    assert sorted(promised - present) == [], "these were promised, and are gone"
    assert sorted(present - promised) == [], f"to promise these, copy the list from {tmp_path}"
