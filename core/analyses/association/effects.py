"""The coefficients behind a test: pairs of levels, a slope, or the parts of an interaction."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import polars as pl

from blockmotif.core.analyses import columns
from blockmotif.core.analyses.cohorts.cells import Cells, CellTests, assess_cells
from blockmotif.core.analyses.cohorts.family import Options
from blockmotif.core.analyses.cohorts.study import Study, Variable
from blockmotif.core.arrays import Bools
from blockmotif.core.stats import Decision, Design, LocalTests, Regression, decide, is_rejected
from blockmotif.core.stats.intervals import consistent_interval
from blockmotif.schema.association import Term

_MOST_LEVELS_IN_PAIRS = 8


def effects_of(
    cells: Cells, found: CellTests, decision: Decision, options: Options
) -> tuple[list[Term], pl.Series]:
    """The terms, and a list of their effects for each cell.

    Their p-values are corrected as one family, and a term stands only where its cell's test does.
    """
    study, tested, alpha = cells.study, decision.tests.tested, options.alpha
    terms = list(_terms(study))
    if len(terms) == 1:
        fits, adjusted = [found.regression], decision.log_p_adjusted[None]
    else:
        plain = replace(options, correction="none")
        fits = [_fit(cells, term, plain, {"no_test": ~tested}) for term in terms]
        family = LocalTests.of(0, np.concatenate([fit.tests.log_p for fit in fits]), 0)
        adjusted = decide(family, correction=options.correction).log_p_adjusted
        adjusted = np.maximum(adjusted.reshape(len(fits), -1), decision.log_p_adjusted)
    log_p = np.array([fit.tests.log_p for fit in fits])
    intervals = [consistent_interval(x.interval(alpha), x.tests.log_p, alpha=alpha) for x in fits]
    estimate, low, high = (each[:, tested].T.ravel() for each in np.stack(intervals, axis=1))
    adjusted = adjusted[:, tested].T.ravel()
    effects = columns.nested(
        term=columns.names(np.tile(np.arange(len(terms)), tested.sum()), [x.term for x in terms]),
        estimate=estimate,
        low=low,
        high=high,
        p_value=np.exp(log_p[:, tested].T.ravel()),
        p_adjusted=np.exp(adjusted),
        rejected=is_rejected(adjusted, alpha),
    )
    return terms, columns.lists(tested * len(terms), effects)


def _terms(study: Study) -> Iterator[Term]:
    """Every two levels of a lone factor; otherwise each level against the first."""

    def contrasts(predictor: Variable) -> list[list[str] | None]:
        levels = predictor.levels
        if not levels:
            return [None]
        if len(study.predictors) == 1 and len(levels) <= _MOST_LEVELS_IN_PAIRS:
            return [[later, earlier] for earlier, later in combinations(levels, 2)]
        return [[level, levels[0]] for level in levels[1:]]

    for chosen in product(*map(contrasts, study.predictors)):
        parts = [
            f"{predictor.name}: {pair[0]} - {pair[1]}" if pair else predictor.name
            for predictor, pair in zip(study.predictors, chosen, strict=True)
        ]
        name = parts[0] if len(parts) == 1 else " x ".join(f"({part})" for part in parts)
        yield Term(term=name, contrasts=list(chosen))


def _fit(cells: Cells, term: Term, options: Options, skipped: dict[str, Bools]) -> Regression:
    """On the subjects of the term's own levels, which makes it the comparison of just those. But
    with equal variances the other levels help to estimate the one variance."""
    study, kept = cells.study, np.ones(len(cells.study.side), bool)
    predictors = list(study.predictors)
    for place, (predictor, pair) in enumerate(zip(predictors, term.contrasts, strict=True)):
        if pair and predictor.levels:
            later, earlier = (predictor.values == predictor.levels.index(each) for each in pair)
            predictors[place] = Variable(predictor.name, later * 1, pair[::-1])
            kept &= later | earlier
    own = replace(study, predictors=predictors)
    if study.equal_variances:
        return assess_cells(cells, options, skipped, _in_whole(study, own, kept)).regression
    return assess_cells(replace(cells, study=own.take(kept)), options, skipped).regression


def _in_whole(study: Study, own: Study, kept: Bools) -> Design:
    """The whole model, rewritten so that the term is one of its coefficients."""
    whole, part = (replace(each, covariates=()).design for each in (study, own))
    here = kept[:, None]
    others = np.hstack([whole.nuisance, whole.tested]) * ~here
    nuisance = np.hstack([study.adjusted_for, part.nuisance * here, others])
    return replace(whole, tested=part.tested * here, nuisance=nuisance, levels=None)
