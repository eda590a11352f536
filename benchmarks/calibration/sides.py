"""The comparison that a `two_sample` job makes, on counts that come from no graphs."""

from dataclasses import replace
from typing import Any

import numpy as np

from blockmotif.core.analyses.cohorts.family import Options
from blockmotif.core.analyses.comparison import Comparison
from blockmotif.core.analyses.single_graphs import compare_counts
from blockmotif.core.analyses.two_sample.cohorts import cells_of, compare_cohorts
from blockmotif.core.graphs.blocks import Blocks, Counts
from blockmotif.core.models.ties import Model
from blockmotif.schema.two_sample import TwoSample


class Unrelated(Blocks):
    """Any number of cells, of which no two share a block."""

    def __init__(self, cells: int) -> None:
        super().__init__((), directed=False)
        self.__dict__["ends"] = (np.arange(cells),) * 2

    @property
    def cell_count(self) -> int:
        return len(self.ends[0])


def compared(
    a: Counts,
    b: Counts,
    test: str = "t",
    *,
    paired: bool = False,
    model: Model | None = None,
    **fields: Any,
) -> Comparison:
    """`fields` are those of the job."""
    spec = TwoSample(a={"dataset": "a"}, b={"dataset": "b"}, blocks="any", **fields)
    if test not in ("t", "permutation"):
        return compare_counts(a, b, test=test, scale=spec.scale, skip_empty=spec.skip_empty)
    if not len(a.blocks):
        a, b = (replace(side, blocks=Unrelated(side.edges.shape[1])) for side in (a, b))
    cells = replace(cells_of(spec, a, b, spec.measure or "density", paired=paired), model=model)
    correction = spec.correction or ("max_statistic" if test == "permutation" else "holm")
    options = Options.of(spec, correction, None, by_permutation=test == "permutation")
    return compare_cohorts(spec, cells, options, signed=False)
