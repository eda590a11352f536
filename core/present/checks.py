"""What the checks on the data found, in words."""

from collections.abc import Iterator, Sequence

from blockmotif.core.analyses.checks.unusual import FEWEST_GRAPHS
from blockmotif.core.present.parts import MOST_ROWS, Table, first_of
from blockmotif.core.present.words import counted, number
from blockmotif.schema.analysis import DataUsed
from blockmotif.schema.checks import Checks, UnusualGraph
from blockmotif.schema.errors import quote_some


def with_words(checks: Checks) -> Checks:
    unusual = [each.model_copy(update={"reason": _reason(each)}) for each in checks.unusual_graphs]
    return checks.model_copy(update={"unusual_graphs": unusual, "notes": cautions(checks)})


def cautions(checks: Checks) -> list[str]:
    return checks.notes or list(_cautions(checks))


def _cautions(checks: Checks) -> Iterator[str]:
    # Two sides may select nodes of the same graphs.
    if names := list(dict.fromkeys(graph.name for graph in checks.unusual_graphs)):
        subject = "1 graph is" if len(names) == 1 else f"{len(names):,} graphs are"
        yield (
            f"{subject} unlike the rest of the cohort: {quote_some(names, 3)}. Nothing was "
            "dropped; check the files, and leave out faulty ones with `graphs`."
        )
    if twins := checks.identical_graphs:
        yield (
            f"Graphs of different subjects have the very same edges, as {quote_some(twins[0], 3)} "
            "do. If they are copies, leave them out with `graphs`: each counts as a subject, "
            "which makes p-values too small."
        )
    if checks.degrees and checks.degrees.excessive:
        yield (
            f"Degrees within blocks have {checks.degrees.dispersion:,.1f} times the variance that "
            "an SBM allows, so p-values that take edges as independent are too small. Use a test "
            "whose unit is the subject or, for single graphs, the node."
        )


def _reason(graph: UnusualGraph) -> str:
    reasons = {
        "Its density is {:.2g} times the cohort's median.": graph.density_ratio,
        "Its pattern lies {:.2g} times as far from others as is typical.": graph.pattern_ratio,
    }
    return " ".join(text.format(ratio) for text, ratio in reasons.items() if ratio is not None)


def screening(checks: Checks, data: Sequence[DataUsed]) -> list[str]:
    """What was looked for, whether or not it was found."""
    sentences, graphs = [], sorted(used.graphs for used in data)
    if checks.unusual_graphs:
        sentences.append(
            "Some graphs are unlike the rest of their cohort. They stay in the analysis."
        )
    elif graphs[-1] >= FEWEST_GRAPHS:
        sentences.append("No graph was flagged as unlike its cohort, in density or in pattern.")
    if any(1 < count < FEWEST_GRAPHS for count in graphs):
        sentences.append(f"A cohort of under {FEWEST_GRAPHS} graphs is not screened for outliers.")
    if degrees := checks.degrees:
        meaning = (
            "This makes p-values that take edges as independent too small."
            if degrees.excessive
            else "This was not flagged as excessive."
        )
        sentences.append(
            f"Degrees within blocks have {number(degrees.dispersion)} times the variance that "
            f"a block model allows, measured on {counted(degrees.graphs, 'graph')}. {meaning}"
        )
    return sentences


def unusual_graphs(checks: Checks) -> Table:
    unusual = checks.unusual_graphs
    rows = [
        {"Graph": each.name, "Why": each.reason, "Score": number(each.score)}
        for each in unusual[:MOST_ROWS]
    ]
    note = "Scores are in robust standard deviations. " + first_of(len(unusual), "unusual_graphs")
    return Table("Unusual graphs", rows, {"Graph", "Why"}, note)
