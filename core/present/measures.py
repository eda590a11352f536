"""The words for what a test measures."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Measure:
    name: str
    definition: str
    more: str = "stronger"
    less: str = "weaker"


_MEASURES = {
    "density": Measure("density", "edges over pairs of nodes", "denser", "sparser"),
    "mean_weight": Measure("mean weight", "the sum of edge weights over pairs of nodes"),
    "mean_edge_weight": Measure("mean edge weight", "the mean weight of the edges present"),
    "log_mean_weight": Measure(
        "log mean weight", "the logarithm of the sum of edge weights over pairs of nodes"
    ),
}


def measure_called(code: str, *, signed: bool) -> Measure:
    """A negative weight that rises grows weaker, so signed values are only higher or lower."""
    return replace(_MEASURES[code], more="higher", less="lower") if signed else _MEASURES[code]
