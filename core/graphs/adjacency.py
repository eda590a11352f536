"""A graph's edges as a sparse matrix, from which `stats.count_by_node` sums by node and block."""

import numpy as np
from scipy.sparse import coo_array

from blockmotif.core.arrays import Array
from blockmotif.core.dataset import Edges


def adjacency(edges: Edges, membership: Array, *, weights: bool = False) -> coo_array:
    """A row and a column for each row of the node table, and an entry for each edge between nodes
    that have a block. An undirected edge stands once, in either order."""
    nodes = len(membership)
    source, target = edges.at_ends(np.where(membership < 0, -1, np.arange(nodes, dtype=np.int32)))
    values = edges.weight if weights else np.ones(len(edges), np.uint8)
    values = values.astype(np.promote_types(values.dtype, np.float32), copy=False)
    if (membership < 0).any():
        kept = (source >= 0) & (target >= 0)
        source, target, values = source[kept], target[kept], values[kept]
    return coo_array((values, (source, target)), shape=(nodes, nodes))
