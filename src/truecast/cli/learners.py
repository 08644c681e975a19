"""`truecast learners`."""

from typing import TYPE_CHECKING, Any

from truecast.cli.options import Json
from truecast.cli.output import print_json
from truecast.reporting import terminal
from truecast.reporting.formats import Grid, yes_no

if TYPE_CHECKING:
    from truecast.learners.rule import Rule


def _entry(rule: "Rule") -> dict[str, Any]:
    from truecast.mechanisms.registry import can_backtest, can_run_live

    return {
        "name": rule.name,
        "feedback": rule.feedback,
        "truthful": rule.truthful,
        "bound": rule.guarantee,
        "parameters": [parameter.name for parameter in rule.parameters],
        "levy": rule.takes_levy,
        "valid": rule.valid_range,
        "needs_horizon": rule.needs_horizon,
        "backtest": can_backtest(rule),
        "live": can_run_live(rule),
        "source": rule.source,
    }


def learners(as_json: Json = False) -> None:
    """List the learners and their guarantees."""
    from truecast.learners.registry import POOL_RULES, RULES

    entries, pool_only = (list(map(_entry, rules.values())) for rules in (RULES, POOL_RULES))
    if as_json:  # Apart, since a program may give each of `learners` to the simulator.
        return print_json({"learners": entries, "pool_only": pool_only})
    rows = [
        [
            entry["name"],
            "hires" if entry["feedback"] == "bandit" else "blends",
            yes_no(entry["truthful"]),
            entry["bound"],
            ", ".join(place for place in ("backtest", "live") if entry[place]),
        ]
        for entry in (*entries, *pool_only)
    ]
    header = ["learner", "job", "truthful", "regret bound", "in a pool"]
    note = (
        "K experts, T rounds. Truthful means that honesty maximises the expected chance of being "
        "selected in the next round, or on a panel, the expected seats. Start with wsu to blend, "
        "and panel:seats=2 to hire. Any rule that runs live takes a levy, alpha. In a backtest or "
        "a pool, those two have alpha=0.001 unless told otherwise."
    )
    return terminal.show(Grid("Learners", header, rows, range(len(header)), note))
