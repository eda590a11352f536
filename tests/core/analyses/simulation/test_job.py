import numpy as np
import pytest

from blockmotif.core.context import LocalContext
from blockmotif.core.graphs.counting import count
from blockmotif.core.graphs.selection import select
from blockmotif.core.io.datasets import export_dataset, open_dataset, read_dataset
from blockmotif.core.jobs import run_job
from blockmotif.schema.errors import InputError, LimitError
from blockmotif.schema.limits import Limits
from blockmotif.schema.motif import MotifTest
from blockmotif.schema.selection import Selection
from blockmotif.schema.simulation import Simulation
from support.shared import data_path

MODEL = {"levels": ["side", "region"], "repeat": "side"}
BLOCKS = {"labels": {"side": ["L", "R"], "region": 4}, "nodes": 30}


def simulate(context=None, **fields):
    context = context or LocalContext()
    spec = Simulation(**{"model": MODEL, "blocks": BLOCKS, "seed": 1, **fields})
    return run_job(spec, context), open_dataset(context.output_files)


def counts_of(dataset, levels=("side", "region")):
    return count(select(dataset, Selection(dataset="d"), levels), LocalContext())


def test_a_motif_test_finds_what_was_planted():
    outcome, dataset = simulate(
        probabilities={"beta": [8, 24]},
        subjects=15,
        corrupted=3,
        effect=0.4,
        variation={"subject": 0.2},
    )
    spec = MotifTest(data={"dataset": "d"}, model=MODEL, alpha=0.001)
    groups = run_job(spec, LocalContext({"d": dataset})).result.groups

    found = [index for index, group in enumerate(groups) if group.tests["paired"].rejected]
    assert found == outcome.result.untied_groups and len(found) == 3
    for cell in outcome.result.changed:
        assert cell.probability == pytest.approx(1.4 * cell.before)
        assert (cell.from_, cell.to) in [(each.from_, each.to) for each in groups[cell.group].cells]


@pytest.mark.parametrize("directed", [False, True])
def test_a_deep_model_gives_graphs_that_follow_the_truth(directed):
    levels = ["side", "lobe", "region"]
    blocks = [
        {"labels": {"side": ["L", "R"], "lobe": lobe, "region": regions}, "nodes": nodes}
        for lobe, regions, nodes in [("front", 3, 20), ("back", 2, 35)]
    ]
    model = {"levels": levels, "repeat": "side"}
    outcome, dataset = simulate(model=model, blocks=blocks, directed=directed, subjects=10)
    counts, truth = counts_of(dataset, levels), outcome.tables["truth"]

    assert outcome.result.dataset == "output" and dataset.directed == directed
    assert (outcome.result.nodes, outcome.result.edges) == (260, counts.edges.sum())
    assert truth["probability"].n_unique() <= outcome.result.parameters.model < len(truth)
    density = counts.edges.sum(axis=0) / counts.pairs.sum(axis=0)
    assert density == pytest.approx(truth["probability"].to_numpy(), abs=0.04)


def test_drawn_memberships_differ_between_subjects():
    _, dataset = simulate(memberships="drawn", subjects=40, probabilities=0.01)
    sizes = select(dataset, Selection(dataset="d"), MODEL["levels"]).sizes

    assert (sizes.sum(axis=1) == 240).all()
    assert sizes.var() == pytest.approx(240 / 8 * 7 / 8, rel=0.25)


def test_the_seed_decides_the_dataset():
    first, again, other = (simulate(seed=seed, subjects=2)[1].digest for seed in (1, 1, 2))
    assert first == again != other


def test_the_download_reads_back_as_the_same_graphs(tmp_path):
    _, dataset = simulate(subjects=3, probabilities=0.005, memberships="drawn")
    (tmp_path / "all.zip").write_bytes(b"".join(export_dataset(dataset)))
    made, read = counts_of(dataset), counts_of(read_dataset(tmp_path / "all.zip"))

    assert np.array_equal(made.edges, read.edges) and np.array_equal(made.pairs, read.pairs)


def test_a_fit_to_the_mice_has_their_density_and_their_spread():
    folder, levels = data_path("mice"), ["hemisphere", "structure"]
    mice = read_dataset(sorted(folder.rglob("sub-*")), nodes=folder / "nodes.csv")
    outcome, dataset = simulate(
        LocalContext({"mice": mice}),
        blocks=None,
        data={"dataset": "mice"},
        model={"levels": levels, "repeat": "hemisphere", "between": "mirror"},
        subjects=32,
    )
    real, made = (c.edges / c.pairs for c in (counts_of(each, levels) for each in (mice, dataset)))

    assert outcome.result.data[0].graphs == 32 and not outcome.result.untied_groups
    assert made.mean() == pytest.approx(real.mean(), rel=0.01)
    assert made.var(axis=0).mean() == pytest.approx(real.var(axis=0).mean(), rel=0.25)


@pytest.mark.parametrize(
    ("fields", "context", "message"),
    [
        ({"blocks": {**BLOCKS, "nodes": 10**9}}, {}, "8,000,000,000 nodes"),
        ({"blocks": {"labels": {"side": 10**6, "region": 10**6}, "nodes": 1}}, {}, "the limit is"),
        ({"blocks": {**BLOCKS, "nodes": 10**5}}, {}, "edges, and the limit"),
        ({"subjects": 10**6}, {}, "at most 100,000 graphs"),
        ({"subjects": 100}, {"limits": Limits(max_expanded_bytes=10**6)}, "dataset would take"),
        ({"blocks": {**BLOCKS, "nodes": 1000}}, {"memory_bytes": 10**8}, "of memory"),
    ],
)
def test_too_much_is_refused(fields, context, message):
    with pytest.raises(LimitError, match=message):
        simulate(LocalContext(**context), **fields)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"blocks": [BLOCKS, BLOCKS]}, "more than once"),
        ({"cells": [{"from": "left", "to": "R"}]}, "left"),
        ({"model": {"levels": "b"}, "blocks": {"labels": {"b": 1}, "nodes": 1}}, "one node"),
    ],
)
def test_a_model_that_makes_no_sense_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        simulate(**fields)
