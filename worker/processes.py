"""Jobs run in processes of their own, which can be stopped in the middle of anything."""

import shutil
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from blockmotif.store import machine, scratch
from blockmotif.store.children import Child
from blockmotif.store.settings import Settings


class JobProcess(Child):
    def __init__(self, program: str, settings: Settings, memory_bytes: int) -> None:
        # Its temporary files go when it does, and can be stored without being copied.
        self._scratch = scratch.new_path(settings)
        super().__init__(program, {"TMPDIR": str(self._scratch)})
        self.connection.send((settings, memory_bytes))

    def kill(self) -> int:
        exit_code = super().kill()
        shutil.rmtree(self._scratch, ignore_errors=True)
        return exit_code


class ProcessPool:
    """Keeps processes warm, and lends the one that was used last."""

    def __init__(self, program: str, settings: Settings, concurrency: int) -> None:
        self.memory_bytes = settings.job_memory_bytes or int(
            0.8 * machine.memory_bytes() / min(concurrency, 2)
        )
        self._program, self._settings = program, settings
        self._idle: deque[JobProcess] = deque()
        self._lent = 0
        self._lock = threading.Lock()
        self.fill(1)

    def fill(self, size: int) -> None:
        with self._lock:
            self._drop_dead()
            while len(self._idle) + self._lent < size:
                self._idle.appendleft(self._start())

    @contextmanager
    def lend(self) -> Iterator[JobProcess]:
        """A process that is left by an exception is in an unknown state, and is killed."""
        with self._lock:
            self._drop_dead()
            process = self._idle.pop() if self._idle else self._start()
            self._lent += 1
        try:
            yield process
            # Allocators keep what a large job freed, and it would count against the next.
            if process.used_bytes > min(2**30, self.memory_bytes / 2):
                process.kill()
        except BaseException:
            process.kill()
            raise
        finally:
            with self._lock:
                self._lent -= 1
                self._idle.append(process)

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().kill()

    def _drop_dead(self) -> None:
        for process in [process for process in self._idle if not process.alive]:
            self._idle.remove(process)
            process.kill()

    def _start(self) -> JobProcess:
        return JobProcess(self._program, self._settings, self.memory_bytes)
