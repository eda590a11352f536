"""Child processes that can be measured, and stopped in the middle of anything.

Each leads a process group, so that whatever it starts is stopped with it.
"""

import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection

import psutil

_ONE_BLAS_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_CENSUS_SECONDS = 0.2  # finding descendants means reading every process of the machine


class Child:
    """Runs a module that calls `attach`."""

    def __init__(self, module: str, env: Mapping[str, str]) -> None:
        self.connection, theirs = Pipe()
        # systemd signals every process of a service, but only the parent decides what stops.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
        try:
            with theirs:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", module, str(theirs.fileno())],
                    stdin=subprocess.PIPE,
                    pass_fds=[theirs.fileno()],
                    env={**_ONE_BLAS_THREAD, **os.environ, **env},
                    process_group=0,
                )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        self._status = psutil.Process(self._process.pid)
        self._descendants: list[psutil.Process] = []
        self._counted_at = -math.inf

    @property
    def alive(self) -> bool:
        """Leaves a dead child unreaped, so that no other group can take its number."""
        with suppress(psutil.NoSuchProcess):
            return self._process.returncode is None and self._status.status() != "zombie"
        return False

    @property
    def used_bytes(self) -> int:
        """With its descendants. Mapped files do not count, as the system can drop their pages."""
        used = 0
        with suppress(psutil.Error):
            memory = self._status.memory_info()
            used = memory.rss - getattr(memory, "shared", 0)
            if time.monotonic() > self._counted_at + _CENSUS_SECONDS:
                self._descendants = self._status.children(recursive=True)
                self._counted_at = time.monotonic()
        for descendant in self._descendants:
            with suppress(psutil.Error):
                used += descendant.memory_full_info().uss  # a fork shares the rest
        return int(used)

    def kill(self) -> int:
        """Returns the exit code."""
        if self._process.returncode is None:
            with self._process, self.connection, suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        return self._process.returncode


def attach() -> Connection:
    """The child's end of the connection. From now on it ends when its parent does."""

    def end_with_parent() -> None:
        os.read(0, 1)  # nothing is written to it, and it closes however the parent ends
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=end_with_parent, daemon=True).start()
    return Connection(int(sys.argv[1]))
