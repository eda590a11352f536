"""Remake the manual's pictures: python docs/images/draw.py FOLDER_OF_THE_MICE"""

import sys
from io import BytesIO
from pathlib import Path
from typing import get_args

from matplotlib.figure import Figure
from PIL import Image

from blockmotif.core.context import LocalContext
from blockmotif.core.graphs.blocks import Blocks
from blockmotif.core.io.datasets import read_dataset
from blockmotif.core.jobs import run_job
from blockmotif.core.models.ties import compile_model
from blockmotif.core.present.figures.canvas import render
from blockmotif.core.present.figures.catalogue import draw
from blockmotif.core.present.figures.fits import TIE_LEGEND, paint_ties
from blockmotif.core.present.figures.matrix import panels
from blockmotif.core.present.grid import Grid
from blockmotif.core.present.kinds import view_of
from blockmotif.schema.model import Between, ModelSpec
from blockmotif.schema.motif import MotifTest

DPI = 150


def mice_rejections(folder: Path) -> bytes:
    mice = read_dataset(sorted((folder / "graphs").iterdir()), folder / "nodes.csv")
    model = {"levels": ["hemisphere", "structure"], "repeat": "hemisphere", "between": "mirror"}
    spec = MotifTest.model_validate({"data": {"dataset": "mice"}, "model": model})
    return draw(view_of(run_job(spec, LocalContext({"mice": mice}))), "rejections", "png", DPI)


def between_modes() -> Figure:
    """Two copies and a midline, since `flat` and `flat_per_pair` differ only with a third part."""
    paths = [(side, region) for side in "LR" for region in "abc"] + [("mid", "x"), ("mid", "y")]
    blocks, modes = Blocks.in_order(paths, directed=False), get_args(Between)
    figure, made = panels(Grid(blocks, *blocks.ends), len(modes))
    for panel, mode in zip(made, modes, strict=True):
        fields = {"levels": ["side", "region"], "motifs": {"side": ["L", "R"]}, "between": mode}
        model = compile_model(ModelSpec.model_validate(fields), blocks)
        paint_ties(panel, model.group, model.within[model.group])
        panel.title(f"{mode}: {model.group_count} parameters")
    made[0].legend(TIE_LEGEND, columns=3)
    return figure


def save(name: str, png: bytes) -> None:
    """A palette keeps the file small."""
    image = Image.open(BytesIO(png)).convert("RGB").quantize(256, dither=Image.Dither.NONE)
    image.save(Path(__file__).with_name(name), optimize=True)


if __name__ == "__main__":
    save("mice-rejections.png", mice_rejections(Path(sys.argv[1])))
    save("between-modes.png", render(between_modes, "png", DPI))
