"""Put right what a crash or a lost message left. Every worker does, so none is special."""

import logging
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from blockmotif.store import tasks
from blockmotif.store.errors import UnavailableError
from blockmotif.store.handle import Store
from blockmotif.store.logs import log_context
from blockmotif.store.tasks import Claim, LeaseLostError
from blockmotif.worker import problems

SWEEP_SECONDS = 0.5

log = logging.getLogger(__name__)


class LeaseWatch:
    """Silence is counted in sweeps, not read from clocks.

    So clocks may disagree, and a machine that slept or a database that was down costs nobody a
    lease.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._sightings: Counter[tuple[Claim, int]] = Counter()

    def sweep(self) -> None:
        before, self._sightings = self._sightings, Counter()
        self._sightings.update({beat: before[beat] + 1 for beat in tasks.heartbeats(self._store)})
        for (claim, _), sightings in self._sightings.items():
            if sightings * SWEEP_SECONDS > self._store.settings.lease_seconds:
                # If this cannot be written, as on a full disk, then nor could the heartbeats.
                watched, self._sightings = self._sightings, Counter()
                with log_context(job_id=claim.job_id), suppress(LeaseLostError):
                    tasks.hand_back(self._store, claim, problems.WORKER_LOST)
                    log.warning("Took a task back from a silent worker")
                self._sightings = watched


def repeat(chore: Callable[[], object], seconds: float) -> None:
    while True:
        try:
            chore()
        except UnavailableError as error:
            log.warning("%s %s", error, error.__cause__)
        except Exception:
            log.exception("A chore failed, and will be tried again")
        time.sleep(seconds)
