"""From selected graphs to the network that the node tests take, and from that to local tests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse

from blockmotif.core import stats
from blockmotif.core.arrays import Bools, Floats, Ints
from blockmotif.core.context import Context, require_memory
from blockmotif.core.graphs.adjacency import adjacency
from blockmotif.core.graphs.selection import Selected
from blockmotif.core.models.ties import Model
from blockmotif.core.stats import LocalTests, Network, NodeTest, Reference
from blockmotif.schema.analysis import Measure
from blockmotif.schema.errors import InputError, LimitError
from blockmotif.schema.notes import Note, note

_MOST_SHUFFLED = 1e11  # nodes and cells, over all draws: about half an hour of one core
_BYTES_AN_EDGE, _BYTES_A_CELL = 20, 800


@dataclass(frozen=True)
class Shuffling:
    permutations: int
    seed: int
    workers: Context | None


@dataclass(frozen=True)
class Judged:
    """An entry for each of the network's groups."""

    tests: LocalTests
    untestable: dict[str, Bools]
    """Reasons why shuffling could not test some."""
    resampled: Floats | None
    notes: list[Note]


def network_of_sides(
    sides: Sequence[Selected],
    cells: Ints,
    pair_by: str | None,
    context: Context,
    *,
    measure: Measure,
) -> Network:
    """Each of the `cells` is a group, with its cell on side a first."""
    blocks = len(sides[0].blocks)
    source, target = (np.r_[end[cells], end[cells] + blocks] for end in sides[0].blocks.ends)
    group, kind = np.tile(np.arange(len(cells)), 2), np.tile(np.arange(blocks), 2)
    return _network(sides, (source, target, group), kind, pair_by, context, measure)


def network_of_copies(
    selected: Selected,
    model: Model,
    cells: Bools,
    pair_by: str | None,
    context: Context,
    *,
    measure: Measure,
) -> Network:
    """Of some of the model's `cells`, whose groups are numbered anew."""
    source, target = (end[cells] for end in model.blocks.ends)
    group = np.unique(model.group[cells], return_inverse=True)[1]
    return _network([selected], (source, target, group), model.kinds, pair_by, context, measure)


def judge_nodes(
    network: Network, closed: NodeTest, exact: LocalTests | None, shuffling: Shuffling | None
) -> Judged:
    """No p-value falls below that of the `exact` test, for cells too sparse to show a variance."""
    tests, resampled, notes = closed.tests, None, []
    untestable = {}
    if shuffling:
        smallest = np.minimum(network.sizes[network.source], network.sizes[network.target])
        untestable["not_between_copies"] = ~stats.between_copies(network)
        untestable["too_few_nodes"] = network.by_group(smallest < 2) > 0
        skipped = np.any(list(untestable.values()), axis=0)
        tests, resampled = _shuffle(network, tests.only(~skipped), shuffling)
        if skipped.any():
            notes.append(note("not_shuffled", tests=int(skipped.sum())))
    if exact:
        tests = tests.at_least(exact.log_p, Reference.EXACT)
        if resampled is not None:
            resampled = np.maximum(resampled, stats.adjust(exact.only(tests.tested).log_p, "holm"))
    if network.pair is not None:
        used = np.isin(network.block, np.r_[network.source, network.target])
        if single := int((used & (network.pair < 0)).sum()):
            notes.append(note("unpaired_nodes", nodes=single))
    if network.pairs.max() == 1:
        notes.append(note("too_coarse", tests=len(tests.log_p)))
    return Judged(tests, untestable, resampled, notes)


