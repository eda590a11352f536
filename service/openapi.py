"""What the OpenAPI document cannot learn from the routes' signatures."""

from typing import Any

from fastapi import APIRouter, FastAPI, Security

from blockmotif.schema.datasets import DatasetOptions
from blockmotif.service.access import BEARER, GuardedRoute
from blockmotif.service.problems import MEDIA_TYPE, RETRY_SECONDS

Responses = dict[int | str, dict[str, Any]]

DESCRIPTION = """\
Test whether structure repeats within networks, and where networks differ.

1. `POST /v1/datasets` with your graphs and a table of node labels.
2. `POST /v1/jobs` with the dataset's `id` and `Prefer: wait=60`.
3. `GET /v1/jobs/{id}/result`, or `/report` for a page to read.

Errors are RFC 9457 problems, whose `detail` names the cause and the fix.
"""

_SCHEMAS = "#/components/schemas/"
_PROBLEMS = {
    400: "The body is malformed.",
    401: "The key is missing, unknown or revoked.",
    403: "A request without a key came from a web page or through a proxy.",
    404: "There is no such thing, or it is another owner's.",
    409: "The work has not succeeded, or the dataset is in use.",
    413: "The body is over a limit.",
    415: "The body has the wrong Content-Type.",
    422: "A field is wrong, or the Idempotency-Key was used for another request.",
    429: "The owner has as much unfinished work as is allowed.",
    503: "The database or the file store is down.",
    507: "The disk is full, or the owner's quota is.",
}
_FILE = {"type": "string", "format": "binary"}
_UPLOAD_FIELDS = {
    "graphs": {
        "type": "array",
        "items": _FILE,
        "description": "Edge lists, matrices, graph files, or archives of them. Required, unless "
        "`options.extends` names a dataset.",
    },
    "nodes": _FILE | {"description": "A table of node attributes."},
    "subjects": _FILE | {"description": "A table of graph attributes, as BIDS `participants.tsv`."},
    "options": {"$ref": f"{_SCHEMAS}DatasetOptions"},
}

UPLOAD = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {
                "schema": {
                    "type": "object",
                    "properties": _UPLOAD_FIELDS,
                    "additionalProperties": False,
                },
                "encoding": {"options": {"contentType": "application/json"}},
            }
        },
    }
}
ACCEPTED: Responses = {
    202: {
        "description": "Accepted. With `Prefer: wait`, it may already have ended.",
        "headers": {"Location": {"description": "Its address.", "schema": {"type": "string"}}},
    }
}


def guarded_router(prefix: str, tag: str, *statuses: int) -> APIRouter:
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=GuardedRoute,
        dependencies=[Security(BEARER)],
        responses=problems(401, 403, 422, 503, *statuses),
    )


def problems(*statuses: int) -> Responses:
    content = {MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}Problem"}}}
    retry = {"Retry-After": {"description": "In seconds.", "schema": {"type": "integer"}}}
    return {
        status: {"description": _PROBLEMS[status], "content": content}
        | ({"headers": retry} if status in RETRY_SECONDS else {})
        for status in statuses
    }


def files(*media_types: str) -> Responses:
    return {200: {"content": {name: {"schema": _FILE} for name in media_types}}} | problems(
        404, 409
    )


def describe_options(app: FastAPI) -> None:
    """The upload reads its own body, so the framework never meets the model of its options."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        options = DatasetOptions.model_json_schema(ref_template=_SCHEMAS + "{model}")
        schemas = document["components"]["schemas"]
        schemas |= options.pop("$defs")
        schemas["DatasetOptions"] = options | {"examples": [{"tags": ["pilot"]}]}
        for name, schema in schemas.items():
            _title_apart(name, schema)
        return document

    app.openapi = openapi  # type: ignore[method-assign]


def _title_apart(name: str, schema: dict[str, Any]) -> None:
    """Generators name classes by titles, and drop any model whose class's name is taken.

    A mapping's class is named after its owner and itself, as `DatasetOptions` would be.
    """
    schema["title"] = name
    for field in schema.get("properties", {}).values():
        if field.get("type") == "object" and "title" in field:
            field["title"] = field["title"].removesuffix(" Mapping") + " Mapping"
