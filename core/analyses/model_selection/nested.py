"""Likelihood ratios between models of which one is a special case of the other.

The p-value is the larger of the edge-level one and one whose unit is the subject, or else the node.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from blockmotif.core.analyses.model_selection.fits import Observed, Partition
from blockmotif.core.arrays import Floats, Ints, finite_or_none, ratio
from blockmotif.core.context import Context
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.likelihood import likelihood_ratio
from blockmotif.core.models.ties import Model
from blockmotif.core.stats import log_chi2_sf
from blockmotif.schema.model_selection import NestedTest


def nested_tests(
    partitions: Mapping[str, Partition],
    counts: Counts,
    adjusted: Observed,
    found: str | None,
    context: Context,
) -> Iterator[NestedTest]:
    """Each is a motif test in which the larger model's groups stand for the cells."""
    by_size = sorted(partitions, key=lambda name: -partitions[name].parameters)
    subjects, weight = counts.by_subject(), ratio(adjusted.pairs[0], counts.pairs.sum(axis=0))
    for done, larger in enumerate(by_size[:-1]):
        context.progress("comparing nested models", done / len(by_size))
        cells = partitions[larger]
        merged = replace(counts, edges=cells.sum(counts.edges), pairs=cells.sum(counts.pairs))
        by_subject = cells.sum(subjects.edges), cells.sum(subjects.pairs)
        for smaller in by_size:
            if (group := _groups_over(cells, partitions[smaller])) is None:
                continue
            model = Model(counts.blocks, group, np.ones(group.max() + 1, bool), [])
            fit = likelihood_ratio(merged, model).pooled
            if len(subjects.names) > 1:
                by_units = _by_subjects(*by_subject, Partition(group, 0)), "sign_flips"
            else:
                by_units = _by_nodes(adjusted, weight, cells, partitions[smaller], group), "nodes"
            by_edges = float(fit.log_p), fit.reference.item()
            log_p, reference = by_units if by_units[0] > by_edges[0] else by_edges
            yield NestedTest(
                smaller=smaller,
                larger=larger,
                statistic=float(fit.statistic),
                df=int(fit.df),
                p_value=finite_or_none(float(np.exp(log_p))),
                p_asymptotic=finite_or_none(float(np.exp(fit.log_p_asymptotic))),
                log10_p=finite_or_none(log_p / np.log(10)),
                reference=reference,
                optimistic=found in (smaller, larger),
            )


def _by_subjects(edges: Ints, pairs: Ints, smaller: Partition) -> float:
    """The squared sum of the subjects' departures from the smaller model, against a chi-square
    with the mean and variance that it would have if each subject's sign were flipped at random."""
    own = ratio(smaller.sum(edges), smaller.sum(pairs))[:, smaller.group]
    binomial = (pairs * own * (1 - own)).sum(axis=0)
    scores = ratio(edges - pairs * own, np.sqrt(binomial))
    lengths = (scores**2).sum(axis=1)
    products = scores @ scores.T if len(scores) < scores.shape[1] else scores.T @ scores
    variance = 2 * ((products**2).sum() - lengths @ lengths)
    if variance <= 1e-9 * max(lengths.sum(), 1e-6) ** 2:
        return 0.0
    scale = variance / (2 * lengths.sum())
    return _scaled_tail((scores.sum(axis=0) ** 2).sum(), lengths.sum(), scale)


def _by_nodes(
    adjusted: Observed, weight: Floats, larger: Partition, smaller: Partition, group: Ints
) -> float:
    """The ratio on adjusted counts has the chi-square's mean. Its variance is taken at the most
    that is possible, where a block's nodes move all its cells at once (Rao and Scott 1984)."""
    gain = adjusted.fit(larger).log_likelihood - adjusted.fit(smaller).log_likelihood
    df = larger.parameters - smaller.parameters
    tied = (smaller.group >= 0) & (np.bincount(group) > 1)[smaller.group]
    together = min(df, larger.blocks * (1 + adjusted.blocks.directed))
    return _scaled_tail(2 * gain[0], df, 1 + (together - 1) * np.mean((1 - weight[tied]) ** 2))


def _scaled_tail(statistic: float, mean: float, scale: float) -> float:
    return float(log_chi2_sf(np.array([statistic / scale]), np.array([mean / scale]))[0])


def _groups_over(larger: Partition, smaller: Partition) -> Ints | None:
    """The smaller model's group for each of the larger's, or None if they are not nested."""
    usable = larger.group >= 0
    group = np.empty(larger.parameters, np.int64)
    group[larger.group[usable]] = smaller.group[usable]
    nested = (group[larger.group[usable]] == smaller.group[usable]).all()
    return group if nested and smaller.parameters < larger.parameters else None
