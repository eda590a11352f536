"""From a node table to each node's block."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array
from blockmotif.core.dataset import Graph
from blockmotif.core.graphs.blocks import BlockPath
from blockmotif.schema.attributes import find_node_attribute, in_range
from blockmotif.schema.errors import InputError, LimitError, quote_some
from blockmotif.schema.patterns import compile_pattern
from blockmotif.schema.selection import Derive, Exclusion, Filter, Range, Selection


@dataclass(frozen=True)
class Labelling:
    paths: list[BlockPath]
    codes: Array
    """Each node's place in `paths`, or -1 if it is left out."""
    seen: dict[str, set[str]]
    """The values of each attribute that nodes are filtered by."""


def node_attributes(
    graph: Graph, derive: Derive | None, names: Sequence[str]
) -> dict[str, pl.Series]:
    """Only these are decoded, as a node table can have hundreds of columns."""
    derived = _derived(graph, derive) if derive else {}
    nodes = graph.scan_nodes()
    stored = nodes.collect_schema().names()
    available = list(dict.fromkeys([*stored, *derived]))
    found = {name: find_node_attribute(name, available) for name in names}
    # By position, because polars reads some of the users' names as patterns.
    places = [place for place, name in enumerate(stored) if name in found.values()]
    columns = nodes.select(pl.nth(places)).collect().to_dict() | derived
    return {name: columns[spelt] for name, spelt in found.items()}


def _derived(graph: Graph, derive: Derive) -> dict[str, pl.Series]:
    source = node_attributes(graph, None, [derive.from_])[derive.from_]
    try:
        # Like RE2, which checked the pattern, polars' engine runs in linear time.
        groups = source.str.extract_groups(derive.pattern).struct.unnest()
    except pl.exceptions.PolarsError as error:
        raise InputError(f"derive.pattern cannot be used ({error}); simplify it.") from None
    names = compile_pattern(derive.pattern).groupindex
    derived = groups.select(pl.col(name).str.strip_chars().replace("", None) for name in names)
    if all(column.is_null().all() for column in derived):
        raise InputError(
            f"derive.pattern matches no node's {source.name!r} in graph {graph.name!r}; "
            f"the values look like {quote_some(source.drop_nulls().head(4))}."
        )
    return derived.to_dict()


def label_nodes(
    graph: Graph, selection: Selection, levels: Sequence[str], max_blocks: int
) -> Labelling:
    nodes = node_attributes(graph, selection.derive, [*selection.nodes, *levels])
    labels = pl.DataFrame({str(place): nodes[level] for place, level in enumerate(levels)})
    if not levels:  # one block, whose path is empty
        size = graph.scan_nodes().select(pl.len()).collect().item()
        labels = pl.DataFrame({"all": np.zeros(size, bool)})
    kept = _kept(nodes, len(labels), selection.nodes)
    for level, column in zip(levels, labels, strict=False):
        if (lacking := kept & column.is_null()).any():
            ids = graph.scan_nodes().collect().to_series().filter(lacking)
            raise InputError(
                f"In graph {graph.name!r}, the nodes {quote_some(ids)} "
                f"have no {level!r}. Give them one, or leave them out by listing the values to "
                f'keep in `nodes`, as in {{"{level}": [...]}}.'
            )
    labels = labels.filter(kept)
    distinct = labels.unique(maintain_order=True)
    require_few_blocks(len(distinct), levels, max_blocks)
    numbered = labels.join(distinct.with_row_index("code"), labels.columns, maintain_order="left")
    codes = np.full(len(kept), -1, np.min_scalar_type(-max_blocks))
    codes[kept.to_numpy()] = numbered["code"].to_numpy()
    seen = {name: set(nodes[name].drop_nulls().unique()) for name in selection.nodes}
    return Labelling([row[: len(levels)] for row in distinct.rows()], codes, seen)


def require_few_blocks(count: int, levels: Sequence[str], max_blocks: int) -> None:
    if count > max_blocks:
        raise LimitError(
            f"The attributes {quote_some(levels)} make {count:,} blocks, and the limit is "
            f"{max_blocks:,}. Choose coarser attributes, or select fewer nodes."
        )


def check_filter_values(wanted: Filter, labellings: Sequence[Labelling]) -> None:
    """Refuse what looks misspelt. A list may still name some values that only other data has."""
    for name, condition in wanted.items():
        if isinstance(condition, Range):
            continue
        seen = set[str]().union(*(labelling.seen[name] for labelling in labellings))
        listed = condition.not_ if isinstance(condition, Exclusion) else condition
        unknown = [value for value in listed if value not in seen]
        others = {value.casefold() for value in seen.difference(listed)}
        if len(unknown) == len(listed) or any(value.casefold() in others for value in unknown):
            raise InputError(
                f"No node has {name} {quote_some(unknown)}; "
                f"choose from {quote_some(sorted(seen), 30) or 'nothing: it is empty'}."
            )


def _kept(nodes: dict[str, pl.Series], count: int, wanted: Filter) -> pl.Series:
    kept = pl.Series(np.ones(count, bool))
    for name, condition in wanted.items():
        column = nodes[name]
        if isinstance(condition, Range):
            condition = in_range(name, column.unique().to_list(), condition)
        if isinstance(condition, Exclusion):
            kept &= ~column.is_in(condition.not_).fill_null(False)
        else:
            kept &= column.is_in(pl.Series(condition, dtype=pl.String).implode()).fill_null(False)
    return kept
