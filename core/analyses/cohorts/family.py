"""From local tests to a decided family, by way of permutations where the job asks for them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from blockmotif.core.analyses import columns
from blockmotif.core.arrays import Floats, Ints
from blockmotif.core.context import Context, require_memory
from blockmotif.core.graphs.blocks import Blocks
from blockmotif.core.stats import Decision, LocalTests, Reference, adjust, is_rejected
from blockmotif.core.stats.family import Permuting, Statistic, permute_family
from blockmotif.core.stats.local import RESAMPLED_CORRECTIONS
from blockmotif.core.stats.rearrangement import Rearrangements
from blockmotif.core.stats.subnetworks import Ends
from blockmotif.schema.cohort import DEFAULT_THRESHOLD, CohortSpec
from blockmotif.schema.notes import Note, note


@dataclass(frozen=True, kw_only=True)
class Options(Permuting):
    by_permutation: bool = False
    """Whether the uncorrected p-values come from the family's permutations too."""
    workers: Context | None = None

    @classmethod
    def of(
        cls,
        spec: CohortSpec,
        correction: str,
        context: Context | None,
        *,
        by_permutation: bool = False,
    ) -> "Options":
        return cls(
            correction=correction,
            alpha=spec.alpha,
            threshold=spec.threshold or DEFAULT_THRESHOLD,
            permutations=spec.permutations,
            seed=spec.seed or 0,
            workers=context,
            stage="permuting subjects" if by_permutation else "permuting",
            by_permutation=by_permutation,
        )

    @property
    def permutes(self) -> bool:
        return self.by_permutation or self.correction in RESAMPLED_CORRECTIONS

    @property
    def defaults(self) -> dict[str, object]:
        """For the provenance."""
        return {"threshold": self.threshold} if self.correction == "components" else {}

    def report(self, stage: str, fraction: float) -> None:
        if self.workers:
            self.workers.progress(stage, fraction)

    def require_memory(self, needed: float) -> None:
        if self.workers:
            require_memory(self.workers, needed, "Use fewer blocks, or a correction such as holm.")


@dataclass(frozen=True)
class Tested:
    """Pass `tests` and `resampled` to `decide`."""

    tests: LocalTests
    resampled: Floats | None = None
    component: Ints | None = None
    """For the correction `components`: each test's, or -1."""
    notes: list[Note] = field(default_factory=list)


def with_permutations(
    tests: LocalTests,
    least_log_p: Floats,
    statistic_of: Callable[[Ints], Statistic],
    shuffles: Rearrangements,
    ends: Ends,
    options: Options,
) -> Tested:
    """`statistic_of` and `ends` number only the tests that were tested."""
    tested = tests.tested
    found = permute_family(statistic_of, shuffles, ends, options, least_log_p=least_log_p[tested])

    def in_place(values: Floats | Ints, otherwise: float) -> Floats:
        placed = np.full(len(tested), otherwise)
        placed[tested] = values
        return placed

    if options.by_permutation:
        codes = np.full(len(tested), Reference.PERMUTATION, np.int8)
        tests = replace(tests, log_p=in_place(found.log_p, np.nan), reference=codes)
        tests = tests.at_least(least_log_p, Reference.COUNTS)
    resampled = None if found.log_p_adjusted is None else in_place(found.log_p_adjusted, np.nan)
    if resampled is not None and options.correction == "max_statistic":
        resampled = np.maximum(resampled, tests.log_p)
    notes = [note("permutations", draws=found.draws + found.complete, complete=found.complete)]
    best = np.zeros(tested.sum())
    best[0] = np.log((1 + (found.complete and shuffles.symmetric)) / (found.draws + 1))
    if not is_rejected(
        best if resampled is not None else adjust(best, options.correction), options.alpha
    )[0]:
        notes.append(note("too_coarse", tests=len(best)))
    component = None if found.component is None else in_place(found.component, -1).astype(int)
    return Tested(tests, resampled, component, notes)


def component_rows(
    component: Ints | None, decision: Decision, blocks: Blocks, cells: Ints | None = None
) -> pl.DataFrame | list[object]:
    """A result's `components`. `cells` gives the cell that stands for each test."""
    if component is None or (component < 0).all():
        return []
    members = np.argsort(component, kind="stable")[(component < 0).sum() :]
    sizes = np.bincount(component[members])
    first = members[np.cumsum(sizes) - sizes]
    ends = columns.cell_ends(blocks, members if cells is None else cells[members])
    return columns.frame(
        cells=columns.lists(sizes, columns.nested(None, **ends)),
        size=sizes,
        p_value=np.exp(decision.log_p_adjusted[first]),
        rejected=decision.rejected[first],
    )
