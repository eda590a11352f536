"""Making, storing and opening datasets."""

from blockmotif.core.io.datasets.export import export_dataset
from blockmotif.core.io.datasets.generated import GeneratedGraph, store_graphs
from blockmotif.core.io.datasets.ingestion import ingest
from blockmotif.core.io.datasets.local import read_dataset
from blockmotif.core.io.datasets.storage import open_dataset

__all__ = [
    "GeneratedGraph",
    "export_dataset",
    "ingest",
    "open_dataset",
    "read_dataset",
    "store_graphs",
]
