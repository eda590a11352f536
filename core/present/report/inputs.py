"""What went into a job: the data, the checks on it, and the provenance."""

from collections.abc import Iterator, Mapping
from typing import Any

from blockmotif.core.present.methods import edges_in_words, filters_in_words
from blockmotif.core.present.parts import Table
from blockmotif.core.present.view import View
from blockmotif.core.present.words import MISSING, counted, number
from blockmotif.schema.analysis import DataUsed
from blockmotif.schema.datasets import DatasetDescription


def selections(view: View[Any]) -> dict[str, tuple[dict[str, Any], DataUsed]]:
    """Each selection with what it took, by the name of its column."""
    fields = {"a": "Side a", "b": "Side b", "data": "Data"}
    given = [field for field in fields if view.spec.get(field)]
    return {
        fields[field]: (view.spec[field], used)
        for field, used in zip(given, view.result.data, strict=True)
    }


def name_sides(view: View[Any], datasets: Mapping[str, DatasetDescription]) -> str:
    """What a comparison's a and b stand for."""
    names = []
    for side, (selection, used) in selections(view).items():
        graphs = datasets[used.dataset].graphs if used.dataset in datasets else []
        source = graphs[0].name if len(graphs) == 1 else f"dataset {used.dataset}"
        rules = [filters_in_words(selection[part]) for part in ("graphs", "nodes")]
        names.append(f"{side}: {', '.join(filter(None, [source, *rules]))}.")
    return " ".join(names) if len(names) == 2 else ""


def data_tables(view: View[Any], datasets: Mapping[str, DatasetDescription]) -> Iterator[Table]:
    columns = {
        name: _describe(selection, used, datasets.get(used.dataset))
        for name, (selection, used) in selections(view).items()
    }
    rows = [
        {"": item} | {name: column.get(item) or MISSING for name, column in columns.items()}
        for item in dict.fromkeys(item for column in columns.values() for item in column)
        if any(column.get(item) for column in columns.values())
    ]
    yield Table("Input", rows, {"", *columns}, "Nodes and edges are summed over graphs.")
    yield from view.left_out()


def _describe(
    selection: dict[str, Any], used: DataUsed, read: DatasetDescription | None
) -> dict[str, str]:
    def amount(kept: int, left_out: int, rule: str) -> str:
        return f"{kept:,} used, {left_out:,} left out" + (f"\nKept: {rule}" if rule else "")

    graphs = read.graphs if read else []
    loops, repeats = sum(g.loops_dropped for g in graphs), sum(g.repeats_merged for g in graphs)
    cleaned = f"{counted(loops, 'loop')} dropped, {counted(repeats, 'repeated edge')} merged"
    return {
        "Dataset": used.dataset,
        "Read as": ("Directed" if used.directed else "Undirected")
        + (f"\n{read.directed_reason}" if read else ""),
        "While reading the dataset": cleaned if read else "",
        "Graphs": amount(used.graphs, used.graphs_left_out, filters_in_words(selection["graphs"])),
        "Subjects": number(used.subjects),
        "Nodes": amount(used.nodes, used.nodes_left_out, filters_in_words(selection["nodes"])),
        "Edges": amount(used.edges, used.edges_left_out, edges_in_words(selection["edges"])),
        "Blocks": number(used.blocks),
    }


def provenance(view: View[Any]) -> Table:
    record = view.provenance
    items = {
        "Seed": str(record.seed),
        "Versions": ", ".join(f"{name} {version}" for name, version in record.versions.items()),
        **{f"Digest of {dataset}": digest for dataset, digest in record.inputs.items()},
    }
    rows = [{"Item": item, "Value": value} for item, value in items.items()]
    return Table("To repeat this result", rows, {"Item", "Value"})
