"""How much a worker runs at once: `concurrency` tasks, and one more while that one is short."""

import math
import threading
import time

from blockmotif.store import tasks
from blockmotif.store.handle import Store
from blockmotif.store.tasks import Claim


class Slots:
    """Each thread holds at most one claim."""

    def __init__(self, store: Store, concurrency: int) -> None:
        self.concurrency = concurrency
        self._store = store
        self._claimed_at: dict[int, float] = {}
        self._spare: set[int] = set()
        self._served: list[str] = []
        self._claiming = threading.Lock()
        self._closes_at = math.inf

    @property
    def busy(self) -> int:
        return len(self._claimed_at)

    @property
    def closing(self) -> bool:
        return self._closes_at < math.inf

    @property
    def closed(self) -> bool:
        return time.monotonic() >= self._closes_at

    def close(self) -> None:
        """Claim nothing more, and give what is running a little time to finish."""
        deadline = time.monotonic() + self._store.settings.shutdown_seconds
        self._closes_at = min(self._closes_at, deadline)

    def wait_until_empty(self) -> None:
        while self._claiming.locked() or self.busy:
            time.sleep(0.02)

    def claim(self, job_id: str | None = None) -> Claim | None:
        """Take the next task in place of this thread's last: of this job, if it has one."""
        thread = threading.get_ident()
        with self._claiming:
            self.release()
            if self.closing:
                return None
            if not (claim := tasks.claim_from(self._store, job_id) if job_id else None):
                spare = self._free() <= 0
                (self._spare.add if spare else self._spare.discard)(thread)
                claim = tasks.claim_next(self._store, self._served, short_only=spare)
            if claim:
                self.start_clock()
            return claim

    def start_clock(self) -> None:
        self._claimed_at[threading.get_ident()] = time.monotonic()

    def release(self) -> None:
        self._claimed_at.pop(threading.get_ident(), None)

    def must_give_way(self) -> bool:
        """Is every slot full of long work, of which this thread's has least to lose?"""
        times = self._claimed_at.copy()
        mine = times[threading.get_ident()]
        return (
            len(times) > self.concurrency
            and mine == max(times.values())
            and time.monotonic() - mine > self._store.settings.short_job_seconds
        )

    def fillable(self) -> int:
        """How many slots are free, if there is work for them."""
        free = self._free()
        if self.closing or self.busy > self.concurrency:
            return 0
        return max(free, 1) if tasks.next_job(self._store, [], short_only=free <= 0) else 0

    def _free(self) -> int:
        """Of the ordinary slots. Work that began in the spare takes one once it proves long."""
        long_since = time.monotonic() - self._store.settings.short_job_seconds
        held = self._claimed_at.copy().items()
        taken = sum(thread not in self._spare or at < long_since for thread, at in held)
        return self.concurrency - taken
