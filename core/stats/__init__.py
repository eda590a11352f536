"""Building blocks of every test. P-values travel as natural logs, and NaN means "not tested"."""

from blockmotif.core.stats.exact import log_exact_p
from blockmotif.core.stats.families import adjust, combine, is_rejected, p_and_log10
from blockmotif.core.stats.local import Decision, LocalTests, Reference, decide
from blockmotif.core.stats.resampling import (
    Draws,
    Resampled,
    draws_needed,
    resample,
    sign_flips,
)
from blockmotif.core.stats.tails import log_chi2_sf, log_f_sf, log_normal_p, log_t_p
from blockmotif.core.stats.welch import capped_welch_df

__all__ = [
    "Decision",
    "Draws",
    "LocalTests",
    "Reference",
    "Resampled",
    "adjust",
    "capped_welch_df",
    "combine",
    "decide",
    "draws_needed",
    "is_rejected",
    "log_chi2_sf",
    "log_exact_p",
    "log_f_sf",
    "log_normal_p",
    "log_t_p",
    "p_and_log10",
    "resample",
    "sign_flips",
]
