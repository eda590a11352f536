"""From arrays to the columns of the result."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from blockmotif.core.analyses import columns
from blockmotif.core.analyses.columns import Column
from blockmotif.core.analyses.motif_test.batches import Sample
from blockmotif.core.arrays import Bools, Floats, ratio
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.measures import means_of
from blockmotif.core.models.likelihood import Fits, LikelihoodRatios
from blockmotif.core.stats import Decision, p_and_log10
from blockmotif.core.stats.design import mean_of_present


def fit_rows(fits: Fits, **more: Column) -> pl.DataFrame:
    p_value, log10_p = p_and_log10(fits.log_p)
    return columns.frame(
        statistic=fits.statistic,
        df=fits.df.astype(int),
        p_value=p_value,
        p_asymptotic=np.exp(fits.log_p_asymptotic),
        log10_p=log10_p,
        reference=pl.Series(fits.reference.tolist(), dtype=pl.String),
        bic_difference=fits.bic_difference,
        **more,
    )


def pooled_fit(ratios: LikelihoodRatios) -> dict[str, Any]:
    parts = (ratios.pooled, ratios.within, ratios.between)
    stacked = Fits(
        *(np.stack(each) for each in zip(*(vars(x).values() for x in parts), strict=True))
    )
    whole, within, between = fit_rows(stacked).to_dicts()
    return {**whole, "within": within, "between": between}


def group_rows(
    sample: Sample,
    decisions: Mapping[str, Decision],
    effects: Floats,
    *,
    relative: bool,
    untestable: Mapping[str, Bools],
    rejection_rate: Floats | None,
    deviations: Floats | None,
) -> pl.DataFrame:
    """`untestable` says why some groups that have the edges went untested."""
    model, counts = sample.groups.model, sample.counts
    cells, starts = model.cells_by_group()
    sizes, means = np.diff(starts, append=len(cells)), _means(sample)[cells]
    edges, pairs = counts.edges.sum(axis=0)[cells], counts.pairs.sum(axis=0)[cells]

    def by_group(values: Floats) -> Floats:
        return np.asarray(np.bincount(model.group[cells], values, len(sizes)), float)

    members = {"edges": edges, "pairs": pairs, "mean": means}
    if deviations is not None:
        members["deviation"] = deviations[cells]
    tested = np.any([each.tests.tested for each in decisions.values()], axis=0)
    reasons = {"one_cell": sizes == 1, "no_edges": by_group(edges) == 0}
    reasons["all_edges"] = (by_group(edges) == by_group(pairs)) & (
        sample.groups.measure == "density"
    )
    reasons |= {**untestable, "too_few_subjects": ~tested}
    tests = {name: columns.decided(each) for name, each in decisions.items()}
    if rejection_rate is not None:
        tests["wilks_individual"]["rejection_rate"] = rejection_rate
    kinds = [f"{'relative_' * relative}{name}" for name in ("difference", "spread")]
    estimate, low, high = effects
    with np.errstate(invalid="ignore"):
        level = by_group(np.nan_to_num(means) * pairs) / by_group(pairs * ~np.isnan(means))
    return columns.frame(
        cells=columns.lists(
            sizes, columns.nested(None, **columns.cell_ends(model.blocks, cells), **members)
        ),
        part=columns.names(model.within * 1, ["between", "within"]),
        status=columns.first_reason({name: where & ~tested for name, where in reasons.items()}),
        estimate=level,
        effect=columns.nested(
            tested,
            estimate=estimate,
            low=low,
            high=high,
            kind=columns.names((sizes > 2) * 1, kinds),
        ),
        tests=columns.nested(
            None, **{name: columns.nested(tested, **each) for name, each in tests.items()}
        ),
    )


def _means(sample: Sample) -> Floats:
    """Each cell's value of the measure: its density over all graphs, or the mean over subjects."""
    counts, measure = sample.counts, sample.groups.measure
    if measure == "density":
        return ratio(counts.edges.sum(axis=0), counts.pairs.sum(axis=0))
    if sample.subject.any() or counts.weights is None:
        return mean_of_present(sample.groups.values(np.arange(counts.edges.shape[1])))
    means = means_of(
        counts.edges.sum(axis=0), counts.pairs.sum(axis=0), counts.weights.sum(axis=0), measure
    )
    return np.log(np.where(means > 0, means, np.nan)) if measure == "log_mean_weight" else means


def individual_table(counts: Counts, graphs: Decision) -> pl.DataFrame:
    """A row for each group in each graph where it could be tested."""
    tested = graphs.tests.tested
    graph, group = np.nonzero(tested)
    listed = Decision(
        graphs.tests[tested],
        graphs.log_p_adjusted[tested],
        graphs.rejected[tested],
        graphs.log_p_overall,
        graphs.rejected_overall,
    )
    return columns.frame(
        graph=columns.names(graph, counts.names), group=group, **columns.decided(listed)
    )
