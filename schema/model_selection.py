"""The `model_selection` job: which model do the data prefer?"""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from blockmotif.schema.analysis import JobSpecBase, ResultBase, Unit
from blockmotif.schema.base import Alpha, Record, Spec, Text
from blockmotif.schema.checks import Checks
from blockmotif.schema.errors import quote_some
from blockmotif.schema.holdout import HeldOut, Holdout
from blockmotif.schema.model import Between, ModelSpec
from blockmotif.schema.motif import MotifResult
from blockmotif.schema.rows import Rows
from blockmotif.schema.selection import Selection, Texts

SBM, ERDOS_RENYI, FOUND = "sbm", "erdos_renyi", "found"
Criterion = Literal["adjusted", "pooled", "per_graph"]


class Search(Spec):
    """Find which metablocks are copies of each other, and which `between` fits."""

    levels: Annotated[Texts, Field(max_length=20)]
    """Node attributes from coarse to fine: at least two."""
    between: Annotated[list[Between], Field(min_length=1, max_length=4)] = [
        "free",
        "flat",
        "flat_per_pair",
        "mirror",
    ]
    """The rules to try. Of two that give one model, the earlier names it."""
    holdout: Holdout | None = None
    """The share of the data kept to test the found model. By default half of four or more
    subjects, and otherwise a fifth of the node pairs. With 0 there is no test."""

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        if len(set(self.levels)) < max(len(self.levels), 2):
            raise ValueError(
                "levels needs two or more different attributes: those that make the metablocks, "
                "then the one by which copies line up"
            )
        return self


class ModelSelection(JobSpecBase):
    kind: Literal["model_selection"] = "model_selection"
    data: Selection
    models: Annotated[dict[Text, ModelSpec], Field(max_length=20)] = {}
    """Models by name. Their `levels` may differ. `sbm` and `erdos_renyi` are always added."""
    search: Search | None = None
    """Adds the best model that a search finds, as `found`."""
    rank_by: Criterion | None = None
    """Which BIC orders the models and guides the search. By default `adjusted`, which allows for
    subjects who vary, or in one subject for uneven degrees."""
    alpha: Alpha = 0.05
    """For the tests of fit, and the test of the found model."""

    @model_validator(mode="after")
    def _check_models(self) -> Self:
        if not self.models and not self.search:
            raise ValueError("give models to rank, or a search, or both")
        added = [SBM, ERDOS_RENYI, *([FOUND] if self.search else [])]
        if taken := [name for name in added if name in self.models]:
            raise ValueError(
                f"the job itself adds a model called {quote_some(taken)}; rename yours"
            )
        return self

    @property
    def levels(self) -> list[str]:
        """Every attribute in use. Their combinations are the blocks of the SBM."""
        users: list[ModelSpec | Search] = [*self.models.values(), *filter(None, [self.search])]
        return list(dict.fromkeys(level for user in users for level in user.levels))

    def inputs(self) -> list[tuple[Selection, list[str]]]:
        return [(self.data, self.levels)]


class Score(Record):
    rank: int
    """From 1. Models of equal BIC share a rank."""
    parameters: int
    log_likelihood: float
    bic: float
    """Lower is better."""
    bic_difference: float
    """Less the SBM's: negative prefers the model to the SBM."""


class RankedModel(Record):
    name: str
    role: Literal["named", "found", "end_point"]
    blocks: int
    parameters: int
    adjusted: Score | None = None
    """Pooled counts, each cell's divided by its design effect. Null in results of 0.1.0."""
    pooled: Score
    """One set of probabilities for all graphs."""
    per_graph: Score
    """Each graph has its own probabilities, and their BICs are summed."""
    degree_corrected: Score | None = None
    """As `per_graph`, with a propensity for each node. It is ranked among the models both with
    and without them, and its `bic_difference` is from the plain SBM."""
    graphs_preferring: int
    """The graphs in which no model has a lower BIC."""


class GraphRanking(Record):
    name: str
    best: str
    bic: dict[str, float]
    """By model name."""


class NestedTest(Record):
    """The likelihood ratio, on counts summed over graphs, of a model within a larger one."""

    smaller: str
    larger: str
    statistic: float
    df: int
    p_value: float | None
    """Holds in sparse cells, with uneven degrees, and where subjects vary."""
    p_asymptotic: float | None
    log10_p: float | None
    reference: str | None
    optimistic: bool
    """One of the two was found in these data, so the p-value is not a valid test."""


class SearchCandidate(Record):
    """The best model that the search found under one rule."""

    between: Between
    motifs: dict[str, list[list[str]]]
    parameters: int
    bic: float


class SearchResult(Record):
    model: ModelSpec
    candidates: list[SearchCandidate]
    """Best first."""
    models_tried: int
    warning: str | None = None
    """Only where nothing was held out."""


class ModelFit(Record):
    """Do the nodes of each of the finest blocks connect alike, as the model says?"""

    model: Literal["sbm", "degree_corrected_sbm"]
    graphs: int
    """Those tested: all, or 32 spread evenly over a larger cohort."""
    blocks_tested: int
    blocks_rejected: int
    p_value: float | None
    log10_p: float | None
    rejected: bool


class BlockFit(Record):
    """Of a cohort, the graph in which the block fits worst."""

    model: Literal["sbm", "degree_corrected_sbm"]
    block: list[str]
    statistic: float | None
    """How much the block's nodes vary, over what the model allows: 1 is a good fit."""
    p_value: float | None
    log10_p: float | None
    p_adjusted: float | None
    """By Holm's method, over the model's blocks and graphs."""
    rejected: bool
    graphs_rejected: int


class ModelSelectionResult(ResultBase):
    kind: Literal["model_selection"] = "model_selection"
    unit: Unit = "edge"
    """What the ranking takes to be independent."""
    rank_by: Criterion
    best: str
    models: list[RankedModel]
    """Best first, by the score that `rank_by` names."""
    graphs: list[GraphRanking]
    nested: list[NestedTest]
    fit: list[ModelFit] = []
    block_fits: Rows[BlockFit] | None = None
    search: SearchResult | None = None
    held_out: HeldOut | None = None
    test: MotifResult | None = None
    """Of the found model, on what was held out. Null if it ties nothing."""
    checks: Checks
