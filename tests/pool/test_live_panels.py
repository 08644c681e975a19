"""A live panel: its draws can be checked from the log alone, and its credit follows the ledger."""

import hashlib
import hmac
from itertools import cycle

import numpy as np
import pytest
from helpers import client_for, log_entries, rechained
from panel_oracle import Ledger, seats_at

import truecast as tc
from truecast.pool.decisions import draws
from truecast.pool.verification import verify_lines

NAMES = ["north", "south", "east", "west"]
FEES = {"north": 8, "south": 0, "east": 2.5, "west": 1, "not yet joined": 12}
QUESTIONS = [{}, {"options": ["a", "b", "c"]}, {"options": ["yes", "no"]}, {"bins": [1, 2, 3]}]


@pytest.fixture(autouse=True)
def one_chain(monkeypatch):
    monkeypatch.setattr(draws, "new_chain", lambda: ("ab", draws.hashed("ab", draws.CHAIN_LINKS)))


def seats_by_the_manual(link, shares, m):
    def number(message):
        bits = hmac.new(bytes.fromhex(link), message.encode(), hashlib.sha256).hexdigest()
        return (int(bits, 16) >> 256 - 53) / 2**53

    order = range(len(shares))
    if m > 1:
        order = sorted(order, key=lambda place: number(f"truecast order {place + 1}"))
    return seats_at(shares, order, number("truecast draw"), m)


@pytest.mark.parametrize("m", [1, 2, 7])
def test_a_season_of_every_kind_follows_the_manual(m, tmp_path):
    generator, ledger, waiting = np.random.default_rng(0), Ledger(4, m, alpha=0.02), []
    fees, hired = np.array([FEES[name] for name in NAMES]), np.zeros(4)
    learner = f"panel:seats={m},alpha=0.02"
    with tc.Programme.create(tmp_path / "p", learner, prices=FEES, error_cost=50) as pool:
        pool.join(NAMES)
        for number, question in zip(range(24), cycle(QUESTIONS)):
            who, event = np.sort(generator.permutation(4)[: 1 + number % 7 % 4]), f"e{number}"
            row = pool.open(event, available=[NAMES[n] for n in who], **question)
            link = log_entries(pool)[-1]["link"]
            assert link == draws.hashed("ab", draws.CHAIN_LINKS - 1 - number)
            seats = np.array(seats_by_the_manual(link, ledger.shares(who), m))
            assert row["seats"] == {NAMES[n]: k for n, k in zip(who, seats, strict=True) if k}
            assert row["hire"] == row["hires"][0] and row["cost"] == fees[who] @ (seats > 0)
            hired[who] += seats > 0
            options = row["options"] or ["no", "yes"]
            ledger.draw(event, who, seats, ("no", "yes") if len(options) == 2 else ("many",))
            said = np.full((len(who), len(options)), 1 / len(options))
            answering = np.flatnonzero(seats)[number % 5 == 0 :]  # Some hires stay silent.
            for place in answering:
                said[place] = generator.dirichlet(np.ones(len(options)))
                pool.report(event, NAMES[who[place]], said[place] if question else said[place, 1])
            forecast = pool.lock(event)["events"][0]["forecast"]
            chances = list(forecast.values()) if question else [1 - forecast, forecast]
            heard = answering if len(answering) else np.flatnonzero(seats)
            assert chances == pytest.approx(np.average(said[heard], axis=0, weights=seats[heard]))
            outcome = options[generator.integers(len(options))]
            losses = tc.score(said, outcome, options=options, ordered="bins" in question)
            waiting.append((event, outcome, (50 * losses + fees[who]) / 62, len(options)))
            while len(waiting) > number % 3:
                event, outcome, scores, size = waiting.pop(generator.integers(len(waiting)))
                pool.resolve(event, "void" if event == "e7" else outcome)
                ledger.settle(
                    event, None if event == "e7" else scores, outcome if size == 2 else "many"
                )
        rows = {row["forecaster"]: row for row in pool.standings()["forecasters"]}
        assert [rows[name]["weight"] for name in NAMES] == pytest.approx(
            ledger.weights(), abs=1e-12
        )
        assert [rows[name]["fees"] for name in NAMES] == (hired * fees).tolist()
        assert pool.verify()["draws"] == 24
        if any(row["skill"] for row in rows.values()):
            assert not pool.prize(10, prize_rule="shared")["truthful"]


def test_verify_catches_a_changed_panel(tmp_path):
    with tc.Programme.create(tmp_path / "p", "panel:seats=2") as pool:
        pool.join(NAMES)
        others = sorted(set(NAMES) - set(pool.open("e")["hires"]))
        *earlier, opened = log_entries(pool)
    assert earlier[0]["learner"] == "panel:alpha=0.001,eta=0.9,seats=2"
    changes = {
        "hires": others,
        "seats": [2, 1],
        "pars": [0.25, 0.5],
        "fraction": 0.1,
        "shares": [1, 1],
    }
    for key, value in changes.items():
        with pytest.raises(tc.InputError, match=f"gives {key} as"):
            verify_lines(rechained([*earlier, opened | {key: value}]), None)


@pytest.mark.parametrize("learner", ["panel", "panel:seats=2", "chord-exp3"])
def test_what_is_shown_at_stake_is_what_is_paid(learner, tmp_path):
    with tc.Programme.create(tmp_path / "p", learner, prices=FEES, error_cost=50) as pool:
        pool.join(NAMES)
        hires = pool.open("e")["hires"]
        bystander = min(set(NAMES) - set(hires))
        with pytest.raises(tc.InputError, match="only the hire"):
            pool.report("e", bystander, 0.5)
        for name, report in zip(hires, (0.9, 0.0), strict=False):
            pool.report("e", name, report)
        sealed = {name: pool.stakes(name)["events"] for name in NAMES}
        pool.lock("e")
        locked = {name: pool.stakes(name)["events"] for name in NAMES}
        pool.resolve("e", "yes")
        assert bool(locked[bystander]) == (learner == "panel")
        for name in filter(locked.get, NAMES):
            (row,), (low, high) = pool.history(name)["events"], sealed[name][0]["if_yes"]
            assert locked[name][0]["if_yes"] == pytest.approx([row["change"]] * 2)
            assert -row["stake"] - 1e-15 <= low - 1e-15 <= row["change"] <= high + 1e-15
            assert ("par of 0.250" in row["reason"]) == (learner == "panel")
            assert ("with the fee" in row["reason"]) == (name in hires)


def test_the_commands_and_the_page(cli, tmp_path):
    (tmp_path / "prices.csv").write_text("forecaster,price\nnorth,8\nsouth,2.50\n")
    assert "no use for --prices" in cli("pool create p --prices prices.csv").err
    create = "pool create p --learner panel:seats=4 --prices prices.csv --error-cost 100"
    assert cli(create).status == 0 and "already done" in cli(create).out
    assert "other prices" in cli("pool create p --learner panel:seats=4").err
    assert "no price for 'east'" in cli("pool join p north east").err
    cli("pool join p north south")
    shown = cli("pool open p rain").out
    assert "north (2 seats)" in shown and "south (2 seats)" in shown and "for 10.50" in shown
    assert "2.50" in cli("pool standings p").out
    with client_for(tmp_path / "p", public=True) as client:
        client.post("/sign-in", data={"token": cli("pool token p south").out.strip()})
        assert "Each question has 4 seats" in client.get("/about").text
        assert "You are hired" in client.get("/").text and "2.50" in client.get("/credit").text
        assert client.get("/api/v1/events").json()["events"][0]["seats"] == {"north": 2, "south": 2}
