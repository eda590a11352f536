"""A job's result: as JSON, tables, figures and a report."""

from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from fastapi import Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import TypeAdapter, ValidationError

from blockmotif.schema.errors import InputError
from blockmotif.schema.jobs import JobResult
from blockmotif.schema.outline import MEDIA_TYPE, Outline
from blockmotif.schema.resources import Link, Page, TablePage
from blockmotif.service import openapi, views
from blockmotif.service.calls import TheCaller, Wait
from blockmotif.service.downloads import download
from blockmotif.service.views import OwnedJob, Rows
from blockmotif.store import entries
from blockmotif.store.errors import NotFoundError

TableFormat = Literal["csv", "tsv", "parquet"]
FigureFormat = Literal["png", "svg"]
PARQUET = "application/vnd.apache.parquet"

# Should a label ever slip past escaping, it can still run nothing and fetch nothing.
INERT = {
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "base-uri 'none'; form-action 'none'; sandbox allow-same-origin allow-downloads"
}

router = openapi.guarded_router("/v1/jobs/{id}", "results", 404, 409)


async def _job(id: str, caller: TheCaller, wait: Wait) -> OwnedJob:
    entry = await caller.find("job", id, wait)
    return OwnedJob(entry.owner, entry.id)


async def _rows(
    name: str,
    request: Request,
    sort: Annotated[str | None, Query(description="A column; `-` before it descends.")] = None,
) -> Rows:
    query = request.query_params
    columns = (key for key in query if key not in ("sort", "page_size", "page_token"))
    return Rows(name, {column: query.getlist(column) for column in columns}, sort)


async def _labels(
    labels: Annotated[str, Query(description='Other names for labels: `{"old": "new"}`.')] = "{}",
) -> dict[str, str]:
    try:
        return _LABELS.validate_json(labels)
    except ValidationError:
        raise InputError('Give `labels` as a JSON object of text, such as {"L": "left"}.') from None


_LABELS = TypeAdapter(dict[str, str])
TheLabels = Annotated[dict[str, str], Depends(_labels)]
TheJob = Annotated[OwnedJob, Depends(_job)]
TheRows = Annotated[Rows, Depends(_rows)]


@router.get(
    "/result",
    response_model=JobResult,
    responses={200: {"content": {MEDIA_TYPE: {"schema": {"type": "object"}}}}},
)
async def get_result(
    id: str,
    caller: TheCaller,
    wait: Wait,
    outline: Annotated[bool, Query(description="Leave out long lists, if there are any.")] = False,
) -> Response:
    """The whole result, with its provenance.

    An outline has a media type of its own. It holds the result as `outline`, and in `rows` the
    places of the lists that were left empty.
    """
    entry = await caller.find("job", id, wait)
    stored = await run_in_threadpool(entries.result, caller.store, entry)
    if not Outline.within(stored):
        return Response(stored, media_type="application/json")
    if outline:
        return Response(stored, media_type=MEDIA_TYPE)
    job, run = OwnedJob(entry.owner, entry.id), caller.render
    return await download(caller.store.settings, lambda path: run(views.result_file, job, path))


@router.get("/result/{place}.parquet", response_class=Response, responses=openapi.files(PARQUET))
async def get_rows(id: str, place: str, caller: TheCaller) -> Response:
    """A list that the outline leaves out, such as `cells`, with structs for nested records."""
    entry = await caller.find("job", id)
    outline = Outline.within(await run_in_threadpool(entries.result, caller.store, entry))
    if not outline or place not in outline.rows:
        raise NotFoundError(f"This result's outline does not leave out {place[:100]!r}.")
    path = await run_in_threadpool(caller.store.files(entry.id).path, outline.rows[place].file)
    return FileResponse(path, media_type=PARQUET)


@router.get("/tables", response_model=Page[Link])
async def list_tables(job: TheJob, caller: TheCaller) -> dict[str, Any]:
    """The tables that this job has."""
    names = await caller.render(views.list_tables, job)
    endings = {"json": ""} | {format: f".{format}" for format in get_args(TableFormat)}
    return _listing(f"/v1/jobs/{job.id}/tables", names, endings)


@router.get(
    "/tables/{name}.{format}",
    response_class=Response,
    responses=openapi.files("text/csv", "text/tab-separated-values", PARQUET),
)
async def download_table(
    job: TheJob, rows: TheRows, format: TableFormat, caller: TheCaller
) -> Response:
    """Every row that passes the filters, which are those of the JSON table."""

    async def write(path: Path) -> str:
        return await caller.render(views.table_file, job, rows, format, path)

    headers = {"Content-Disposition": f'attachment; filename="{rows.table}.{format}"'}
    return await download(caller.store.settings, write, headers)


@router.get("/tables/{name}", response_model=TablePage)
async def get_table(
    job: TheJob,
    rows: TheRows,
    caller: TheCaller,
    page_size: Annotated[int, Query(ge=1, le=100_000)] = 1000,
    page_token: Annotated[str, Query(pattern=r"^[0-9]{1,15}$")] = "0",
) -> Response:
    """Tidy rows. Any other query parameter filters a column.

    `rejected=true` keeps rows with that value; repeat a column for any of several values.
    `p_adjusted.lt=0.01` compares, as do `.le`, `.gt`, `.ge` and `.ne`.
    """
    page = await caller.render(views.table_page, job, rows, int(page_token), page_size)
    return Response(page, media_type="application/json")


@router.get("/figures", response_model=Page[Link])
async def list_figures(job: TheJob, caller: TheCaller) -> dict[str, Any]:
    """The figures that this job has."""
    names = await caller.render(views.list_figures, job)
    endings = {format: f".{format}" for format in get_args(FigureFormat)}
    return _listing(f"/v1/jobs/{job.id}/figures", names, endings)


@router.get(
    "/figures/{name}.{format}",
    response_class=Response,
    responses=openapi.files("image/png", "image/svg+xml"),
)
async def get_figure(
    job: TheJob, name: str, format: FigureFormat, labels: TheLabels, caller: TheCaller
) -> Response:
    """Such as `rejections.png` or `profile.svg`."""
    content, media_type = await caller.render(views.figure, job, name, format, labels)
    return Response(content, headers=INERT, media_type=media_type)


@router.get("/report", response_class=HTMLResponse)
async def get_report(job: TheJob, labels: TheLabels, caller: TheCaller) -> Response:
    """One self-contained page: the answer, figures, findings, methods and provenance."""
    return HTMLResponse(await caller.render(views.report, job, labels), headers=INERT)


def _listing(path: str, names: list[str], endings: dict[str, str]) -> dict[str, Any]:
    def links(name: str) -> dict[str, str]:
        return {format: f"{path}/{name}{ending}" for format, ending in endings.items()}

    return {"items": [Link(name=name, links=links(name)) for name in names]}
