"""Notes from motif tests, and tests of single graphs."""

from collections.abc import Callable

SENTENCES: dict[str, Callable[..., str]] = {
    "sparse_cells": lambda cells, test: (
        f"In {cells:,} of the cells a side expects under 5 edges or non-edges, where the {test} "
        "test's p-value is unreliable; `fisher` is exact."
    ),
    "unpaired_nodes": lambda nodes: (
        f"Nodes with no partner by `pair_by`, which count as unpaired: {nodes:,}."
    ),
    "not_shuffled": lambda tests: (
        f"Tests that `node` can make but shuffling cannot, as their `status` says: {tests:,}."
    ),
}
