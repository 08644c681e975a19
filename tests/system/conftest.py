from functools import cache

import pytest
import typer.main

_get_command = cache(typer.main.get_command)


@pytest.fixture(autouse=True)
def commands_built_once(monkeypatch):
    """Typer builds every command at each call, which is half the time of a short one."""
    monkeypatch.setattr(typer.main, "get_command", _get_command)
