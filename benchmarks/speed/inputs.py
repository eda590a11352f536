"""Inputs made from the run's seed, with the counts that a right answer must show."""

import gzip
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import networkx as nx
import numpy as np
import polars as pl
import scipy.io
import scipy.sparse
from pydantic import BaseModel

from blockmotif.core.analyses.simulation.sampler import sample_edges
from blockmotif.core.graphs.blocks import Blocks

MODEL = {"levels": ["hemisphere", "region"], "repeat": "hemisphere"}
FIVE_METHODS = ["paired", "wilks_individual", "wilks_aggregated", "anova", "friedman"]


@dataclass(frozen=True)
class Shape:
    graphs: int = 57
    regions: int = 35
    """In each hemisphere."""
    block_size: int = 180
    edges: int = 380_000
    """In each graph, on average."""

    @property
    def nodes(self) -> int:
        return 2 * self.regions * self.block_size


@dataclass(frozen=True)
class Cohort:
    graphs: list[Path]
    nodes: Path
    edges: int
    crossing: int | None = None
    """Edges between the hemispheres, over all graphs."""
    subjects: Path | None = None

    def check(self, result: dict | BaseModel) -> None:
        """Compare a result's counts with those taken as the files were written."""
        if self.crossing is None and isinstance(result, BaseModel):
            result = {
                "data": [vars(data) for data in result.data]
            }  # without a record for each cell
        elif isinstance(result, BaseModel):
            result = result.model_dump()
        if self.crossing is None or result["kind"] not in ("motif_test", "two_sample"):
            assert sum(data["edges"] for data in result["data"]) == self.edges
            return
        if result["kind"] == "motif_test":
            cells = [(c, c["edges"]) for group in result["groups"] for c in group["cells"]]
        else:
            cells = [(c, c["a"]["edges"] + c["b"]["edges"]) for c in result["cells"]]
        assert sum(edges for _, edges in cells) == self.edges
        assert sum(edges for c, edges in cells if c["from"][0] != c["to"][0]) == self.crossing
        assert 0 <= result["overall"]["p_value"] <= 1


def make_cohort(folder: Path, shape: Shape, rng: np.random.Generator, form: str = "csv") -> Cohort:
    """Both hemispheres follow one uneven matrix. Node ids are shuffled, and so are the rows."""
    folder.mkdir(parents=True)
    paths = [(side, str(region)) for side in "LR" for region in range(shape.regions)]
    blocks, sizes = Blocks(tuple(paths), directed=False), np.full(len(paths), shape.block_size)
    inner = rng.gamma(0.7, size=(shape.regions, shape.regions))
    matrix = np.kron(np.eye(2), inner + inner.T) + 0.1
    weights = matrix[blocks.ends]
    probabilities = np.minimum(weights * shape.edges / (weights * blocks.pairs(sizes)).sum(), 0.9)
    ids = rng.permutation(shape.nodes).astype(np.uint32)
    labels = np.repeat(paths, shape.block_size, axis=0)
    nodes = pl.DataFrame({"id": ids, "hemisphere": labels[:, 0], "region": labels[:, 1]})
    nodes.sort("id").write_csv(folder / "nodes.csv")
    edges = crossing = 0
    graphs = [folder / f"sub-{number}.{form}" for number in range(shape.graphs)]
    for path in graphs:
        drawn = sample_edges(blocks, sizes, probabilities, rng)
        left = shape.nodes // 2
        edges += len(drawn)
        crossing += int(((drawn.source < left) != (drawn.target < left)).sum())
        table = pl.DataFrame({"source": ids[drawn.source], "target": ids[drawn.target]})
        WRITERS[form](table[rng.permutation(len(table))], shape.nodes, path)
    return Cohort(graphs, folder / "nodes.csv", edges, crossing)


def relabel(cohort: Cohort, rng: np.random.Generator) -> Path:
    """A node table with other regions, in the same hemispheres."""
    nodes = pl.read_csv(cohort.nodes)
    path = cohort.nodes.with_name("relabelled.csv")
    nodes.with_columns(region=rng.permutation(nodes["region"].to_numpy())).write_csv(path)
    return path


def _sparse(table: pl.DataFrame, nodes: int) -> scipy.sparse.csr_array:
    half = scipy.sparse.csr_array((np.ones(len(table), int), table.to_numpy().T), (nodes, nodes))
    return half + half.T


def _networkx(table: pl.DataFrame, nodes: int) -> nx.Graph:
    graph = nx.empty_graph(nodes)
    graph.add_edges_from(table.iter_rows())
    return graph


def _write_zip(table: pl.DataFrame, _: int, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(f"{path.stem}.csv", table.write_csv())


WRITERS: dict[str, Callable[[pl.DataFrame, int, Path], object]] = {
    "csv": lambda table, _, path: table.write_csv(path),
    "csv.gz": lambda table, _, path: path.write_bytes(gzip.compress(table.write_csv().encode(), 1)),
    "zip": _write_zip,
    "parquet": lambda table, _, path: table.write_parquet(path),
    "xlsx": lambda table, _, path: table.write_excel(path),
    "txt": lambda table, nodes, path: np.savetxt(path, _sparse(table, nodes).toarray(), "%d"),
    "npy": lambda table, nodes, path: np.save(path, _sparse(table, nodes).toarray()),
    "npz": lambda table, nodes, path: scipy.sparse.save_npz(path, _sparse(table, nodes)),
    "mat": lambda table, nodes, path: scipy.io.savemat(path, {"A": _sparse(table, nodes)}),
    "mtx": lambda table, nodes, path: scipy.io.mmwrite(path, _sparse(table, nodes)),
    "graphml": lambda table, nodes, path: nx.write_graphml(_networkx(table, nodes), path),
    "gml": lambda table, nodes, path: nx.write_gml(_networkx(table, nodes), path),
    "gexf": lambda table, nodes, path: nx.write_gexf(_networkx(table, nodes), path),
}
