"""The labels of a whole dataset: none too long, and none in two spellings unasked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from blockmotif.core.io.datasets.packs import Pack, Packs
from blockmotif.core.io.datasets.storage import StoredGraph
from blockmotif.core.io.readers.values import spelling_key
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError, LimitError, quote_some
from blockmotif.schema.limits import Limits

Respellings = dict[str, dict[str, str]]
"""For each attribute, the commonest spelling of each rarer one."""


def settle_labels(
    graphs: Sequence[StoredGraph], options: DatasetOptions, limits: Limits, packs: Packs, pack: Pack
) -> None:
    _require_short(pl.Series("graph", [graph.name for graph in graphs]).to_frame(), limits)
    attributes = pl.DataFrame(
        [dict(graph.attributes) for graph in graphs], infer_schema_length=None
    )
    _require_short(attributes, limits)
    for name, spelt in _respellings([attributes], options, "graph").items():
        for graph in graphs:
            if graph.attributes.get(name) in spelt:
                graph.attributes = graph.attributes | {name: spelt[graph.attributes[name]]}
    tables = {graph.nodes.digest: graph for graph in graphs}

    def labels() -> Iterator[pl.DataFrame]:
        for graph in tables.values():
            _require_short(table := packs.table(graph.nodes), limits)
            ids, others = table.to_series(), table[:, 1:]
            if len(totals := ids.filter(ids.str.contains("(?i)^(grand )?totals?$"))):
                raise InputError(f"{graph.name!r}: {totals[0]!r} is no node. Remove its rows.")
            # Where one table gives every node a name of its own, CM and cm are two regions.
            yield (
                others
                if len(tables) > 1
                else others[[c.name for c in others if c.n_unique() < len(c)]]
            )
            if graph.ids == "ends" and graph.nodes == graph.own_nodes:
                yield ids.filter(ids.str.contains(r"\pL")).to_frame("")

    if respelt := _respellings(labels(), options, "node"):
        blobs = {}
        for digest, graph in tables.items():
            table = packs.table(graph.nodes)
            changed = (
                table[n].replace(spelt) for n, spelt in respelt.items() if n in table.columns
            )
            blobs[digest] = pack.add_table(table.with_columns(changed))
        for graph in graphs:
            graph.nodes = blobs[graph.nodes.digest]


def _require_short(table: pl.DataFrame, limits: Limits) -> None:
    most = limits.max_label_length
    cells = pl.concat([pl.Series(table.columns, dtype=pl.String), *table])
    if len(long := cells.filter(cells.str.len_chars() > most)):
        name = next((column.name for column in table if long[0] in column), long[0])
        raise LimitError(
            f"In {name[:40]!r}, the label {long[0][:40]!r}... has {len(long[0]):,} characters, and "
            f"the limit is {most:,}. Shorten it or remove its column, or ask the operator to "
            "raise max_label_length."
        )


def _respellings(tables: Iterable[pl.DataFrame], options: DatasetOptions, of: str) -> Respellings:
    """A column without a name holds the ids of edge lists, which cannot be merged any more."""
    counts = [
        pl.DataFrame({"value": pl.concat(table.get_columns())})
        .with_columns(name=pl.Series(table.columns)[np.arange(table.width).repeat(len(table))])
        .group_by("name", "value")
        .len("count")
        for table in tables
        if options.spellings != "keep" and not table.is_empty()
    ]
    if not counts:
        return {}
    words = pl.concat(counts).filter(pl.col("value").str.contains(r"\pL"))
    totals = words.group_by("name", "value").agg(pl.col("count").sum())
    ranked = totals.sort("name", "count", "value", descending=[False, True, False])
    groups = ranked.group_by("name", key=spelling_key(pl.col("value")), maintain_order=True)
    clashes = groups.agg("value").filter(pl.col("value").list.len() > 1)
    respelt: Respellings = defaultdict(dict)
    for name, _, (usual, *others) in clashes.iter_rows():
        if options.spellings is None or not name:
            what = f"{of} attribute {name!r} has" if name else "edges end at"
            merge = ' to "merge" if they are one, or' if name else ""
            raise InputError(
                f"The {what} {quote_some([usual, *others])}, which differ only in spelling. "
                f'Spell them alike, or set `spellings`{merge} to "keep" if they differ.',
                {"spellings": ["merge", "keep"][not name :]},
            )
        respelt[name] |= dict.fromkeys(others, usual)
    return respelt
