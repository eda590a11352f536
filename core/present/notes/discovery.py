"""Notes from discovery and model selection."""

from collections.abc import Callable

SENTENCES: dict[str, Callable[..., str]] = {}
