"""`truecast serve`."""

import socket
from contextlib import closing
from typing import Annotated

from truecast.cli.pool.shared import PoolFile
from truecast.cli.shared import count, option
from truecast.core.checks import whole_number
from truecast.core.extras import import_extra


def serve(
    pool: PoolFile,
    host: Annotated[
        str, option("ADDRESS", "Beyond this machine, use an HTTPS proxy.")
    ] = "127.0.0.1",
    port: Annotated[int, count("0 picks a free one.")] = 8000,
) -> None:
    """Serve a pool's page and API over HTTP."""
    uvicorn, *_ = (
        import_extra(name, "serve") for name in ("uvicorn", "fastapi", "python_multipart")
    )

    from truecast.programme.store import Store
    from truecast.reporting import terminal
    from truecast.web.app import make_app

    with closing(Store(pool)) as store:
        app, is_six = make_app(store), ":" in host
        address = host, whole_number("port", port, 0, 65535)
        family = socket.AF_INET6 if is_six else socket.AF_INET
        with socket.create_server(address, family=family) as listener:
            # Without it, each answer on a kept-alive connection waits 40 ms for an acknowledgement.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            shown = f"[{host}]" if is_six else host
            terminal.say(
                f"Serving {pool} at http://{shown}:{listener.getsockname()[1]}/", stderr=True
            )
            uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
