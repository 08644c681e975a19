"""Scoring over time, in tables and in live pools, against a day-by-day count."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import CASES, golden, golden_words, log_entries, rechained
from hypothesis import given, settings
from hypothesis import strategies as st

import truecast as tc
from truecast.engine.events import Answers, ScoredEvent, contest_of
from truecast.pool.storage import sealing
from truecast.pool.verification import verify_lines
from truecast.questions.yes_no import YES_NO
from truecast.scoring.merit import bet
from truecast.scoring.over_time import Span, Timeline, ends_of
from truecast.scoring.scoresheet import score

COLUMNS = ["forecaster", "submitted_at", "probability"]
EXAMPLE = pd.DataFrame([("A", 0, 0.8), ("B", 2, 0.4)], columns=COLUMNS).assign(
    event="e", outcome="yes", locks_at=8, resolves_at=4
)


def totals(table, **options):
    board = tc.backtest(table, over_time=True, learner="wsu", **options).leaderboard
    return dict(zip(board["forecaster"], board["total_relative_brier"], strict=True))


def test_an_early_resolution_stops_the_count_and_keeps_the_span():
    assert totals(EXAMPLE) == pytest.approx({"A": -0.04, "B": 0.04})
    moved = EXAMPLE.assign(locks_at=4, due_at=8, resolves_at=9)
    assert totals(moved) == pytest.approx({"A": -0.04, "B": 0.04})
    assert totals(EXAMPLE.assign(start=3), opens_at="start") == pytest.approx(
        {"A": -0.032, "B": 0.032}
    )


def test_a_span_of_nothing_scores_the_last_forecasts():
    rows = [("A", 0, 0.1), ("A", 1, 0.8), ("B", 2, 0.4), ("C", 1, 1), ("C", 4, "gone")]
    table = pd.DataFrame(rows, columns=COLUMNS).assign(event="e", outcome=1, locks_at=4, opens_at=4)
    assert totals(table, withdrawn="gone") == pytest.approx({"A": -0.16, "B": 0.16, "C": 0})


def test_forecasts_after_the_scheduled_lock_draw_a_warning():
    rows = [("A", 4, 0.1), ("A", 5, 0.2), ("A", 6, 0.9), ("B", 4, 0.6)]
    table = pd.DataFrame(rows, columns=COLUMNS).assign(event="e", outcome=1, due_at=3, locks_at=9)
    assert totals(table) == pytest.approx({"A": -0.075, "B": 0.075})
    for times, warning in (
        ({}, "scored on their last forecasts: 1."),
        ({"opens_at": 0}, "not for a rank: 4."),
        ({"opens_at": 7, "due_at": 9, "resolves_at": 6}, "everyone scores 0: 1."),
        ({"opened": "2026-01-01"}, "when events opened, with `opens_at`"),
    ):
        assert warning in " ".join(tc.backtest(table.assign(**times), over_time=True).warnings)


def day_by_day(rows, opens, due, stops, outcome):
    scores = {
        name: 0.0 for (name, day), (said, _) in rows.items() if said != "gone" and day <= stops
    }
    for today in range(opens, stops):
        latest = {name: rows[name, day] for name, day in sorted(rows) if day <= today}
        losses = {
            name: (said - outcome) ** 2
            for name, (said, until) in latest.items()
            if said != "gone" and (until is None or until > today)
        }
        for name, loss in losses.items():
            scores[name] += (loss - np.mean(list(losses.values()))) / (due - opens)
    return scores


forecasts = st.dictionaries(
    st.tuples(st.sampled_from("abc"), st.integers(0, 11)),
    st.tuples(st.sampled_from([0, 0.3, 0.9, "gone"]), st.none() | st.integers(0, 12)),
    max_size=8,
)
events = st.tuples(
    forecasts, st.integers(0, 5), st.integers(6, 10), st.integers(3, 12), st.booleans()
)


@settings(max_examples=60)
@given(st.lists(events, min_size=1, max_size=3), st.booleans(), st.randoms())
def test_revisions_and_withdrawals_equal_a_day_by_day_count(script, has_options, random):
    script[0][0]["stays", 0] = 0.5, None
    rows, expected = [], {}
    for event, (said, opens, due, resolves, outcome) in enumerate(script):
        times = {"opens_at": opens, "locks_at": due, "resolves_at": resolves}
        for (name, day), (report, until) in said.items():
            row = {"event": event, "forecaster": name, "submitted_at": day, "withdrawn_at": until}
            other = report if report == "gone" else 1 - report
            cells = {"yes": report, "no": other} if has_options else {"probability": report}
            rows.append(row | cells | times | {"outcome": "yes" if outcome else "no"})
        for name, total in day_by_day(said, opens, due, min(due, resolves), outcome).items():
            expected[name] = expected.get(name, 0) + total
    random.shuffle(rows)
    found = totals(pd.DataFrame(rows), withdrawn="gone", options="no,yes" if has_options else None)
    assert found == pytest.approx(expected, abs=1e-12)


def bankroll(contest):
    """With N at 3 and η at 0.4, whatever happens."""
    turnout = (contest.moments.counts - 1).clip(0) / 2
    return np.exp(bet(contest, 0.4 * turnout, np.ones(len(contest.authors)))[0][0])


@pytest.mark.parametrize("keeps_the_span", [True, False])
@pytest.mark.parametrize(
    "measure",
    [lambda x: score(x).edges[0], lambda x: -score(x).relative[0], bankroll],
    ids=["edge", "relative", "bankroll"],
)
def test_honest_revisions_are_best_with_early_resolution(measure, keeps_the_span):
    """After each of three days it may resolve yes. After the first, news changes those chances.

    Each measure is a sum of terms with one report in each, so the reports are varied one by one.
    """
    hazards = {"good": (0.2, 0.5, 0.6), "bad": (0.2, 0.2, 0.25)}
    beliefs = 0.2 + 0.8 * (0.5 * 0.8 + 0.5 * 0.4), 0.8, 0.6, 0.4, 0.25
    authors, made = np.array([0, 0, 0, 1, 1, 2]), np.array([0, 1, 2, 0, 2, 1])

    def expected(first, *later):
        total = 0
        for news, plan in zip(hazards, (later[:2], later[2:]), strict=True):
            alive = 0.5 * np.cumprod([1, *(1 - np.array(hazards[news]))])
            for day, outcome, chance in zip(
                (1, 2, 3, 3), (1, 1, 1, 0), alive * [*hazards[news], 1], strict=True
            ):
                said = np.array([first, *plan, 0.3, 0.9, 0.5])
                span = Span(0, 3 if keeps_the_span else day, day)
                timeline = Timeline(authors, made, ends_of(authors, made), said, span)
                answers = Answers(YES_NO, authors, said, timeline)
                contest = contest_of(list("abc"), [ScoredEvent(answers, ("no", "yes")[outcome])])
                total += chance * measure(contest)
        return total

    lies = [0 * np.ones(5), *(size * row for size in (-0.3, -0.01, 0.01, 0.3) for row in np.eye(5))]
    best = max(lies, key=lambda lie: expected(*np.add(beliefs, lie).clip(0, 1)))
    assert (not best.any()) == keeps_the_span


def test_waiting_for_the_lock_no_longer_wins(cli):
    plain, timed = (
        cli(f"backtest --json {x}", CASES / "late.csv").json for x in ("--at-lock", "--over-time")
    )
    assert plain["leaderboard"][0]["forecaster"] == "sniper"
    ranks = {row["forecaster"]: row["rank"] for row in timed["leaderboard"]}
    assert ranks == {"early": 1, "middling": 2, "sniper": None}
    assert timed["contenders"] == ["early"] and timed["strategies"] == plain["strategies"]
    assert timed["leaderboard"][2]["time_covered"] == pytest.approx(1 / (90 * 24 * 60))
    assert any("--opens-at" in each and "first forecast" in each for each in timed["warnings"])


def revising(n_revised, again=0.9):
    """Twenty pairs of an event and a forecaster, of which the first few have a second row."""
    rows = [
        (event, name, 1, said) for event in range(10) for name, said in (("A", 0.8), ("B", 0.4))
    ]
    rows += [(event, "A", 2, again) for event in range(n_revised)]
    return pd.DataFrame(rows, columns=["event", *COLUMNS]).assign(outcome=1, locks_at=4)


@pytest.mark.parametrize(
    ("table", "words", "said"),
    [
        (revising(2), "", "over time, since 10% of them were revised"),
        (revising(1), "", "at the lock, since under a tenth of them were revised"),
        (revising(9, again=0.8), "", "at the lock, since none of them were revised"),
        (revising(9).replace({"submitted_at": {2: 5}}), "", "since none of them were revised"),
        (revising(9), "--at-lock", "at the lock, since --at-lock was given"),
        (revising(0), "--over-time", "over time, since --over-time was given"),
        (revising(9).drop(columns="locks_at"), "", "at the lock, since there are no lock times"),
        (revising(0).assign(opens_at="week 1"), "", "at the lock, since none of them"),
        (revising(9).replace({"submitted_at": {1: 4}}), "", "at the lock, since most bear the"),
        (revising(9).assign(opens_at=7), "", "at the lock, since their times have a fault"),
    ],
)
def test_many_revisions_are_scored_over_time_unasked(table, words, said, cli, tmp_path):
    table.to_csv(tmp_path / "t.csv", index=False)
    shown = cli(f"backtest t.csv {words}")
    assert said in shown.out and ("opens after" in shown.err) == ("fault" in said)
    assert cli(f"backtest t.csv --json {words}").json["over_time"] == ("over time" in said)


def test_scoring_over_time_unasked_reads_the_span_too():
    table = revising(5).assign(opens_at=-4, due_at=6)
    assert tc.backtest(table).to_dict() == tc.backtest(table, over_time=True).to_dict()


def test_the_professionals(cli, real_data):
    expected = golden("programmes")["metaculus_pros"]
    result = cli(
        "backtest --over-time --learner wsu --json", *golden_words(expected, real_data)
    ).json
    found = {row["forecaster"]: row["relative_brier"] for row in result["leaderboard"]}
    assert found == pytest.approx(expected["--over-time"]["relative_brier"], abs=1e-9)


def test_what_was_all_taken_back_is_ranked_but_moves_no_credit(tmp_path):
    gone = EXAMPLE.assign(event="gone", forecaster=["A", "C"], withdrawn_at=3)
    table = pd.concat([EXAMPLE, gone])
    result = tc.backtest(
        table, over_time=True, prize=10, prize_rule="shared", report=tmp_path / "r.html"
    )
    board = result.leaderboard.set_index("forecaster")
    assert result.to_dict()["events"] == 1 and board["events"].to_dict() == {"A": 2, "B": 1, "C": 1}
    assert board.loc["C", ["relative_brier", "weight", "prize"]].tolist() == pytest.approx(
        [0.02, 0, 2.45]
    )
    assert "took back every forecast" in (tmp_path / "r.html").read_text()


def test_a_form_gives_its_opening_times_as_a_row():
    rows = [("A", 0, "0.8"), ("B", 2, "0.4"), ("outcome", None, "yes")]
    rows += [("locks_at", None, "8"), ("opens_at", None, "4")]
    form = pd.DataFrame(rows, columns=["forecaster", "submitted_at", "Rain?"])
    assert totals(form, by_person=True) == pytest.approx({"A": -0.16, "B": 0.16})


TIED = pd.concat([EXAMPLE, EXAMPLE[:1].assign(probability=0.4), EXAMPLE[:1].assign(submitted_at=3)])


def test_the_position_in_the_file_can_break_an_earlier_tie():
    assert totals(TIED, repeats="first")["A"] == pytest.approx(-0.04)
    assert totals(TIED, repeats="last")["A"] == pytest.approx(-0.02)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (EXAMPLE.drop(columns="submitted_at"), {}, "when each forecast was made"),
        (EXAMPLE.drop(columns="locks_at"), {}, "when each event was to lock"),
        (EXAMPLE.assign(submitted_at=[0, None]), {}, "'submitted_at': there is no time"),
        (EXAMPLE.assign(opens_at=9), {}, "'e' opens after it was to lock"),
        (EXAMPLE.assign(opens_at=[0, 1]), {}, "two different times"),
        (EXAMPLE.assign(submitted_at=99), {}, "no forecast left to score"),
        (EXAMPLE.assign(outcome=""), {}, "no forecast left to score"),
        (EXAMPLE, {"opens_at": "start"}, "no column 'start'"),
        (EXAMPLE, {"opens_at": "a", "over_time": False, "at_lock": True}, "only in scoring over"),
        (EXAMPLE, {"at_lock": True}, "cannot be used together"),
        (TIED, {}, "their times tie"),
    ],
)
def test_a_table_without_the_times_is_refused(table, options, message):
    with pytest.raises(tc.InputError, match=message):
        tc.backtest(table, **{"over_time": True, **options})


@pytest.fixture
def revised(make_pool, on_day):
    """A pool whose event opened on day 1, is due on day 9, and has had three revisions by day 4."""
    on_day(1)
    pool = make_pool("A", "B", over_time=True)
    pool.open("e", deadline="2030-01-09")
    for day, name, report in (
        (1, "A", 0.125),
        (2, "A", 0.8),
        (3, "B", 0.4),
        (4, "B", 1),
        (4, "B", 0),
    ):
        on_day(day)
        pool.report("e", name, report)
    return pool


@pytest.mark.parametrize(("locked", "relative"), [(5, 0.64 / 8), (21, (0.16 + 5 * 0.48) / 8)])
def test_a_live_pool_scores_as_a_backtest_of_its_export_does(
    revised, on_day, locked, relative, tmp_path
):
    on_day(locked)
    assert revised.lock("e")["events"][0]["forecast"] == 0.4
    revised.resolve("e", "no")
    revised.resolve("e", "yes", correct=True)
    live = pd.DataFrame(revised.standings()["forecasters"]).set_index("forecaster")
    assert live["relative_brier"].to_dict() == pytest.approx({"A": -relative, "B": relative})
    assert revised.export(tmp_path / "t.csv")["over_time"]
    board = tc.backtest(tmp_path / "t.csv", over_time=True, prize=100).leaderboard
    for column in ("relative_brier", "weight"):
        assert board[column].tolist() == pytest.approx(live[column].tolist(), abs=1e-9)
    assert board["prize"].tolist() == [row["prize"] for row in revised.prize(100)["prizes"]]
    revised.verify()


def test_the_lock_reveals_every_revision_and_verify_rechecks_them(revised):
    assert "0.125" not in json.dumps([log_entries(revised), revised.standings(), revised.events()])
    revised.lock("e")
    *earlier, lock = log_entries(revised)
    (first,), (second, third) = lock["revisions"]["e"].values()
    assert [first[0], second[0], third[0]] == [0.125, 0.4, 1]
    assert verify_lines(rechained([*earlier, lock]), None)["entries"] == 9
    for forged in (
        {"A": [[0.9, first[1]]], "B": [second, third]},
        {"A": [first], "B": [third, second]},
        {"A": [first], "B": [second]},
        {"A": [first], "B": [second, third], "C": []},
        {},
    ):
        with pytest.raises(tc.InputError, match="do not match their commitments"):
            verify_lines(rechained([*earlier, lock | {"revisions": {"e": forged}}]), None)


def test_verify_doubts_a_report_that_is_dated_well_before_it_was_written(revised):
    *earlier, last = log_entries(revised)
    assert revised.verify()["warnings"] == []
    backdated = last | {"received_at": earlier[0]["time"]}
    (warning,) = verify_lines(rechained([*earlier, backdated]), None)["warnings"]
    assert "scored from 2030-01-01" in warning


def test_a_hire_is_scored_on_the_default_until_they_report(tmp_path, on_day):
    on_day(1)
    with tc.Programme.create(tmp_path / "p", "panel:seats=2", over_time=True) as panel:
        panel.join("A", "B")
        panel.open("e", deadline="2030-01-09")
        panel.report("e", "A", 1)
        on_day(7)
        panel.report("e", "B", 1)
        on_day(9)
        panel.lock("e")
        panel.resolve("e", "yes")
        scores = {x["forecaster"]: x["relative_brier"] for x in panel.standings()["forecasters"]}
    assert scores == pytest.approx({"A": -0.125 * 6 / 8, "B": 0.125 * 6 / 8})


def test_another_pool_keeps_its_revisions_sealed(tmp_path):
    with tc.Programme.create(tmp_path / "p") as plain:
        plain.join("A")
        plain.open("e")
        for report in (0.125, 0.5):
            plain.report("e", "A", report)
        plain.lock("e")
        assert "revisions" not in log_entries(plain)[-1]
    with pytest.raises(tc.InputError, match="scores the last reports"):
        tc.Programme.create(tmp_path / "p", over_time=True)


def test_an_event_needs_a_deadline_and_takes_only_so_many_revisions(revised, monkeypatch):
    with pytest.raises(tc.InputError, match="needs a `deadline`"):
        revised.open("undated")
    monkeypatch.setattr(sealing, "MAX_REPORTS", 3)
    revised.report("e", "A", 0.7)
    with pytest.raises(tc.InputError, match="limit of 3 reports"):
        revised.report("e", "A", 0.6)


def test_on_a_phone_a_large_prize_stays_under_its_heading(browser, tmp_path):
    tc.backtest(EXAMPLE, over_time=True, prize=1_000_000, report=tmp_path / "r.html")
    browser.set_viewport_size({"width": 390, "height": 800})
    browser.goto((tmp_path / "r.html").as_uri())
    edges = "row => [...row.cells].map(cell => Math.round(cell.getBoundingClientRect().right))"
    for table in browser.locator("#best table").all():
        header, first, *_ = (row.evaluate(edges) for row in table.locator("tr").all())
        assert len(header) > 5 and first == header
    assert "bankroll" in table.inner_text()
