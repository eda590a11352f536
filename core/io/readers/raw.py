"""What every format's reader starts from and ends in."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from blockmotif.core.arrays import Array
from blockmotif.schema.errors import InputError, LimitError
from blockmotif.schema.limits import Limits

NodeIds = Literal["ends", "listed", "numbered", "positions"]
"""How a file knows its nodes: as the ends of edges, by name, by row numbers or names that
may or may not be the node table's ids, or by position alone."""


@dataclass
class RawGraph:
    """A graph as its file has it, with any loops, repeats and zeros."""

    nodes: pl.DataFrame
    """The id, then attributes."""
    ids: NodeIds
    source: Array
    target: Array
    weight: Array | None
    read_as: str
    is_matrix: bool = False
    declared_directed: bool | None = None
    layer: int | None = None
    """Its place, from 1, in a stack or a wide table."""
    label: str | None = None
    """What its name adds to the file's."""
    attributes: dict[str, str] = field(default_factory=dict)
    weight_name: str | None = None
    mirrored: bool = False
    """Whether it is half of a symmetric matrix, whose `loops` are left out."""
    loops: int = 0
    spare_nodes: int = 0
    """The last of `nodes` that only rows left out by `where` name. No table has to list them."""
    notes: list[str] = field(default_factory=list)


def require_size(limits: Limits, *, nodes: int = 0, edges: int = 0) -> None:
    for what, count, most in ("nodes", nodes, limits.max_nodes), ("edges", edges, limits.max_edges):
        if count > most:
            raise LimitError(
                f"It has {count:,} {what}, and the limit for a graph is {most:,}. "
                f"Upload a smaller graph, or ask the operator to raise max_{what}."
            )


@contextmanager
def reading(kind: str, remedy: str = "Export it again.") -> Iterator[None]:
    """Blame the file for whatever a library raises, unless the machine is at fault."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except BaseException as error:
        machine = isinstance(error, OSError) and error.errno not in (None, errno.EINVAL)
        panic = type(error).__name__ == "PanicException"  # Rust's; it is no Exception
        if machine or not (panic or isinstance(error, Exception)):
            raise
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise InputError(f"It cannot be read as {kind} ({cause}). {remedy}") from error
