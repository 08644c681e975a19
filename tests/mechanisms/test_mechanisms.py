import copy
from itertools import product

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

from truecast.learners.registry import choose
from truecast.mechanisms.blending import Wagers
from truecast.mechanisms.credit import Credit
from truecast.mechanisms.draws import Draw
from truecast.mechanisms.hiring import Bonds
from truecast.mechanisms.mechanism import Attendance
from truecast.mechanisms.registry import make_strategy
from truecast.mechanisms.tuning import Tuner, with_levy

HIRERS = ["wsu-ux", "wsu-ux-biased", "chord-exp3", "lb-prod"]
N = 4
units = st.floats(0, 1)
attendances = st.sets(st.integers(0, N - 1), min_size=1).map(lambda s: np.array(sorted(s)))
events = st.tuples(
    attendances, st.lists(units, min_size=N, max_size=N).map(np.array), st.integers(0, 9)
)


def joined(name, n=N, replicates=1, **rates):
    strategy = make_strategy(
        Tuner(with_levy(choose(name, **rates), 0), 20, blend_eta=0.5), replicates
    )
    strategy.join(n)
    return strategy


class Chosen(Draw):
    def __init__(self, positions):
        self.positions = np.atleast_1d(positions)

    def hire(self, chances):
        return self.positions % len(chances)


def lock(strategy, slate, hire=0):
    heard = strategy.lock({event: Attendance(who) for event, who in slate.items()}, Chosen(hire))
    return {event: each.chances for event, each in heard.items()}


@given(
    st.sampled_from(["wsu", *HIRERS]), st.lists(st.tuples(events, st.integers(-3, 3)), max_size=25)
)
def test_credit_is_conserved_and_never_negative(name, script):
    strategy, unsettled = joined(name), []
    for number, ((present, losses, hire), then) in enumerate(script):
        assert lock(strategy, {number: present}, hire)[number].sum() == pytest.approx(1)
        unsettled.append((number, losses[present]))
        if then >= 0:
            event, losses = unsettled.pop(then % len(unsettled))
            strategy.credit.settle(event, losses if then else None)
        credit = strategy.credit
        assert (credit.free >= 0).all() and (credit.staked() >= 0).all()
        assert (credit.free + credit.staked()).sum() == pytest.approx(N, abs=1e-12)


@given(st.sampled_from(["wsu", *HIRERS]), st.lists(events, max_size=8))
def test_one_event_at_a_time_is_the_plain_rule(name, script):
    step, rates = oracles.BANDIT.get(name, (None, {}))
    strategy, pi = joined(name, **rates), np.full(N, 1 / N)
    for number, (_, losses, hire) in enumerate(script):
        chances = lock(strategy, {number: np.arange(N)}, hire)[number]
        gamma = rates.get("gamma", 0)
        assert chances == pytest.approx((1 - gamma) * pi + gamma / N, abs=1e-12)
        strategy.settle(number, losses)
        pi = step(pi, hire % N, losses[hire % N], **rates) if step else oracles.wsu(pi, losses, 0.5)
    assert strategy.weights()[:, 0] == pytest.approx(pi, abs=1e-12)


@given(st.sampled_from(["wsu", *HIRERS]), st.lists(events, min_size=1, max_size=4), st.data())
def test_honesty_is_best_with_overlap_correlation_and_absence(name, script, data):
    """Forecaster 0 reports on the first event. The others lock while it is open."""
    strategy, count = joined(name), len(script)
    script[0] = (np.union1d(script[0][0], [0, 1]), script[0][1], 0)
    for number, (present, _, hire) in enumerate(script):
        lock(strategy, {number: present}, hire)
    worlds = np.array(list(product([0, 1], repeat=count)))
    odds = data.draw(st.lists(st.floats(0.001, 1), min_size=2**count, max_size=2**count))
    joint, order = oracles.normalised(np.array(odds) ** 4), data.draw(st.permutations(range(count)))
    next_present, belief = np.union1d(data.draw(attendances), [0, 1]), joint @ worlds[:, 0]

    def expected_share(report):
        total = 0
        for chance, outcomes in zip(joint, worlds, strict=True):
            world = copy.deepcopy(strategy)
            for number in order:
                present, reports, _ = script[number]
                said = np.r_[report, reports[1:]] if number == 0 else reports
                world.settle(number, (said[present] - outcomes[number]) ** 2)
            total += chance * world.chances(next_present)[0, 0]
        return total

    honest = expected_share(belief)
    for lie in (belief - 0.001, belief + 0.001):
        assert not 0 <= lie <= 1 or expected_share(lie) < honest


