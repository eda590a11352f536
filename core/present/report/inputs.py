"""What went into a job: the data, the checks on it, and the provenance."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from blockmotif.core.present import checks
from blockmotif.core.present.methods import edges_in_words
from blockmotif.core.present.parts import Table
from blockmotif.core.present.view import View
from blockmotif.core.present.words import MISSING, counted, listed, number
from blockmotif.schema.analysis import DataUsed
from blockmotif.schema.datasets import DatasetDescription
from blockmotif.schema.reading import Reading


def files(data: Sequence[DataUsed]) -> str:
    """The files behind a result, in a line."""
    readings = {used.dataset: used.reading for used in data if used.reading}.values()
    return "; ".join(_files(reading, 2) for reading in readings if reading.files)


def data_tables(view: View[Any], datasets: Mapping[str, DatasetDescription]) -> Iterator[Table]:
    fields = ["a", "b"] if view.sides else ["data"]
    titles = [f"Side {key}: {side.name}" for key, side in zip("ab", view.sides, strict=False)]
    columns = {
        title: _describe(view, view.spec[field], used, datasets.get(used.dataset))
        for title, field, used in zip(titles or ["Data"], fields, view.result.data, strict=False)
    }
    rows = [
        {"": item} | {name: column.get(item) or MISSING for name, column in columns.items()}
        for item in dict.fromkeys(item for column in columns.values() for item in column)
        if any(column.get(item) for column in columns.values())
    ]
    yield Table("Input", rows, {"", *columns}, "Nodes and edges are summed over graphs.")
    if view.checks:
        yield checks.block_sizes(view.checks, view)
    yield from view.left_out()


def _files(reading: Reading, most: int) -> str:
    rest = reading.file_count - len(named := reading.files[:most])
    return listed([*named, *[counted(rest, "more file")] * (rest > 0)], most + 1)


def _describe(
    view: View[Any], selection: dict[str, Any], used: DataUsed, read: DatasetDescription | None
) -> dict[str, str]:
    def amount(kept: int, left_out: int, rule: str) -> str:
        return f"{kept:,} used, {left_out:,} left out" + (f"\nKept: {rule}" if rule else "")

    reading = used.reading or Reading(direction=read.directed_reason if read else "")
    graphs = read.graphs if read else []
    loops, repeats = sum(g.loops_dropped for g in graphs), sum(g.repeats_merged for g in graphs)
    cleaned = f"{counted(loops, 'loop')} dropped, {counted(repeats, 'repeated edge')} merged"
    return {
        "Dataset": f"{reading.name} ({used.dataset})" if reading.name else used.dataset,
        "Files": _files(reading, 10),
        "Read as": "\n".join(reading.read_as),
        "Direction": f"{'Directed' if used.directed else 'Undirected'}. {reading.direction}",
        "Weights from": listed(reading.weights),
        "Tables": "\n".join(map(str, reading.joins)),
        "While reading": cleaned if read else "",
        "Graphs": amount(
            used.graphs, used.graphs_left_out, view.names.filters(selection["graphs"])
        ),
        "Subjects": number(used.subjects),
        "Nodes": amount(used.nodes, used.nodes_left_out, view.names.filters(selection["nodes"])),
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
