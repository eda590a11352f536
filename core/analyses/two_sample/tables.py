"""Tests and intervals for 2 x 2 tables, under the null density a = `scale` x density b."""

from typing import NamedTuple

from blockmotif.core.arrays import Array, Floats


class Tables(NamedTuple):
    """Arrays of one shape. Every table has pairs on both sides."""

    edges_a: Floats
    pairs_a: Floats
    edges_b: Floats
    pairs_b: Floats

    def take(self, cells: Array) -> "Tables":
        return Tables(*(each[..., cells] for each in self))
