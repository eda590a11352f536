"""One subject's groups, with the node as the unit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from blockmotif.core import stats
from blockmotif.core.analyses.cohorts.family import Tested
from blockmotif.core.analyses.single_graphs import Shuffling, judge_nodes, network_of_copies
from blockmotif.core.arrays import Array, Bools, Floats, Ints, ratio
from blockmotif.core.context import Context
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.selection import Selected
from blockmotif.core.models.ties import Model
from blockmotif.core.stats import LocalTests, Network, NodeTest, Spread
from blockmotif.core.stats.tails import critical_t
from blockmotif.schema.analysis import Measure


@dataclass(frozen=True)
class Nodes:
    """Methods take and give arrays over the model's groups and cells, with NaN for the untested."""

    network: Network
    groups: Bools
    """Those of the model that are in the network."""
    cells: Bools

    @classmethod
    def of(
        cls,
        selected: Selected,
        counts: Counts,
        model: Model,
        measure: Measure,
        pair_by: str | None,
        context: Context,
    ) -> "Nodes | None":
        """None if no group can be tested."""
        edges, pairs = counts.edges.sum(axis=0), counts.pairs.sum(axis=0)
        cells = (model.group >= 0) & ((edges > 0) | (measure != "mean_edge_weight"))
        sizes, edges, pairs = (
            np.bincount(model.group[cells], each[cells], model.group_count)
            for each in (cells, edges, pairs)
        )
        groups = (sizes > 1) & (edges > 0) & ((edges < pairs) | (measure != "density"))
        if not groups.any():
            return None
        cells &= groups[model.group]
        network = network_of_copies(selected, model, cells, pair_by, context, measure=measure)
        return cls(network, groups, cells)

    @cached_property
    def closed(self) -> NodeTest:
        return stats.node_test(self.network)

    def assess(
        self, exact: LocalTests | None, shuffling: Shuffling | None
    ) -> tuple[Tested, dict[str, Bools]]:
        """The tests, and why shuffling could not make some."""
        judged = judge_nodes(self.network, self.closed, exact and exact[self.groups], shuffling)
        tests = LocalTests.untested(len(self.groups))
        tests[self.groups] = judged.tests
        resampled = None if judged.resampled is None else _placed(judged.resampled, self.groups)
        reasons = {
            name: _placed(where, self.groups) == 1 for name, where in judged.untestable.items()
        }
        return Tested(tests, resampled, notes=judged.notes), reasons

    def spread(self, groups: Ints, cells: Ints, *, logs: bool) -> Spread:
        means, shares = np.nan_to_num(self._of_cells[:, cells])
        noise, df_cells, df_nodes = np.nan_to_num(self._of_groups[:, groups], nan=1)
        if logs:  # the delta method; an empty cell has no log
            noise = noise * ratio(1, means.min(axis=0) * means.max(axis=0))
            means = np.log(np.where(means > 0, means, np.where(shares > 0, np.nan, 1)))
        return stats.spread_of_nodes(means, shares, noise, df_cells, df_nodes)

    def intervals(self, alpha: float) -> Floats:
        """For the size of each cell's mean."""
        return _placed(stats.node_intervals(self.network, self.closed, alpha=alpha), self.cells)

    def difference(self, groups: Ints, cells: Ints, alpha: float) -> Floats:
        """For groups of two cells: the first less the second, with its interval."""
        means, shares = self._of_cells[:, cells]
        noise, _, df = self._of_groups[:, groups]
        margin = critical_t(df, alpha) * np.sqrt(noise / shares.prod(axis=0))
        return np.asarray(means[0] - means[1] + np.array([[0], [-1], [1]]) * margin)

    @cached_property
    def _of_cells(self) -> Floats:
        return _placed(np.array([self.network.means, self.network.shares]), self.cells)

    @cached_property
    def _of_groups(self) -> Floats:
        closed = self.closed
        return _placed(np.array([closed.noise, closed.df_cells, closed.df_nodes]), self.groups)


def _placed(values: Array, where: Bools) -> Floats:
    placed = np.full((*values.shape[:-1], len(where)), np.nan)
    placed[..., where] = values
    return placed
