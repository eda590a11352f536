"""A simulated cohort with four planted asymmetries, for those who have no files at hand."""

_REGIONS = ["frontal", "parietal", "temporal", "occipital", "insula", "thalamus"]
MODEL = {"levels": ["hemisphere", "region"], "repeat": "hemisphere", "between": "mirror"}
COHORT = {
    "kind": "simulation",
    "model": MODEL,
    "blocks": {"labels": {"hemisphere": ["L", "R"], "region": _REGIONS}, "nodes": 50},
    "probabilities": {"beta": [4, 30]},
    "variation": {"cell": 0.05, "subject": 0.15},
    "subjects": 20,
    "corrupted": 4,
    "effect": 0.25,
}
