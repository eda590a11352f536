"""The figures that several kinds of test have, with their captions."""

from dataclasses import replace

from blockmotif.core.present.parts import Drawing

_DRAWINGS = {
    "rejections": Drawing(
        "verdicts.rejections",
        "Where the findings lie",
        "Each square is a connection: all pairs of nodes between two blocks. A grey one may still "
        "hold an effect too small for these data to show.{dots}{parts}",
    ),
    "components": Drawing(
        "network.components",
        "Subnetworks",
        "Each line is a connection that passed the threshold and is joined to the others. "
        "The p-value is about the subnetwork as a whole, and says nothing of any one line.",
    ),
    "equivalence": Drawing(
        "verdicts.equivalence",
        "What lies within the tolerance",
        "Each {noun} is tested both ways. It is undecided if the data can show neither that the "
        "difference is larger than the tolerance, nor that it is smaller.",
    ),
    "methods": Drawing(
        "verdicts.methods",
        "The methods side by side",
        "The findings of each method, of the {noun}s that it tested. Methods whose unit is the "
        "edge tend to find more, since they ignore how nodes and subjects vary.",
    ),
    "effects": Drawing(
        "local_tests.effects",
        "Effect sizes",
        "The {noun}s with the smallest p-values, strongest evidence first. The vertical line "
        "marks no effect. Intervals are not corrected for multiple testing or for this choice.",
    ),
    "values": Drawing(
        "values.values",
        "Each subject's value",
        "For the {noun}s with the smallest p-values, before any adjustment for covariates. They "
        "were chosen for their p-values, so they overstate the typical effect.",
    ),
    "probabilities": Drawing(
        "fits.probabilities",
        "The measure in each connection",
        "Averaged over graphs. White squares have no edges.",
    ),
    "profile": Drawing(
        "local_tests.profile",
        "The p-value profile",
        "Uncorrected p-values in increasing order, on linear axes (left) and with the smallest "
        "spread out (right). With no true effect they lie along the dotted line, or above it "
        "where counts are few.",
    ),
    "model": Drawing(
        "fits.model",
        "The model's ties",
        "Connections that the model takes to be alike share a shade, and in a small model their "
        "group's number. Blue groups lie within the copies or the lowest metablocks, and orange "
        "groups between them.",
    ),
    "sweep": Drawing(
        "sweep.sweep",
        "How the findings depend on the threshold",
        "The whole analysis, repeated and corrected at each threshold. Below the counts are the "
        "{noun}s that are found most often.",
    ),
}


def drawings(
    *names: str, noun: str, pooled: bool = False, parts: bool = False
) -> dict[str, Drawing]:
    dots = " At this size a dot stands for several connections, and shows a finding in any of them."
    whole = " The coloured ones are significant as a subnetwork, not one by one."
    words = {"noun": noun, "dots": dots * pooled, "parts": whole * parts}
    chosen = {name: _DRAWINGS[name] for name in names}
    return {n: replace(each, caption=each.caption.format(**words)) for n, each in chosen.items()}
