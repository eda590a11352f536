"""Which of a file's arrays is the graph, and which name its nodes and subjects."""

import re
from typing import Any

import numpy as np
import polars as pl

from blockmotif.core.io.readers.names import is_id_name, plain_names, subject_column
from blockmotif.core.io.readers.values import as_ids, as_labels
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError, quote_some

Variables = dict[str, Any]
"""Arrays, dense or sparse, and lists of matrices."""


def choose(variables: Variables, wanted: str | None) -> str:
    if list(variables) == [""]:
        return ""
    arrays = [name for name, value in variables.items() if not _is_label(value)]
    shaped = [name for name in arrays if _may_be_graphs(variables[name])]
    if wanted in arrays:
        return str(wanted)
    choices = shaped or arrays or [name for name, v in variables.items() if v.dtype.kind != "U"]
    if wanted is None and len(choices) == 1:
        return choices[0]
    if not choices:
        raise InputError("It holds no array of numbers. Save the adjacency matrix in it.")
    problem = (
        f"It has no array {wanted!r}" if wanted else f"It has {len(shaped)} graph-shaped arrays"
    )
    raise InputError(
        f"{problem}. Set `variable` to one of {quote_some(choices, 20)}.", {"variable": choices}
    )


def _is_label(value: Any) -> bool:
    return not isinstance(value, list) and (value.dtype.kind == "U" or value.ndim < 2)


def _may_be_graphs(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_may_be_graphs, value))
    sides = [side for side in value.shape if side > 1]
    return value.dtype.kind == "O" or len(sides) > 2 or (len(sides) == 2 and sides[0] == sides[1])


def _own_labels(variables: Variables, graph: str) -> Variables:
    """The labels but those named after another matrix, and whether each is named nearest."""

    def nearness(one: str, other: str) -> int:
        words = [set(re.findall(r"[A-Z]*[a-z]+\d*|[A-Z]+\d*|\d+", name)) for name in (one, other)]
        return len(words[0] & words[1])

    graphs = [n for n, value in variables.items() if not _is_label(value) and _may_be_graphs(value)]
    near = {name: nearness(name, graph) for name, value in variables.items() if _is_label(value)}
    own = [name for name in near if all(near[name] >= nearness(name, other) for other in graphs)]
    nearest = max((near[name] for name in own), default=0)
    return {name: (variables[name], near[name] == nearest) for name in own}


def subjects_beside(variables: Variables, graph: str, count: int, nodes: int) -> pl.DataFrame:
    """The lists that have a value for each layer of a stack."""
    lists = {
        name.rpartition(".")[2]: pl.Series(values)
        for name, (values, _) in _own_labels(variables, graph).items()
        if values.shape == (count,) and (count != nodes or _names_subjects(name))
    }
    table = pl.DataFrame(
        dict(zip(plain_names([*lists]), as_labels([*lists.values()]), strict=True))
    )
    texts = [
        n for n, values in lists.items() if values.dtype == pl.String and values.is_unique().all()
    ]
    if len(texts) == 1 and not subject_column(tuple(lists)):
        return table.with_columns(participant_id=as_ids(lists[texts[0]]))
    return table


def _names_subjects(variable: str) -> bool:
    return bool(re.search("sub|participant|scan|file", variable.rpartition(".")[2].lower()))


def names_beside(
    variables: Variables, graph: str, count: int, options: DatasetOptions
) -> str | None:
    """The variable with a distinct name for each node, or with a row of them for each layer."""
    if options.node_names is False:
        return None

    def fits(values: Any) -> bool:
        return values.shape[-1:] == (count,) and len(set(values.reshape(-1, count)[0])) == count

    if wanted := options.node_names:
        choices = [name for name, v in variables.items() if _is_label(v) and v.size and fits(v)]
        if wanted in choices:
            return wanted
        problem = f"It has no list {wanted!r} with a name for each of the {count:,} nodes"
    else:
        own = {n: v for n, v in _own_labels(variables, graph).items() if v[0].size and fits(v[0])}
        own = {name: v for name, v in own.items() if not _names_subjects(name)}
        choices = [name for name, (values, _) in own.items() if values.dtype.kind == "U"]
        choices = choices or [n for n in own if is_id_name(re.sub(r".*\.|s$", "", n))]
        choices = [name for name in choices if own[name][1]] or choices
        if all(np.array_equal(own[name][0], own[choices[0]][0]) for name in choices):
            return choices[0] if choices else None
        problem = "Several lists could name its nodes"
    raise InputError(
        f"{problem}. Set `node_names` to one of {quote_some([*choices, False], 20)}.",
        {"node_names": [*choices, False]},
    )


def square_columns(variables: Variables, array: Any) -> list[int] | None:
    """CONN names the rows in `names`, and the columns, which may be more, in `names2`."""
    rows, columns = (variables.get(name) for name in ("names", "names2"))
    if not all(isinstance(each, np.ndarray) and each.ndim == 1 for each in (rows, columns)):
        return None
    sources, targets = (as_ids(pl.Series(each)).to_list() for each in (rows, columns))
    if getattr(array, "shape", ())[:2] != (len(sources), len(targets)):
        return None
    if lacking := set(sources).difference(targets):
        raise InputError(f"Its `names2` lacks {quote_some(sorted(lacking))}. Export every target.")
    return [targets.index(name) for name in sources]
