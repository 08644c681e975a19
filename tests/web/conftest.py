import pytest
from site_user import User


@pytest.fixture
def user(served, pool):
    return User(served, pool.token("a"))


@pytest.fixture
def operator(served, pool):
    return User(served, pool.token())
