import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from blockmotif.core.graphs.blocks import Blocks
from blockmotif.core.models.ties import compile_model
from blockmotif.schema.errors import InputError, LimitError
from blockmotif.schema.model import ModelSpec

MODES = ["flat", "flat_per_pair", "mirror", "free"]
HEMISPHERES = {"side": (["L", "R"], 35)}
THREE_MOTIFS = {"a": (["1", "2", "3"], 10), "b": (["4", "5"], 7), "c": (["6", "7"], 13)}


def compiled(paths, directed=False, usable=None, **spec):
    levels = [f"level{depth}" for depth in range(len(paths[0]))]
    blocks = Blocks.in_order(map(tuple, paths), directed=directed)
    return compile_model(ModelSpec(levels=levels, **spec), blocks, usable)


@pytest.mark.parametrize(
    ("motifs", "directed", "expected"),
    [
        # The motif paper gives 631 and 195; the rest follow from its definitions.
        (HEMISPHERES, False, [631, 631, 1260, 1855]),
        (HEMISPHERES, True, [1226, 1227, 2450, 3675]),
        (THREE_MOTIFS, False, [180, 195, 639, 2256]),
        (THREE_MOTIFS, True, [327, 360, 1218, 4482]),
    ],
)
def test_parameter_counts(motifs, directed, expected):
    paths = [(c, str(r)) for copies, size in motifs.values() for c in copies for r in range(size)]
    named = {name: copies for name, (copies, _) in motifs.items()}
    models = [compiled(paths, directed, motifs=named, between=mode) for mode in MODES]
    assert [model.parameters.model for model in models] == expected
    assert models[0].parameters.sbm == (4900 if directed else 2485)


def closure_by_definition(paths, motifs, between, directed):
    """Apply each rule to every pair of blocks, one tie at a time."""
    graph = nx.Graph()

    def cell(a, b):
        return (a, b) if directed else tuple(sorted([a, b]))

    def tie(first, second):
        if all(end in paths for end in second):
            graph.add_edge(cell(*first), cell(*second))

    for a, b in itertools.product(paths, repeat=2):
        graph.add_node(cell(a, b))
        split = next((d + 1 for d in range(len(a)) if a[d] != b[d]), None)
        if split and between in ("flat", "flat_per_pair"):
            for c, d in itertools.product(paths, repeat=2):
                if (c[:split], d[:split]) == (a[:split], b[:split]):
                    tie((a, b), (c, d))
        for copies in motifs.values():
            for m, n in itertools.permutations(copies, 2):
                swap = {m: n, n: m}
                x, y = (swap.get(p[: len(m)], p[: len(m)]) + p[len(m) :] for p in (a, b))
                in_one_copy = a[: len(m)] == b[: len(m)] == m
                among_siblings = m[:-1] == n[:-1] == a[: len(m) - 1] == b[: len(m) - 1]
                if in_one_copy or (among_siblings and between in ("flat", "mirror")):
                    tie((a, b), (x, y))
    return {frozenset(component) for component in nx.connected_components(graph)}


@st.composite
def trees_with_motifs(draw):
    depth = draw(st.integers(1, 3))
    leaves = list(itertools.product("abc" if depth < 3 else "ab", repeat=depth))
    paths = sorted(set(leaves) - draw(st.sets(st.sampled_from(leaves), max_size=depth)))
    motifs = {}
    for name in "xyz"[: draw(st.integers(0, 3))]:
        length = draw(st.integers(1, depth))
        metablocks = sorted({path[:length] for path in paths})
        motifs[name] = draw(st.lists(st.sampled_from(metablocks), min_size=2, unique=True))
    return paths, motifs


@settings(max_examples=200)
@given(trees_with_motifs(), st.sampled_from(MODES), st.booleans())
def test_groups_equal_a_brute_force_closure(tree, between, directed):
    paths, motifs = tree
    try:
        model = compiled(paths, directed, motifs=motifs, between=between)
    except InputError as error:
        assume("shares no label" not in str(error))
        raise
    cells = model.blocks.cell_paths()
    groups = {
        frozenset(cells[cell] for cell in np.flatnonzero(model.group == group))
        for group in range(model.group_count)
    }
    assert groups == closure_by_definition(paths, motifs, between, directed)


def test_repeat_makes_siblings_copies_under_each_parent():
    paths = list(itertools.product("LR", "fp", "12"))
    listed = {side: [[side, "f"], [side, "p"]] for side in "LR"}
    assert (compiled(paths, repeat="level1").group == compiled(paths, motifs=listed).group).all()


def test_explicit_ties_join_cells_and_metablocks():
    paths = list(itertools.product("LR", "12"))
    ties = [[{"from": "L", "to": "R"}, {"from": ["L", "1"], "to": ["L", "1"]}]]
    model = compiled(paths, between="free", ties=ties)
    assert model.group.tolist() == [0, 1, 0, 0, 2, 0, 0, 3, 4, 5]
    assert model.within.tolist() == [False, True, True, True, True, True]


def test_a_block_missing_from_a_copy_is_unmatched_and_untied():
    model = compiled([("L", "x"), ("L", "stem"), ("R", "x")], repeat="level0", between="free")
    [unmatched] = model.unmatched
    assert (unmatched.block, unmatched.missing_from) == (["L", "stem"], [["R"]])
    assert [pairing.blocks for pairing in model.pairing] == [[["L", "x"], ["R", "x"]]]
    assert (model.parameters.model, model.parameters.sbm) == (5, 6)


def test_cells_without_pairs_are_no_parameters():
    paths = list(itertools.product("LR", "12"))
    usable = Blocks.in_order(paths, directed=False).pairs(np.ones(4, int)) > 0
    model = compiled(paths, usable=usable, repeat="level0")
    assert (model.parameters.model, model.parameters.sbm) == (2, 6)
    cells, starts = model.cells_by_group()
    assert (cells.tolist(), starts.tolist()) == ([1, 8, 2, 3, 5, 6], [0, 2])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"repeat": "level0"}, r"shares no label.*'L_x'.*'R_x'.*derive"),
        ({"motifs": {"m": ["L", "right"]}}, r"\['right'\].*\['L'\], \['R'\]"),
        ({"motifs": {"m": ["L", ["R", "R_x"]]}}, "different levels"),
        ({"repeat": "level1"}, "no copies to compare"),
        ({"ties": [[{"from": ["L", "L_x", "deep"], "to": "R"}]]}, "No selected node"),
    ],
)
def test_a_model_that_does_not_fit_the_labels_says_why(spec, message):
    with pytest.raises(InputError, match=message):
        compiled([("L", "L_x"), ("R", "R_x")], **spec)


@pytest.mark.parametrize(
    "spec",
    [
        {"ties": [[{"from": "L", "to": "R"}] * 10_000]},
        {"motifs": {f"again {number}": ["L", "R"] for number in range(2000)}},
    ],
)
def test_a_spec_that_repeats_itself_is_refused_before_it_fills_the_memory(spec):
    with pytest.raises(LimitError, match="over and over"):
        compiled([(side, str(region)) for side in "LR" for region in range(100)], **spec)
