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


def find_offers(store: Store, job: views.OwnedJob) -> Offers:
    from blockmotif.service.outcomes import open_outcome

    made = getattr(open_outcome(store, job.owner, job.id).result, "dataset", None)
    return Offers(views.list_tables(store, job), views.list_figures(store, job), made)
