"""Scores options or quantiles that are given as arrays, frames or mappings, with no table."""

from collections.abc import Mapping
from functools import cache, partial
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from truecast.core.arrays import Floats, Ints
from truecast.core.checks import by_rows_of, check_shapes, finite_array, unit_array
from truecast.core.errors import InputError
from truecast.core.numbers import plain_number, written_level
from truecast.core.text import listed, quoted, without_point_zero
from truecast.questions.asking import (
    Listed,
    ask,
    ask_number,
    read_edges,
    read_options,
    with_options,
)
from truecast.questions.number import Number
from truecast.questions.numeric import Numeric
from truecast.questions.options import (
    WithOptions,
    adds_up,
    in_numerical_order,
    not_adding_up,
    scaled,
)
from truecast.questions.quantiles import LARGEST
from truecast.questions.question import UnknownOutcome

_Names: TypeAlias = tuple[str, ...]


def score(
    reports: Any,
    outcome: Any,
    *,
    options: Listed = None,
    ordered: bool = False,
    bins: Listed = None,
    number: bool = False,
    levels: Listed = None,
    range: Listed = None,
    scale: str | None = None,
) -> float | Floats:
    """The error of a report over options, or on a number. Lower is better, and honesty is best.

    It is half the Brier score summed over the options or, if they are ordered, the ranked
    probability score divided by one less than their number. With two options, both equal `brier`.
    For quantiles it is twice the mean pinball loss: the weighted interval score, if the levels are
    a median and pairs around it. For a single number it is the absolute error.

    Args:
        reports: A probability for each option, or an array whose last axis is the options. A dict,
            a Series or a frame's columns names them. Each report must add up to within 0.02 of 1,
            and is scaled to 1. With `levels`, that axis has a quantile for each.
        outcome: The option that happened, by its name or else its position from 0; or with `bins`,
            the number. Between yes and no, 1 is yes. Give one for all the reports, or one for each.
            A Series is paired with a frame's rows by label, if they have the same unique labels.
        options: Their names, in order. Reports that name their options are put in this order.
        ordered: The options are steps on a scale, so a near miss costs less.
        bins: The edges between the options, which makes them ordered. A number that equals an edge
            falls in the lower bin, unless their names say otherwise.
        number: Each report is one number, as is the outcome.
        levels: Each report is the quantiles at these levels. Any out of order are sorted.
        range: The lowest and the highest number. The error is divided by the width between them.
        scale: With "log", the error is that of ln(1 + x).

    Returns:
        An error for each report, in the reports' order. That of chances is in [0, 1].

    >>> round(score([0.2, 0.5, 0.3], outcome=2), 3)
    0.39
    >>> round(score({"low": 0.2, "middle": 0.5, "high": 0.3}, "high", ordered=True), 3)
    0.265
    >>> score([120, 150, 210], 180, levels=[0.25, 0.5, 0.75])
    25.0
    """
    if asked := ask_number(number, levels, range, scale):
        ask(options, ordered, bins, asked)  # It refuses the two together.
        errors = asked.loss(*read_quantiles(asked, reports, outcome))
        return errors if np.ndim(errors) else float(errors)
    question, chances = _read(reports, read_options(options), ordered, read_edges(bins))
    if len(getattr(reports, "axes", ())) == 2:
        outcome = by_rows_of(reports, outcome)
    outcomes = _positions(question, outcome)
    check_shapes(chances.shape[:-1], outcomes.shape)
    losses: Floats = question.loss(chances, outcomes)
    return losses if losses.ndim else float(losses)


