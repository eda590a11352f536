"""Counts that are kept in a file must give the very result of counts in memory."""

import numpy as np
import pytest

from blockmotif import core
from blockmotif.core.graphs import counting
from support.graphs import graph_from_matrix, make_dataset

MODEL = {"levels": ["side", "region"], "repeat": "side"}


def cohort(same_nodes):
    random, graphs = np.random.default_rng(0), []
    for scan in range(26):
        node, subject = np.arange(12 if same_nodes else 12 + scan % 3), scan % 20
        labels = {"side": node % 2, "region": node // 2 % 3}
        about = {"participant_id": subject, "group": "ab"[subject % 2], "age": subject**1.5}
        matrix = random.gamma(1 + subject % 2, size=(len(node),) * 2).round(1)
        attributes = {name: str(value) for name, value in about.items()}
        graphs.append(graph_from_matrix(f"g{scan}", labels, matrix, attributes=attributes))
    return make_dataset(graphs)


@pytest.mark.parametrize("same_nodes", [True, False])
@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "association", "predictor": "age", "covariates": ["group"], "model": MODEL},
        {"kind": "association", "predictor": ["group", "age"], "correction": "components"},
        {"kind": "two_sample", "scale": "fit", "measure": "density"},
        {"kind": "two_sample", "scale": "fit", "tolerance": 0.2, "correction": "max_statistic"},
        {"kind": "two_sample", "scale": "density", "measure": "log_mean_weight", "model": MODEL},
    ],
)
def test_a_result_does_not_depend_on_where_its_counts_are(monkeypatch, fields, same_nodes):
    data = {"dataset": cohort(same_nodes)}
    sides = {side: data | {"graphs": {"group": side}} for side in "ab"}
    spec = {"blocks": MODEL["levels"], "measure": "mean_weight", "permutations": 99, "seed": 1}
    spec |= fields | (sides if fields["kind"] == "two_sample" else {"data": data})
    held = core.run(spec)
    monkeypatch.setattr(counting, "MOST_VALUES_HELD", 0)
    filed = core.run(spec)
    assert filed.model_dump_json() == held.model_dump_json()
    assert filed.table("values").equals(held.table("values"))
