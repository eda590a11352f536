"""What went into a job: the data, the checks on it, and the provenance."""

from collections.abc import Iterator, Mapping
from typing import Any

from blockmotif.core.analyses.checks.unusual import FEWEST_GRAPHS
from blockmotif.core.graphs.blocks import PATH_SEPARATOR
from blockmotif.core.present.figures.material import Material
from blockmotif.core.present.figures.words import counted
from blockmotif.core.present.report.formats import (
    MISSING,
    MOST_ROWS,
    Table,
    first_of,
    listed,
    number,
)
from blockmotif.schema.analysis import DataUsed
from blockmotif.schema.datasets import DatasetDescription


def selections(material: Material) -> dict[str, tuple[dict[str, Any], DataUsed]]:
    """Each selection with what it took, by the name of its column."""
    fields = {"a": "Side a", "b": "Side b", "data": "Data"}
    given = [field for field in fields if material.spec.get(field)]
    return {
        fields[field]: (material.spec[field], used)
        for field, used in zip(given, material.result.data, strict=True)
    }


def filters_in_words(filters: Mapping[str, Any]) -> str:
    return "; ".join(
        f"{name} not {listed(rule['not'], word='or')}"
        if isinstance(rule, dict)
        else f"{name} {listed(rule, word='or')}"
        for name, rule in filters.items()
    )


def edges_in_words(edges: Mapping[str, Any]) -> str:
    least, fraction = edges["min_weight"], edges["top_fraction"]
    rules = [
        least is not None and f"of weight {least:g} or more",
        fraction is not None and f"among the strongest {100 * fraction:g}% of each graph's pairs",
    ]
    return " and ".join(rule for rule in rules if rule)


def name_sides(material: Material, datasets: Mapping[str, DatasetDescription]) -> str:
    """What a comparison's a and b stand for."""
    names = []
    for side, (selection, used) in selections(material).items():
        graphs = datasets[used.dataset].graphs if used.dataset in datasets else []
        source = graphs[0].name if len(graphs) == 1 else f"dataset {used.dataset}"
        rules = [filters_in_words(selection[part]) for part in ("graphs", "nodes")]
        names.append(f"{side}: {', '.join(filter(None, [source, *rules]))}.")
    return " ".join(names) if len(names) == 2 else ""


def data_tables(material: Material, datasets: Mapping[str, DatasetDescription]) -> Iterator[Table]:
    columns = {
        name: _describe(selection, used, datasets.get(used.dataset))
        for name, (selection, used) in selections(material).items()
    }
    rows = [
        {"": item} | {name: column.get(item) or MISSING for name, column in columns.items()}
        for item in dict.fromkeys(item for column in columns.values() for item in column)
        if any(column.get(item) for column in columns.values())
    ]
    yield Table("Input", rows, {"", *columns}, "Nodes and edges are summed over graphs.")
    if material.result.kind in ("motif_test", "two_sample"):
        yield _untested(material)
    if material.is_motif:
        yield _unmatched(material)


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


def _untested(material: Material) -> Table:
    counts = material.table(f"{material.noun}s")["status"].value_counts().sort("status")
    column = f"{material.noun.capitalize()}s"
    rows = [
        {"Reason": status.replace("_", " "), column: number(count)}
        for status, count in counts.rows()
        if status != "tested"
    ]
    return Table("Not tested", rows, {"Reason"}, "These do not count in the correction.")


def _unmatched(material: Material) -> Table:
    unmatched = material.result.unmatched
    rows = [
        {
            "Block": PATH_SEPARATOR.join(each.block),
            "Motif": each.motif,
            "Missing from": listed(map(PATH_SEPARATOR.join, each.missing_from)),
        }
        for each in unmatched[:MOST_ROWS]
    ]
    return Table(
        "Blocks that some copies lack",
        rows,
        {"Block", "Motif", "Missing from"},
        first_of(len(unmatched), "unmatched"),
    )


def check_sentences(material: Material) -> list[str]:
    if not (checks := getattr(material.result, "checks", None)):
        return []
    sentences, graphs = [], sorted(used.graphs for used in material.result.data)
    if checks.unusual_graphs:
        sentences.append(
            "Some graphs are unlike the rest of their cohort. They stay in the analysis."
        )
    elif graphs[-1] >= FEWEST_GRAPHS:
        sentences.append("No graph was flagged as unlike its cohort, in density or in pattern.")
    if any(1 < count < FEWEST_GRAPHS for count in graphs):
        sentences.append(f"A cohort of under {FEWEST_GRAPHS} graphs is not screened for outliers.")
    if degrees := checks.degrees:
        meaning = (
            "This makes p-values that take edges as independent too small."
            if degrees.excessive
            else "This was not flagged as excessive."
        )
        sentences.append(
            f"Degrees within blocks have {number(degrees.dispersion)} times the variance that "
            f"a block model allows, measured on {counted(degrees.graphs, 'graph')}. {meaning}"
        )
    return sentences


def check_tables(material: Material) -> Iterator[Table]:
    unusual = material.result.checks.unusual_graphs if hasattr(material.result, "checks") else []
    rows = [
        {"Graph": each.name, "Why": each.reason, "Score": number(each.score)}
        for each in unusual[:MOST_ROWS]
    ]
    note = "Scores are in robust standard deviations. " + first_of(len(unusual), "unusual_graphs")
    yield Table("Unusual graphs", rows, {"Graph", "Why"}, note)


def provenance(material: Material) -> Table:
    record = material.result.provenance
    items = {
        "Seed": str(record.seed),
        "Versions": ", ".join(f"{name} {version}" for name, version in record.versions.items()),
        **{f"Digest of {dataset}": digest for dataset, digest in record.inputs.items()},
    }
    rows = [{"Item": item, "Value": value} for item, value in items.items()]
    return Table("To repeat this result", rows, {"Item", "Value"})
