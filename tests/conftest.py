import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from helpers import ROOT, Finished, client_for
from hypothesis import HealthCheck, settings

import truecast as tc
from truecast.cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "pool(...): what the `pool` fixture gives to `make_pool`")


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        words = arguments[0].split() + [str(argument) for argument in arguments[1:]]
        with pytest.raises(SystemExit) as stop:
            main(words)
        return Finished(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def real_data():
    folder = Path(os.environ.get("TRUECAST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real data sets are other people's; set TRUECAST_DATA to their folder")
    return folder


@pytest.fixture
def make_pool(tmp_path):
    """Creates a pool in the test's folder, which is closed when the test ends.

    The forecasters join, the events open, and `prepare` is called with the pool. Any other
    keyword is one of `Programme.create`.
    """
    with ExitStack() as opened:

        def make(*forecasters, file="p", events=(), prepare=None, **options):
            pool = opened.enter_context(tc.Programme.create(tmp_path / file, **options))
            if forecasters:
                pool.join(*forecasters)
            for event in events:
                pool.open(event)
            if prepare:
                prepare(pool)
            return pool

        yield make


@pytest.fixture
def pool(make_pool, request):
    """An empty pool in the file `p`, or the one that the nearest `pytest.mark.pool` describes."""
    marker = request.node.get_closest_marker("pool", pytest.mark.pool.mark)
    return make_pool(*marker.args, **marker.kwargs)


@pytest.fixture
def public():
    return False


@pytest.fixture
def served(pool, tmp_path, public):
    """The service on `pool`, in this process."""
    with client_for(tmp_path / "p", public) as client:
        yield client


@pytest.fixture
def still_clock(monkeypatch):
    from site_user import Clock

    return Clock(monkeypatch)


@pytest.fixture
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium.new_page()
        chromium.close()
