"""What the jobs that test several subjects share."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from blockmotif.schema.analysis import JobSpecBase, Measure, Permutations
from blockmotif.schema.base import Alpha, Record, Text
from blockmotif.schema.errors import quote_some
from blockmotif.schema.model import Cell, ModelSpec
from blockmotif.schema.selection import Texts

Variances = Literal["unequal", "equal"]
Bound = Annotated[float, Field(gt=0, le=1000)]
DEFAULT_THRESHOLD = 0.01


class CohortSpec(JobSpecBase):
    measure: Measure | None = None
    """By default `density`, or `mean_weight` for graphs that are signed or nearly complete."""
    covariates: Annotated[list[Text], Field(max_length=50)] = []
    """Graph attributes to adjust for."""
    categorical: list[Text] = []
    """The attributes whose numbers are labels. A few whole numbers are so by default."""
    numeric: list[Text] = []
    """The attributes whose few whole numbers are amounts, such as a dose."""
    cluster: Text | None = None
    """The graph attribute that names families or litters, whose subjects are not independent."""
    alpha: Alpha = 0.05
    threshold: Alpha | None = None
    """For `components`: the p-value under which a cell joins one. By default 0.01."""
    permutations: Permutations = 9999

    @property
    def takes_weights(self) -> bool:
        """Whether the tests that were named could."""
        return True

    @property
    def terms(self) -> list[str]:
        """The graph attributes in the linear model."""
        return self.covariates

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        if len(set(self.terms)) < len(self.terms):
            raise ValueError("an attribute is named twice among the terms; list each once")
        for option, names in (("categorical", self.categorical), ("numeric", self.numeric)):
            if unknown := [name for name in names if name not in self.terms]:
                raise ValueError(f"{option} names {quote_some(unknown)}; add it to covariates too")
        if both := [name for name in self.numeric if name in self.categorical]:
            raise ValueError(f"{quote_some(both)} is both categorical and numeric; choose one")
        if self.threshold and getattr(self, "correction", None) != "components":
            raise ValueError(
                'threshold is for the correction "components"; set that, or leave it out'
            )
        return self


class CellsSpec(CohortSpec):
    """A test of each cell, or of each asymmetry."""

    blocks: Texts | None = None
    """The node attributes whose combinations are the blocks. A `model` names them itself."""
    model: ModelSpec | None = None
    """Test each subject's contrasts between the cells that this model ties, such as left less
    right, in place of the cells themselves."""
    variances: Variances = "unequal"
    """Whether subjects may differ in spread. `equal` gives Student's t and classical OLS."""

    @property
    def levels(self) -> list[str]:
        return self.model.levels if self.model else self.blocks or []

    @model_validator(mode="after")
    def _check_blocks(self) -> Self:
        if not self.levels:
            raise ValueError("give blocks, the node attributes to group by, or a model")
        if self.blocks not in (None, self.levels):
            raise ValueError("blocks differs from the model's levels; leave blocks out")
        return self


class Component(Record):
    """Cells that pass the threshold and are joined through the blocks that they share. The p-value
    is about the component as a whole: it shows no one of its cells to differ."""

    cells: list[Cell]
    size: int
    p_value: float
    rejected: bool


class Tolerance(Record):
    verdict: Literal["differs", "equivalent", "undecided"]
    p_differs: float | None
    """This and `p_equivalent` are adjusted like the other tests."""
    p_equivalent: float | None
