"""The `two_sample` job: do two networks or cohorts differ, and where?"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from blockmotif.schema.analysis import (
    Correction,
    Interval,
    JobSpecBase,
    Measure,
    Overall,
    Permutations,
    ResultBase,
)
from blockmotif.schema.base import Alpha, Record, Text
from blockmotif.schema.checks import Checks
from blockmotif.schema.comparison_plan import Layout, Test, check_test, plan_comparison
from blockmotif.schema.errors import quote_some
from blockmotif.schema.model import Cell, ModelSpec
from blockmotif.schema.rows import Rows
from blockmotif.schema.selection import Selection, Sweep, Texts
from blockmotif.schema.sweep import SweepResult

if TYPE_CHECKING:
    from blockmotif.schema.datasets import DatasetDescription

Scale = Literal["none", "fit", "density"] | Annotated[float, Field(ge=1e-9, le=1e9)]
Variances = Literal["unequal", "equal"]


class TwoSample(JobSpecBase):
    kind: Literal["two_sample"] = "two_sample"
    a: Selection
    b: Selection
    blocks: Texts | None = None
    """The node attributes whose combinations are the blocks. A `model` names them itself."""
    model: ModelSpec | None = None
    """Compare each subject's contrasts between the cells that this model ties: does asymmetry
    differ between the sides?"""
    test: Test | None = None
    """By default `fisher` for one subject a side, and otherwise `t`."""
    scale: Scale = "none"
    """The c in the null "side a is c times side b". `fit` gives the density-adjusted test."""
    alpha: Alpha = 0.05
    correction: Correction | None = None
    """By default `max_statistic` for `permutation`, and otherwise `holm`."""
    combine: Literal["tippett", "fisher", "simes"] = "tippett"
    skip_empty: Literal["both", "either"] = "both"
    measure: Measure = "density"
    paired: bool | None = None
    """Whether like-named subjects of two datasets are the same. By default subject ids are taken
    to match, and bare file names are not."""
    variances: Variances = "unequal"
    """Whether subjects may vary more on one side. `equal` gives Student's t and classical OLS."""
    covariates: Annotated[list[Text], Field(max_length=50)] = []
    """Subject attributes to adjust for."""
    categorical: list[Text] = []
    """The covariates whose numbers are labels, such as sites 1, 2 and 3."""
    permutations: Permutations = 9999
    pair_by: Text | None = None
    """For `node_permutation`: the node attribute that names homologous pairs."""
    sweep: Sweep | None = None

    @property
    def levels(self) -> list[str]:
        return self.model.levels if self.model else self.blocks or []

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        if not self.levels:
            raise ValueError("give blocks, the node attributes to group by, or a model")
        if self.blocks not in (None, self.levels):
            raise ValueError("blocks differs from the model's levels; leave blocks out")
        if self.pair_by and self.test != "node_permutation":
            raise ValueError("pair_by needs the test node_permutation")
        if unknown := [name for name in self.categorical if name not in self.covariates]:
            raise ValueError(f"categorical names {quote_some(unknown)}; add it to covariates too")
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
    """The textbook t-test's, before any guard."""
    reference: str | None = None
    """The test or guard that `p_value` comes from."""
    log10_p: float | None
    p_adjusted: float | None
    rejected: bool
    ratio: Interval | None
    """Side a over side b, which the null puts at `scale`."""
    difference: Interval | None
    """Side a less `scale` times side b, which the null puts at 0."""
    group: int | None = None
    """With a model: the group whose other cells this one is contrasted with."""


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
    checks: Checks
    sweep: SweepResult | None = None
