import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.collections import QuadMesh
from matplotlib.colors import to_hex, to_rgb
from PIL import Image
from statsmodels.stats.multitest import multipletests

from blockmotif.core.graphs.blocks import Blocks
from blockmotif.core.present.figures import draw_figure, figure_names, fits, local_tests, verdicts
from blockmotif.core.present.figures.canvas import BLUE, GREY, RED, WHITE, render
from blockmotif.core.present.figures.matrix import Category, panels
from blockmotif.core.present.grid import Grid
from blockmotif.core.present.kinds import view_of
from blockmotif.schema.errors import InputError
from support.graphs import graph_from_matrix, make_dataset
from support.results import AWKWARD, case, motif, stored


def mesh_of(axes):
    return next(each for each in axes.collections if isinstance(each, QuadMesh)).get_array()


def colours(figure):
    return np.array([[to_hex(cell) for cell in row] for row in mesh_of(figure.axes[0])])


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_each_kind_has_its_figures():
    tests = ["rejections", "effects", "probabilities", "profile"]
    assert figure_names(case("graphs")) == tests
    assert set(figure_names(case("slope"))) == {*tests, "values"}
    assert {*tests, "model", "methods", "equivalence", "sweep"} <= {
        *figure_names(case("motif_options"))
    }
    assert {"components", "equivalence"} <= {*figure_names(case("subnetwork"))}
    assert figure_names(case("selection")) == ["ranking"]
    assert figure_names(case("simulation")) == ["truth"]
    assert figure_names(case("power")) == ["power", "errors"]
    with pytest.raises(InputError, match=r"no figure 'model'.*'rejections'"):
        draw_figure(case("graphs"), "model", "png")


@pytest.mark.parametrize("measure", ["density", "mean_weight"])
def test_a_planted_asymmetry_shows_in_both_copies_with_its_direction(measure):
    outcome = stored(motif(measure=measure, alpha=0.001))
    matrix = colours(verdicts.rejections(view_of(outcome)))
    assert np.argwhere(matrix == RED).tolist() == [[0, 1], [1, 0]]
    assert np.argwhere(matrix == BLUE).tolist() == [[3, 4], [4, 3]]
    not_rejected, not_tied, no_edges = matrix[0, 0], matrix[0, 3], matrix[2, 2]
    assert (not_rejected, not_tied) == (GREY, WHITE)
    assert no_edges not in (GREY, WHITE)


def test_a_directed_cell_runs_from_row_to_column():
    matrix = colours(verdicts.rejections(view_of(case("graphs"))))
    assert (matrix[0, 1], matrix[1, 0]) == (RED, GREY)


def test_probabilities_are_those_observed_and_fitted():
    observed, fitted = map(mesh_of, fits.probabilities(view_of(case("motif"))).axes[:2])
    assert (observed[0, 1], observed[3, 4]) == pytest.approx((0.8, 0.3), abs=0.06)
    assert fitted[0, 1] == fitted[3, 4] == pytest.approx((observed[0, 1] + observed[3, 4]) / 2)


def test_a_weighted_test_draws_weights():
    observed = mesh_of(fits.probabilities(view_of(stored(motif(measure="mean_weight")))).axes[0])
    assert (observed[0, 1], observed[3, 4]) == pytest.approx((0.8 * 5, 0.3 * 5), abs=0.4)


def test_the_model_gives_copies_one_pattern():
    matrix = colours(fits.model(view_of(case("motif"))))
    assert (matrix[:3, :3] == matrix[3:, 3:]).all()
    assert len(set(matrix[:3, :3].ravel())) == 6
    assert set(np.diag(matrix[:3, 3:])) == {WHITE}


@pytest.mark.parametrize("correction", ["fdr_bh", "fdr_by", "holm", "bonferroni", "sidak"])
def test_the_profile_line_is_where_the_correction_starts_to_reject(correction):
    axes = local_tests.profile(view_of(stored(motif(correction=correction)))).axes[0]
    line = next(each for each in axes.lines if each.get_linestyle() == "--").get_ydata()
    assert multipletests(line * 0.999, 0.05, correction)[0].all()
    assert not multipletests(line * 1.001, 0.05, correction)[0].any()


def test_effects_lead_with_the_strongest_finding_and_its_interval():
    outcome = case("motif")
    axes = local_tests.effects(view_of(outcome)).axes[0]
    effect = outcome.result.groups[1].effect
    assert axes.texts[0].get_text() == "x\N{EN DASH}y"
    assert axes.get_title("right") == "denser on the left →"
    drawn = [list(line.get_xdata()) for line in axes.lines if not any(line.get_ydata())]
    assert drawn == [[effect.low, effect.high], [effect.estimate]]


@pytest.mark.filterwarnings("error")
def test_labels_stay_text():
    svg = draw_figure(case("awkward"), "rejections", "svg")
    assert set(AWKWARD[1:5]) <= set(texts(svg))
    assert not ElementTree.fromstring(svg).findall(".//{*}script")
    assert max(map(len, texts(svg))) < 50
    assert draw_figure(case("awkward"), "effects", "png").startswith(b"\x89PNG")


def test_labels_can_be_renamed():
    drawn = texts(draw_figure(case("awkward"), "rejections", "svg", {AWKWARD[2]: "Somato"}))
    assert "Somato" in drawn
    assert AWKWARD[2] not in drawn


@pytest.mark.parametrize("regions", [2, 35, 200])
def test_labels_never_overlap_and_one_finding_is_visible(regions):
    paths = [(side, f"region {n}") for side in ("left", "right") for n in range(regions)]
    blocks = Blocks.in_order(paths, directed=True)
    found, boxes = np.arange(blocks.cell_count) == len(blocks) + 2, []

    def draw():
        figure, (panel,) = panels(Grid(blocks, *blocks.ends))
        panel.paint_categories([Category("", ~found, GREY), Category("", found, RED, finding=True)])
        boxes.extend(text.get_window_extent() for text in panel.axes.texts)
        assert {"left", "right"} <= {text.get_text() for text in panel.axes.texts}
        return figure

    pixels = np.asarray(Image.open(io.BytesIO(render(draw, "png", 150))).convert("RGB"))
    assert not any(a.padded(-0.5).overlaps(b) for a, b in combinations(boxes, 2))
    assert (pixels == np.round(255 * np.array(to_rgb(RED)))).all(axis=2).sum() >= 25


def test_bytes_depend_on_neither_threads_nor_the_callers_settings():
    jobs = [(case("graphs"), "rejections", kind) for kind in ("svg", "png")]
    alone = [draw_figure(*job) for job in jobs]
    with mpl.rc_context({"font.size": 30, "text.usetex": True}), ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda job: draw_figure(*job), jobs * 2)) == alone * 2
        assert mpl.rcParams["font.size"] == 30


def test_importing_loads_no_matplotlib():
    code = "import sys, blockmotif.core.present.report; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_legend_explains_cells_without_pairs():
    labels = {"side": list("LLRR"), "region": list("xyxy")}
    dataset = make_dataset([graph_from_matrix("g", labels, np.eye(4, k=1))])
    assert "Not tested: no pairs, or no tie" in texts(
        draw_figure(stored(motif(), dataset), "rejections", "svg")
    )
