"""Halve every block at once, each along the first axis of a correspondence analysis."""

import numpy as np
from scipy.sparse import csr_array

from blockmotif.core.arrays import Floats, Ints
from blockmotif.core.discovery.state import State

_POWER_ITERATIONS = 12


def split(state: State, rng: np.random.Generator, *, inside: bool) -> State:
    """Tell nodes apart by their edges to each block, or by their neighbours `inside` their own."""
    table, column_block = _by_neighbour(state) if inside else _by_block(state)
    axis = _axes(table, state, column_block, rng)
    half = np.where(np.abs(axis) > 1e-12, axis, rng.standard_normal(len(axis))) > 0
    return State.of(state.network, 2 * state.block + half)


def _by_block(state: State) -> tuple[csr_array, Ints]:
    profiles = state.network.profiles(state.block, len(state))
    width = profiles.shape[1]
    columns = (state.block * width).repeat(np.diff(profiles.indptr)) + profiles.indices
    table = csr_array(
        (profiles.data, columns, profiles.indptr), (len(state.block), state.cells.size)
    )
    return table, np.arange(len(state)).repeat(width)


def _by_neighbour(state: State) -> tuple[csr_array, Ints]:
    table, column_block = state.network.links.copy(), np.tile(state.block, state.network.layers)
    table.data *= state.block.repeat(np.diff(table.indptr)) == column_block[table.indices]
    table.eliminate_zeros()
    return table, column_block


def _axes(table: csr_array, state: State, column_block: Ints, rng: np.random.Generator) -> Floats:
    """`table` is block diagonal, so one power iteration serves every block.

    Each copy of a tied block is centred apart, or the first axis would only tell the copies apart.
    """
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    block, copy = state.block, state.copy
    total, copy_total = (np.maximum(np.bincount(each, rows), 1) for each in (block, copy))
    # Padding the margins keeps a few nodes with few edges from making an axis of their own.
    row_mass = rows + (total / np.bincount(block))[block]
    column_mass = columns + (total / np.bincount(column_block))[column_block]
    axis, transposed = rng.standard_normal(len(block)), table.T
    for _ in range(_POWER_ITERATIONS):
        axis -= (np.bincount(copy, rows * axis) / copy_total)[copy]
        loading = transposed @ axis / column_mass
        loading -= (np.bincount(column_block, columns * loading) / total)[column_block]
        axis = table @ loading / row_mass
        strength = np.sqrt(np.bincount(block, row_mass * axis**2))
        axis /= np.maximum(strength, 1e-300)[block]
    return np.asarray(axis - (np.bincount(copy, rows * axis) / copy_total)[copy])
