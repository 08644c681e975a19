"""`truecast serve`."""

import signal
import socket
import sys
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from truecast.cli.options import argument, count, option, switch
from truecast.core.checks import whole_number
from truecast.core.errors import InputError, import_extra
from truecast.reporting import terminal

if TYPE_CHECKING:
    from truecast.pool.storage.store import Store
    from truecast.web.pages.site import Site

_PUBLIC = "It is public: anyone who can reach it sees names, standings and locked answers."
_PRIVATE = "It is private: only members and the operator see anything. --public opens it to anyone."


def serve(
    pool: Annotated[Path | None, argument("POOL", "The pool's file.")] = None,
    host: Annotated[
        str, option("ADDRESS", "Beyond this machine, use an HTTPS proxy.")
    ] = "127.0.0.1",
    port: Annotated[int, count("0 picks a free one.")] = 8000,
    public: Annotated[
        bool, switch("--public", "Show names, standings and locked answers to anyone.")
    ] = False,
    example: Annotated[
        bool, switch("--example", "Try a simulated programme, which is not kept.")
    ] = False,
) -> None:
    """Serve a pool's site and API to its members and its operator."""
    if example == (pool is not None):
        raise InputError("name a pool's file or add --example, but not both")
    for name in ("uvicorn", "fastapi", "python_multipart"):
        import_extra(name, "serve")
    address = host, whole_number("port", port, 0, 65535)
    if pool:
        return _serve(pool, address, public=public, simulated=False)

    from truecast.web.example import write_example

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # So that the folder is removed then too.
    with tempfile.TemporaryDirectory() as folder:
        write_example(simulated := Path(folder, "Harbour forecasts.pool"))
        return _serve(simulated, address, public=public, simulated=True)


def _serve(pool: Path, address: tuple[str, int], *, public: bool, simulated: bool) -> None:
    from truecast.pool.storage.store import Store
    from truecast.web.app import make_app
    from truecast.web.server import run

    with closing(Store(pool)) as store:
        app, (host, _) = make_app(store, public=public, simulated=simulated), address
        family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
        with socket.create_server(address, family=family) as listener:
            # Without it, each answer on a kept-alive connection waits 40 ms for an acknowledgement.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            url = f"http://{shown}:{listener.getsockname()[1]}/"
            if simulated:
                # As it is, since a link that was wrapped to fit could not be opened.
                typer.echo("\n".join(_about_the_example(store, app.state.site, url)), err=True)
            else:
                terminal.say(f"Serving {pool} at {url}", stderr=True)
                terminal.say(_PUBLIC if public else _PRIVATE, stderr=True)
                terminal.say("Sign in with a token from `truecast pool token`.", stderr=True)
            run(app, listener)


def _about_the_example(store: "Store", site: "Site", url: str) -> list[str]:
    from truecast.pool.actions import tokens
    from truecast.pool.log.hashes import digest
    from truecast.web.example import PLAYER
    from truecast.web.pages.signing_in import sign_in_link

    def link_for(name: str | None) -> str:
        token = digest(tokens.issue(store, name))
        return url + sign_in_link(site, token, timedelta(days=30), reusable=True)

    return [
        f"Serving a simulated programme at {url}",
        f"Sign in as a forecaster: {link_for(PLAYER)}",
        f"Sign in as the operator: {link_for(None)}",
        "Its forecasters and questions do not exist. It is deleted when you stop it, with Ctrl-C.",
    ]
