"""Datasets from files on this machine, for notebooks and scripts."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from blockmotif.core.context import Context, LocalContext
from blockmotif.core.dataset import Dataset
from blockmotif.core.io.datasets.ingestion import ingest
from blockmotif.core.io.datasets.storage import open_dataset
from blockmotif.schema.datasets import DatasetOptions, Upload, UploadedFile
from blockmotif.schema.folders import find_files

PathLike = str | os.PathLike[str]


def read_dataset(
    graphs: PathLike | Iterable[PathLike],
    nodes: PathLike | None = None,
    subjects: PathLike | None = None,
    **options: Any,
) -> Dataset:
    """`graphs` is a file, a folder or several of them; `options` are those of an upload."""
    context = LocalContext()
    ingest(local_upload(context, graphs, nodes, subjects, **options), context)
    return open_dataset(context.output_files)


def local_upload(
    context: Context,
    graphs: PathLike | Iterable[PathLike],
    nodes: PathLike | None = None,
    subjects: PathLike | None = None,
    **options: Any,
) -> Upload:
    """Put the files among the context's output files, as the service does with an upload."""

    def add(path: Path) -> UploadedFile:
        key = f"upload/{hashlib.sha256(os.fsencode(path.resolve())).hexdigest()}"
        context.output_files.put(key, path, durable=False)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        name = study.name_of(path)
        return UploadedFile(name=name, key=key, size=path.stat().st_size, sha256=digest)

    given = [Path(path) for path in ([graphs] if isinstance(graphs, str | os.PathLike) else graphs)]
    study = find_files(given, *(Path(table) if table else None for table in (nodes, subjects)))
    return Upload(
        graphs=[add(path) for path in study.graphs],
        nodes=add(study.nodes) if study.nodes else None,
        subjects=add(study.subjects) if study.subjects else None,
        options=DatasetOptions(**options),
    )
