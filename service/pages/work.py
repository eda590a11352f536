"""The pages of an owner's work: all of it, one dataset, one job."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from blockmotif.schema.base import Text
from blockmotif.schema.errors import InputError
from blockmotif.schema.example import COHORT
from blockmotif.schema.folders import role_of
from blockmotif.service.calls import Caller, TheCaller
from blockmotif.service.pages import reading
from blockmotif.service.pages.form import Form
from blockmotif.service.pages.layout import PageRoute, page
from blockmotif.service.pages.offers import find_offers
from blockmotif.service.pages.plan import make_plan
from blockmotif.service.pages.questions import QUESTIONS, TITLES
from blockmotif.service.pages.snippets import as_command, as_python
from blockmotif.service.pages.study import Study
from blockmotif.service.resources import ListQuery, Moment, list_page, show
from blockmotif.service.views import OwnedJob
from blockmotif.store.submission import describe

_LISTED = 20

router = APIRouter(route_class=PageRoute)


@router.get("/")
def show_home(request: Request) -> Response:
    example = COHORT | {"name": "Simulated example", "seed": 1}
    return page(request, "home", example=example, options=reading.OFFERED, words=reading.WORDS)


@router.post("/roles")
def find_roles(paths: Annotated[list[str], Body()]) -> list[str]:
    """What each dropped file seems to be, by the rule that folders and archives follow."""
    return [role_of(path[-1000:]) for path in paths]


@router.get("/work")
def show_work(
    request: Request,
    caller: TheCaller,
    search: Annotated[str, Query(max_length=200, pattern=r"^[^\x00]*$")] = "",
    before: Moment | Literal[""] = "",
    jobs: Text | None = None,
    datasets: Text | None = None,
) -> Response:
    """`jobs` and `datasets` are the tokens of later pages."""

    def listed(noun: Any, token: str | None) -> dict[str, Any]:
        query = ListQuery(
            search=search.strip() or None,
            created_before=before or None,
            page_size=_LISTED,
            page_token=token,
        )
        return list_page(caller.store, caller.owner, noun, query)

    found = {"jobs": listed("job", jobs), "datasets": listed("dataset", datasets)}
    return page(
        request, "work", search=search, before=before and before.date(), titles=TITLES, **found
    )


@router.get("/datasets/{id}")
async def show_dataset(id: str, request: Request, caller: TheCaller) -> Response:
    entry = await caller.find("dataset", id)
    if entry.status != "succeeded":
        return page(request, "unfinished", work=show(entry), title="Dataset")
    description = await run_in_threadpool(describe, caller.store, entry)
    others = await run_in_threadpool(_other_datasets, caller, id)
    study = Study(
        id,
        entry.spec.get("name") or "this dataset",
        description,
        others,
        Form(request.query_params),
    )
    asked = request.query_params.get("question")
    answer = await _plan(request, caller, study, asked) if asked in QUESTIONS else {}
    return page(
        request,
        "dataset",
        dataset=show(entry),
        read=description,
        questions=QUESTIONS,
        asked=asked,
        form=study.form,
        **answer,
    )


@router.get("/jobs/{id}")
async def show_job(id: str, request: Request, caller: TheCaller) -> Response:
    entry = await caller.find("job", id)
    job, title = show(entry), TITLES.get(entry.kind, entry.kind)
    if entry.status != "succeeded":
        return page(request, "unfinished", work=job, title=title)
    offers = await caller.render(find_offers, OwnedJob(entry.owner, entry.id))
    code, query = _snippets(request, entry.spec), request.query_params
    pairs = zip(query.getlist("old"), map(str.strip, query.getlist("new")), strict=False)
    renamed = {old: new for old, new in pairs if new and old in offers.labels}
    return page(request, "job", job=job, title=title, offers=offers, renamed=renamed, **code)


async def _plan(request: Request, caller: Caller, study: Study, asked: str) -> dict[str, Any]:
    try:
        spec = {name: value for name, value in QUESTIONS[asked].ask(study).items() if value}
        hint = "To find it again under “Your work”."
        spec["name"] = (
            study.form.text("name", "Name this analysis", hint=hint) or spec["name"][:200]
        )
        plan = await caller.render(make_plan, caller.owner, spec)
    except InputError as refusal:
        return {"refusal": str(refusal)}
    return {"spec": spec, "plan": plan, **_snippets(request, spec)}


def _snippets(request: Request, spec: dict[str, Any]) -> dict[str, str]:
    url = str(request.base_url).rstrip("/")
    return {"command": as_command(spec, url), "python": as_python(spec, url)}


def _other_datasets(caller: Caller, own_id: str) -> dict[str, str]:
    query = ListQuery(status="succeeded", page_size=_LISTED)
    found = list_page(caller.store, caller.owner, "dataset", query)["items"]
    found.sort(key=lambda each: not each.files)  # uploads before what jobs made
    return {each.id: each.name or each.id[:8] for each in found if each.id != own_id}
