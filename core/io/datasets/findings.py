"""What reading found: graphs and tables, and the faults that one error will list."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from blockmotif.core.io.datasets.storage import StoredGraph, StoredTable
from blockmotif.core.io.readers.simplify import Listing
from blockmotif.schema.base import Record
from blockmotif.schema.errors import InputError, LimitError, quote_some
from blockmotif.schema.folders import TableRole


class ReadGraph(Record):
    stored: StoredGraph
    listing: Listing
    declared_directed: bool | None
    is_matrix: bool
    is_unnamed: bool
    has_weights: bool
    filler: float | None


class Findings(Record):
    """What a part found."""

    graphs: list[ReadGraph] = []
    tables: list[tuple[TableRole, StoredTable]] = []
    notes: list[tuple[str, str]] = []
    faults: list[tuple[str, str]] = []
    choices: list[tuple[str, list[Any]]] = []
    expanded_bytes: int = 0

    def blame(self, files: Sequence[str], error: InputError) -> None:
        self.faults += [(file, str(error)) for file in files]
        self.choices += error.choices.items()

    def refuse_faults(self) -> None:
        if self.faults:
            message = "\n".join(by_message(self.faults, most=10_000))
            good = {graph.stored.file for graph in self.graphs}.difference(
                f for f, _ in self.faults
            )
            if len(good) > 1 and len(self.faults) > 1:
                message += " If some files are no graphs, choose the others with `files`."
            raise InputError(message, dict(reversed(self.choices)))

    @contextmanager
    def blaming(self, file: str) -> Iterator[None]:
        """Go on after a bad file, so that one error can list them all. A limit ends the work."""
        try:
            yield
        except LimitError as error:
            raise LimitError(f"{file}: {error}") from None
        except InputError as error:
            self.blame([file], error)


def by_message(remarks: Sequence[tuple[str, str]], most: int) -> list[str]:
    """A line for each message, after the files that it is about."""
    files: dict[str, dict[str, None]] = defaultdict(dict)
    for file, message in remarks:
        files[message][file] = None
    lines = [f"{quote_some(names, most)}: {message}" for message, names in files.items()]
    return [line.replace("\0", " ") for line in lines]
