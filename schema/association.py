"""The `association` job: what changes with a group, an age or a session, and where?"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from blockmotif.schema.analysis import Correction, Interval, Overall, ResultBase
from blockmotif.schema.attributes import select_graphs, subjects_of
from blockmotif.schema.base import Record
from blockmotif.schema.checks import Checks
from blockmotif.schema.cohort import CellsSpec, Component
from blockmotif.schema.model import Cell
from blockmotif.schema.rows import Rows
from blockmotif.schema.selection import Selection, Texts
from blockmotif.schema.terms import read_terms

if TYPE_CHECKING:
    from blockmotif.schema.datasets import DatasetDescription

Predictor = Annotated[Texts, Field(max_length=2)]


class Association(CellsSpec):
    kind: Literal["association"] = "association"
    data: Selection
    predictor: Predictor
    """A graph attribute, text or number, or two of them for their interaction."""
    correction: Correction = "holm"

    @property
    def terms(self) -> list[str]:
        return [*self.predictor, *self.covariates]

    def inputs(self) -> list[tuple[Selection, list[str]]]:
        return [(self.data, self.levels)]

    def check_against(self, descriptions: Mapping[str, "DatasetDescription"]) -> None:
        if dataset := descriptions.get(self.data.dataset):
            graphs = select_graphs(dataset.graphs, self.data.graphs)
            subjects = subjects_of(graphs, self.data.subject, dataset.graphs)
            read_terms(self, [graphs], subjects, self.predictor)


class PredictorRead(Record):
    name: str
    levels: dict[str, int] | None
    """For a factor, the subjects at each level. Null for a number."""


class TermEffect(Interval):
    """One level less another, the change for each unit of a number, or how either of these
    differs with the second predictor. It is in the unit of the measure."""

    term: str
    p_value: float | None
    p_adjusted: float | None
    """Corrected over all terms and cells, and never below the cell's own."""
    rejected: bool


class Term(Record):
    term: str
    """The name that `effects` use."""
    contrasts: list[list[str] | None]
    """For each predictor the two levels, of which the second is subtracted; null for a number."""


class AssociatedCell(Cell):
    edges: int
    pairs: int
    mean: float | None
    """Of the measure or contrast, over subjects."""
    status: str
    """`tested`, or the reason why not."""
    statistic: float | None
    """t for one coefficient, and otherwise F."""
    p_value: float | None
    p_asymptotic: float | None
    """The textbook t or F test's."""
    reference: str | None
    """The test that `p_value` comes from."""
    log10_p: float | None
    p_adjusted: float | None
    rejected: bool
    effects: list[TermEffect]
    group: int | None = None
    """With a model: the group whose other cells this one is contrasted with."""
    component: int | None = None
    """Its place in `components`, whose p-value is then its `p_adjusted`."""


class AssociationResult(ResultBase):
    kind: Literal["association"] = "association"
    predictors: list[PredictorRead]
    terms: list[Term]
    within_subjects: bool
    """Whether the predictor varies within subjects."""
    correction: Correction
    overall: Overall
    cells: Rows[AssociatedCell]
    components: Rows[Component] = Field(default=[], validate_default=True)
    """Largest first."""
    checks: Checks
