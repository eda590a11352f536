"""The counts that each criterion fits."""

from dataclasses import replace

import numpy as np

from blockmotif.core.analyses.model_selection.fits import Observed
from blockmotif.core.analyses.single_graphs.nodes import network_of_copies
from blockmotif.core.arrays import Floats
from blockmotif.core.context import Context
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.selection import Selected
from blockmotif.core.models.criterion import between_nodes, between_subjects
from blockmotif.core.models.ties import Model
from blockmotif.schema.model_selection import Criterion


def observe(
    selected: Selected, counts: Counts, levels: list[str], criterion: Criterion, context: Context
) -> Observed:
    if criterion == "per_graph":
        return Observed.of(counts.blocks, levels, counts.edges, counts.pairs)
    edges, pairs = (each.sum(axis=0, keepdims=True) for each in (counts.edges, counts.pairs))
    pooled = Observed.of(counts.blocks, levels, edges, pairs)
    if criterion == "pooled":
        return pooled
    subjects = counts.by_subject()
    if len(subjects.names) > 1:
        effect = between_subjects(subjects.edges, subjects.pairs)
        size = int(np.count_nonzero(subjects.pairs))  # a value for each subject and cell
    else:
        # Scans of one subject are no more nodes than one scan has.
        effect = len(counts.names) * _between_nodes(selected, counts, context)
        size = int(selected.sizes[0].sum())
    return replace(
        pooled, edges=edges / effect, pairs=pairs / effect, penalty=np.log([max(size, 2)])
    )


def _between_nodes(selected: Selected, counts: Counts, context: Context) -> Floats:
    cells, effect = counts.pairs[0] > 0, np.ones(counts.blocks.cell_count)
    if cells.any():
        each_its_own = Model(counts.blocks, np.arange(len(cells)), np.ones(len(cells), bool), [])
        network = network_of_copies(selected, each_its_own, cells, None, context, measure="density")
        effect[cells] = between_nodes(network)
    return effect