@pytest.mark.parametrize("name", HIRERS)
def test_overlapping_hires_by_exact_enumeration(name):
    """Every sequence of hires runs as a replicate, against a ledger kept by hand."""
    step, rates = oracles.BANDIT[name]
    rates = rates | ({"eta": 0.6} if name == "chord-exp3" else {})  # So that the cap binds.
    present = {"a": [0, 1, 2], "b": [0, 2], "c": [0, 1, 2], "d": [1, 2]}
    losses = {"a": [0.9, 0.1, 0.5], "b": [0.3, 1.0], "c": [0.0, 0.8, 0.6], "d": [0.7, 0.2]}
    calendar = ["a", "b", "-a", "c", "-c", "d", "-b", "-d"]
    histories = list(product(*(range(len(who)) for who in present.values())))

    def by_hand(hires):
        free, bonds, chance = np.ones(3), {}, 1.0
        for action in calendar:
            event = action[-1]
            who, hire = present[event], hires["abcd".index(event)]
            if action == event:
                weights = (free + sum(bond for bond, _ in bonds.values())) / 3
                pi = weights[who] + (1 - weights[who].sum()) / len(who)
                gamma = rates.get("gamma", 0)
                chance *= (1 - gamma) * pi[hire] + gamma / len(who)
                moved = step(pi, hire, 1, **rates) - pi
                bond = np.eye(3)[who[hire]] * free * min(0.5, -moved[hire] / pi[hire])
                bonds[event], free = (bond, moved / -moved[hire]), free - bond
            else:
                bond, flow = bonds.pop(event)
                free += bond
                free[who] += losses[event][hire] * bond.sum() * flow
        return chance, free / 3

    strategy, chances = joined(name, 3, len(histories), **rates), np.ones(len(histories))
    for action in calendar:
        hires = np.array(histories)[:, "abcd".index(action[-1])]
        if action in present:
            seen = strategy.chances(np.array(present[action]))
            lock(strategy, {action: np.array(present[action])}, hires)
            chances *= seen[hires, np.arange(len(histories))]
        else:
            strategy.settle(action[-1], np.array(losses[action[-1]]))
    expected_chances, expected_weights = zip(*map(by_hand, histories), strict=True)
    assert chances.sum() == pytest.approx(1)
    assert chances == pytest.approx(expected_chances, abs=1e-13)
    assert pytest.approx(np.array(expected_weights), abs=1e-13) == strategy.weights().T


def test_a_slate_stakes_the_capped_fraction_of_what_was_free_before_it():
    strategy = joined("wsu", 2)
    lock(strategy, {0: np.arange(2)})
    lock(strategy, dict.fromkeys([1, 2, 3], np.arange(2)))
    assert strategy.credit.stakes_on(3)[:, 0].tolist() == [0.5 / 8] * 2


@pytest.mark.parametrize("name", ["wsu", "chord-exp3"])
def test_credit_that_underflows_makes_no_nan(name):
    strategy = joined(name, 3)
    for number in range(1500):
        present = np.arange(3) if number % 100 else np.arange(2)
        lock(strategy, {number: present}, number % 2 * (name != "wsu"))
        strategy.settle(number, np.array([1.0, 1.0, 0.0])[present])
    strategy.credit.free[:2] = 0
    lock(strategy, {"poor": np.arange(2)})
    strategy.settle("poor", np.array([0.0, 1.0]))
    assert strategy.weights()[:, 0].tolist() == [0, 0, 1]


def test_hundreds_of_open_stakes_survive_saving():
    strategy = joined("wsu")
    for number in range(400):
        lock(strategy, {str(number): np.arange(1 + number % N)})
        if number % 3 == 2:
            strategy.settle(str(number // 3), np.linspace(0, 1, 1 + number // 3 % N))
    restored = Credit()
    restored.restore(strategy.credit.to_dict(), Wagers)
    assert (restored.weights() == strategy.weights()).all()
    assert (restored.free + restored.staked()).sum() == pytest.approx(N, abs=1e-12)


def test_terms_may_hire_several():
    credit = Credit()
    credit.join(4)
    figures = {"fractions": [0.5, 0.25], "division": [0.0, 0.75, 0.25]}
    credit.hold({"e": Bonds.from_figures(np.array([0, 2, 3]), [2, 0], figures)})
    assert credit.stakes_on("e")[:, 0].tolist() == [0.25, 0, 0.5]
    restored = Credit()
    restored.restore(credit.to_dict(), Bonds)
    for each in (credit, restored):
        each.settle("e", np.array([1.0, 0.9, 0.5]))  # Each hire forfeits 0.25.
        assert each.free[:, 0].tolist() == [0.75, 1, 1 + 0.375, 0.75 + 0.125]


def test_skipping_an_event_can_pay_by_leaving_credit_free_for_the_next():
    """Forecaster 0 has no edge on the first event, and the whole edge on the second."""

    def credit_after(first_present):
        strategy = joined("wsu", 2, eta=0.25)
        lock(strategy, {"first": np.array(first_present)})
        lock(strategy, {"second": np.arange(2)})
        strategy.settle("first", np.full(len(first_present), 0.25))
        strategy.settle("second", np.array([0.0, 1.0]))
        return strategy.credit.free[0, 0]

    assert credit_after([0, 1]) == pytest.approx(1 + 0.1875 / 2)
    assert credit_after([1]) == pytest.approx(1 + 0.25 * 0.1875 / 0.4375)
