"""Tests of one graph, or of one a side: the unit is the node, or by name the edge."""

from blockmotif.core.analyses.single_graphs.counts import compare_counts
from blockmotif.core.analyses.single_graphs.nodes import Shuffling, judge_nodes, network_of_copies
from blockmotif.core.analyses.single_graphs.sides import compare_graphs

__all__ = [
    "Shuffling",
    "compare_counts",
    "compare_graphs",
    "judge_nodes",
    "network_of_copies",
]
