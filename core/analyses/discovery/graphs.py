"""The selected graphs on one numbering of their nodes, and the network that they sum to."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from blockmotif.core.arrays import Ints
from blockmotif.core.dataset import Dataset, Edges, Graph
from blockmotif.core.discovery.network import Network
from blockmotif.core.graphs.selection import Selected, select
from blockmotif.schema.errors import InputError, quote_some
from blockmotif.schema.patterns import compile_pattern
from blockmotif.schema.selection import Selection


class CommonNodes:
    """The first graph's selected nodes, which every other graph must have too."""

    def __init__(self, selected: Selected) -> None:
        self.selected = selected
        self.ids = self._ids(0).filter(selected.membership(0) >= 0).alias("node")
        self.group: Ints = selected.membership(0)[selected.membership(0) >= 0].astype(np.int64)
        one_each = {graph.nodes_digest: row for row, graph in enumerate(selected.graphs)}
        self._rows = {digest: self._find_rows(row) for digest, row in one_each.items()}

    def table(self, row: int, labels: pl.DataFrame) -> pl.DataFrame:
        """A graph's own node attributes, the derived ones, and then the labels."""
        selected, derive = self.selected, self.selected.selection.derive
        derived = compile_pattern(derive.pattern).groupindex if derive else {}
        table = selected.graphs[row].scan_nodes().collect()
        table = table.with_columns(selected.node_attribute(row, name) for name in derived)
        return table[self._rows[selected.graphs[row].nodes_digest]].with_columns(labels)

    def edges(self, row: int) -> Edges:
        rows, edges = self._rows[self.selected.graphs[row].nodes_digest], self.selected.edges(row)
        number = np.full(len(self.selected.membership(row)), -1, np.int32)
        number[rows] = np.arange(len(rows))
        source, target = edges.at_ends(number)
        return Edges(source, target, edges.weight).keep((source >= 0) & (target >= 0))

    def attributes(self, row: int) -> dict[str, str]:
        """Scans that `subject` joined stay one subject under the default."""
        named = {"participant_id": self.selected.subjects[row]}
        return {
            **self.selected.graphs[row].attributes,
            **(named if self.selected.selection.subject else {}),
        }

    def select(self, labels: pl.DataFrame, levels: Sequence[str], **filters: list[str]) -> Selected:
        """The graphs with only these node attributes, in memory."""
        old, table = self.selected, labels.lazy()

        def graph(row: int) -> Graph:
            return replace(
                old.graphs[row],
                attributes=self.attributes(row),
                nodes_digest="",
                scan_nodes=table.clone,
                load_edges=partial(self.edges, row),
            )

        graphs = [graph(row) for row in range(len(old.graphs))]
        dataset = Dataset(
            graphs, old.dataset.directed, old.dataset.digest, None, old.dataset.reading
        )
        return select(dataset, Selection(dataset=old.selection.dataset, nodes={**filters}), levels)

    def _ids(self, row: int) -> pl.Series:
        return self.selected.graphs[row].scan_nodes().select(pl.first()).collect().to_series()

    def _find_rows(self, row: int) -> Ints:
        ids, membership = self._ids(row), self.selected.membership(row)
        kept = np.flatnonzero(membership >= 0)
        first, other = (self.selected.graphs[each].name for each in (0, row))
        if odd := sorted(set(self.ids).symmetric_difference(ids.gather(kept))):
            raise InputError(
                f"Discovery in several graphs needs the same nodes in each, but only one of "
                f"{first!r} and {other!r} has {quote_some(odd)}. Upload a node table that lists "
                "every node, keep the shared ones with `data.nodes`, or pick one graph with "
                "`data.graphs`."
            )
        rows = np.empty(len(kept), np.int64)
        rows[self.ids.arg_sort().to_numpy()] = kept[ids.gather(kept).arg_sort().to_numpy()]
        if (moved := membership[rows] != self.group).any():
            raise InputError(
                f"The nodes {quote_some(self.ids.filter(moved))} have one label of `within` in "
                f"{first!r} and another in {other!r}. Correct that, or pick one graph."
            )
        return rows


def network_of(selected: Selected, group: Ints, require_size: Callable[[int], None]) -> Network:
    """From graphs that `CommonNodes` selected.

    An edge that many graphs share is not that many independent edges. So their sum is divided by
    its Pearson dispersion (Wedderburn 1974): copies of one graph then count about once.
    """
    nodes, directed = len(group), selected.blocks.directed
    total = csr_array((nodes, nodes))
    for row in range(len(selected.graphs)):
        edges = selected.edges(row)
        ends = edges.source, edges.target
        ends = ends if directed else (np.minimum(*ends), np.maximum(*ends))
        total += csr_array((np.ones(len(edges)), ends), shape=(nodes, nodes))
        require_size(total.nnz)
    listed = total.tocoo()
    network = Network(listed.row, listed.col, listed.data, directed, group)
    if len(selected.graphs) == 1 or not listed.nnz:
        return network
    return replace(network, count=network.count / max(_dispersion(network), 1))


def _dispersion(network: Network) -> float:
    """About the counts that degrees alone predict."""
    sent, received = network.degree[:, 0], network.degree[:, -1]
    stubs, count = sent.sum(), network.count
    expected = sent[network.source] * received[network.target] / stubs
    all_squared = ((sent @ sent) * (received @ received) - sent**2 @ received**2) / stubs**2
    squares = count @ (count - 2 * expected) + all_squared / (1 if network.directed else 2)
    return float(squares / count.sum())
