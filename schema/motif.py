"""The `motif_test` job: does structure repeat as a model says?"""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from blockmotif.schema.analysis import (
    Correction,
    Interval,
    JobSpecBase,
    Measure,
    Overall,
    Permutations,
    ResultBase,
    Unit,
)
from blockmotif.schema.attributes import select_graphs, subjects_of
from blockmotif.schema.base import Alpha, Record, Text
from blockmotif.schema.checks import Checks
from blockmotif.schema.cohort import Tolerance
from blockmotif.schema.datasets import DatasetDescription
from blockmotif.schema.errors import InputError, quote_some
from blockmotif.schema.model import Cell, ModelSpec, Parameters, Unmatched
from blockmotif.schema.rows import Rows
from blockmotif.schema.selection import Selection, Sweep
from blockmotif.schema.sweep import SweepResult

Method = Literal[
    "paired",
    "wilks_individual",
    "wilks_aggregated",
    "anova",
    "friedman",
    "permutation",
    "node_permutation",
]
UNITS: dict[str, Unit] = {
    "paired": "subject",
    "wilks_individual": "edge",
    "wilks_aggregated": "edge",
    "anova": "subject",
    "friedman": "subject",
    "permutation": "subject",
    "node_permutation": "node",
}


class MotifTest(JobSpecBase):
    kind: Literal["motif_test"] = "motif_test"
    data: Selection
    model: ModelSpec
    methods: Annotated[list[Method], Field(min_length=1)] | None = None
    """The first gives the verdict. By default `paired`, or `wilks_aggregated` for one subject."""
    alpha: Alpha = 0.05
    correction: Correction = "fdr_bh"
    """`max_statistic` is for the permutation methods; others run beside them use Holm's."""
    measure: Measure = "density"
    """What the subject-level methods compare."""
    permutations: Permutations = 9999
    pair_by: Text | None = None
    """For `node_permutation`: the node attribute that names homologous pairs."""
    tolerance: Annotated[float, Field(gt=0, le=1000)] | None = None
    """The relative spread between tied cells that still counts as equivalent."""
    epsilon: Annotated[float, Field(gt=0, le=1)] | None = None
    """The same bound on the paper's scale."""
    deviations: Literal["l1", "l2"] | None = None
    """Estimate how far each cell's probability lies from its group's, with this penalty."""
    penalty: Annotated[float, Field(gt=0, le=1e15)] | None = None
    """The penalty's strength. By default it is chosen from the data, for each group."""
    sweep: Sweep | None = None

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        methods = self.methods or []
        if len(set(methods)) < len(methods):
            raise ValueError("methods names a method twice; list each once")
        if self.tolerance and self.epsilon:
            raise ValueError("tolerance and epsilon are two scales for one bound; give only one")
        if self.penalty and not self.deviations:
            raise ValueError('penalty needs deviations; set that to "l1" or "l2"')
        if self.pair_by and "node_permutation" not in methods:
            raise ValueError("pair_by is for the method node_permutation; add that to methods")
        shuffles = {"permutation", "node_permutation"}
        if self.correction == "max_statistic" and methods and shuffles.isdisjoint(methods):
            raise ValueError(
                "the correction max_statistic needs permutations; add permutation or "
                "node_permutation to methods, or use holm"
            )
        return self

    @model_validator(mode="after")
    def _check_measure(self) -> Self:
        if self.measure == "density":
            return self
        if counting := [name for name in self.methods or [] if UNITS[name] != "subject"]:
            raise ValueError(
                f"{quote_some(counting)} cannot take the measure {self.measure}, as edges there "
                "are only present or absent; use paired, anova, friedman or permutation"
            )
        if self.epsilon or self.deviations:
            raise ValueError(
                "epsilon and deviations are about probabilities, not weights; use the measure "
                "density, or tolerance in place of epsilon"
            )
        return self

    def inputs(self) -> list[tuple[Selection, list[str]]]:
        return [(self.data, self.model.levels)]

    def check_against(self, descriptions: Mapping[str, DatasetDescription]) -> None:
        if dataset := descriptions.get(self.data.dataset):
            graphs = select_graphs(dataset.graphs, self.data.graphs)
            subjects = subjects_of(graphs, self.data.subject, dataset.graphs)
            self.methods_for(len(graphs), len(set(subjects)))

    def methods_for(self, graphs: int, subjects: int) -> list[Method]:
        """The methods to run on so many graphs and subjects, or InputError if one cannot."""
        methods = self.methods or [self._default_method(subjects)]
        if subjects == 1 and (needy := [name for name in methods if UNITS[name] == "subject"]):
            raise InputError(
                f"The data has one subject, and {quote_some(needy)} needs two or more"
                f"{'' if self.measure == 'density' else ', as does every test of weights'}. Use "
                "`wilks_aggregated` or `node_permutation` on densities, or, if the graphs are "
                "different subjects, name the attribute that tells them apart in `data.subject`."
            )
        if graphs > 1 and "node_permutation" in methods:
            raise InputError(
                f"`node_permutation` tests one graph, and the data has {graphs:,}. Pick one with "
                "`data.graphs`, or use `permutation`, which takes the subject as the unit."
            )
        return methods

    def _default_method(self, subjects: int) -> Method:
        one = subjects == 1 and self.measure == "density"
        if self.correction == "max_statistic":
            return "node_permutation" if one else "permutation"
        return "wilks_aggregated" if one else "paired"


class Fit(Record):
    statistic: float
    df: int
    p_value: float | None
    p_asymptotic: float | None
    log10_p: float | None
    reference: str | None
    """The distribution that `p_value` comes from."""
    bic_difference: float | None
    """Negative prefers the model to the SBM."""


class LikelihoodRatio(Fit):
    within: Fit
    between: Fit


class GraphFit(Fit):
    name: str


class GroupCell(Cell):
    edges: int
    pairs: int
    deviation: float | None = None
    """With `deviations`: the cell's probability less its group's."""


class LocalTest(Record):
    statistic: float | None
    p_value: float | None
    p_asymptotic: float | None
    log10_p: float | None
    p_adjusted: float | None
    rejected: bool
    reference: str | None
    rejection_rate: float | None = None
    """For `wilks_individual`: the share of graphs that reject."""


class Effect(Interval):
    kind: str
    """For two cells `relative_difference`: the first less the second, over their mean. For more
    `relative_spread`, the scale of `tolerance`. On log weights, `difference` and `spread`."""


class Group(Record):
    cells: list[GroupCell]
    part: Literal["within", "between"]
    status: str
    """`tested`, or the reason why not."""
    estimate: float | None
    """The group's edges over its pairs."""
    effect: Effect | None
    tests: dict[Method, LocalTest]
    tolerance: Tolerance | None = None


class MotifResult(ResultBase):
    kind: Literal["motif_test"] = "motif_test"
    methods: list[Method]
    """Those that ran. The first gives the verdict."""
    parameters: Parameters
    overall: Overall
    likelihood_ratio: LikelihoodRatio
    graphs: Rows[GraphFit]
    groups: Rows[Group]
    unmatched: list[Unmatched]
    tolerance: Tolerance | None = None
    checks: Checks
    sweep: SweepResult | None = None