def read_quantiles(question: Number, reports: Any, outcome: Any) -> tuple[Floats, Floats]:
    """The reports, and outcomes that match them."""
    is_frame = len(getattr(reports, "axes", ())) == 2
    outcome = by_rows_of(reports, outcome) if is_frame or not question.shape else outcome
    if is_frame and set(question.levels) <= {written_level(str(x)) for x in reports.columns}:
        reports = reports.to_dict("records")
    if isinstance(reports, Mapping):
        reports = question.checked_report("the report", reports)
    elif isinstance(reports, list | tuple) and any(isinstance(x, Mapping) for x in reports):
        reports = [question.checked_report("a report", each) for each in reports]
    said = question.by_level(finite_array("reports", reports).clip(-LARGEST, LARGEST))
    if said.shape[-1:] != (len(question.levels),):
        raise InputError(
            f"each report must have a number for each of the levels {listed(question.fields)}, but "
            f"the reports have shape {said.shape}"
        )
    outcomes = finite_array("outcome", outcome)
    for extreme in (outcomes.min(initial=0), outcomes.max(initial=0)):
        question.read_outcome(repr(float(extreme)))
    check_shapes(said.shape[:-1], outcomes.shape)
    return question.as_reports(np.sort(said)), outcomes


def are_over_options(reports: Any) -> bool:
    """Whether each of several reports is more than one number."""
    given = np.asarray(reports, dtype=object)
    return given.ndim > 1 or any(hasattr(each, "keys") for each in given.ravel())


def _read(
    reports: Any, names: _Names | None, ordered: bool, edges: tuple[float, ...] | None
) -> tuple[WithOptions, Floats]:
    if isinstance(reports, list | tuple) and reports and all(hasattr(x, "keys") for x in reports):
        labels = [read_options(report.keys()) or () for report in reports]
        question = _asked(names, labels, ordered, edges)
        return question, np.array([question.checked_report("a report", x) for x in reports])
    own = read_options(
        reports.keys() if hasattr(reports, "keys") else getattr(reports, "columns", None)
    )
    chances = unit_array(
        "reports", list(reports.values()) if isinstance(reports, Mapping) else reports
    )
    if not chances.ndim:
        raise InputError("a report over options has a probability for each. For yes/no, use brier")
    numbered = tuple(map(str, range(chances.shape[-1])))
    question = _asked(names, [own or numbered], ordered, edges)
    # A frame's columns are numbered unless they are named.
    if own and (own != numbered or set(own) <= set(question.options)):
        chances = chances @ np.array([question.checked_report("reports", {x: 1}) for x in own])
    if chances.shape[-1] != len(question.options):
        raise InputError(
            f"each report must have a probability for each of {listed(question.options)}, but "
            f"the reports have shape {chances.shape}"
        )
    totals = chances.sum(axis=-1)
    if len(wrong := np.argwhere(~adds_up(totals))):
        place = f"reports{wrong[0].tolist() or ''}"
        raise InputError(f"{place} {not_adding_up(totals[tuple(wrong[0])])}. Correct or scale them")
    return question, scaled(chances)


def _asked(
    names: _Names | None, labels: list[_Names], ordered: bool, edges: tuple[float, ...] | None
) -> WithOptions:
    """`labels` has the options that each report names."""
    if names is None:
        names = tuple(dict.fromkeys(label for each in labels for label in each))
        if (ordered or edges) and (by_size := in_numerical_order(names)):
            names = by_size
        elif (ordered or edges) and len(set(labels)) > 1:
            raise InputError("the reports do not show the options' order. Give it in `options`")
    return with_options(names, ordered, edges)


def _positions(question: WithOptions, outcome: Any) -> Ints:
    given = np.asarray(outcome, dtype=object)
    outcomes = given.ravel().tolist()
    if isinstance(question, Numeric) and all(isinstance(each, Real) for each in outcomes):
        return question.bins_of(finite_array("outcome", outcome))
    position = cache(partial(_position, question))
    return np.array([position(str(each)) for each in outcomes], np.int64).reshape(given.shape)


def _position(question: WithOptions, outcome: str) -> int:
    if name := question.outcome_named(outcome.strip().casefold()):
        return question.options.index(name)
    places = {str(place): place for place in range(len(question.options))}
    # Where an option is called by a number, a position could be taken for a name.
    if without_point_zero(outcome) in places and not any(map(plain_number, question.options)):
        return places[without_point_zero(outcome)]
    raise UnknownOutcome(
        f"outcome must be one of the options, {listed(question.options, last='or')}, not "
        + quoted(outcome)
    )
