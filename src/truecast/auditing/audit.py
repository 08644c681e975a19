"""Works out whom to audit, and in which situations."""

import importlib
import inspect
import runpy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from truecast.auditing import search, three_options
from truecast.auditing.best_responses import MAX_LOOKAHEAD, Situation
from truecast.auditing.histories import LONGEST_HISTORY, Explorer
from truecast.auditing.learner_interface import is_built_in
from truecast.auditing.overlaps import overlaps
from truecast.auditing.result import Audit
from truecast.core.checks import one_of, whole_number
from truecast.core.errors import InputError
from truecast.core.progress import Progress, no_progress
from truecast.kernels.streams import checked_seed
from truecast.learners.registry import POOL_RULES, ChosenRule, all_rules, choose, make_learner
from truecast.mechanisms.registry import check_runnable, make_strategy
from truecast.mechanisms.tuning import Tuner
from truecast.questions.question import Question
from truecast.questions.yes_no import YES_NO

MAX_AUDITED_EXPERTS = 100
#: Rates that are not given are tuned for so few rounds, because large rates make lies visible.
HORIZON = 100
_SINGLE_PRECISION = 5e-7
QUESTIONS: dict[str, Question] = {YES_NO.kind: YES_NO, **three_options.QUESTIONS}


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
        kind: The questions asked: "yes/no", or "choice" or "ordered" with three options.
        history: How many rounds past the learner's present state the search may go.
        seed: Fixes the search.
        progress: Called with (task, done, total) as the work goes on.
        **parameters: A named rule's own, such as `eta`.

    Returns:
        Whether a lie was found and, if so, witnesses that can be replayed.

    >>> audit("wsu").lie_found, audit("hedge").lie_found
    (False, True)
    """
    experts = whole_number("experts", experts, 2, MAX_AUDITED_EXPERTS)
    lookahead = whole_number("lookahead", lookahead, 1, MAX_LOOKAHEAD)
    history = whole_number("history", history, 0, 10**6)
    question = QUESTIONS[one_of("kind", kind, QUESTIONS)]
    generator = np.random.default_rng(checked_seed(seed))
    choice = choose(learner, **parameters) if names_a_rule(learner) else None
    if parameters and not choice:
        raise InputError(f"{', '.join(parameters)} can be given only with a built-in rule's name")
    situations: Sequence[Situation]
    for_any_seat: Sequence[Situation] = []
    if pool or (choice and choice.rule.name in POOL_RULES):
        if not choice or lookahead > 1:
            raise InputError("a pool is audited by its rule's name, and with no lookahead")
        name, warnings = choice.rule.name, []
        check_runnable(choice)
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
        subject = _subject(learner, choice, experts, int(generator.integers(2**32)))
        name = subject.name if is_built_in(subject) else type(subject).__name__
        rates = subject.parameters if is_built_in(subject) else {}
        explorer = Explorer(subject, history, generator)
        situations, warnings = explorer.situations(lookahead, question), explorer.warnings
    watch = progress or no_progress
    find_lies = search.find_lies if question == YES_NO else three_options.find_lies

    def tick(done: float) -> None:
        watch(f"Auditing {name}", done, 1)

    lies, reports_matter = find_lies(situations, tick)
    if not reports_matter:
        warnings.append(
            "No report ever changed the expert's probability, so no lie could pay. Does update "
            "change the learner in place? If it learns late, raise the lookahead."
        )
    if lies and not choice and lies[0].response.gain < _SINGLE_PRECISION * lies[0].response.honest:
        warnings.append("The gain is so small that rounding, as in float32, could explain it.")
    result = Audit(name, rates, situations, lies, warnings)
    if for_any_seat:
        result.hired_at_all = Audit(name, rates, for_any_seat, find_lies(for_any_seat, tick).lies)
    return result


def names_a_rule(learner: object) -> bool:
    """As against "module:Class", a class or a learner."""
    if not isinstance(learner, str):
        return False
    module, _, name = learner.rpartition(":")
    return not (module and name.isidentifier()) or module.lower() in all_rules()


def _subject(learner: Any, choice: ChosenRule | None, n_experts: int, seed: int) -> Any:
    if choice:
        horizon = max(HORIZON, choice.rule.shortest_horizon(n_experts))
        return make_learner(str(choice), n_experts, horizon=horizon, seed=seed)
    if isinstance(learner, str):
        learner = _find_class(*learner.rsplit(":", 1))
    is_maker = isinstance(learner, type | partial) or inspect.isfunction(learner)
    return _build(learner, n_experts) if is_maker else learner


def _build(maker: Callable[..., Any], n_experts: int) -> Any:
    parameters = inspect.signature(maker).parameters
    if "n_experts" in parameters:
        return maker(n_experts=n_experts)
    first = next(iter(parameters.values()), None)
    if first is None or (first.default is not first.empty and len(parameters) > 1):
        raise InputError(
            "cannot tell how to give this rule the number of experts. Name that argument n_experts"
        )
    return maker(n_experts)


def _find_class(module: str, name: str) -> Any:
    try:
        is_file = module.endswith(".py")
        found = runpy.run_path(module) if is_file else vars(importlib.import_module(module))
    except (ImportError, OSError) as error:
        raise InputError(f"cannot import {module}: {error}") from None
    if name not in found:
        raise InputError(f"{module} has nothing named {name}")
    return found[name]
