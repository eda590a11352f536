"""The search reads only counts, so these tests draw counts and not graphs."""

import numpy as np
import pytest

from blockmotif.core.analyses.model_selection.fits import Observed
from blockmotif.core.analyses.model_selection.search import search_motifs
from blockmotif.core.context import LocalContext
from blockmotif.core.graphs.blocks import Blocks
from blockmotif.core.models.ties import compile_model
from blockmotif.schema.errors import LimitError
from blockmotif.schema.model import ModelSpec
from blockmotif.schema.model_selection import Search

LEVELS = ["metablock", "block"]
THREE_MOTIFS = {"a": ["1", "4", "6"], "b": ["2", "7"], "c": ["3", "5"]}


def search(spec, paths, seed, nodes=200, directed=False):
    rng, blocks = np.random.default_rng(seed), Blocks.in_order(paths, directed=directed)
    model, pairs = compile_model(spec, blocks), blocks.pairs(np.full((1, len(blocks)), nodes))
    edges = rng.binomial(pairs, rng.uniform(0.01, 0.3, model.group_count)[model.group])
    observed = Observed.of(blocks, spec.levels, edges, pairs)
    return search_motifs(observed, Search(levels=spec.levels), LocalContext())


def copies_of(spec):
    return sorted(spec.motifs.values())


def three_motif_paths(sizes):
    copies = zip(THREE_MOTIFS.values(), sizes, strict=True)
    return [(copy, str(block)) for each, size in copies for copy in each for block in range(size)]


def test_three_planted_motifs_are_recovered():
    spec = ModelSpec(levels=LEVELS, motifs=THREE_MOTIFS)
    found = [search(spec, three_motif_paths([10, 7, 13]), seed).model for seed in range(20)]
    assert sum(copies_of(m) == copies_of(spec) and m.between == "flat" for m in found) >= 19


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("between", ["flat", "flat_per_pair", "mirror", "free"])
def test_motifs_and_rule_are_found_where_labels_give_no_hint(between, directed):
    spec = ModelSpec(levels=LEVELS, motifs=THREE_MOTIFS, between=between)
    found = search(spec, three_motif_paths([4, 4, 4]), seed=1, directed=directed)
    assert (copies_of(found.model), found.model.between) == (copies_of(spec), between)
    assert [each.bic for each in found.candidates] == sorted(each.bic for each in found.candidates)


def test_no_motif_is_found_where_none_is_planted():
    spec = ModelSpec(levels=LEVELS, between="free")
    for seed in range(5):
        found = search(spec, three_motif_paths([4, 4, 4]), seed).model
        assert (found.motifs, found.between) == ({}, "free")


def test_copies_are_found_under_different_parents_and_with_a_block_missing():
    motifs = {"m": [["L", "front"], ["R", "back"]]}
    spec = ModelSpec(levels=["side", "lobe", "block"], motifs=motifs, between="flat_per_pair")
    paths = [(s, lobe, b) for s in "LR" for lobe in ["front", "back"] for b in "1234"]
    assert copies_of(search(spec, paths[1:], seed=2).model) == copies_of(spec)


def test_metablocks_that_share_no_labels_are_no_candidates():
    paths = [(side, side + block) for side in "LR" for block in "12"]
    found = search(ModelSpec(levels=LEVELS), paths, seed=3)
    assert (found.model.motifs, found.models_tried) == ({}, 4)


def test_a_huge_search_is_refused():
    with pytest.raises(LimitError, match="301 metablocks"):
        search(ModelSpec(levels=LEVELS), [(str(each), "x") for each in range(301)], seed=4)
