"""What every API process and worker does now and then, so that none is special."""

from functools import partial

from blockmotif.store import entries, garbage, scratch
from blockmotif.store.handle import Store

TIDY_SECONDS = 5


def tidy(store: Store) -> None:
    scratch.remove_abandoned(store.settings)
    store.storage.drop_deleted(partial(entries.with_files_among, store))
    garbage.collect(store)
    store.database.tidy()
