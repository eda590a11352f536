"""A picture of what was read."""

from typing import Annotated

from fastapi import Query, Response

from blockmotif.schema.attributes import select_graphs
from blockmotif.schema.base import Text
from blockmotif.service import openapi
from blockmotif.service.calls import TheCaller, Wait
from blockmotif.service.views import open_read
from blockmotif.store.entries import Entry
from blockmotif.store.handle import Store

router = openapi.guarded_router("/v1/datasets", "datasets")


@router.get("/{id}/matrix.png", response_class=Response, responses=openapi.files("image/png"))
async def get_matrix(
    id: str,
    caller: TheCaller,
    wait: Wait,
    graph: Annotated[Text | None, Query(description="Its name. By default the first.")] = None,
) -> Response:
    """One graph's matrix of weights. Above 400 nodes, neighbours share a square."""
    dataset = await caller.find("dataset", id, wait)
    picture = await caller.render(_draw, dataset, graph)
    return Response(picture, media_type="image/png")


def _draw(store: Store, entry: Entry, name: str | None) -> bytes:
    from blockmotif.core.present.figures.adjacency import draw_adjacency

    dataset = open_read(store, entry)
    graph = select_graphs(dataset.graphs, {"name": [name]} if name else {})[0]
    return draw_adjacency(graph, directed=dataset.directed)
