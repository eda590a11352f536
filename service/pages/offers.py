"""What a finished job's page offers beside its report. A renderer's process finds it."""

from dataclasses import dataclass

from blockmotif.service import views
from blockmotif.store.handle import Store


@dataclass(frozen=True)
class Offers:
    tables: list[str]
    figures: list[str]
    dataset: str | None
    """One that the job made."""
    labels: list[str]
    """Those of its blocks and groups, which the reader may rename."""


def find_offers(store: Store, job: views.OwnedJob) -> Offers:
    from blockmotif.service.outcomes import open_outcome

    result = open_outcome(store, job.owner, job.id).result
    sizes = result.checks.block_sizes if hasattr(result, "checks") else []
    labels = [label for size in sizes for label in size.block]
    for side in ("a", "b"):
        kept = result.provenance.spec.get(side, {}).get("graphs", {}).values()
        labels += [label for values in kept if isinstance(values, list) for label in values]
    return Offers(
        tables=views.list_tables(store, job),
        figures=views.list_figures(store, job),
        dataset=getattr(result, "dataset", None),
        labels=list(dict.fromkeys(labels)),
    )
