"""The paper's experiments, as plain numbers.

Rates use the paper's own p-values, our `p_asymptotic`. Those under `ours` use `p_value`.
"""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from blockmotif.core.analyses.motif_test.batches import Sample
from blockmotif.core.analyses.motif_test.methods import Methods
from blockmotif.core.analyses.simulation.changes import Changes, draw_truth, untied_groups
from blockmotif.core.analyses.simulation.population import Truth
from blockmotif.core.arrays import Bools, Floats
from blockmotif.core.models.likelihood import likelihood_ratio
from blockmotif.core.reproduction.design import GRAPHS, Case
from blockmotif.core.stats import adjust, is_rejected

ALPHA = 0.05
METHODS = ["wilks_individual", "wilks_aggregated", "anova", "friedman"]
Numbers = dict[str, Any]

_EXAMPLE_SHARE = 0.05  # of the parameters are corrupted in Figures 4 to 9


def global_test(case: Case, corrupted: int, draws: int, seed: int) -> Numbers:
    """One point of Figure 3: each graph is tested alone."""
    population, rng = case.population(), case.rng(seed, corrupted)
    truths = (draw_truth(population, Changes(corrupted), rng) for _ in range(draws))
    cohorts = (population.draw_counts(truth, GRAPHS, rng) for truth in truths)
    fits = [likelihood_ratio(counts, population.model).graphs for counts in cohorts]
    bic = np.concatenate([fit.bic_difference for fit in fits])
    return asdict(case) | {
        "corrupted": corrupted,
        "parameters": population.model.group_count,
        "graphs": len(bic),
        "df": int(fits[0].df[0]),
        "statistic": np.mean([fit.statistic for fit in fits]),
        "rejection_rate": is_rejected([fit.log_p_asymptotic for fit in fits], ALPHA).mean(),
        "ours": {"rejection_rate": is_rejected([fit.log_p for fit in fits], ALPHA).mean()},
        "bic_difference": bic.mean(),
        "bic_difference_5_to_95": np.quantile(bic, [0.05, 0.95]).tolist(),
        "bic_prefers_model": (bic < 0).mean(),
    }


def example(model: str, seed: int) -> Truth:
    """The matrix of Figure 4 or 5. The later figures corrupt the same cells."""
    case = Case(model)
    population = case.population()
    changes = Changes(round(_EXAMPLE_SHARE * population.model.group_count))
    return draw_truth(population, changes, case.rng(seed))


def local_test(case: Case, draws: int, seed: int) -> Numbers:
    """One of Figures 6 to 9."""
    population, rng, shown = case.population(), case.rng(seed), example(case.model, seed)
    changes = Changes(cells=np.flatnonzero(shown.planted != shown.original))
    truths = [draw_truth(population, changes, rng) for _ in range(draws)]
    # A cell that is drawn anew can land on the bound where its group already lies.
    untied = np.array([untied_groups(population.model, truth.planted) for truth in truths])

    def log_p() -> Iterator[list[Floats]]:
        for truth in truths:
            counts = population.draw_counts(truth, GRAPHS, rng)
            found = Methods(Sample.of(counts, population.model))
            each_graph = [found.wilks_individual.graphs, *(found[x].tests for x in METHODS[1:])]
            yield [
                np.stack([t.log_p_asymptotic, t.log_p]).reshape(2, -1, untied.shape[1])
                for t in each_graph
            ]

    methods = {}
    for method, found in zip(METHODS, zip(*log_p(), strict=True), strict=True):
        papers, ours = np.stack(found, axis=1)
        methods[method] = _rates(papers, untied) | {"ours": _rates(ours, untied)}
    corrupted = np.flatnonzero(untied_groups(population.model, shown.planted)).tolist()
    return asdict(case) | {"draws": draws, "corrupted_groups": corrupted, "methods": methods}


def _rates(log_p: Floats, untied: Bools) -> Numbers:
    """`log_p` has shape (draws, graphs or 1, groups), and `untied` (draws, groups)."""
    log_p = np.nan_to_num(log_p)  # no test is no evidence
    rejected = is_rejected(adjust(log_p, "fdr_bh"), ALPHA)
    different = np.broadcast_to(untied[:, None], log_p.shape)
    tied = np.sort(np.exp(log_p[~different]))
    false_share = (rejected & ~different).sum(axis=-1) / rejected.sum(axis=-1).clip(min=1)
    return {
        "level": (tied <= ALPHA).mean(),
        "distance_from_straight": np.abs(tied - np.linspace(0, 1, len(tied))).max(),
        "false_discovery_rate": false_share.mean(),
        "power": rejected[different].mean(),
        "changed": untied.sum(axis=1).mean(),
        "rejection_rates": rejected.mean(axis=(0, 1)).round(4).tolist(),
        "profile": np.sort(np.exp(log_p)).mean(axis=(0, 1)).round(4).tolist(),
    }
