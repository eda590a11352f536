"""Limits on the size of an analysis. The service reads them from its settings."""

from blockmotif.schema.base import Record


class Limits(Record):
    max_edges: int = 200_000_000
    """Edges in one graph."""
    max_nodes: int = 20_000_000
    """Nodes in one graph."""
    max_graphs: int = 100_000
    """Graphs in one dataset."""
    max_label_length: int = 256
    """Characters in an id, a label or a name."""
    max_blocks: int = 2_500
    """Blocks in one analysis."""
    max_expanded_bytes: int = 100 * 2**30
    """What the archives and compressed files of one dataset may expand to."""
