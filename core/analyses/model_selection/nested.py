"""Likelihood ratios between models of which one is a special case of the other."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from blockmotif.core.analyses.model_selection.fits import Partition
from blockmotif.core.arrays import Ints, finite_or_none
from blockmotif.core.context import Context
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.likelihood import likelihood_ratio
from blockmotif.core.models.ties import Model
from blockmotif.schema.model_selection import NestedTest


def nested_tests(
    partitions: Mapping[str, Partition], counts: Counts, found: str | None, context: Context
) -> Iterator[NestedTest]:
    """Each is a motif test in which the larger model's groups stand for the cells."""
    by_size = sorted(partitions, key=lambda name: -partitions[name].parameters)
    for done, larger in enumerate(by_size[:-1]):
        context.progress("comparing nested models", done / len(by_size))
        cells = partitions[larger]
        merged = replace(counts, edges=cells.sum(counts.edges), pairs=cells.sum(counts.pairs))
        for smaller in by_size:
            if (group := _groups_over(cells, partitions[smaller])) is None:
                continue
            model = Model(counts.blocks, group, np.ones(group.max() + 1, bool), [])
            fit = likelihood_ratio(merged, model).pooled
            yield NestedTest(
                smaller=smaller,
                larger=larger,
                statistic=float(fit.statistic),
                df=int(fit.df),
                p_value=finite_or_none(float(np.exp(fit.log_p))),
                p_asymptotic=finite_or_none(float(np.exp(fit.log_p_asymptotic))),
                log10_p=finite_or_none(float(fit.log_p / np.log(10))),
                reference=fit.reference.item(),
                optimistic=found in (smaller, larger),
            )


def _groups_over(larger: Partition, smaller: Partition) -> Ints | None:
    """The smaller model's group for each of the larger's, or None if they are not nested."""
    usable = larger.group >= 0
    group = np.empty(larger.parameters, np.int64)
    group[larger.group[usable]] = smaller.group[usable]
    nested = (group[larger.group[usable]] == smaller.group[usable]).all()
    return group if nested and smaller.parameters < larger.parameters else None
