"""Submit, follow, cancel and delete jobs."""

from typing import Annotated, Any

from fastapi import Body, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from blockmotif.schema.base import Text
from blockmotif.schema.jobs import JobSpec
from blockmotif.schema.resources import Job, Page, Resource
from blockmotif.service import examples, openapi
from blockmotif.service.calls import IdempotencyKey, TheCaller, Wait
from blockmotif.service.resources import ListQuery, list_page, show
from blockmotif.service.webhooks import check_webhook
from blockmotif.store import entries, submission

router = openapi.guarded_router("/v1/jobs", "jobs")


class JobQuery(ListQuery):
    kind: Text | None = None
    dataset: Text | None = None
    """Keep the jobs that read this dataset."""


@router.post(
    "",
    status_code=202,
    response_model=Job,
    responses=openapi.ACCEPTED | openapi.problems(400, 404, 413, 415, 429, 507),
)
async def submit_job(
    spec: Annotated[JobSpec, Body(openapi_examples=examples.JOBS)],
    request: Request,
    response: Response,
    caller: TheCaller,
    wait: Wait,
    key: IdempotencyKey = None,
) -> Resource:
    """Once this answers, the job will reach exactly one outcome. It waits for its datasets."""
    check_webhook(caller.store.settings, spec.webhook)
    entry = await run_in_threadpool(submission.submit_job, caller.store, caller.owner, spec, key)
    request.state.job_id = entry.id
    job = show(await caller.wait_for(entry, wait))
    response.headers["Location"] = job.links["self"]
    return job


@router.get("", response_model=Page[Job])
def list_jobs(caller: TheCaller, query: Annotated[JobQuery, Query()]) -> dict[str, Any]:
    """The newest first."""
    return list_page(caller.store, caller.owner, "job", query)


@router.get("/{id}", response_model=Job, responses=openapi.problems(404))
async def get_job(id: str, caller: TheCaller, wait: Wait) -> Resource:
    """Its status and progress, and its error if it failed."""
    return show(await caller.find("job", id, wait))


@router.post("/{id}/cancel", response_model=Job, responses=openapi.problems(404))
def cancel_job(id: str, caller: TheCaller) -> Resource:
    """A job that has already ended keeps its outcome."""
    return show(entries.cancel(caller.store, caller.owner, "job", id))


@router.delete("/{id}", status_code=204, responses=openapi.problems(404))
def delete_job(id: str, caller: TheCaller) -> None:
    """Removes its result too. An unfinished job is cancelled first."""
    entries.delete(caller.store, caller.owner, "job", id)
