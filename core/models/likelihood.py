"""The global likelihood ratio (Eq. 6) and BIC (Eq. 7): pooled, by part and for each graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from blockmotif.core.arrays import Array, Bools, Floats, Ints, slices
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.ties import Model
from blockmotif.core.stats import Reference, log_chi2_sf
from blockmotif.core.stats.contingency.pooling import pool
from blockmotif.core.stats.contingency.tables import Tables, take_cells
from blockmotif.core.stats.contingency.wilks import summands, summed_tail, table_tail

_LABELS = np.array([each.label for each in Reference], object)


@dataclass(frozen=True)
class Fits:
    """P-values are natural logs, and NaN where there are no degrees of freedom."""

    statistic: Floats
    df: Floats
    log_p: Floats
    log_p_asymptotic: Floats
    bic_difference: Floats
    reference: Array


class _Sums:
    """Running sums over groups, for some rows: graphs, or parts of the model."""

    def __init__(self, rows: int) -> None:
        self.statistic, self.df, self.summands = np.zeros(rows), np.zeros(rows), np.zeros((4, rows))
        self.tables = np.zeros(rows, int)
        self.firsts: list[tuple[Ints, Tables]] = []
        """Rows that had just one testable table so far, with that table."""

    def add(self, rows: slice, plain: Tables, tested: Tables, member: Bools) -> None:
        """`member` says which groups count toward each row."""
        self.statistic[rows] += np.vecdot(plain.statistic, member)
        self.df[rows] += np.vecdot(plain.df, member)
        self.summands[:, rows] += np.vecdot(summands(tested), member)
        counted = tested.testable & member
        self.tables[rows] += counted.sum(axis=-1)
        first = counted & (self.tables[rows] == 1)[:, None]
        if first.any():
            shape = (len(first), *tested.edges.shape[1:])
            each = Tables(*(np.broadcast_to(a, shape) for a in (tested.edges, tested.pairs)))
            self.firsts.append((rows.start + np.nonzero(first)[0], each.pick(first)))

    def fits(self, pairs: Array) -> list[Array]:
        tail = summed_tail(self.summands)
        for rows, tables in self.firsts:
            if (alone := self.tables[rows] == 1).any():  # a sum of one term has that term's test
                own = table_tail(tables.pick(alone))
                tail.log_p[rows[alone]], tail.reference[rows[alone]] = own.log_p, own.reference
        defined = np.where(self.df > 0, 0, np.nan)
        return [
            self.statistic,
            self.df,
            tail.log_p + defined,
            log_chi2_sf(self.statistic, self.df) + defined,
            self.statistic - self.df * np.log(np.maximum(pairs, 1)),
            np.where(self.df > 0, _LABELS[tail.reference], np.array(None)),
        ]


@dataclass(frozen=True)
class LikelihoodRatios:
    pooled: Fits
    within: Fits
    between: Fits
    counts: Counts
    model: Model

    @cached_property
    def graphs(self) -> Fits:
        pairs = self.counts.pairs.sum(axis=1)
        sums = _Sums(len(pairs))
        for groups, tables in _tables(self.counts, self.model):
            for rows in slices(len(pairs), tables.edges[0].size):
                scans = tables.rows(rows)
                sums.add(rows, scans, scans, np.ones(len(groups), bool))
        return Fits(*sums.fits(pairs))


def likelihood_ratio(counts: Counts, model: Model) -> LikelihoodRatios:
    sums, subject = _Sums(3), np.unique(counts.subjects, return_inverse=True)[1]
    for groups, scans in _tables(counts, model):
        within = model.within[groups]
        parts = np.array([np.ones_like(within), within, ~within])
        sums.add(slice(0, 3), scans.pooled().rows(None), pool(scans, subject).rows(None), parts)
    columns = sums.fits(counts.pairs.sum())
    whole, inside, between = (Fits(*(each[part, ...] for each in columns)) for part in range(3))
    return LikelihoodRatios(whole, inside, between, counts, model)


def _tables(counts: Counts, model: Model) -> Iterator[tuple[Ints, Tables]]:
    for groups, cells in model.batches(len(counts.edges)):
        yield groups, Tables(take_cells(counts.edges, cells), take_cells(counts.pairs, cells))
