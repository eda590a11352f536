"""The `simulation` job: sample a graph for each subject and store them as a dataset."""

import numpy as np
import polars as pl

from blockmotif.core.analyses.simulation.changes import (
    Changes,
    draw_truth,
    named_cells,
    untied_groups,
)
from blockmotif.core.analyses.simulation.population import Population, Truth, population_of, stream
from blockmotif.core.analyses.simulation.sampler import sample_edges
from blockmotif.core.arrays import Floats, Ints
from blockmotif.core.context import Context, Outcome, require_memory
from blockmotif.core.graphs.blocks import PATH_SEPARATOR, Blocks
from blockmotif.core.io.datasets import GeneratedGraph, store_graphs
from blockmotif.core.models.ties import Model
from blockmotif.schema.datasets import DatasetDescription
from blockmotif.schema.errors import LimitError
from blockmotif.schema.simulation import Simulation, SimulationResult

# Peak memory while a graph is sampled and stored, and disk space afterwards.
_MEMORY_PER_EDGE, _MEMORY_PER_NODE_LABEL, _DISK_PER_EDGE = 32, 48, 9


def run(spec: Simulation, context: Context) -> Outcome[SimulationResult]:
    population = population_of(spec, context)
    changes = Changes(spec.corrupted, spec.effect, named_cells(spec.cells, population.model))
    truth = draw_truth(population, changes, stream(spec.seed))
    blocks = population.blocks
    edges_each = _require_room(spec, context, blocks, population.sizes, truth.expected)

    def make(index: int) -> GeneratedGraph:
        rng = stream(spec.seed, index)
        sizes = population.draw_sizes(1, rng)[0]
        probabilities = population.draw_subjects(truth, 1, rng)[0]
        _require_room(spec, context, blocks, sizes, probabilities)
        name = f"sub-{index + 1:0{len(str(spec.subjects))}}"
        edges = sample_edges(blocks, sizes, probabilities, rng)
        nodes = _node_table(spec.model.levels, blocks, sizes)
        return GeneratedGraph(name, nodes, edges, {"participant_id": name})

    work_each = edges_each + blocks.cell_count + int(population.sizes.sum())
    dataset = store_graphs(
        make, spec.subjects, context, directed=blocks.directed, edges_each=work_each
    )
    return Outcome(
        _result(context.output_id, dataset, population, truth),
        tables={"truth": _truth_table(population.model, truth)},
        dataset=dataset,
    )


def _require_room(
    spec: Simulation, context: Context, blocks: Blocks, sizes: Ints, probabilities: Floats
) -> float:
    """Refuse before sampling what is past the limits; give the expected edges of one graph."""
    limits, edges = context.limits, float(blocks.pairs(sizes) @ probabilities)
    labels = int(sizes.sum()) * (len(spec.model.levels) + 1)
    smaller = "Use fewer nodes, or lower `probabilities` (random ones average 0.5 by default)."
    if spec.subjects > limits.max_graphs:
        raise LimitError(f"A dataset holds at most {limits.max_graphs:,} graphs; lower `subjects`.")
    if edges > limits.max_edges:
        raise LimitError(
            f"A graph would have about {edges:,.0f} edges, and the limit is "
            f"{limits.max_edges:,}. {smaller}"
        )
    disk = _DISK_PER_EDGE * (edges + labels) * spec.subjects
    if disk > limits.max_expanded_bytes:
        raise LimitError(
            f"The dataset would take about {disk / 2**30:,.1f} GiB, and the limit is "
            f"{limits.max_expanded_bytes / 2**30:,.1f} GiB. Use fewer subjects or fewer nodes."
        )
    require_memory(context, _MEMORY_PER_EDGE * edges + _MEMORY_PER_NODE_LABEL * labels, smaller)
    return edges


def _node_table(levels: list[str], blocks: Blocks, sizes: Ints) -> pl.DataFrame:
    labels = pl.DataFrame(blocks.paths, schema=levels, orient="row")
    nodes = labels[np.repeat(np.arange(len(blocks)), sizes)]
    return nodes.with_row_index("id").cast(pl.String)


def _truth_table(model: Model, truth: Truth) -> pl.DataFrame:
    source, target = model.blocks.ends
    names = pl.Series([PATH_SEPARATOR.join(path) for path in model.blocks.paths])
    columns = {
        "from": names.gather(source),
        "to": names.gather(target),
        "group": model.group,
        "before": truth.original,
        "probability": truth.expected,
        "changed": truth.planted != truth.original,
    }
    return pl.DataFrame(columns).filter(pl.col("group") >= 0)


def _result(
    dataset_id: str, dataset: DatasetDescription, population: Population, truth: Truth
) -> SimulationResult:
    model, paths = population.model, population.blocks.paths
    source, target = population.blocks.ends
    changed = [
        {
            "from": paths[source[cell]],
            "to": paths[target[cell]],
            "group": int(model.group[cell]),
            "before": truth.original[cell],
            "probability": truth.planted[cell],
        }
        for cell in np.flatnonzero(truth.planted != truth.original)
    ]
    untied = np.flatnonzero(untied_groups(model, truth.planted)).tolist()
    graphs, nodes = len(dataset.graphs), int(population.sizes.sum())
    edges = sum(graph.edges for graph in dataset.graphs)
    return SimulationResult.model_validate(
        {
            "data": [population.data] if population.data else [],
            "dataset": dataset_id,
            "graphs": graphs,
            "blocks": len(paths),
            "nodes": nodes,
            "edges": edges,
            "directed": dataset.directed,
            "parameters": model.parameters,
            "changed": changed,
            "untied_groups": untied,
        }
    )
