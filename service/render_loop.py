"""The program of a renderer's process: make one thing after another."""

import gc
import pickle
import traceback
from collections.abc import Callable
from contextlib import suppress

from blockmotif.schema.errors import LimitError
from blockmotif.store.children import attach
from blockmotif.store.handle import Store

_MOST_BYTES = 128 * 2**20  # the API holds an answer whole until it is sent


def _answer(make: Callable[..., object], *args: object) -> bytes:
    try:
        answer = pickle.dumps((make(*args), None))
        if len(answer) > _MOST_BYTES:
            raise LimitError(
                f"The answer takes {len(answer) // 2**20:,} MiB, and the limit is "
                f"{_MOST_BYTES // 2**20}. Ask for fewer blocks or rows, or use shorter labels."
            )
    except Exception as error:
        error.add_note(traceback.format_exc())  # for the API's log
        return pickle.dumps((None, error))
    return answer


if __name__ == "__main__":
    gc.set_threshold(1_000_000)  # a large result is a million objects, none of them garbage
    api, store = attach(), None
    with suppress(EOFError, ConnectionError):
        while True:
            settings, (make, args) = api.recv()
            store = store or Store(settings, create=False)
            api.send_bytes(_answer(make, store, *args))
