"""Searches for blocks, spread over the workers, and the limits on their size."""

from dataclasses import replace
from functools import partial

import numpy as np

from blockmotif.core.arrays import pack, unpack
from blockmotif.core.context import Context, require_memory
from blockmotif.core.discovery.blocks import BlockSearch
from blockmotif.core.discovery.network import Network
from blockmotif.core.discovery.state import State
from blockmotif.core.graphs.selection import Selected
from blockmotif.schema.discovery import MOST_BLOCKS, Discovery
from blockmotif.schema.errors import InputError, LimitError, quote_some

MOST_NODES, MOST_EDGES, MOST_GROUPS = 500_000, 20_000_000, 16
_BYTES_AN_EDGE, _BYTES_A_NODE = 200, 2000
_EDGES_FOR_RESTARTS, _MOST_RESTARTS = 100_000, 4
_STAGE = "finding blocks"


def require_searchable(spec: Discovery, selected: Selected, context: Context) -> None:
    """From the first graph, before any work that grows with the edges."""
    sizes, fewer = selected.sizes[0], "Select fewer with `data.nodes` or `data.edges`."
    nodes, edges = int(sizes.sum()), selected.graphs[0].edge_count
    if nodes > MOST_NODES:
        raise LimitError(f"Discovery takes up to {MOST_NODES:,} nodes, not {nodes:,}. {fewer}")
    if spec.data.nodes or spec.data.edges.model_dump(exclude_none=True):
        edges = int(np.logical_and(*selected.edges(0).at_ends(selected.membership(0) >= 0)).sum())
    require_few_edges(context, nodes, edges)
    if len(sizes) > MOST_GROUPS:
        raise LimitError(
            f"{quote_some(spec.within or [])} in `within` makes {len(sizes):,} groups, and the "
            f"limit is {MOST_GROUPS}. Choose a coarser attribute, or select fewer nodes."
        )
    if spec.blocks and spec.blocks > (most := min(most_blocks(len(sizes)), sizes.min())):
        raise InputError(f"`blocks` can be at most {most:,} for these nodes; lower it.")


def require_few_edges(context: Context, nodes: int, edges: int) -> None:
    fewer = "Keep fewer with `data.edges` or `data.nodes`."
    if edges > MOST_EDGES:
        raise LimitError(f"Discovery takes up to {MOST_EDGES:,} edges, not {edges:,}. {fewer}")
    require_memory(context, _BYTES_AN_EDGE * edges + _BYTES_A_NODE * nodes, fewer)


def default_restarts(network: Network) -> int:
    return min(max(_EDGES_FOR_RESTARTS // max(len(network.count), 1), 1), _MOST_RESTARTS)


def searcher(spec: Discovery, network: Network, stream: int, context: Context) -> BlockSearch:
    rng = np.random.default_rng([spec.seed or 0, stream + 1])
    most = spec.blocks or most_blocks(network.groups)
    return BlockSearch(rng, spec.blocks or 1, most, partial(context.progress, _STAGE))


def best_of(restarts: int, spec: Discovery, network: Network, context: Context) -> State:
    def search(index: int) -> bytes:
        state = searcher(spec, network, index, context).fit(network)
        return pack(block=state.block, tied=state.network.tied, length=state.description_length)

    found = map(unpack, context.run_parts(_STAGE, search, restarts))
    best = min(found, key=lambda each: float(each["length"]))
    return State.of(replace(network, tied=True) if best["tied"] else network, best["block"])


def most_blocks(groups: int) -> int:
    return min(MOST_BLOCKS, 2 * MOST_BLOCKS // groups)
