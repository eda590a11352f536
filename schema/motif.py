"""The `motif_test` job: does structure repeat as a model says?"""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from blockmotif.schema.analysis import (
    Correction,
    Interval,
    Overall,
    ResultBase,
    Unit,
)
from blockmotif.schema.attributes import select_graphs, subjects_of
from blockmotif.schema.base import Record, Text
from blockmotif.schema.checks import Checks
from blockmotif.schema.cohort import Bound, CohortSpec, Component, Tolerance
from blockmotif.schema.datasets import DatasetDescription
from blockmotif.schema.errors import InputError, quote_some
from blockmotif.schema.model import Cell, ModelSpec, Parameters, Unmatched
from blockmotif.schema.rows import Rows
from blockmotif.schema.selection import Selection, Sweep
from blockmotif.schema.sweep import SweepResult
from blockmotif.schema.terms import read_terms

Method = Literal[
    "paired",
    "wilks_individual",
    "wilks_aggregated",
    "anova",
    "friedman",
    "permutation",
    "node",
    "node_permutation",
]
UNITS: dict[str, Unit] = {
    "paired": "subject",
    "wilks_individual": "edge",
    "wilks_aggregated": "edge",
    "anova": "subject",
    "friedman": "subject",
    "permutation": "subject",
    "node": "node",
    "node_permutation": "node",
}


class MotifTest(CohortSpec):
    kind: Literal["motif_test"] = "motif_test"
    data: Selection
    model: ModelSpec
    methods: Annotated[list[Method], Field(min_length=1)] | None = None
    """The first gives the verdict. By default `paired`, or `node` for one subject."""
    correction: Correction = "fdr_bh"
    """`max_statistic`, `components` and `tfnbs` take permutations; methods without use Holm's."""
    pair_by: Text | None = None
    """For the methods of nodes: the node attribute that names homologous pairs."""
    tolerance: Bound | None = None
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
        units = {UNITS[name] for name in methods}
        if self.pair_by and methods and "node" not in units:
            raise ValueError("pair_by is for the methods node and node_permutation; add one")
        allowed = ["paired", "permutation"]
        if self.correction == "max_statistic":
            allowed = ["permutation", "node_permutation"]
        permutes = self.correction in ("max_statistic", "components", "tfnbs")
        if permutes and methods and set(allowed).isdisjoint(methods):
            raise ValueError(
                f"the correction {self.correction} needs permutations; add {' or '.join(allowed)} "
                "to methods, or use holm"
            )
        if self.covariates and methods and methods[0] not in ("paired", "permutation"):
            raise ValueError("covariates are for paired and permutation; put one first in methods")
        if self.cluster and methods and UNITS[methods[0]] != "subject":
            raise ValueError("cluster needs a first method whose unit is the subject, like paired")
        return self

    @model_validator(mode="after")
    def _check_measure(self) -> Self:
        if self.measure in (None, "density"):
            return self
        if counting := [name for name in self.methods or [] if UNITS[name] == "edge"]:
            raise ValueError(
                f"{quote_some(counting)} cannot take the measure {self.measure}, as edges there "
                "are only present or absent; use paired, or node for one graph"
            )
        if self.epsilon or self.deviations:
            raise ValueError(
                "epsilon and deviations are about probabilities, not weights; use the measure "
                "density, or tolerance in place of epsilon"
            )
        return self

    @property
    def takes_weights(self) -> bool:
        counting = any(UNITS[name] == "edge" for name in self.methods or [])
        return not (counting or self.epsilon or self.deviations)

    def inputs(self) -> list[tuple[Selection, list[str]]]:
        return [(self.data, self.model.levels)]

    def check_against(self, descriptions: Mapping[str, DatasetDescription]) -> None:
        if dataset := descriptions.get(self.data.dataset):
            graphs = select_graphs(dataset.graphs, self.data.graphs)
            subjects = subjects_of(graphs, self.data.subject, dataset.graphs)
            self.methods_for(len(set(subjects)))
            read_terms(self, [graphs], subjects)

    def methods_for(self, subjects: int) -> list[Method]:
        """The methods to run on so many subjects, or InputError if one cannot."""
        default: Method = "node" if subjects == 1 else "paired"
        if self.correction == "max_statistic":
            default = "node_permutation" if subjects == 1 else "permutation"
        methods = self.methods or [default]
        needs: dict[Unit, list[str]] = {
            unit: [name for name in methods if UNITS[name] == unit] for unit in UNITS.values()
        }
        needs["subject"] += ["covariates"] * bool(self.covariates) + ["cluster"] * bool(
            self.cluster
        )
        needs["subject"] += [self.correction] * (self.correction in ("components", "tfnbs"))
        needs["node"] += ["pair_by"] * bool(self.pair_by)
        if subjects == 1 and needs["subject"]:
            raise InputError(
                f"The data has one subject, and {quote_some(needs['subject'])} needs two or more. "
                "Use the method `node`, or, if the graphs are different subjects, name the "
                "attribute that tells them apart in `data.subject`."
            )
        if subjects > 1 and needs["node"]:
            raise InputError(
                f"{quote_some(needs['node'])} tests one subject, and the data has {subjects:,}. "
                "Pick one with `data.graphs`, or use `paired`, whose unit is the subject."
            )
        return methods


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
    mean: float | None = None
    """The measure that was tested: the density over all graphs, or the mean over subjects."""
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
    `relative_spread`, the scale of `tolerance`. On logs and signed weights, `difference` and
    `spread`, which are not divided by the mean."""


class Group(Record):
    cells: list[GroupCell]
    part: Literal["within", "between"]
    status: str
    """`tested`, or the reason why not."""
    estimate: float | None
    """The mean of the cells' `mean`, weighted by their pairs."""
    effect: Effect | None
    tests: dict[Method, LocalTest]
    tolerance: Tolerance | None = None
    component: int | None = None
    """Its place in `components`, whose p-value is then its `p_adjusted`."""


class MotifResult(ResultBase):
    kind: Literal["motif_test"] = "motif_test"
    methods: list[Method]
    """Those that ran. The first gives the verdict."""
    parameters: Parameters
    overall: Overall
    likelihood_ratio: LikelihoodRatio
    graphs: Rows[GraphFit]
    groups: Rows[Group]
    components: Rows[Component] = Field(default=[], validate_default=True)
    unmatched: list[Unmatched]
    tolerance: Tolerance | None = None
    checks: Checks
    sweep: SweepResult | None = None
