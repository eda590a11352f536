"""Sets of matching blocks, and their nodes' mean rates under any assignment to copies."""

from dataclasses import dataclass

import numpy as np

from blockmotif.core.analyses.node_permutation.nodes import Nodes
from blockmotif.core.arrays import Array, Floats, Ints


@dataclass(frozen=True)
class Stratum:
    """Matching blocks, one for each copy, whose nodes trade places."""

    ends: Ints
    """Where its columns stand among the source ends, then the target ends."""
    sizes: Ints
    moments: Floats
    """A row for each node: its centred rate at each end, then the squares of those."""
    copy: Array
    """Each node's copy, with a row for each set of nodes that shuffle among themselves."""

    def summarise(self, copy: Array) -> tuple[Floats, Floats]:
        """The mean rate and its variance, by copy, end and row of `copy`."""
        sums = np.empty((len(self.sizes), self.moments.shape[1], len(copy)))
        for each in range(1, len(self.sizes)):
            np.matmul(self.moments.T, (copy == each).astype(float).T, out=sums[each])
        sums[0] = self.moments.sum(axis=0)[:, None] - sums[1:].sum(axis=0)
        sums /= self.sizes[:, None, None]
        mean, square = np.split(sums, 2, axis=1)
        return mean, np.maximum(square - mean**2, 0) / (self.sizes[:, None, None] - 1)


def stratum_of_blocks(nodes: Nodes, blocks: Ints, ends: Ints, columns: Ints) -> Stratum:
    """`columns` picks, for each copy, the rate that each end needs."""
    rates = [nodes.rates[block][:, wanted] for block, wanted in zip(blocks, columns, strict=True)]
    sizes, copies = nodes.sizes[blocks], np.arange(len(blocks))
    if nodes.pair is None:
        sets, copy = np.concatenate(rates)[None], np.repeat(copies, sizes)[None]
    else:
        sets, copy = np.stack(rates, axis=1), np.tile(copies, (sizes[0], 1))
    centred = (sets - sets.mean(axis=1, keepdims=True)).reshape(-1, len(ends))
    return Stratum(ends, sizes, np.hstack([centred, centred**2]), copy)
