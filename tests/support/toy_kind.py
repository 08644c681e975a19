"""A made-up kind of question whose report and outcome are real numbers, scored by their distance.

To use it: `monkeypatch.setitem(KINDS, Temperature.kind, Temperature)`.
"""

from dataclasses import dataclass

import numpy as np

from truecast.core.errors import InputError
from truecast.questions.question import Question, UnknownOutcome

LOWEST, HIGHEST = -100.0, 300.0


def _degrees(text):
    try:
        return float(text) if LOWEST <= float(text) <= HIGHEST else None
    except ValueError:
        return None


@dataclass(frozen=True)
class Temperature(Question):
    kind = "temperature"
    fields = ("degrees",)
    default_report = 20.0
    max_loss = HIGHEST - LOWEST

    def read_report(self, text):
        return self.checked_report("the report", text)

    def checked_report(self, name, value):
        if (degrees := _degrees(value)) is None:
            raise InputError(f"{name} must be a temperature, not {value!r}")
        return degrees

    def outcome_named(self, word):
        return _degrees(word)

    def unknown_outcome(self, text):
        return UnknownOutcome(f"the outcome must be a temperature, not {text!r}")

    def loss(self, reports, encoded):
        return np.abs(reports - encoded)
