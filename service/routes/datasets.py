"""Upload, describe, download and delete datasets."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import Query, Request, Response
from fastapi.concurrency import contextmanager_in_threadpool, run_in_threadpool
from fastapi.responses import StreamingResponse

from blockmotif.schema.resources import Dataset, Page, Resource
from blockmotif.service import openapi
from blockmotif.service.calls import IdempotencyKey, TheCaller, Wait
from blockmotif.service.multipart import read_multipart
from blockmotif.service.resources import ListQuery, list_page, show_described
from blockmotif.service.uploads import upload_form
from blockmotif.service.webhooks import check_webhook
from blockmotif.store import entries
from blockmotif.store.entries import Entry
from blockmotif.store.handle import Store

router = openapi.guarded_router("/v1/datasets", "datasets")


@router.post(
    "",
    status_code=202,
    response_model=Dataset,
    responses=openapi.ACCEPTED | openapi.problems(400, 404, 409, 413, 415, 429, 507),
    openapi_extra=openapi.UPLOAD,
)
async def upload_dataset(
    request: Request, response: Response, caller: TheCaller, wait: Wait, key: IdempotencyKey = None
) -> Resource:
    """Once this answers, the files are safe on disk. A worker then reads them."""
    async with contextmanager_in_threadpool(upload_form(caller.store, caller.owner, key)) as form:
        await read_multipart(request, form.open_part)
        upload = await run_in_threadpool(form.finish)
        check_webhook(caller.store.settings, upload.options.webhook)
        entry = await run_in_threadpool(form.draft.submit, caller.owner, upload, key)
    request.state.job_id = entry.id
    entry = await caller.wait_for(entry, wait)
    dataset = await run_in_threadpool(show_described, caller.store, entry)
    response.headers["Location"] = dataset.links["self"]
    return dataset


@router.get("", response_model=Page[Dataset], response_model_exclude_unset=True)
def list_datasets(caller: TheCaller, query: Annotated[ListQuery, Query()]) -> dict[str, Any]:
    """The newest first, without their descriptions."""
    return list_page(caller.store, caller.owner, "dataset", query)


@router.get("/{id}", response_model=Dataset, responses=openapi.problems(404))
async def get_dataset(id: str, caller: TheCaller, wait: Wait) -> Resource:
    """Its status and, once it has been read, what was found in the files."""
    entry = await caller.find("dataset", id, wait)
    return await run_in_threadpool(show_described, caller.store, entry)


@router.get("/{id}/download", response_class=Response, responses=openapi.files("application/zip"))
async def download_dataset(id: str, caller: TheCaller, wait: Wait) -> Response:
    """A zip of edge lists with their tables, which can be uploaded again as it is."""
    entry = await caller.find("dataset", id, wait)
    chunks = await run_in_threadpool(_export, caller.store, entry)
    headers = {"Content-Disposition": f'attachment; filename="{entry.id}.zip"'}
    return StreamingResponse(chunks, media_type="application/zip", headers=headers)


@router.delete("/{id}", status_code=204, responses=openapi.problems(404, 409))
def delete_dataset(id: str, caller: TheCaller) -> None:
    """Removes its files too. Refused while unfinished work needs it; results are kept."""
    entries.delete(caller.store, caller.owner, "dataset", id)


def _export(store: Store, dataset: Entry) -> Iterator[bytes]:
    from blockmotif.core.io.datasets import export_dataset, open_dataset

    entries.result(store, dataset)  # refuses a dataset that has not been read, with the reason
    return export_dataset(open_dataset(store.files(dataset.id)))
