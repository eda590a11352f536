"""The `discovery` job."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from blockmotif.core.analyses import columns
from blockmotif.core.analyses.discovery import search
from blockmotif.core.analyses.discovery.graphs import CommonNodes, network_of
from blockmotif.core.analyses.discovery.labels import Labeller
from blockmotif.core.analyses.held_out import confirm
from blockmotif.core.context import Context, Outcome
from blockmotif.core.discovery.membership import assign
from blockmotif.core.discovery.network import Network
from blockmotif.core.discovery.state import State
from blockmotif.core.discovery.structure import find_structure
from blockmotif.core.graphs.counting import count, data_used
from blockmotif.core.graphs.holdout import hold_out
from blockmotif.core.graphs.measures import default_measure
from blockmotif.core.graphs.selection import Selected, select
from blockmotif.core.io.datasets import GeneratedGraph, store_graphs
from blockmotif.schema.discovery import Discovery, DiscoveryResult
from blockmotif.schema.errors import InputError
from blockmotif.schema.motif import MotifResult
from blockmotif.schema.notes import Note, note
from blockmotif.schema.selection import EdgeFilter

_STRONGEST = 0.2  # of the pairs, where the presence of an edge says nothing


def run(spec: Discovery, context: Context) -> Outcome[DiscoveryResult]:
    selected, notes = _select(spec, context)
    nodes, seed = CommonNodes(selected), spec.seed or 0
    unlabelled = nodes.select(nodes.ids.to_frame(), [])
    split = None if spec.holdout == 0 else hold_out(unlabelled, spec.holdout, seed)
    require_size = partial(search.require_few_edges, context, len(nodes.group))
    whole = network_of(unlabelled, nodes.group, require_size)
    if not len(whole.count):
        raise InputError("No edge joins two selected nodes; loosen `data.nodes` or `data.edges`.")
    seen = network_of(split.seen, nodes.group, require_size) if split else whole
    restarts = spec.restarts or search.default_restarts(seen)
    state = search.best_of(restarts, spec, seen, context)

    context.progress("finding metablocks and motifs", 0)
    last = search.searcher(spec, whole, restarts, context)
    state = assign(state, last.rng)[0]
    structure = find_structure(state)
    final = State.of(replace(whole, tied=True) if state.network.tied else whole, state.block)
    if split and not structure.motifs:  # nothing to test, so nothing need be kept from the search
        split, final = None, last.improve(final)
        structure = find_structure(final, copies=False)
    final, confidence = assign(final, last.rng)
    taken = selected.graphs[0].scan_nodes().collect_schema().names()
    within = [selected.node_attribute(0, name).name for name in spec.within or []]
    labeller = Labeller(within, selected.blocks.paths, structure, taken)
    labels = labeller.table(final)

    def labelled(row: int) -> GeneratedGraph:
        name, table = selected.graphs[row].name, nodes.table(row, labels)
        return GeneratedGraph(name, table, nodes.edges(row), nodes.attributes(row))

    dataset = store_graphs(
        labelled,
        len(selected.graphs),
        context,
        directed=whole.directed,
        edges_each=len(whole.count),
    )
    found = nodes.select(labels, labeller.levels)
    counts, model = count(found, context), labeller.model(found.blocks.paths)
    context.progress("testing on held-out data", 0)
    test = _test(spec, nodes, labeller, state, context) if split else None
    block, sizes = found.membership(0).astype(np.int64), found.sizes[0]
    result = DiscoveryResult.model_validate(
        {
            "notes": notes + _notes(spec, whole, final),
            "data": [
                data_used(selected, counts).model_copy(update={"blocks": len(found.blocks)}),
            ],
            "dataset": context.output_id,
            "levels": model.levels,
            "model": model,
            "description_length": State.of(whole, block).description_length,
            "description_length_without": State.of(whole, whole.group).description_length,
            "blocks": columns.frame(
                path=pl.Series([list(path) for path in found.blocks.paths]),
                nodes=sizes,
                confidence=np.bincount(block, confidence) / sizes,
            ),
            "matrix": columns.frame(
                **columns.cell_ends(found.blocks),
                edges=counts.edges.sum(axis=0),
                pairs=counts.pairs.sum(axis=0),
            ),
            "held_out": split.record if split and test else None,
            "test": test,
        }
    )
    table = nodes.ids.to_frame().with_columns(labels).with_columns(confidence=confidence)
    defaults = {"restarts": restarts, "data": selected.selection.model_dump(mode="json")}
    return Outcome(result, {"nodes": table}, dataset, defaults)


def _select(spec: Discovery, context: Context) -> tuple[Selected, list[Note]]:
    selected = select(
        context.dataset(spec.data.dataset), spec.data, spec.within or [], context.limits
    )
    search.require_searchable(spec, selected, context)
    if spec.data.edges != EdgeFilter() or default_measure([selected]) == "density":
        return selected, []
    edges = EdgeFilter(min_weight=0 if selected.dataset.signed else None, top_fraction=_STRONGEST)
    selected = replace(selected, selection=spec.data.model_copy(update={"edges": edges}))
    return selected, [note("strongest_edges", fraction=_STRONGEST)]


def _test(
    spec: Discovery, nodes: CommonNodes, labeller: Labeller, state: State, context: Context
) -> MotifResult | None:
    """With the labels that the search gave, before they were moved on all the data.

    Nodes in which it saw no edge all fall in one block, and would thin that copy alone.
    """
    placed = state.network.degree.sum(axis=1) > 0
    levels, seed = labeller.levels, spec.seed or 0
    mark = f"{levels[-1]}_placed"
    labels = labeller.table(state).with_columns(pl.Series(mark, placed).cast(pl.String))
    if not placed.any():
        return None
    unseen = hold_out(nodes.select(labels, levels, **{mark: ["true"]}), spec.holdout, seed).unseen
    model = labeller.model(unseen.blocks.paths)
    return confirm(model, unseen, context, alpha=spec.alpha, seed=seed) if model.motifs else None


def _notes(spec: Discovery, whole: Network, final: State) -> list[Note]:
    notes = []
    if isolated := int((~whole.degree.any(axis=1)).sum()):
        notes.append(note("isolated_nodes_placed", nodes=isolated))
    most = int(np.bincount(final.family).max())
    if not spec.blocks and most == search.most_blocks(whole.groups):
        notes.append(note("most_blocks", blocks=most))
    return notes
