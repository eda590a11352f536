"""The `two_sample` job: do two networks or cohorts differ, and where?"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from blockmotif.schema.analysis import (
    Correction,
    Interval,
    Overall,
    ResultBase,
)
from blockmotif.schema.base import Record, Text
from blockmotif.schema.checks import Checks
from blockmotif.schema.cohort import CellsSpec, Component, Tolerance
from blockmotif.schema.comparison_plan import (
    UNITS,
    Combination,
    Layout,
    Test,
    check_test,
    plan_comparison,
)
from blockmotif.schema.model import Cell
from blockmotif.schema.rows import Rows
from blockmotif.schema.selection import Selection, Sweep
from blockmotif.schema.sweep import SweepResult

if TYPE_CHECKING:
    from blockmotif.schema.datasets import DatasetDescription

Scale = Literal["none", "fit", "density"] | Annotated[float, Field(ge=1e-9, le=1e9)]


class TwoSample(CellsSpec):
    kind: Literal["two_sample"] = "two_sample"
    a: Selection
    b: Selection
    test: Test | None = None
    """By default `node` for one subject a side, and otherwise `t`."""
    scale: Scale = "none"
    """The c in the null "side a is c times side b". `fit` gives the density-adjusted test."""
    correction: Correction | None = None
    """By default `max_statistic` for `permutation`, and otherwise `holm`."""
    combine: Combination | None = None
    """Make `overall` from the uncorrected p-values. By default it is the least adjusted one; but
    `tippett` for a test of edges under its default correction, as published."""
    skip_empty: Literal["both", "either"] = "both"
    paired: bool | None = None
    """Whether like-named subjects of two datasets are the same. By default subject ids are taken
    to match, and bare file names are not."""
    tolerance: Annotated[float, Field(gt=0, lt=1)] | None = None
    """For cohorts: how far each side may lie from their common mean, relative to it, and still
    count as equivalent."""
    pair_by: Text | None = None
    """For the tests of nodes: the node attribute that names homologous pairs."""
    sweep: Sweep | None = None

    @property
    def takes_weights(self) -> bool:
        return not self.test or UNITS[self.test] != "edge"

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        if self.tolerance and self.model and self.measure != "log_mean_weight":
            raise ValueError(
                "a tolerance is relative, and asymmetries are so only on logs; set the measure "
                "log_mean_weight, or leave the model out"
            )
        if self.test:
            check_test(self, self.test)
        return self

    def inputs(self) -> list[tuple[Selection, list[str]]]:
        return [(self.a, self.levels), (self.b, self.levels)]

    def check_against(self, descriptions: Mapping[str, "DatasetDescription"]) -> None:
        if self.a.dataset in descriptions and self.b.dataset in descriptions:
            plan_comparison(self, descriptions[self.a.dataset], descriptions[self.b.dataset])


class Side(Record):
    edges: int
    pairs: int
    mean: float | None = None
    """What was compared: the density, or the mean over subjects of the measure or contrast."""


class DensityTest(Record):
    a: float | None
    b: float | None
    p_value: float | None
    """Against `scale` where that is a number, and otherwise against equal densities."""
    log10_p: float | None


class ComparedCell(Cell):
    a: Side
    b: Side
    status: str
    """`tested`, or the reason why not."""
    statistic: float | None = None
    """t or z, positive where side a is higher than the null allows."""
    p_value: float | None
    p_asymptotic: float | None = None
    """The textbook t-test's."""
    reference: str | None = None
    """The test that `p_value` comes from."""
    log10_p: float | None
    p_adjusted: float | None
    rejected: bool
    ratio: Interval | None
    """Side a over side b, which the null puts at `scale`."""
    difference: Interval | None
    """Side a less `scale` times side b, which the null puts at 0."""
    group: int | None = None
    """With a model: the group whose other cells this one is contrasted with."""
    component: int | None = None
    """Its place in `components`, whose p-value is then its `p_adjusted`."""
    tolerance: Tolerance | None = None


class TwoSampleResult(ResultBase):
    kind: Literal["two_sample"] = "two_sample"
    test: str
    layout: Layout = "single"
    """How the subjects of the two sides relate."""
    correction: Correction = "holm"
    overall: Overall
    density: DensityTest
    scale: float
    cells: Rows[ComparedCell]
    components: Rows[Component] = Field(default=[], validate_default=True)
    """Largest first."""
    tolerance: Tolerance | None = None
    checks: Checks
    sweep: SweepResult | None = None
