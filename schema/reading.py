"""What was assumed when a dataset's files were read. It travels with every result."""

from typing import Literal

from blockmotif.schema.base import Record


class Join(Record):
    """How the rows of a table were given to nodes or graphs."""

    table: Literal["nodes", "subjects"]
    file: str
    column: str | None = None
    """The table's column of ids; null where the rows went by order."""
    to: str | None = None
    """What the ids were matched with: `id`, `position`, `name` or another attribute."""

    def __str__(self) -> str:
        how = f"by its column {self.column!r}" if self.column else "by the order of its rows"
        to = f", matched with their {self.to}" if self.column and self.to else ""
        return f"{self.file} labels the {self.table} {how}{to}."


class Reading(Record):
    name: str | None = None
    """The dataset's, if it was given one."""
    files: list[str] = []
    """The files that held the graphs; the first of them, where there are many."""
    file_count: int = 0
    read_as: list[str] = []
    """Each format and layout, with where its weights came from."""
    weights: list[str] = []
    """The columns, attributes or variables that were taken as the weight."""
    direction: str = ""
    """Why the dataset is directed or not."""
    joins: list[Join] = []
