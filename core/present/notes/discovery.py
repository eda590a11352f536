"""Notes from discovery and model selection."""

from collections.abc import Callable

from blockmotif.core.present.words import percent

SENTENCES: dict[str, Callable[..., str]] = {
    "strongest_edges": lambda fraction: (
        "The graphs are signed or nearly complete, so the edges are the strongest positive "
        f"{percent(fraction)} of each graph's pairs; `data.edges` sets another rule."
    ),
    "isolated_nodes_placed": lambda nodes: (
        f"Nodes with no edge, which go to the block where that is likeliest: {nodes:,}."
    ),
    "small_cells": lambda: (
        "These cells hold too few node pairs for one graph to pay for their parameters, so BICs "
        "of single graphs favour the coarsest model."
    ),
    "most_blocks": lambda blocks: (
        f"The search stopped at its limit of {blocks:,} blocks; the data may support more."
    ),
}
