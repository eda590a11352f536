"""A title and a caption for each figure."""

from blockmotif.core.present.figures.material import Material

_CAPTIONS = {
    "rejections": (
        "Where the test rejects",
        "Each square is a cell: the pairs of nodes between two blocks. {sharing}A {noun} that is "
        "not rejected may still hold a difference too small for these data to show.{enlarged}",
    ),
    "equivalence": (
        "Which ties hold to within the tolerance",
        "Each group is tested both ways. It is undecided if the data can show neither that its "
        "cells differ by more than the tolerance, nor that they differ by less.",
    ),
    "methods": (
        "The methods side by side",
        "Groups rejected by each method, of those it tested. Methods whose unit is the edge tend "
        "to reject more, since they ignore how subjects vary.",
    ),
    "effects": (
        "Effect sizes",
        "The {noun}s with the smallest p-values, strongest evidence first. The vertical line is "
        "the null. Intervals are not corrected for multiple testing or for this choice.",
    ),
    "profile": (
        "The p-value profile",
        "Uncorrected p-values in increasing order, on linear axes (left) and with the smallest "
        "spread out (right). With no true difference they lie along the dotted line, or above it "
        "where counts are few.",
    ),
    "probabilities": (
        "Edge probabilities",
        "Edges over pairs, summed over graphs. White cells have no edges.",
    ),
    "model": (
        "The model's ties",
        "Cells of one group share a probability, and here a shade; in a small model they also "
        "carry their group's number. Blue groups lie within the copies or the lowest metablocks, "
        "and orange groups between them.",
    ),
    "truth": (
        "What the graphs were drawn from",
        "Each cell's probability after any change, and before subjects vary about it.",
    ),
    "sweep": (
        "How the findings depend on the threshold",
        "The whole analysis, repeated and corrected at each threshold. Below the counts are the "
        "{noun}s that are rejected most often.",
    ),
    "ranking": (
        "Models in order of BIC",
        "Lower is better. The axis is linear up to 10, and logarithmic from there. Grey models "
        "are the end points: a probability for every cell, and one for all.",
    ),
    "power": (
        "Power",
        "The share of changes that a study finds after correction, with 95% Monte Carlo intervals. "
        "Up to twelve settings are drawn.",
    ),
    "errors": (
        "False alarms",
        "How often each method rejects a true null when nothing was changed, with 95% "
        "Monte Carlo intervals. A valid method stays near or under the line.",
    ),
}


def caption(material: Material, name: str) -> tuple[str, str]:
    title, text = _CAPTIONS[name]
    sharing = "Tied cells form a group, which is tested as a whole. " if material.is_motif else ""
    large = name == "rejections" and len(material.grid.blocks) > 170
    enlarged = " Findings are drawn larger than their cells if they are few." if large else ""
    return title, text.format(noun=material.noun, sharing=sharing, enlarged=enlarged)
