"""Find blocks: split past their number, merge back, and repeat while the description shrinks."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from blockmotif.core.arrays import Ints
from blockmotif.core.discovery.cells import Cells
from blockmotif.core.discovery.matching import match
from blockmotif.core.discovery.merges import merge_once
from blockmotif.core.discovery.moves import settle
from blockmotif.core.discovery.network import Network
from blockmotif.core.discovery.splits import split
from blockmotif.core.discovery.state import State

_FIRST_BLOCKS = 64  # a few large blocks may explain nothing where many small ones do
_SWEEPS, _MOST_ROUNDS = 4, 12
_INSIDE_EVERY = 3  # rounds, and so many without a gain end the search
_GAIN, _SETBACK = 1e-4, 2e-3  # nats an edge: what counts as progress, and what undoes a round


@dataclass(frozen=True)
class BlockSearch:
    """`fewest` and `most` bound the blocks in each of the network's groups."""

    rng: np.random.Generator
    fewest: int = 1
    most: int = 256
    progress: Callable[[float], None] = lambda fraction: None

    def fit(self, network: Network) -> State:
        """Groups are first fitted apart. They are tied if the description is then shorter."""
        apart = self.improve(self._grow(State.of(network, network.group)))
        if network.groups == 1:
            return apart
        tied = State.of(replace(network, tied=True), _lined_up(apart)[apart.block])
        tied = self.improve(settle(tied, 2 * _SWEEPS, self.rng))
        return min(apart, tied, key=lambda state: state.description_length)

    def improve(self, state: State) -> State:
        shortest, last_gain, edges = np.inf, 0, state.network.count.sum()
        for turn in range(_MOST_ROUNDS):
            self.progress(turn / _MOST_ROUNDS)
            # Tied copies have different neighbours, so they would be halved in different ways.
            inside = turn % _INSIDE_EVERY == _INSIDE_EVERY - 1 and not state.network.tied
            trial = settle(self._merge(self._split(state, inside)), _SWEEPS, self.rng)
            if trial.length < shortest + _SETBACK * edges:
                state = trial
            if trial.length < shortest - _GAIN * edges:
                shortest, last_gain = trial.length, turn
            if turn - last_gain == _INSIDE_EVERY:
                break
        return self._far_fewer(state)

    def _far_fewer(self, state: State) -> State:
        """In a sparse graph the first merges may each cost, though many of them together pay."""
        path = [state]
        while (merged := merge_once(path[-1], self.fewest, forced=True)) is not path[-1]:
            path.append(merged)
        rivals = [each for each in path if each is state or 2 * len(each) <= len(state)]
        return settle(min(rivals, key=lambda each: each.length), _SWEEPS, self.rng)

    def _grow(self, state: State) -> State:
        affordable = np.sqrt(state.network.count.sum()) / 2
        wanted = min(min(_FIRST_BLOCKS, affordable) / len(state), 2 * self.most)
        for _ in range(int(np.log2(max(wanted, 2)))):
            state = self._split(state, inside=True)
        while np.bincount(state.family).min() < self.fewest:
            state = self._split(state, inside=True)
        return state

    def _split(self, state: State, inside: bool) -> State:
        return settle(split(state, self.rng, inside=inside), _SWEEPS, self.rng)

    def _merge(self, state: State) -> State:
        while (merged := merge_once(state, self.fewest, forced=False)) is not state:
            state = merged
        while (merged := merge_once(state, self.most, forced=True)) is not state:
            state = settle(merged, 2, self.rng)
        return state


def _lined_up(state: State) -> Ints:
    """A number for each block, shared with the likest block of the group that has the most."""
    cells, family = Cells.of(state), state.family
    reference = cells[np.flatnonzero(family == np.bincount(family).argmax())]
    numbers = np.empty(len(state), np.int64)
    for group in range(state.network.groups):
        members = np.flatnonzero(family == group)
        found = match(cells[members], reference, whole=True)
        numbers[members[found.first]] = found.second
    return numbers
