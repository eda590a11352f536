"""How much of this machine a process may use, inside a container or a cluster's allocation."""

import math
import os
from contextlib import suppress
from pathlib import Path

import psutil

_GROUP = Path("/sys/fs/cgroup")


def memory_bytes() -> int:
    limits = [psutil.virtual_memory().total]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int((_GROUP / name).read_text()))
    return min(limits)


def cores() -> int:
    limits = [os.cpu_count() or 1]
    with suppress(AttributeError):  # macOS has no affinity
        limits.append(len(os.sched_getaffinity(0)))
    with suppress(OSError, ValueError):
        quota, period = map(int, (_GROUP / "cpu.max").read_text().split())
        limits.append(math.ceil(quota / period))
    return min(limits)
