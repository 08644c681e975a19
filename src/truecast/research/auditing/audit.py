"""Works out whom to audit, and in which situations."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from truecast.core.checks import one_of, whole_number
from truecast.core.errors import InputError
from truecast.core.progress import Progress, no_progress
from truecast.kernels.streams import checked_seed
from truecast.learners.candidates import Candidate, candidate_for
from truecast.learners.learner import Learner, is_compiled, rule_of
from truecast.learners.registry import POOL_RULES, choose, name_of
from truecast.mechanisms.registry import check_runnable, make_strategy
from truecast.mechanisms.tuning import Tuner
from truecast.questions.yes_no import YES_NO
from truecast.research.auditing import quantile_lies, search, three_options
from truecast.research.auditing.best_responses import MAX_LOOKAHEAD, Situation
from truecast.research.auditing.histories import LONGEST_HISTORY, Explorer
from truecast.research.auditing.overlaps import overlaps
from truecast.research.auditing.result import Audit
from truecast.research.auditing.three_values import THREE_VALUES, Audited

MAX_AUDITED_EXPERTS = 100
#: Rates that are not given are tuned for so few rounds, because large rates make lies visible.
HORIZON = 100
_SINGLE_PRECISION = 5e-7
QUESTIONS: dict[str, Audited] = {
    YES_NO.kind: YES_NO,
    **three_options.QUESTIONS,
    THREE_VALUES.kind: THREE_VALUES,
}


def audit(
    learner: Any,
    *,
    experts: int = 3,
    lookahead: int = 1,
    pool: bool = False,
    kind: str = "yes/no",
    history: int = LONGEST_HISTORY,
    seed: int | None = 0,
    progress: Progress | None = None,
    **parameters: float | None,
) -> Audit:
    """Search states, beliefs and rivals' reports for a lie that pays, by running the real update.

    Args:
        learner: A name, a learner, a class of your own, or "module:Class".
        experts: How many there are, unless `learner` is already built.
        lookahead: The liar cares for its chance of selection this many rounds on.
        pool: Audit the named rule as a pool runs it, with overlapping events and absences. A panel
            is always audited so.
        kind: The questions asked: "yes/no"; "choice" or "ordered", with three options; or "number",
            with three quantiles and a range.
        history: How many rounds past the learner's present state the search may go.
        seed: Fixes the search.
        progress: Called with (task, done, total) as the work goes on.
        **parameters: The rule's own, such as `eta`.

    Returns:
        A verdict and, if a lie was found, witnesses that can be replayed.

    >>> audit("wsu").lie_found, audit("hedge").lie_found
    (False, True)
    """
    experts = whole_number("experts", experts, 2, MAX_AUDITED_EXPERTS)
    lookahead = whole_number("lookahead", lookahead, 1, MAX_LOOKAHEAD)
    history = whole_number("history", history, 0, 10**6)
    question = QUESTIONS[one_of("kind", kind, QUESTIONS)]
    generator = np.random.default_rng(checked_seed(seed))
    choice = choose(learner, **parameters) if name_of(learner) else None
    situations: Sequence[Situation]
    for_any_seat: Sequence[Situation] = []
    if pool or (choice and choice.rule.name in POOL_RULES):
        if not choice or lookahead > 1:
            raise InputError("a pool is audited by its rule's name, and with no lookahead")
        name, warnings = choice.rule.name, []
        check_runnable(choice)
        if choice.rule.lottery:
            raise InputError(f"{name} cannot run in a pool, so audit it on its own")
        tuner = Tuner(choice, HORIZON)
        rates = choice.rule.describe(tuner.rates(experts))
        search_among = partial(overlaps, partial(make_strategy, tuner), question)
        situations = search_among(experts, generator, tuner.seats)
        if tuner.seats > 1:
            # The lie needs a share near 1/seats, and so about as many forecasters as seats.
            crowd = min(max(experts, tuner.seats), MAX_AUDITED_EXPERTS)
            crowded = search_among(crowd, generator, tuner.seats)
            for_any_seat = [replace(each, any_of_seats=tuner.seats) for each in crowded]
    else:
        candidate, by_name = candidate_for(learner, **parameters), isinstance(learner, str)
        subject = _subject(candidate, experts, int(generator.integers(2**32)), by_name)
        name = subject.name if is_compiled(subject) else type(subject).__name__
        rates = candidate.parameters_of(subject)
        explorer = Explorer(subject, history, generator)
        situations, warnings = explorer.situations(lookahead, question), explorer.warnings
    watch = progress or no_progress
    find_lies = search.find_lies if question == YES_NO else three_options.find_lies
    if question.kind == THREE_VALUES.kind:
        find_lies = quantile_lies.find_lies

    def tick(done: float) -> None:
        watch(f"Auditing {name}", done, 1)

    lies = find_lies(situations, tick)
    if all(each.shape.is_flat for each in situations):
        warnings.append(
            "No report ever changed the expert's probability, so no lie could pay. Does update "
            "change the learner in place? If it learns late, raise the lookahead."
        )
    if lies and not choice and lies[0].response.gain < _SINGLE_PRECISION * lies[0].response.honest:
        warnings.append("The gain is so small that rounding, as in float32, could explain it.")
    result = Audit(name, rates, situations, lies, warnings)
    if for_any_seat:
        result.hired_at_all = Audit(name, rates, for_any_seat, find_lies(for_any_seat, tick))
    return result


def _subject(candidate: Candidate, n_experts: int, seed: int, by_name: bool) -> Any:
    """A class keeps its own defaults, and is told a horizon only if it cannot do without."""
    source = candidate.source
    if candidate.is_instance:
        return source
    horizon = HORIZON if candidate.needs("horizon") else None
    if isinstance(source, type) and issubclass(source, Learner):
        rule = rule_of(source)
        if rule.needs_horizon or (by_name and candidate.rule):
            horizon = max(HORIZON, rule.shortest_horizon(n_experts))
    return candidate.build(n_experts, horizon, seed)
