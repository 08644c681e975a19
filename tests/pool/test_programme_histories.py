"""Any mixture of actions and kinds conserves credit, verifies, and equals a fresh replay."""

import tempfile
from contextlib import closing, suppress
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import truecast as tc
from truecast.pool.decisions import Conflict
from truecast.pool.queries.standings import Scoreboard
from truecast.pool.storage import snapshots
from truecast.pool.storage.store import Store

PRICES = {
    "prices": {"a": 3, "b": 0, "c": 1} | {f"f{number}": number for number in range(50)},
    "error_cost": 100,
}
learners = st.sampled_from(
    [
        "wsu",
        "wsu:alpha=0.1",
        "chord-exp3:eta=0.4",
        "lb-prod:alpha=0.1",
        "wsu-ux",
        "panel",
        "panel:seats=3,alpha=0.1",
    ]
)
picks = st.integers(0, 50)
#: A number stands for the outcome in that place, whatever the question.
outcomes = st.sampled_from([0, 1, 2, 3, "void"])
questions = st.sampled_from(
    [
        {},
        {"options": "a,b,c"},
        {"options": "yes,no"},
        {"options": "a,b,c,d", "ordered": True},
        {"bins": [0.5, 1.5]},
    ]
)
points = st.lists(st.floats(0, 1), min_size=3, max_size=3)


def report_from(cuts, options):
    return np.diff([0, *sorted(cuts[: len(options) - 1]), 1]) if options else cuts[0]


def outcome_from(place, event):
    if place == "void" or event["bins"]:
        return place
    names = event["options"] or ["yes", "no"]
    return names[place % len(names)]


class Running(RuleBasedStateMachine):
    @initialize(learner=learners, over_time=st.booleans(), is_priced=st.booleans())
    def create(self, learner, over_time, is_priced):
        self.folder = tempfile.TemporaryDirectory()
        self.path, self.names = Path(self.folder.name, "pool"), ["a", "b", "c"]
        self.snapshots = mock.patch.object(snapshots, "EVERY", 5)
        self.snapshots.start()
        prices = PRICES if is_priced and learner.partition(":")[0] != "wsu" else {}
        self.pool = tc.Programme.create(self.path, learner, over_time=over_time, **prices)
        self.pool.join(self.names)

    def pick(self, number, *statuses):
        events = [each for each in self.pool.events()["events"] if each["status"] in statuses]
        if not events:
            raise Conflict
        return events[number % len(events)]

    @rule()
    def join(self):
        self.names.append(f"f{len(self.names)}")
        self.pool.join(self.names[-1])

    @rule(who=picks)
    def leave(self, who):
        with suppress(Conflict):
            self.pool.leave(self.names[who % len(self.names)])

    @rule(question=questions, reports=st.lists(points, max_size=5), at_once=st.booleans())
    def open(self, question, reports, at_once):
        event = f"e{len(self.pool.events()['events'])}"
        options = self.pool.open(event, deadline="2999-01-01", **question)["options"]
        for name, cuts in zip(["a", *self.names], reports, strict=False):  # The first revises.
            with suppress(Conflict):
                self.pool.report(event, name, report_from(cuts, options))
        if at_once:
            self.pool.lock(event)

    @rule(event=picks, who=picks)
    def withdraw(self, event, who):
        with suppress(Conflict):
            self.pool.withdraw(self.pick(event, "open")["event"], self.names[who % 3])

    @rule(event=picks, terms=st.sampled_from([{"title": "Why?"}, {"deadline": "2998-01-01"}]))
    def amend(self, event, terms):
        with suppress(Conflict):
            self.pool.amend(self.pick(event, "open", "locked")["event"], **terms)

    @rule(said=st.lists(st.floats(0, 1), min_size=2, max_size=2), outcome=st.sampled_from("01?"))
    def import_an_event(self, said, outcome):
        row = {"event": f"e{len(self.pool.events()['events'])}", "a": said[0], "b": said[1]}
        row |= {"outcome": outcome, "submitted_at": "2020-01-01", "locks_at": "2020-01-02"}
        if self.pool.standings()["learner"].startswith("wsu:"):
            with suppress(Conflict):
                self.pool.import_table(pd.DataFrame([row]))

    @rule(events=st.lists(picks, min_size=1, max_size=3))
    def lock(self, events):
        with suppress(Conflict):
            self.pool.lock(self.pick(event, "open")["event"] for event in events)

    @rule(event=picks, outcome=outcomes)
    def resolve(self, event, outcome):
        with suppress(Conflict):
            event = self.pick(event, "open", "locked")
            self.pool.resolve(event["event"], outcome_from(outcome, event))

    @rule(event=picks, outcome=outcomes)
    def correct(self, event, outcome):
        with suppress(Conflict):
            event = self.pick(event, "resolved")
            self.pool.resolve(event["event"], outcome_from(outcome, event), correct=True)

    @rule()
    def restart(self):
        before = self.pool.standings(), self.pool.events()
        self.pool.close()
        self.pool = tc.Programme.load(self.path)
        assert (self.pool.standings(), self.pool.events()) == before

    @rule(since=st.sampled_from(["", "2001-01-01", "9000-01-01"]))
    def set_the_period(self, since):
        self.pool.period(since=since)

    @invariant()
    def credit_is_conserved_and_equals_a_replay(self):
        standings = self.pool.standings()
        credits = [row["credit"] for row in standings["forecasters"]]
        assert min(credits) >= 0 and sum(credits) == pytest.approx(len(self.names), abs=1e-12)
        with closing(Store(self.path)) as store, store.reading() as reloaded:
            fresh = store.replayed()
            assert snapshots.dump(reloaded) == snapshots.dump(fresh)
        with closing(Store(self.path)) as store:
            assert standings == Scoreboard(store).standings()

    def teardown(self):
        if hasattr(self, "pool"):
            self.snapshots.stop()
            assert self.pool.verify()["head"] == self.pool.standings()["head"]
            for name in self.names:
                assert all(row["stake"] >= 0 for row in self.pool.stakes(name)["events"])
                assert all(row["reason"] for row in self.pool.history(name)["events"])
            self.pool.close()
            self.folder.cleanup()


TestRunning = Running.TestCase
TestRunning.settings = settings(max_examples=25, stateful_step_count=35)
