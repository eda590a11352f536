"""Requests for the OpenAPI document. The tests run each one."""

from fastapi.openapi.models import Example

_DATA = {"dataset": "DATASET_ID"}
_MODEL = {"levels": ["hemisphere", "structure"], "repeat": "hemisphere"}
_POPULATION = {
    "model": _MODEL,
    "blocks": {"labels": {"hemisphere": ["L", "R"], "structure": 3}, "nodes": 20},
}

PREVIEWS = {"hemispheres": Example(value={"data": _DATA, "model": _MODEL})}

JOBS = {
    "motif_test": Example(
        summary="Which connections differ between the hemispheres?",
        value={"kind": "motif_test", "data": _DATA, "model": _MODEL | {"between": "mirror"}},
    ),
    "two_sample": Example(
        summary="Where do two groups of subjects differ?",
        value={
            "kind": "two_sample",
            "a": _DATA | {"graphs": {"genotype": ["B6"]}},
            "b": _DATA | {"graphs": {"genotype": ["BTBR"]}},
            "blocks": ["hemisphere", "structure"],
        },
    ),
    "association": Example(
        summary="Which connections change with the strain?",
        value={
            "kind": "association",
            "data": _DATA,
            "blocks": ["structure"],
            "predictor": "genotype",
        },
    ),
    "model_selection": Example(
        summary="Which model do the data prefer?",
        value={
            "kind": "model_selection",
            "data": _DATA,
            "models": {name: _MODEL | {"between": name} for name in ("flat", "mirror")},
        },
    ),
    "discovery": Example(
        summary="What blocks and motifs do the edges show?",
        value={"kind": "discovery", "data": _DATA, "within": ["hemisphere"]},
    ),
    "simulation": Example(
        summary="Draw a cohort with two planted asymmetries",
        value={"kind": "simulation", **_POPULATION, "subjects": 10, "corrupted": 2, "effect": 0.3},
    ),
    "power_study": Example(
        summary="How many subjects does it take to find a change of 10%?",
        value={
            "kind": "power_study",
            **_POPULATION,
            "subjects": [5, 10, 20],
            "effects": [0.1],
            "replicates": 50,
        },
    ),
}
