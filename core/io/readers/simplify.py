"""Where every format ends: distinct, loopless edges, and what they show about direction."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from blockmotif.core.arrays import Array, Bools
from blockmotif.core.dataset import Edges
from blockmotif.core.io.readers.raw import RawGraph
from blockmotif.schema.errors import InputError

Listing = Literal["once", "both ways", "one way"]
"""Each pair is listed once (a triangle), or both ways alike, or some hold in one way only."""

_ROUNDING = 1e-5


@dataclass(frozen=True)
class Simple:
    edges: Edges
    listing: Listing
    mutual: bool
    """Whether each edge stands for both directions, should the dataset be directed."""
    loops: int
    repeats: int
    zeros: int


def simplify(raw: RawGraph, directed: bool | None, no_edge: float | None = None) -> Simple:
    """Until every file is read, `directed` may be unknown; the result then serves both answers."""
    narrow = np.min_scalar_type(len(raw.nodes))
    weight = np.ones(len(raw.source), np.uint8) if raw.weight is None else raw.weight
    weight = narrowest(np.where(weight == no_edge, 0, weight) if no_edge else weight)
    edges = Edges(
        raw.source.astype(narrow, copy=False), raw.target.astype(narrow, copy=False), weight
    )
    nonzero = edges.weight != 0
    kept = nonzero & (edges.source != edges.target)
    listed, nonzeros = int(np.count_nonzero(kept)), int(np.count_nonzero(nonzero))
    edges = edges if listed == len(edges) else edges.keep(kept)
    if raw.mirrored:
        return Simple(edges, "both ways", True, raw.loops, 0, len(nonzero) - nonzeros)
    undirected = directed is False or raw.declared_directed is False
    listing: Listing = "once"
    mutual, mirrors = raw.declared_directed is False, 0
    if _has_repeated_pair(edges, len(raw.nodes)):
        edges = _merge(edges, _keys(edges, len(raw.nodes), by_direction=True))
        listing, alike, second = _compare_directions(edges)
        if undirected and not alike:
            edges = _merge(edges, _keys(edges, len(raw.nodes), by_direction=False))
        elif undirected or (listing == "both ways" and not (directed or raw.declared_directed)):
            edges, mutual, mirrors = edges.keep(~second), True, int(np.count_nonzero(second))
    if raw.is_matrix and listing == "once":
        upper = np.count_nonzero(edges.source < edges.target)
        listing = "once" if upper in (0, len(edges)) else "one way"
    repeats = listed - mirrors - len(edges)
    return Simple(edges, listing, mutual, nonzeros - listed, repeats, len(nonzero) - nonzeros)


def narrowest(weight: Array) -> Array:
    """The smallest type that holds every weight exactly."""
    if not len(weight):
        return weight.astype(np.uint8)
    low, high = float(weight.min()), float(weight.max())
    integers: list[Any] = [np.uint8, np.int8, np.uint16, np.int16, np.uint32, np.int32]
    fitting = [t for t in integers if np.iinfo(t).min <= low and high <= np.iinfo(t).max][:1]
    with np.errstate(over="ignore"):
        for dtype in [*fitting, np.float32]:
            if (weight[:64].astype(dtype) == weight[:64]).all():
                narrow = weight.astype(dtype, copy=False)
                if (narrow == weight).all():
                    return narrow
    return weight.astype(np.float64, copy=False)


def _keys(edges: Edges, nodes: int, *, by_direction: bool) -> Array:
    """A number for each pair, or two neighbouring numbers for its two directions."""
    keys = np.minimum(edges.source, edges.target).astype(np.min_scalar_type(2 * nodes * nodes))
    keys = keys.astype(np.promote_types(keys.dtype, np.uint32), copy=False)
    keys *= nodes
    keys += np.maximum(edges.source, edges.target)
    if by_direction:
        keys <<= 1
        keys += edges.source > edges.target
    return keys


def _has_repeated_pair(edges: Edges, nodes: int) -> bool:
    keys = _keys(edges, nodes, by_direction=False)
    if (keys[1:] > keys[:-1]).all():
        return False
    keys.sort()
    return bool((keys[1:] == keys[:-1]).any())


def _merge(edges: Edges, keys: Array) -> Edges:
    """In the order of the keys, with the weights of equal keys summed."""
    order = _sort(keys)
    first = np.concatenate([[True], keys[1:] != keys[:-1]])
    del keys
    weight = edges.weight.take(order)
    if not first.all():
        with np.errstate(over="ignore", invalid="ignore"):
            weight = np.add.reduceat(weight, np.flatnonzero(first), dtype=np.float64)
        if not np.isfinite(weight).all():
            raise InputError(
                "Its repeated edges sum to an infinite weight. Scale the weights down."
            )
        weight, order = narrowest(weight), order[first]
    merged = Edges(edges.source.take(order), edges.target.take(order), weight)
    return merged if weight.all() else merged.keep(weight != 0)


def _sort(keys: Array) -> Array:
    """Sort in place, and return the order. Sorting with the index attached beats argsort."""
    shift = len(keys).bit_length()
    if int(keys.max()).bit_length() + shift > 64 or shift > 32:
        order = keys.argsort(kind="stable")
        keys.sort()
        return order
    packed = keys.astype(np.uint64)
    packed <<= shift
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    np.right_shift(packed, shift, out=keys, casting="unsafe")
    packed &= 2**shift - 1
    return packed.view(np.int64)


def weigh_alike(forth: Array, back: Array) -> bool:
    if (alike := bool((forth == back).all())) or forth.dtype.kind != "f":
        return alike
    with np.errstate(over="ignore", invalid="ignore"):
        excess = np.abs(forth - back) - _ROUNDING * np.abs(back)
    # Near zero, rounding errors are relative to the typical weight.
    worst = excess.max()
    return bool(worst <= 0 or worst <= _ROUNDING * np.median(np.abs(forth[:10_000])))


def filler_of(edges: Edges, lightest: float) -> float | None:
    """A value such as -1 or -999, if it is the only negative weight and no mere sign."""
    if lightest not in (-1, -9, -99, -999, -9999, -99999):
        return None
    others = edges.weight[edges.weight != lightest]
    is_sign = (others == -lightest).all()
    return None if is_sign or (others < 0).any() else lightest


def _compare_directions(edges: Edges) -> tuple[Listing, bool, Bools]:
    """For sorted arcs: their listing, whether mirrors weigh alike, and which are mirrors."""
    second = np.zeros(len(edges), bool)
    second[1:] = (edges.source[1:] == edges.target[:-1]) & (edges.target[1:] == edges.source[:-1])
    forth, back = edges.weight[:-1][second[1:]], edges.weight[second]
    alike = weigh_alike(forth, back)
    if not len(back):
        return "once", alike, second
    return "both ways" if alike and 2 * len(back) == len(edges) else "one way", alike, second
