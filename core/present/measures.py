"""The words for what a test measures."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Measure:
    name: str
    definition: str
    more: str = "stronger"
    less: str = "weaker"
    unit: str = ""
    """Follows a value that would otherwise be misread."""


_MEASURES = {
    "density": Measure(
        "density", "the share of pairs of nodes that have an edge", "denser", "sparser"
    ),
    "mean_weight": Measure("mean weight", "the sum of edge weights divided by the pairs of nodes"),
    "mean_edge_weight": Measure("mean edge weight", "the mean weight of the edges present"),
    "log_mean_weight": Measure(
        "log mean weight",
        "the natural logarithm of the mean weight per pair of nodes",
        unit=" in log weight",
    ),
}


def measure_called(code: str, *, signed: bool) -> Measure:
    """A negative weight that rises grows weaker, so signed values are only higher or lower."""
    return replace(_MEASURES[code], more="higher", less="lower") if signed else _MEASURES[code]
