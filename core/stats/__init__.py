"""Building blocks of every test. P-values travel as natural logs, and NaN means "not tested"."""

from blockmotif.core.stats.anova import anova_test
from blockmotif.core.stats.contingency.wilks import wilks_test
from blockmotif.core.stats.design import Design
from blockmotif.core.stats.equivalence.spread import (
    VERDICTS,
    Spread,
    Verdicts,
    decide_equivalence,
    equivalence_test,
    spread_interval,
)
from blockmotif.core.stats.equivalence.units import (
    spread_of_edges,
    spread_of_nodes,
    spread_of_subjects,
)
from blockmotif.core.stats.estimates import Regression
from blockmotif.core.stats.exact import log_exact_p
from blockmotif.core.stats.families import adjust, combine, is_rejected, p_and_log10
from blockmotif.core.stats.intervals import (
    consistent_interval,
    difference_interval,
    ratio_interval,
    wilson_interval,
)
from blockmotif.core.stats.local import Decision, LocalTests, Reference, decide
from blockmotif.core.stats.nodes.closed_form import NodeTest, node_intervals, node_test
from blockmotif.core.stats.nodes.network import Network, count_by_node
from blockmotif.core.stats.nodes.permutation import between_copies, shuffle_nodes
from blockmotif.core.stats.ranks import friedman_test
from blockmotif.core.stats.regression import linear_test
from blockmotif.core.stats.resampling import Resampled, draws_needed, resample
from blockmotif.core.stats.tails import (
    log_chi2_sf,
    log_f_sf,
    log_moment_tail,
    log_normal_p,
    log_t_p,
)
from blockmotif.core.stats.two_by_two import (
    chi2_test,
    fisher_test,
    null_densities,
    score_test,
    score_variance,
)

__all__ = [
    "VERDICTS",
    "Decision",
    "Design",
    "LocalTests",
    "Network",
    "NodeTest",
    "Reference",
    "Regression",
    "Resampled",
    "Spread",
    "Verdicts",
    "adjust",
    "anova_test",
    "between_copies",
    "chi2_test",
    "combine",
    "consistent_interval",
    "count_by_node",
    "decide",
    "decide_equivalence",
    "difference_interval",
    "draws_needed",
    "equivalence_test",
    "fisher_test",
    "friedman_test",
    "is_rejected",
    "linear_test",
    "log_chi2_sf",
    "log_exact_p",
    "log_f_sf",
    "log_moment_tail",
    "log_normal_p",
    "log_t_p",
    "node_intervals",
    "node_test",
    "null_densities",
    "p_and_log10",
    "ratio_interval",
    "resample",
    "score_test",
    "score_variance",
    "shuffle_nodes",
    "spread_interval",
    "spread_of_edges",
    "spread_of_nodes",
    "spread_of_subjects",
    "wilks_test",
    "wilson_interval",
]
