"""`truecast learners`."""

from truecast.cli.shared import Json, print_json


def learners(as_json: Json = False) -> None:
    """List the learners and their guarantees."""
    from truecast.learners.registry import RULES
    from truecast.mechanisms.registry import can_backtest, can_run_live
    from truecast.reporting import terminal
    from truecast.reporting.formats import Grid, yes_no

    entries = [
        {
            "name": rule.name,
            "feedback": rule.feedback,
            "truthful": rule.truthful,
            "bound": rule.guarantee,
            "parameters": [parameter.name for parameter in rule.parameters],
            "valid": rule.valid_range,
            "needs_horizon": rule.needs_horizon,
            "backtest": can_backtest(rule),
            "live": can_run_live(rule),
            "source": rule.source,
        }
        for rule in RULES.values()
    ]
    if as_json:
        return print_json({"learners": entries})
    rows = [
        [
            rule.name,
            "hires" if rule.bandit else "blends",
            yes_no(rule.truthful),
            rule.guarantee,
            ", ".join(place for place in ("backtest", "live") if entry[place]),
        ]
        for rule, entry in zip(RULES.values(), entries, strict=True)
    ]
    header = ["learner", "job", "truthful", "regret bound", "in a pool"]
    note = (
        "K experts, T rounds. Truthful means that honesty maximises the expected chance of being "
        "selected in the next round. Start with wsu to blend, and chord-exp3 to hire."
    )
    return terminal.show(Grid("Learners", header, rows, range(len(header)), note))
