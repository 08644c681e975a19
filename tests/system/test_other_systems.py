"""What differs on Windows and macOS, as far as it can be shown on any system."""

import errno
import os
import platform
import sqlite3
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest
import typer.core

import truecast as tc
from truecast.cli.main import main
from truecast.files import outputs
from truecast.files.sqlite import address
from truecast.pool.storage.store import Store


@pytest.mark.skipif(os.name == "nt", reason="it makes local files that are named like these paths")
@pytest.mark.parametrize("name", [r"\\server\share\a.pool", r"C:\50% ?#é\a.pool", r"\\?\C:\a.pool"])
def test_sqlite_is_handed_a_windows_path_as_it_is(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(name).touch()
    with closing(sqlite3.connect(address(PureWindowsPath(name), "rw"), uri=True)) as database:
        assert database.execute("PRAGMA database_list").fetchone()[2] == str(Path.cwd() / name)


def test_only_a_database_is_called_a_pool(tmp_path, monkeypatch):
    page = tmp_path / "report ?#%41.html"
    page.write_text("<html>" * 99)
    outputs.refuse_pool(page)
    tc.Programme.create(pool := tmp_path / "a ?#%41.pool").close()
    with closing(sqlite3.connect(pool)) as holder:
        for _ in ("idle", "held"):
            with pytest.raises(tc.InputError, match="would replace a pool"):
                outputs.refuse_pool(pool)
            holder.executescript("BEGIN EXCLUSIVE")
    monkeypatch.setattr(outputs, "connect", lambda *_: sqlite3.connect("file://host/x", uri=True))
    with pytest.raises(tc.InputError, match="cannot check what"):
        outputs.refuse_pool(page)


def test_a_pool_is_created_where_there_are_no_hard_links(tmp_path, monkeypatch):
    def refuse(source, target):
        if Path(target).name == "raced":
            Path(target).write_text("theirs" * 99)
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    with tc.Programme.create(tmp_path / "p") as programme:
        programme.join("a")
        assert programme.verify()["entries"] == 2
    assert os.name == "nt" or (tmp_path / "p").stat().st_mode & 0o777 == 0o600
    with pytest.raises(tc.InputError, match="not a truecast pool"):
        tc.Programme.create(tmp_path / "raced")
    assert (tmp_path / "raced").read_text() == "theirs" * 99
    assert sorted(path.name for path in tmp_path.iterdir()) == ["p", "raced"]


@pytest.mark.flushes
def test_a_commit_is_flushed_to_the_drive(tmp_path):
    tc.Programme.create(tmp_path / "p").close()
    with closing(Store(tmp_path / "p")) as store:
        assert store.database.execute("PRAGMA fullfsync") == [(1,)]
        assert store.database.execute("PRAGMA synchronous") == [(3,)]


@pytest.mark.parametrize("event", ["Rain?", "*", "$HOME", "~", "[R]ains"])
def test_windows_gets_an_events_name_as_typed(event, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("Rains").touch()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["truecast", "pool", "open", "~/p", event])
    with tc.Programme.create("p") as programme:
        with pytest.raises(SystemExit):
            main()
        assert [row["event"] for row in programme.events()["events"]] == [event]
