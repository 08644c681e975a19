"""A caller may do as it likes with what it is given, and with what it gave."""

import copy

import pytest
from helpers import CASES

import truecast as tc


def scribble(value):
    if isinstance(value, dict):
        for each in list(value.values()):
            scribble(each)
        value["scribble"] = 1
    elif isinstance(value, list):
        for each in value:
            scribble(each)
        value.append("c")


@pytest.mark.parametrize("learner", ["wsu", "chord-exp3"])
def test_no_result_reaches_into_a_pool(tmp_path, learner):
    with tc.Programme.create(tmp_path / "p", learner) as pool:
        scribble(pool.join("a", "b", "c"))
        for event in "efg":
            opened = pool.open(event, available=(available := ["a", "b"]))
            scribble(pool.report(event, opened["hire"] or "a", 0.7))
            scribble([opened, available])
        scribble([pool.lock("e", "f"), pool.resolve("e", "yes")])

        def everything():
            return [pool.standings(), pool.events(), pool.stakes("a"), pool.history("a")]

        before = copy.deepcopy(everything())
        scribble(everything())
        assert everything() == before
        assert [row["available"] for row in before[1]["events"]] == [["a", "b"]] * 3
        with pytest.raises(tc.InputError):
            pool.report("g", "c", 0.5)
        pool.verify()


@pytest.mark.parametrize(
    "make",
    [
        lambda: tc.backtest(example=True, learner="wsu"),
        lambda: tc.forecast(CASES / "open.csv"),
        lambda: tc.audit("hedge", history=0),
        lambda: tc.simulate("wsu", [[0, 1]]),
        lambda: tc.simulate_selfish("wsu", [[0, 1]], [1]),
        lambda: tc.reproduce(100, "sqrt"),
        lambda: tc.WSU(2, eta=0.1),
    ],
)
def test_no_dictionary_reaches_into_its_result(make):
    result = make()
    before = copy.deepcopy(result.to_dict())
    scribble(result.to_dict())
    assert result.to_dict() == before
