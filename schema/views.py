"""A result's tables, figures and report, whether they come from a service or from this process."""

import html
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self

from blockmotif.schema.base import Record
from blockmotif.schema.errors import InputError

if TYPE_CHECKING:
    import polars as pl


class Views(Protocol):
    def table(self, name: str, file_format: str) -> bytes: ...

    def figure(self, name: str, file_format: str) -> bytes: ...

    def report(self) -> str: ...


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

        return pl.read_parquet(self._source().table(name, "parquet"))

    def pandas_table(self, name: str) -> Any:
        import pandas as pd

        return pd.DataFrame(self.table(name).to_dict(as_series=False))

    def save_table(self, name: str, path: str | Path) -> None:
        file_format = _format_of(path, "csv", "tsv", "parquet")
        Path(path).write_bytes(self._source().table(name, file_format))

    def save_figure(self, name: str, path: str | Path) -> None:
        Path(path).write_bytes(self._source().figure(name, _format_of(path, "png", "svg")))

    def save_report(self, path: str | Path) -> None:
        Path(path).write_text(self._source().report(), encoding="utf-8")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary}>"

    def __str__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        if not hasattr(self, "_views"):
            return f"<p>{html.escape(self.summary)}</p>"
        page = html.escape(self._source().report())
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
