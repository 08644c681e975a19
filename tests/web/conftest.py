from pathlib import Path

import pytest
from site_user import User


@pytest.fixture
def user(served, pool):
    return User(served, pool.token("a"))


@pytest.fixture
def operator(served, pool):
    return User(served, pool.token())


@pytest.fixture
def enter(cli, pool):
    def run(text, flags=""):
        Path("t.csv").write_text(text)
        return cli(f"pool import p t.csv --json {flags}")

    return run
