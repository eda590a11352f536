"""Which files of a study's folder are graphs, and which are its tables."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from blockmotif.schema.errors import InputError, quote_some

TableRole = Literal["nodes", "subjects"]

_TABLES: dict[str, TableRole] = {
    "nodes": "nodes",
    "participants": "subjects",
    "subjects": "subjects",
}
_JUNK = r"(^|/)(\.[^./][^/]*|__MACOSX|Thumbs\.db|desktop\.ini|~\$[^/]*|Icon\r)(/|$)"
_DOCUMENT = (
    r"(^|/)(readme|licen[cs]e|changes|citation)(\.[^/]*)?$"
    r"|_(sessions|scans|dseg)\.tsv$"  # the tables that BIDS keeps beside a subject's data
    r"|\.(json|md|pdf|png|jpe?g|svg|html|log|py|m|r|sh|ipynb|ya?ml|nii|nii\.gz)$"
)


def role_of(path: str) -> Literal["graph", "junk", "document"] | TableRole:
    """What a file is, by its path within a folder or an archive."""
    if re.search(_JUNK, path):
        return "junk"
    if re.search(_DOCUMENT, path, re.IGNORECASE):
        return "document"
    return _TABLES.get(path.rpartition("/")[2].partition(".")[0].lower(), "graph")


def is_chosen(path: str, patterns: Sequence[str] | None) -> bool:
    """Whether the option `files` keeps a graph's file. An archive's members are chosen later."""
    if not patterns or re.search(r"\.(zip|tgz|tar(\.\w+)?)$", path, re.IGNORECASE):
        return True
    listed = [patterns] if isinstance(patterns, str) else patterns
    return any(fnmatchcase(f"/{path}", f"*/{pattern}") for pattern in listed)


@dataclass(frozen=True)
class StudyFiles:
    graphs: list[Path]
    nodes: Path | None
    subjects: Path | None
    root: str
    """The folder that all the given paths share."""

    def name_of(self, file: Path) -> str:
        """With the folders below the root, which may say whose graph it is."""
        path = Path(os.path.abspath(file))  # noqa: PTH100 - a link keeps its own name
        is_inside = self.root and path.is_relative_to(self.root)
        return path.relative_to(self.root).as_posix() if is_inside else path.name


def find_files(
    paths: Sequence[Path],
    nodes: Path | None = None,
    subjects: Path | None = None,
    patterns: Sequence[str] | None = None,
) -> StudyFiles:
    """A file stands for itself. A folder stands for all in it but hidden files and notes."""
    tables = {table.resolve() for table in (nodes, subjects) if table}
    found: dict[str, list[Path]] = {"graph": [], "nodes": [], "subjects": []}
    for path in paths:
        for file, role in _roles_in(path) if path.is_dir() else [(path, "graph")]:
            found[role].append(file)
    folders = [path if path.is_dir() else path.parent for path in paths]
    study = StudyFiles(
        graphs=[graph for graph in found["graph"] if not tables or graph.resolve() not in tables],
        nodes=nodes or _only(found["nodes"], "nodes"),
        subjects=subjects or _only(found["subjects"], "subjects"),
        root=os.path.commonpath(list(map(os.path.abspath, folders))) if folders else "",
    )
    # Were none sent, the service could not say that the patterns are at fault.
    chosen = [graph for graph in study.graphs if is_chosen(study.name_of(graph), patterns)]
    return replace(study, graphs=chosen or study.graphs[:1])


def _roles_in(folder: Path) -> list[tuple[Path, str]]:
    roles = [(file, role_of(file.relative_to(folder).as_posix())) for file in _files_in(folder)]
    if data := [(file, str(role)) for file, role in roles if role not in ("junk", "document")]:
        return data
    raise InputError(f"The folder {str(folder)!r} holds no data files.")


def _files_in(folder: Path) -> Iterator[Path]:
    """Links count, even broken ones, so that no subject goes missing unseen."""
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            yield path
        elif role_of(path.name) != "junk" and not _holds_results(path):
            yield from _files_in(path)


def _holds_results(folder: Path) -> bool:
    """Whether an earlier `blockmotif run` wrote it."""
    return (folder / "result.json").exists() and (folder / "report.html").exists()


def _only(files: list[Path], option: str) -> Path | None:
    if len(files) > 1:
        raise InputError(
            f"Each of {quote_some(map(str, files))} could be the {option} table; "
            f"choose one with `{option}`."
        )
    return files[0] if files else None
