"""See what a model means before testing it."""

from typing import Annotated

from fastapi import Body, Response

from blockmotif.schema.model import Preview, PreviewRequest
from blockmotif.service import examples, openapi, views
from blockmotif.service.calls import TheCaller

router = openapi.guarded_router("/v1/models", "models")


@router.post(
    "/preview", response_model=Preview, responses=openapi.problems(400, 404, 409, 413, 415)
)
async def preview_model(
    request: Annotated[PreviewRequest, Body(openapi_examples=examples.PREVIEWS)], caller: TheCaller
) -> Response:
    """The blocks, their pairing, the groups of tied cells and the number of parameters.

    Waits for a dataset that is still being read.
    """
    wait = caller.store.settings.max_wait_seconds
    dataset = await caller.find("dataset", request.data.dataset, wait)
    preview = await caller.render(views.preview, dataset, request)
    return Response(preview, media_type="application/json")
