"""Small jobs of every kind."""

from support.service import TINY_MODEL, tiny_spec

_POPULATION = {
    "model": TINY_MODEL,
    "probabilities": 0.3,
    "blocks": {"labels": {"side": ["L", "R"], "region": 2}, "nodes": 6},
}


def small_specs(dataset_id, seed):
    """By kind. The power study runs in three parts."""
    sides = {
        name: {"dataset": dataset_id, "nodes": {"side": [side]}}
        for name, side in (("a", "L"), ("b", "R"))
    }
    specs = [
        tiny_spec(dataset_id),
        {"kind": "two_sample", **sides, "blocks": ["region"]},
        {
            "kind": "association",
            "data": {"dataset": dataset_id},
            "blocks": ["side", "region"],
            "predictor": "age",
            "correction": "components",
        },
        {"kind": "model_selection", "data": {"dataset": dataset_id}, "models": {"m": TINY_MODEL}},
        {"kind": "discovery", "data": {"dataset": dataset_id}, "within": ["side"]},
        {"kind": "simulation", **_POPULATION, "subjects": 2},
        {
            "kind": "power_study",
            **_POPULATION,
            "subjects": [5],
            "effects": [0.1, 0.5],
            "replicates": 10,
        },
    ]
    return {spec["kind"]: {**spec, "seed": seed} for spec in specs}
