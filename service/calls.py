"""What a route is given: the service's parts, the caller's owner, and the common headers."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, TypeVar, TypeVarTuple

from fastapi import Depends, Header, Request
from starlette.concurrency import run_in_threadpool

from blockmotif.service.access import Gate
from blockmotif.service.renderer import Renderer
from blockmotif.service.waiting import Waiters
from blockmotif.store import entries
from blockmotif.store.entries import Entry, Noun
from blockmotif.store.errors import UnavailableError
from blockmotif.store.handle import Store
from blockmotif.store.tables import DATASET

_WAIT = re.compile(r'(?:^|[,;])\s*wait\s*=\s*"?([0-9]+(?:\.[0-9]+)?)', re.IGNORECASE)

Arguments = TypeVarTuple("Arguments")
Made = TypeVar("Made")


@dataclass(frozen=True)
class Service:
    store: Store
    gate: Gate
    waiters: Waiters
    renderer: Renderer


@dataclass(frozen=True)
class Caller:
    service: Service
    owner: str
    request: Request

    @property
    def store(self) -> Store:
        return self.service.store

    async def find(self, noun: Noun, entry_id: str, wait: float = 0) -> Entry:
        entry = await run_in_threadpool(entries.get, self.store, self.owner, noun, entry_id)
        return await self.wait_for(entry, wait)

    async def wait_for(self, entry: Entry, seconds: float) -> Entry:
        if seconds and not entry.ended:
            seconds = min(seconds, self.store.settings.max_wait_seconds)
            await self.service.waiters.wait(entry, seconds)
            # Work that was accepted must not be answered as if it had been refused.
            with suppress(UnavailableError):
                return await self.find("dataset" if entry.kind == DATASET else "job", entry.id)
        return entry

    async def render(self, make: Callable[[Store, *Arguments], Made], *args: *Arguments) -> Made:
        """`make(store, *args)` in another process, for as long as the caller stays."""
        made: Made = await self.service.renderer.run(self.owner, make, args, self._left)
        return made

    async def _left(self) -> None:
        while (await self.request.receive())["type"] != "http.disconnect":
            pass


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _caller(request: Request) -> Caller:
    return Caller(request.app.state.service, request.state.owner, request)


async def _wait(
    request: Request,
    prefer: Annotated[
        str,
        Header(
            alias="Prefer",
            description="`wait=N` holds the answer until the work ends or N seconds pass.",
            examples=["wait=60"],
        ),
    ] = "",
) -> float:
    wait = _WAIT.search(",".join(request.headers.getlist("prefer")))  # it may come more than once
    return float(wait[1]) if wait else 0


TheService = Annotated[Service, Depends(_service)]
TheCaller = Annotated[Caller, Depends(_caller)]
Wait = Annotated[float, Depends(_wait)]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern=r"^[ -~]{1,255}$",
        description="A request that repeats this key gets the work that the first one made.",
    ),
]
