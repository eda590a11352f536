"""Notes from discovery and model selection."""

from collections.abc import Callable

SENTENCES: dict[str, Callable[..., str]] = {
    "small_cells": lambda: (
        "These cells hold too few node pairs for one graph to pay for their parameters, so BICs "
        "of single graphs favour the coarsest model."
    ),
}