def _shuffle(network: Network, closed: LocalTests, how: Shuffling) -> tuple[LocalTests, Floats]:
    """Beyond every draw, the closed form stands in for the tail, so few draws stop no rejection."""
    if not closed.tested.any():
        raise InputError(
            "node_permutation has nothing to shuffle: it needs matching blocks of two or more "
            "nodes in each copy or side. Use coarser blocks and name the copies, or use `node`."
        )
    most = int(_MOST_SHUFFLED / (len(network.block) + 8 * len(network.group)))
    if how.permutations > most:
        raise LimitError(
            f"So many nodes and cells allow {most:,} permutations, not {how.permutations:,}. "
            "Ask for fewer, use fewer blocks, or use the test `node`, which needs none."
        )
    found = stats.shuffle_nodes(
        network, closed.statistic, how.permutations, seed=how.seed, workers=how.workers
    )
    beyond = (found.reached == 0) & (closed.log_p < found.log_p)
    reference = np.where(beyond, Reference.NODE, Reference.NODE_PERMUTATION)
    log_p = np.where(beyond, closed.log_p, found.log_p)
    return LocalTests.of(closed.statistic, log_p, reference), np.maximum(found.log_p_max, log_p)


def _network(
    sides: Sequence[Selected],
    cells: tuple[Ints, Ints, Ints],
    kind: Ints,
    pair_by: str | None,
    context: Context,
    measure: Measure,
) -> Network:
    """The second side's blocks follow the first's, and a last block holds the nodes left out."""
    edges = sum(graph.edge_count for side in sides for graph in side.graphs)
    by_node = min(sum(int(side.sizes[0].sum()) for side in sides) * len(sides[0].blocks), edges)
    needed = _BYTES_AN_EDGE * (edges * (len(sides) + 4 * bool(pair_by)) + 4 * by_node)
    needed += _BYTES_A_CELL * len(cells[0])
    require_memory(context, needed, "Use fewer blocks, or select fewer edges with `min_weight`.")
    blocks = [
        np.where(
            membership < 0,
            np.int64(len(kind)),
            membership.astype(np.int64) + index * len(side.blocks),
        )
        for index, side in enumerate(sides)
        for membership in [side.membership(0)]
    ]
    network = Network(
        _adjacency(sides, weights=measure != "density"),
        np.concatenate(blocks),
        *cells,
        directed=sides[0].blocks.directed,
        kind=np.append(kind, len(kind)),
        binary=measure == "density",
    )
    if measure == "mean_edge_weight":  # only the pairs that have an edge count
        present = _adjacency(sides, weights=False)
        counted = stats.count_by_node(
            present, network.block, len(kind) + 1, directed=network.directed
        )
        network = replace(network, partners=counted)
    elif sides[0].partners is not None:
        held_out = sparse.csr_array(np.pad(sides[0].partners, [(0, 0), (0, 1)]), dtype=float)
        network = replace(network, partners=(held_out, held_out))
    return replace(network, pair=_homologues(sides, network, pair_by)) if pair_by else network


def _adjacency(sides: Sequence[Selected], *, weights: bool) -> sparse.coo_array:
    """The scans of a side have the same nodes, and are averaged."""
    means = []
    for side in sides:
        scans = range(len(side.graphs))
        first, *more = (
            adjacency(side.edges(row), side.membership(row), weights=weights) for row in scans
        )
        means.append((sum(more, first.astype(float)) / len(scans)).tocoo() if more else first)
    return sparse.block_diag(means, format="coo") if len(means) > 1 else means[0]


def _homologues(sides: Sequence[Selected], network: Network, pair_by: str) -> Ints:
    """A value makes homologues of its nodes if it stands just once in each copy of their block."""
    nodes = pl.DataFrame(
        {
            "value": pl.concat([side.node_attribute(0, pair_by) for side in sides]),
            "block": network.block,
            "kind": network.kind[network.block],
        }
    )
    copies, same = pl.col("block").n_unique(), ("kind", "value")
    complete = (copies.over(same) == copies.over("kind")) & (
        pl.len().over(same) == copies.over(same)
    )
    complete &= (copies.over("kind") > 1) & pl.col("value").is_not_null()
    numbers = pl.when(complete).then(pl.struct(same).rank("dense").cast(pl.Int64)).otherwise(0) - 1
    pair = nodes.select(numbers).to_series().to_numpy()
    if pair.max() < 0:
        raise InputError(
            f"No value of {pair_by!r} names exactly one node in each of a set of matching blocks. "
            "`pair_by` needs an attribute that homologous nodes share, and no other nodes."
        )
    return pair
