"""Test a model that a search found, on the data that it did not see."""

from blockmotif.core.analyses.motif_test.job import assess
from blockmotif.core.analyses.registry import with_provenance
from blockmotif.core.context import Context
from blockmotif.core.graphs.selection import Selected
from blockmotif.schema.model import ModelSpec
from blockmotif.schema.motif import MotifResult, MotifTest


def confirm(
    model: ModelSpec, unseen: Selected, context: Context, *, alpha: float, seed: int
) -> MotifResult:
    """The default motif test of densities."""
    spec = MotifTest(data=unseen.selection, model=model, measure="density", alpha=alpha, seed=seed)
    result: MotifResult = with_provenance(assess(unseen, spec, context), spec, context).result
    return result
