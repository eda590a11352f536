"""Notes from motif tests, and tests of single graphs."""

from collections.abc import Callable

SENTENCES: dict[str, Callable[..., str]] = {}
