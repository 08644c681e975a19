"""What a reproduction showed, in sentences: what held, and what failed and why."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from truecast.core.text import in_a_sentence
from truecast.reporting.formats import compact, count, horizon
from truecast.research.lower_bound.run import Run
from truecast.research.lower_bound.statements import Statement

_CONDITIONS = {
    "epsilon-1": "ε₁ ≤ 1",
    "epsilon-2": "ε₂ < 1",
    "equation-17": "T′ ≤ T/5, which is (17)",
    "equation-43": "inequality (43)",
    "lemma-30": "¾ exp(−ηT/40) + 2/T² ≤ ¼",
    "lemma-21": "ηT ≥ 400 ln T",
}
_TALLIED = {
    "holds": "held",
    "FAILS": "failed",
    "cannot tell": "could not be decided",
    "says nothing": "had a bound that says nothing at that T",
}


class Outcome(NamedTuple):
    #: How the main theorem fared.
    headline: str
    #: The count of every verdict.
    tally: str
    #: One line for each statement, tuning and cause.
    failures: list[str]
    #: What the failures mean for the paper. Empty if there are none.
    meaning: str


def verdict(statement: Statement) -> str:
    if statement.vacuous:
        return "says nothing"
    return {True: "holds", False: "FAILS", None: "cannot tell"}[statement.holds]


def cause(statement: Statement) -> str:
    """Which of its conditions a failed statement missed, if any."""
    unmet = [_CONDITIONS[condition] for condition in statement.unmet]
    if not statement.applies:
        also = f" Unmet as well: {in_a_sentence(unmet)}." if unmet else ""
        return f"The paper does not assert it for these rates.{also}"
    if not unmet:
        return "Every condition of its proof is met."
    start = statement.guaranteed_from
    when = f" At this tuning, the proof needs T ≥ {compact(start, 2)}." if start else ""
    return f"Unmet: {in_a_sentence(unmet)}.{when}"


def outcome(runs: Sequence[Run]) -> Outcome:
    failed = [
        (run, each) for run in runs for each in run.statements.values() if each.holds is False
    ]
    places = defaultdict(list)
    for run, each in failed:
        places[each.id, run.tuning, cause(each)].append(horizon(run.horizon))
    failures = [
        f"{_title(name)} fails for {tuning} at T = {in_a_sentence(horizons)}. {why}"
        for (name, tuning, why), horizons in places.items()
    ]
    meaning = _meaning([each for _, each in failed])
    return Outcome(_on_the_theorem(runs), _tally(runs), failures, meaning)


def _title(name: str) -> str:
    return name.replace("-", " ").capitalize()


def _on_the_theorem(runs: Sequence[Run]) -> str:
    theorems = [run.statements["theorem-7"] for run in runs]
    verdicts = Counter(map(verdict, theorems))
    if len(runs) == 1:
        result = _TALLIED[verdict(theorems[0])]
    elif verdicts["holds"] == len(runs):
        result = f"held in all {len(runs)} runs"
    else:
        result = in_a_sentence(
            [f"{_TALLIED[word]} in {count(n, 'run')}" for word, n in verdicts.items()]
        )
    return f"The paper's lower bound, regret ≥ T^(2/3)/200 (Theorem 7), {result}."


def _tally(runs: Sequence[Run]) -> str:
    verdicts = Counter(
        verdict(each) for run in runs for each in run.statements.values() if each.applies
    )
    parts = [f"{verdicts[word]} {said}" for word, said in _TALLIED.items() if verdicts[word]]
    checks = f"Of {verdicts.total()} checks of what the paper asserts for these rates"
    return f"{checks}, {in_a_sentence(parts)}."


def _meaning(failed: Sequence[Statement]) -> str:
    unexplained = {_title(each.id) for each in failed if each.applies and not each.unmet}
    if unexplained:
        return (
            f"No unmet condition explains {in_a_sentence(sorted(unexplained))}. A test on samples "
            "may err once in 1,000 checks, so try another seed. A failure that stays is a fault "
            "in truecast or in the paper."
        )
    if not failed:
        return ""
    return (
        "These failures do not refute the paper. It asserts each statement only for certain "
        "rates and a large enough T, and each failure lies outside those conditions."
    )
