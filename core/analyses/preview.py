"""What a model means on a dataset, without running a test."""

from itertools import pairwise

import numpy as np

from blockmotif.core.dataset import Dataset
from blockmotif.core.graphs.selection import select
from blockmotif.core.models.ties import Model, compile_model
from blockmotif.schema.limits import Limits
from blockmotif.schema.model import Preview, PreviewRequest

_MOST_CELLS = 200_000


def preview_model(
    request: PreviewRequest, dataset: Dataset, limits: Limits | None = None
) -> Preview:
    selected = select(dataset, request.data, request.model.levels, limits)
    blocks, largest = selected.blocks, selected.sizes.max(axis=0)
    usable = np.zeros(blocks.cell_count, bool)
    for sizes in np.unique(selected.sizes.clip(max=2), axis=0):
        usable |= blocks.pairs(sizes) > 0
    model = compile_model(request.model, blocks, usable)
    return Preview.model_validate(
        {
            "directed": blocks.directed,
            "blocks": [
                {"path": path, "nodes": nodes}
                for path, nodes in zip(blocks.paths, largest.tolist(), strict=True)
            ],
            "pairing": model.pairing,
            "groups": _groups(model),
            "cells_left_out": max(0, model.parameters.sbm - _MOST_CELLS),
            "parameters": model.parameters,
            "unmatched": model.unmatched,
        }
    )


def _groups(model: Model) -> list[dict[str, object]]:
    cells, starts = model.cells_by_group()
    paths = model.blocks.paths
    source, target = (end[cells[:_MOST_CELLS]].tolist() for end in model.blocks.ends)
    listed = [{"from": paths[a], "to": paths[b]} for a, b in zip(source, target, strict=True)]
    bounds = [*starts[starts < _MOST_CELLS].tolist(), len(listed)]
    return [
        {"part": "within" if model.within[group] else "between", "cells": listed[start:end]}
        for group, (start, end) in enumerate(pairwise(bounds))
    ]
