"""Edges, or sums of weights, between each node and each block."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from blockmotif.core.arrays import Array
from blockmotif.core.dataset import Edges


def adjacency(edges: Edges, membership: Array, *, weights: bool = False) -> coo_array:
    """A row and a column for each row of the node table, and an entry for each edge between nodes
    that have a block. An undirected edge stands once, in either order."""
    nodes = len(membership)
    source, target = edges.at_ends(np.where(membership < 0, -1, np.arange(nodes, dtype=np.int32)))
    values = edges.weight.astype(float) if weights else np.ones(len(edges))
    if (membership < 0).any():
        kept = (source >= 0) & (target >= 0)
        source, target, values = source[kept], target[kept], values[kept]
    return coo_array((values, (source, target)), shape=(nodes, nodes))


def count_by_node(
    matrix: coo_array, membership: Array, blocks: int, *, directed: bool
) -> tuple[csr_array, csr_array]:
    """What each node sends to each block, and what it receives: sparse, in shape (nodes, blocks).

    `matrix` is an `adjacency`. If undirected, the two are one, and count every edge of the node.
    """
    block, shape = membership.astype(np.int32), (len(membership), blocks)
    sums = []
    for node, other in (matrix.coords, matrix.coords[::-1]):
        entries = coo_array((matrix.data, (node, block.take(other))), shape=shape)
        # Adding into a dense array spares a sort, and here takes no more memory than the edges.
        sums.append(csr_array(entries.toarray() if np.prod(shape) <= matrix.nnz else entries))
    sent, received = sums
    return (sent, received) if directed else (sent + received,) * 2
