"""Finding the attributes and graphs that a spec names."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Protocol, TypeVar

from blockmotif.schema.errors import InputError, quote_some
from blockmotif.schema.selection import Exclusion, Filter, Range


class HasAttributes(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def attributes(self) -> Mapping[str, str]: ...


MISSING = {"", "n/a", "na", "nan", "null"}
Attributed = TypeVar("Attributed", bound=HasAttributes)


def find_attribute(name: str, available: Collection[str], of: str) -> str:
    """The attribute of that name, in another letter case if only one fits."""
    if name in available:
        return name
    alike = [other for other in available if other.casefold() == name.casefold()]
    if len(alike) == 1:
        return alike[0]
    raise InputError(
        f"There is no {of} attribute {name!r}; choose from {quote_some(available, 30)}."
        if available
        else f"There is no {of} attribute {name!r}, nor any other; upload a table of them."
    )


def find_node_attribute(name: str, columns: Sequence[str]) -> str:
    """`id` also stands for the first column, whatever the file calls it."""
    if name == "id" and name not in columns:
        return columns[0]
    if len(columns) == 1 and name.casefold() != columns[0].casefold():
        raise InputError(
            f"There is no node attribute {name!r}: the nodes have only their ids. Upload a "
            "`nodes` table with the graphs, or make attributes from `id` with `derive`."
        )
    return find_attribute(name, columns, "node")


def graph_values(graphs: Sequence[HasAttributes], name: str) -> list[str | None]:
    """Each graph's value of an attribute; `name` is the graph's own name."""
    available = dict.fromkeys(["name", *(key for graph in graphs for key in graph.attributes)])
    key = find_attribute(name, available, "graph")
    return [graph.name if key == "name" else graph.attributes.get(key) for graph in graphs]


def as_number(text: str) -> float:
    """NaN for what is no finite number."""
    try:
        return number if math.isfinite(number := float(text)) else math.nan
    except ValueError:
        return math.nan


def in_range(name: str, values: Collection[str | None], wanted: Range) -> list[str]:
    """Those of an attribute's distinct values that lie in the range."""
    given = [value for value in values if value and value.casefold() not in MISSING]
    if words := sorted(value for value in given if math.isnan(as_number(value))):
        raise InputError(
            f"The attribute {name!r} cannot be selected by number, as it holds "
            f"{quote_some(words)}. Correct those values, or list the ones to keep."
        )
    return [value for value in given if wanted.holds(as_number(value))]


def select_graphs(graphs: Sequence[Attributed], wanted: Filter) -> list[Attributed]:
    kept = [True] * len(graphs)
    for name, condition in wanted.items():
        values = graph_values(graphs, name)
        if isinstance(condition, Range):
            condition = in_range(name, set(values), condition)
        listed = set(condition.not_ if isinstance(condition, Exclusion) else condition)
        # A misspelt value would silently drop, or keep, a whole group of subjects.
        if unknown := sorted(listed.difference(values)):
            known = sorted({value for value in values if value is not None})
            raise InputError(
                f"No graph has {name} {quote_some(unknown)}; choose from {quote_some(known, 30)}."
            )
        keep_listed = not isinstance(condition, Exclusion)
        kept = [k and (v in listed) == keep_listed for k, v in zip(kept, values, strict=True)]
    if not any(kept):
        raise InputError("No graph meets every condition in `graphs`; loosen one of them.")
    return [graph for graph, keep in zip(graphs, kept, strict=True) if keep]


def subjects_of(
    graphs: Sequence[HasAttributes], attribute: str | None, dataset: Sequence[HasAttributes]
) -> list[str]:
    """Whose scan each of the dataset's selected graphs is."""
    if attribute is None:
        return [graph.attributes.get("participant_id", graph.name) for graph in graphs]
    names = (graph.name for graph in dataset)
    subject = dict(zip(names, graph_values(dataset, attribute), strict=True))
    if lacking := [graph.name for graph in graphs if subject[graph.name] is None]:
        raise InputError(
            f"The graphs {quote_some(lacking)} have no {attribute!r} to name their subject. "
            "Add it to the subjects table, or leave them out with `graphs`."
        )
    return [str(subject[graph.name]) for graph in graphs]
