"""Temporary folders in the data folder, which a killed process does not leave for long."""

import fcntl
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from blockmotif.store.settings import Settings

_LOCK = ".held"
_GRACE_SECONDS = 10  # between making a folder and locking it


def new_path(settings: Settings) -> Path:
    return settings.data_dir / "scratch" / uuid.uuid4().hex


@contextmanager
def holding(folder: Path) -> Iterator[Path]:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with (folder / _LOCK).open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned(settings: Settings) -> None:
    for place in ("scratch", "incoming"):  # 0.1.0 used the second for uploads
        for folder in (settings.data_dir / place).glob("*"):
            with suppress(OSError):
                if folder.stat().st_mtime < time.time() - _GRACE_SECONDS:
                    with (folder / _LOCK).open("a") as lock:
                        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
