"""Tied blocks, whose copies share their rates but need not be of one size.

A rate is a cell's edges over the products of degrees that could make them. Of all those products
between two tied blocks, only a share lies inside the groups, and the rest between them.
"""

from dataclasses import dataclass

import numpy as np

from blockmotif.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Sides:
    log_share: Floats
    """By block, layer and block."""
    price: Floats
    """By block, side and direction: how one more edge there changes the shares' cost."""

    @classmethod
    def of(cls, cells: Floats, totals: Floats) -> "Sides":
        """`totals` are summed degrees by block, side and direction."""
        whole = (totals + 0.5).sum(axis=1, keepdims=True)
        near = (totals + 0.5) / whole
        far = near[..., ::-1]  # what one block sends, another receives
        inside = np.einsum("rgd,sgd->rds", near, far)
        shares = np.stack([inside, 1 - inside], axis=2)
        pull = cells.reshape(shares.shape) / shares
        slope = np.einsum("rds,sgd->rgd", pull[:, :, 0] - pull[:, :, 1], far)
        price = (slope - (slope * near).sum(axis=1, keepdims=True)) / whole
        return cls(np.log(shares).reshape(cells.shape), price)

    def merging(self, cells: Floats, a: Ints, b: Ints, weight: Floats) -> Floats:
        """The change in the shares' cost. `weight` is a's part of the degrees, by direction."""
        first, second, weight = self.log_share[a], self.log_share[b], weight.repeat(2, 1)[..., None]
        joint = np.log(weight * np.exp(first) + (1 - weight) * np.exp(second))
        return np.asarray(
            (cells[a] * (joint - first) + cells[b] * (joint - second)).sum(axis=(1, 2))
        )
