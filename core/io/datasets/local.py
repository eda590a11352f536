"""Datasets from files and objects on this machine, for notebooks and scripts."""

import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blockmotif.core.context import LocalContext
from blockmotif.core.dataset import Dataset
from blockmotif.core.files import TemporaryFiles
from blockmotif.core.io.datasets.ingestion import ingest
from blockmotif.core.io.datasets.storage import open_dataset
from blockmotif.schema.datasets import DatasetOptions, Upload, UploadedFile
from blockmotif.schema.sources import upload_files
from blockmotif.schema.validation import validated

_MOST_THREADS, _LARGEST_THREADED = 4, 2**28


@dataclass
class _Threaded(LocalContext):
    threads: int = 1

    def run_parts(self, stage: str, work: Callable[[int], bytes], count: int) -> list[bytes]:
        if min(self.threads, count) == 1:
            return super().run_parts(stage, work, count)
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(work, range(count)))


def read_dataset(
    graphs: Any = (), nodes: Any = None, subjects: Any = None, **options: Any
) -> Dataset:
    """`options` are those of an upload, with a dataset in place of the id in `extends`."""
    context = _Threaded()
    if isinstance(options.get("extends"), Dataset):
        context.datasets, options["extends"] = {"base": options["extends"]}, "base"
    with tempfile.TemporaryDirectory(prefix="blockmotif-", ignore_cleanup_errors=True) as scratch:
        upload = local_upload(context, graphs, nodes, subjects, Path(scratch), **options)
        # Each thread holds a file in memory, and the reader of MATLAB's files forks.
        if all(f.size < _LARGEST_THREADED and ".mat" not in f.name for f in upload.graphs):
            context.threads = min(os.cpu_count() or 1, _MOST_THREADS)
        ingest(upload, context)
    return open_dataset(context.output_files)


def local_upload(
    context: LocalContext,
    graphs: Any,
    nodes: Any = None,
    subjects: Any = None,
    scratch: Path = Path(),
    **options: Any,
) -> Upload:
    """The files are read where they lie. Objects are first written to `scratch`."""
    settled, files = validated(DatasetOptions.model_validate, options), context.output_files
    assert isinstance(files, TemporaryFiles)
    found: dict[str, list[UploadedFile]] = {"graphs": [], "nodes": [], "subjects": []}
    for role, name, path in upload_files(graphs, nodes, subjects, scratch, settled.files):
        size = path.stat().st_size
        found[role].append(UploadedFile(name=name, key=files.borrow(path), size=size, sha256=""))
    tables = {role: next(iter(found[role]), None) for role in ("nodes", "subjects")}
    return Upload(graphs=found["graphs"], **tables, options=settled)
