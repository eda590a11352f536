"""Blocks that are compared with each other though they do not hold the same nodes."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np
import polars as pl

from blockmotif.core.graphs.selection import Selected
from blockmotif.core.models.ties import Model
from blockmotif.schema.checks import BlockSize, OddNode, UnlikeBlocks

_SIDE = re.compile(r"(?i:left|right|(?<![a-z])(?:[lr]h?)(?![a-z]))|(?<=[A-Z0-9])[LR]$")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan", re.IGNORECASE)
_MOST_SETS, _MOST_NODES, _MOST_ODD = 50, 5_000, 5

Place = tuple[Selected, int]
"""A block of one selection."""


def block_sizes(sides: Sequence[Selected]) -> list[BlockSize]:
    return [
        BlockSize(block=list(path), side=name, fewest_nodes=fewest, most_nodes=most)
        for side, name in zip(sides, "ab" if len(sides) == 2 else [None], strict=True)
        for path, fewest, most in zip(
            side.blocks.paths,
            side.sizes.min(axis=0).tolist(),
            side.sizes.max(axis=0).tolist(),
            strict=True,
        )
    ]


def unlike_blocks(sides: Sequence[Selected], model: Model | None) -> list[UnlikeBlocks]:
    """Sizes that differ in every graph by the same amount come from the atlas, and no number of
    subjects averages them out. In single graphs, only nodes that can be named as odd count."""
    unlike = []
    nodes = cache(lambda scan: scan().collect())
    for places in list(_of_unequal_size(sides, model))[:_MOST_SETS]:
        odd = _odd_nodes(places, nodes)
        if odd or all(len(set(side.subjects)) > 1 for side, _ in places):
            unlike.append(
                UnlikeBlocks(
                    blocks=[list(side.blocks.paths[block]) for side, block in places],
                    nodes=[int(side.sizes[0, block]) for side, block in places],
                    odd_nodes=odd,
                )
            )
    return unlike


def _of_unequal_size(sides: Sequence[Selected], model: Model | None) -> Iterator[list[Place]]:
    fixed = np.all([(side.sizes == side.sizes[0]).all(axis=0) for side in sides], axis=0)
    sizes = np.array([side.sizes[0] for side in sides]) * fixed
    for block in np.flatnonzero(sizes.all(axis=0) & (np.ptp(sizes, axis=0) > 0)).tolist():
        yield [(side, block) for side in sides]
    for motif in model.motifs if model else []:
        for place in range(len(motif.places)):
            blocks = motif.blocks[motif.place == place]
            if sizes[0, blocks].all() and np.ptp(sizes[0, blocks]):
                yield [(sides[0], block) for block in blocks.tolist()]


def _odd_nodes(places: list[Place], nodes: Callable[..., pl.DataFrame]) -> list[OddNode]:
    """By the first attribute that, but for words for a side, names each node of the smallest
    block in all the others. Numbers do not count: rows 1 to 7 are among rows 1 to 8 by chance."""
    if max(side.sizes[0, block] for side, block in places) > _MOST_NODES:
        return []
    tables = [nodes(side.graphs[0].scan_nodes) for side, _ in places]
    rows = [np.flatnonzero(side.membership(0) == block).tolist() for side, block in places]
    # A node table can have hundreds of columns, and a few nodes rule most of them out.
    first = zip(*map(tables[0].row, rows[0][:4]), strict=True)
    for column, values in zip(tables[0].columns, first, strict=True):
        if not _is_names(values) or not all(column in table for table in tables):
            continue
        found = [table[column][own].to_list() for table, own in zip(tables, rows, strict=True)]
        if not all(map(_is_names, found)):
            continue
        named = [{_SIDE.sub("", name): name for name in names} for names in found]
        shared = set.intersection(*map(set, named))
        if len(shared) == min(map(len, rows)):
            odd = [
                OddNode(name=name, attribute=column, block=index)
                for index, names in enumerate(named)
                for key, name in names.items()
                if key not in shared
            ]
            return odd[:_MOST_ODD]
    return []


def _is_names(values: Sequence[str | None]) -> bool:
    distinct = len(set(values)) == len(values)
    return distinct and all(value and not _NUMBER.fullmatch(value) for value in values)
