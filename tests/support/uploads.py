"""Reading files that a test writes, as an upload would be."""

from dataclasses import dataclass

import numpy as np

from blockmotif.core.context import LocalContext
from blockmotif.core.dataset import Dataset
from blockmotif.core.io.datasets import ingest, open_dataset
from blockmotif.core.io.datasets.local import local_upload
from blockmotif.schema.datasets import DatasetDescription
from blockmotif.schema.limits import Limits


@dataclass
class Read:
    dataset: Dataset
    description: DatasetDescription

    @property
    def graph(self):
        return self.description.graphs[0]

    def nodes(self, index=0):
        return self.dataset.graphs[index].scan_nodes().collect()

    def labels(self, name, index=0):
        nodes = self.nodes(index)
        return dict(zip(nodes.to_series(), nodes[name], strict=True))

    def edges(self, index=0):
        """Weights by the ids at both ends, which are sorted if the dataset is undirected."""
        edges = self.dataset.graphs[index].load_edges()
        ends = zip(*edges.at_ends(np.array(self.nodes(index).to_series().to_list())), strict=True)
        pairs = [tuple(map(str, pair if self.dataset.directed else sorted(pair))) for pair in ends]
        assert len(set(pairs)) == len(pairs) == self.dataset.graphs[index].edge_count
        return dict(zip(pairs, edges.weight.tolist(), strict=True))


def read_paths(graphs, nodes=None, subjects=None, *, limits=None, extends=None, **options):
    context = LocalContext({"old": extends and extends.dataset}, limits or Limits())
    upload = local_upload(context, graphs, nodes, subjects, extends=extends and "old", **options)
    description = ingest(upload, context)
    return Read(open_dataset(context.output_files), description)


def read_contents(folder, graphs, nodes=None, subjects=None, **options):
    """`graphs` is the text or bytes of one file, or a mapping from names to them."""

    def write(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    files = graphs if isinstance(graphs, dict) else {"graph.csv": graphs}
    return read_paths(
        [write(name, content) for name, content in files.items()],
        None if nodes is None else write("labels.csv", nodes),
        None if subjects is None else write("people.tsv", subjects),
        **options,
    )
