"""Processes that make tables, figures, reports and previews, each within limits.

Threads would hold the interpreter's lock against every other request, would load the numerical
stack into the API, and could not be stopped.
"""

import asyncio
import pickle
import threading
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from starlette.requests import ClientDisconnect

from blockmotif.schema.errors import LimitError
from blockmotif.store import machine
from blockmotif.store.children import Child
from blockmotif.store.errors import UnavailableError
from blockmotif.store.settings import Settings

PROCESSES = 3  # one owner may use all but one
ASK_FOR_LESS = "Ask for fewer blocks or rows, or use shorter labels."
_WATCH_SECONDS = 0.05


class Renderer:
    """A process starts when it is first needed."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._memory_bytes = settings.view_memory_bytes or int(0.15 * machine.memory_bytes())
        self._threads = ThreadPoolExecutor(PROCESSES, thread_name_prefix="renderer")
        self._shares: dict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(PROCESSES - 1)
        )
        self._idle: list[Child] = []
        self._lock = threading.Lock()

    async def run(
        self, owner: str, make: object, args: object, left: Callable[[], Awaitable[None]]
    ) -> Any:
        """`left` returns when the caller has gone, which ends the work."""
        leaving, unwanted = asyncio.ensure_future(left()), threading.Event()
        leaving.add_done_callback(lambda _: unwanted.set())
        try:
            async with self._shares[owner]:
                making = self._threads.submit(self._make, (make, args), unwanted)
                return await asyncio.wrap_future(making)
        finally:
            leaving.cancel()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            while self._idle:
                self._idle.pop().kill()

    def _make(self, call: object, unwanted: threading.Event) -> Any:
        if unwanted.is_set():
            raise ClientDisconnect
        process = self._take()
        try:
            process.connection.send((self._settings, call))
            self._watch(process, unwanted)
            made, error = pickle.loads(process.connection.recv_bytes())
        except BaseException as failure:
            process.kill()
            if isinstance(failure, EOFError | OSError):
                ended = "The process that was making this ended. Try again."
                raise UnavailableError(ended) from failure
            raise
        # Allocators keep what was freed, and it would count against the next request.
        if process.used_bytes > min(2**30, self._memory_bytes / 2):
            process.kill()
        with self._lock:
            self._idle.append(process)
        if error:
            raise self._past_memory() if isinstance(error, MemoryError) else error
        return made

    def _take(self) -> Child:
        with self._lock:
            while self._idle:
                if (process := self._idle.pop()).alive:
                    return process
                process.kill()
        return Child("blockmotif.service.render_loop", {})

    def _watch(self, process: Child, unwanted: threading.Event) -> None:
        seconds = self._settings.view_time_limit_seconds
        deadline = time.monotonic() + seconds
        while not process.connection.poll(_WATCH_SECONDS):
            if unwanted.is_set():
                raise ClientDisconnect
            if process.used_bytes > self._memory_bytes:
                raise self._past_memory()
            if time.monotonic() > deadline:
                raise LimitError(f"This takes over {seconds:g} seconds to make. {ASK_FOR_LESS}")

    def _past_memory(self) -> LimitError:
        allowed = f"{self._memory_bytes / 2**30:.1f} GiB"
        return LimitError(f"This takes over {allowed} of memory to make. {ASK_FOR_LESS}")
