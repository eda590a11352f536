"""Notes from tests of several subjects."""

from collections.abc import Callable

SENTENCES: dict[str, Callable[..., str]] = {}
