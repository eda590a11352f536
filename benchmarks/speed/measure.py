"""Clocks, memory gauges, and the service under measurement. Memory is read from Linux's /proc."""

import multiprocessing
import os
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TypeVar

import numpy as np
import psutil

from benchmarks.speed.inputs import FIVE_METHODS, MODEL, Cohort, Shape, make_cohort
from benchmarks.speed.matrices import make_matrices
from blockmotif.cli.embedded import embedded
from blockmotif.client import Client

Value = TypeVar("Value")
Rows = Iterator[list[str]]

HEADER = ["Work", "Time", "Memory", "In the same run"]


def timed(
    work: Callable[[], Value], clock: Callable[[], float] = time.perf_counter
) -> tuple[float, Value]:
    start = clock()
    value = work()
    return clock() - start, value


def watched(work: Callable[[], Value], *, workers: bool = True) -> tuple[float, int, Value]:
    """Seconds, the highest resident memory of any one of the service's processes, and the value.

    Workers that take no part may still hold what a job left behind, so they can be left out.
    """
    for process in _children(workers):
        with suppress(OSError):
            Path(f"/proc/{process.pid}/clear_refs").write_text("5")
    peaks, done = [0], threading.Event()

    def watch() -> None:  # a process that has grown large is ended with its job
        while not done.wait(0.25):
            peaks.extend(_peak(process.pid) for process in _children(workers))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        seconds, value = timed(work)
    finally:
        done.set()
        watcher.join()
    return seconds, max(peaks + [_peak(process.pid) for process in _children(workers)]), value


def in_new_process(work: Callable[..., Value], *arguments: object) -> tuple[Value, int]:
    """The value, and that process's peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result(), pool.submit(_peak, "self").result()


def _children(workers: bool) -> Iterator[psutil.Process]:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if workers or "blockmotif.worker.perform" not in process.cmdline():
                yield process


def _peak(pid: int | str) -> int:
    with suppress(OSError, TypeError):  # it has ended
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
    return 0


def row(work: str, seconds: float, beside: str = "", peak: int = 0) -> list[str]:
    return [work, _duration(seconds), f"{peak / 1e6:,.0f} MB" if peak else "", beside]


def faster(seconds: float, peer: float, name: str) -> str:
    gain = peer / seconds
    return f"{gain:,.{int(gain < 20)}f}x as fast as {name} ({_duration(peer)})"


def times(seconds: float, other: float, name: str = "the floor") -> str:
    return f"{seconds / other:.1f}x {name} ({_duration(other)})"


def _duration(seconds: float) -> str:
    if seconds < 0.3:
        return f"{seconds * 1000:.3g} ms"
    return f"{seconds:,.{2 if seconds < 10 else 1 if seconds < 100 else 0}f} s"


def print_table(header: list[str], rows: Rows, page: Path | None = None) -> None:
    """In the page's table of this header, each row replaces the one of its name, or is added."""
    top = f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}\n"
    print(top, end="", flush=True)
    for row in rows:
        print(line := f"| {' | '.join(row)} |", flush=True)
        if page:
            before, rest = page.read_text("utf-8").split(top)
            table, _, after = f"\n{rest}".partition("\n\n")
            lines = {each.split(" | ")[0]: each for each in [*table.split("\n")[1:], line]}
            page.write_text(before + top + "\n".join(lines.values()) + "\n\n" + after, "utf-8")


_numbers = count()


@dataclass(frozen=True)
class Bench:
    scratch: Path
    rng: np.random.Generator
    repeats: int

    def new_folder(self) -> Path:
        return self.scratch / str(next(_numbers))

    def cohort(self, shape: Shape, form: str = "csv") -> AbstractContextManager[Cohort]:
        """Files that no service has seen."""
        return self._fresh(make_cohort(self.new_folder(), shape, self.rng, form))

    def matrices(
        self, subjects: int, regions: int, form: str = "npy"
    ) -> AbstractContextManager[Cohort]:
        return self._fresh(make_matrices(self.new_folder(), subjects, regions, self.rng, form))

    @contextmanager
    def _fresh(self, cohort: Cohort) -> Iterator[Cohort]:
        os.sync()  # or the service's own writes would wait behind these
        yield cohort
        shutil.rmtree(cohort.nodes.parent)

    @contextmanager
    def service(self, workers: int | None = None) -> Iterator[tuple[str, Client]]:
        """An embedded service on default settings, warmed on other files."""
        folder = self.new_folder()
        with embedded(folder, workers=workers) as url, Client(url, progress=False) as client:
            with self.cohort(Shape(graphs=8)) as cohort:
                for _ in range(2):
                    dataset = client.upload(cohort.graphs, cohort.nodes)
                    client.motif_test(dataset, MODEL, methods=FIVE_METHODS)
                    sides = [{"dataset": dataset, "graphs": {"name": f"sub-{n}"}} for n in (0, 1)]
                    client.two_sample(*sides, MODEL["levels"])
            time.sleep(1.5)  # lets every process finish its imports
            yield url, client
        shutil.rmtree(folder)
