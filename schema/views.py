"""A result's tables, figures and report, whether they come from a service or from this process."""

import html
import io
from collections.abc import Mapping
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Protocol, Self

from blockmotif.schema.base import Record
from blockmotif.schema.errors import InputError
from blockmotif.schema.outline import json_pieces

if TYPE_CHECKING:
    import polars as pl

Labels = Mapping[str, str] | None
"""Other names for some of the labels in the data."""


class Views(Protocol):
    def table(self, name: str, file_format: str, file: IO[bytes]) -> None: ...

    def figure(self, name: str, file_format: str, labels: Labels) -> bytes: ...

    def report(self, labels: Labels) -> str: ...


class Viewable(Record):
    # A slot, unlike a private attribute, is left out of comparisons, copies and pickles.
    __slots__ = ("_views",)

    headline: str = ""
    """The answer in one line. Empty in results stored by 0.1.0."""
    summary: str = ""
    """The answer, in plain sentences."""

    def with_views(self, views: Views) -> Self:
        object.__setattr__(self, "_views", views)
        return self

    def table(self, name: str) -> "pl.DataFrame":
        """A tidy table, such as `groups` or `cells`."""
        import polars as pl

        file = io.BytesIO()
        self._source().table(name, "parquet", file)
        return pl.read_parquet(file.getvalue())

    def pandas_table(self, name: str) -> Any:
        import pandas as pd

        return pd.DataFrame(self.table(name).to_dict(as_series=False))

    def save_table(self, name: str, path: str | Path) -> None:
        file_format = _format_of(path, "csv", "tsv", "parquet")
        draft = Path(f"{path}.part")  # so that a failure leaves no short table
        try:
            with draft.open("w+b") as file:
                self._source().table(name, file_format, file)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def save_json(self, path: str | Path) -> None:
        with Path(path).open("wb") as file:
            file.writelines(json_pieces(self))

    def model_dump_json(self, **options: Any) -> str:
        if options:
            return super().model_dump_json(**options)
        return b"".join(json_pieces(self)).decode()

    def save_figure(self, name: str, path: str | Path, labels: Labels = None) -> None:
        Path(path).write_bytes(self._source().figure(name, _format_of(path, "png", "svg"), labels))

    def save_report(self, path: str | Path, labels: Labels = None) -> None:
        Path(path).write_text(self._source().report(labels), encoding="utf-8")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary}>"

    def __str__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        if not hasattr(self, "_views"):
            return f"<p>{html.escape(self.summary)}</p>"
        page = html.escape(self._source().report(None))
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:44em;border:0"></iframe>'

    def _source(self) -> Views:
        views: Views | None = getattr(self, "_views", None)
        if views is None:
            raise InputError("This is a copy of a result; get it again with Client.result(job_id).")
        return views


def _format_of(path: str | Path, *formats: str) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in formats:
        raise InputError(f"End the name {str(path)!r} in .{' or .'.join(formats)}.")
    return suffix
