"""The `power_study` job: how often tests find a change, and how often they invent one."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from blockmotif.schema.analysis import Correction, Interval, ResultBase
from blockmotif.schema.association import Predictor
from blockmotif.schema.base import Alpha, Record
from blockmotif.schema.cohort import CohortSpec, Variances
from blockmotif.schema.errors import quote_some
from blockmotif.schema.model import Parameters
from blockmotif.schema.simulation import Corrupted, PopulationSpec, RelativeEffect, Subjects

MotifMethod = Literal[
    "paired",
    "wilks_individual",
    "wilks_aggregated",
    "anova",
    "friedman",
    "permutation",
    "likelihood_ratio",
]
TwoSampleMethod = Literal["fisher", "score", "chi2", "t", "permutation"]
StudiedMethod = Literal[MotifMethod, TwoSampleMethod]
_OF_SUBJECTS = {"paired", "anova", "friedman", "permutation", "t"}


class PowerStudy(PopulationSpec, CohortSpec):
    """Every combination of `subjects`, `effects` and `corrupted` is run, and so is no change."""

    kind: Literal["power_study"] = "power_study"
    design: Literal["motif_test", "two_sample", "association"] = "motif_test"
    """`two_sample` compares a changed cohort with an unchanged one of the same size."""
    predictor: Predictor | None = None
    """For an `association`. An effect is that of one standard deviation of a number, or of a
    factor's last level."""
    variances: Variances = "unequal"
    tolerance: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Also plan to show equivalence: with no change, `power` is the share called equivalent."""
    standardised: bool = False
    """Take `effects` in standard deviations of the pilot's subjects, as suits signed weights."""
    methods: Annotated[list[StudiedMethod], Field(min_length=1, max_length=10)] | None = None
    """By default what a real job would use. `likelihood_ratio` is the global motif test."""
    subjects: Annotated[list[Subjects], Field(min_length=1, max_length=50)] = [5, 10, 20, 40, 80]
    effects: Annotated[list[RelativeEffect | None], Field(min_length=1, max_length=50)] = [0.1]
    """Relative changes, such as 0.1 for 10% more. `null` draws a changed cell anew."""
    corrupted: Annotated[list[Corrupted], Field(min_length=1, max_length=50)] | None = None
    """How many groups, chosen at random, have one cell changed. By default one."""
    replicates: Annotated[int, Field(ge=10, le=1_000_000)] = 200
    target_power: Alpha = 0.8
    correction: Correction | None = None
    """By default what a real job would use."""

    @property
    def terms(self) -> list[str]:
        return [*(self.predictor or []), *self.covariates]

    @property
    def needs_pilot(self) -> bool:
        """Whether it asks for more than a block model of densities can give."""
        weighted = self.measure not in (None, "density")
        return bool(weighted or self.terms or self.cluster or self.standardised)

    @property
    def takes_weights(self) -> bool:
        stated = self.variation or self.memberships == "drawn" or None in self.effects
        return not stated and _OF_SUBJECTS.issuperset(self.studied)

    @property
    def studied(self) -> list[StudiedMethod]:
        if self.methods:
            return list(dict.fromkeys(self.methods))
        if self.design == "motif_test":
            return ["wilks_aggregated" if self.subjects == [1] else "paired"]
        return ["fisher" if self.subjects == [1] else "t"]

    def correction_for(self, method: str) -> Correction:
        if self.design == "motif_test":
            return self.correction or "fdr_bh"
        return self.correction or ("max_statistic" if method == "permutation" else "holm")

    @field_validator("subjects")
    @classmethod
    def _sort_subjects(cls, subjects: list[int]) -> list[int]:
        return sorted(set(subjects))

    @model_validator(mode="after")
    def _check_study(self) -> Self:
        if self.cells and self.corrupted:
            raise ValueError("give either cells or corrupted")
        known = get_args(MotifMethod if self.design == "motif_test" else TwoSampleMethod)
        if foreign := [method for method in self.methods or [] if method not in known]:
            raise ValueError(
                f"the design {self.design} has no method {quote_some(foreign)}; "
                f"choose from {quote_some(known)}"
            )
        pooling = {"fisher", "score", "chi2"}.intersection(self.studied)
        if pooling and self.subjects != [1]:
            raise ValueError(
                f"{quote_some(sorted(pooling))} compares one graph with another; set subjects to "
                "[1], or use t for cohorts"
            )
        cohorts = _OF_SUBJECTS.intersection(self.studied)
        if cohorts and self.subjects[0] == 1:
            raise ValueError(
                f"{quote_some(sorted(cohorts))} needs two subjects or more; take 1 out of subjects"
            )
        if self.correction in (
            "max_statistic",
            "components",
            "tfnbs",
        ) and not _OF_SUBJECTS.issuperset(self.studied):
            raise ValueError(
                f"the correction {self.correction} needs methods whose unit is the subject"
            )
        return self

    @model_validator(mode="after")
    def _check_design(self) -> Self:
        if (self.design == "association") != bool(self.predictor):
            raise ValueError("give a predictor for the design association, and only for that")
        if self.tolerance and (self.predictor or self.subjects[0] == 1):
            raise ValueError("tolerance is for a motif_test or a two_sample of several subjects")
        if self.needs_pilot and not (self.data and self.takes_weights):
            raise ValueError(
                "weights, covariates, clusters and predictors are planned by drawing subjects from "
                "a pilot: give data, methods whose unit is the subject and numbers as effects, and "
                "leave variation and memberships out"
            )
        return self


class PowerPoint(Record):
    """One method in one setting. Intervals are 95% Monte Carlo intervals."""

    method: str
    subjects: int
    effect: float | None
    corrupted: int
    """The number of changed cells; 0 in the setting with no change."""
    rejection_rate: Interval
    """How often the overall verdict rejects: with no change, its level."""
    level: Interval | None
    """The share of true ties (or equal cells) with an uncorrected p-value of at most alpha."""
    power: Interval | None
    """The share of changed groups (or cells) found after correction. For `likelihood_ratio`,
    the rejection rate. With a `tolerance` and no change, the share shown to be equivalent."""
    false_discovery_rate: Interval | None


class SampleSize(Record):
    method: str
    effect: float | None
    corrupted: int
    subjects: int | None
    """The fewest on the grid from which power stays at `target_power` or above."""
    interpolated: int | None
    """Where power crosses the target, if two points of the grid enclose it."""
    holds_level: bool
    """False if the method rejected too often with no change, so that its power misleads."""


class PowerStudyResult(ResultBase):
    kind: Literal["power_study"] = "power_study"
    design: str
    methods: list[str]
    alpha: float
    target_power: float
    replicates: int
    parameters: Parameters
    resampled: bool = False
    """Whether subjects were drawn from the pilot's own, and not from a block model."""
    points: list[PowerPoint]
    sample_sizes: list[SampleSize]
