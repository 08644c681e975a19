"""The pool that is being served, and the threads on which requests wait for its file.

The event loop never waits for the file. Reads that are answered from memory use the framework's
own threads, which nothing here can tie up.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, ParamSpec, TypeVar

from fastapi import Depends, Request

from truecast.programme.store import Store
from truecast.programme.tokens import Tokens

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class Queue:
    """Starts jobs in the order they were given."""

    def __init__(self, threads: int) -> None:
        self._executor = ThreadPoolExecutor(threads)

    async def run(
        self,
        job: Callable[_Arguments, _Result],
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> _Result:
        return await asyncio.wrap_future(self._executor.submit(job, *arguments, **keywords))


class Service:
    def __init__(self, store: Store) -> None:
        self.store, self.tokens = store, Tokens(store)
        #: Reports have a queue to themselves, with one thread so that they keep their order.
        self.reports = Queue(1)
        #: For everything else that needs the file.
        self.file_work = Queue(32)
        # A damaged log is refused now, and the first read has something in memory to answer from.
        with store.reading():
            self.tokens.refresh()


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
