"""What the pool's commands print for people."""

import re

import pytest


@pytest.fixture
def locked(cli):
    def run(learner):
        for step in f"create p --learner {learner}", "join p a b", "open p rain":
            assert cli(f"pool {step}").status == 0
        for name, chance in ("a", 0.9), ("b", 0.7):
            cli(f"pool report p rain {name} {chance}")  # A pool that hires refuses one of them.
        return cli("pool lock p rain").out, cli("pool events p --json").json["events"][0]

    return run


def test_the_forecast_is_the_consensus(cli, locked):
    out, event = locked("wsu")
    consensus = f"{event['consensus']:.4g}"
    assert event["forecast"] == pytest.approx(0.8) and consensus != "0.8"
    assert out.startswith(f"The forecast for rain is {consensus}.") and "credit blend is 0.8" in out
    listed = cli("pool events p").out
    assert re.search(rf"consensus +credit blend.* {consensus} +0.8 ", listed, re.DOTALL)


def test_where_a_pool_hires_the_consensus_is_given_beside_the_hires_mean(locked):
    out, event = locked("chord-exp3")
    assert out == (
        f"The forecast for rain is {event['consensus']:.4g}. That is the consensus; the hires' "
        f"mean is {event['forecast']}.\n"
    )
