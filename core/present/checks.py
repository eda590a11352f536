"""What the checks on the data found, in words."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from blockmotif.core.analyses.checks.unusual import FEWEST_GRAPHS
from blockmotif.core.present.parts import MOST_ROWS, Caution, Table, first_of
from blockmotif.core.present.words import MISSING, counted, listed, number
from blockmotif.schema.analysis import DataUsed
from blockmotif.schema.checks import Checks, UnlikeBlocks, UnusualGraph
from blockmotif.schema.errors import quote_some

if TYPE_CHECKING:
    from blockmotif.core.present.view import View

_NAMED = 3


def with_words(checks: Checks, notes: list[str]) -> Checks:
    unusual = [each.model_copy(update={"reason": _reason(each)}) for each in checks.unusual_graphs]
    return checks.model_copy(update={"unusual_graphs": unusual, "notes": notes})


def cautions(checks: Checks, view: "View[Any]") -> Iterator[Caution]:
    if unlike := checks.unlike_blocks:
        touched = view.touches([block for each in unlike for block in each.blocks])
        yield Caution(
            f"Blocks that are compared differ in their nodes: "
            f"{'; '.join(_unlike(each, view) for each in unlike[:_NAMED])}"
            f"{f'; and {len(unlike) - _NAMED} more' * (len(unlike) > _NAMED)}. That alone can "
            "make their connections differ. Leave out the odd nodes with `nodes`, and run again.",
            "the blocks compared do not hold the same nodes" * touched,
        )
    # Two sides may select nodes of the same graphs.
    if names := list(dict.fromkeys(graph.name for graph in checks.unusual_graphs)):
        subject = "1 graph is" if len(names) == 1 else f"{len(names):,} graphs are"
        yield Caution(
            f"{subject} unlike the rest of the cohort: {quote_some(names, 3)}. Nothing was "
            "dropped; check the files, and leave out faulty ones with `graphs`.",
            f"{subject} unlike the rest",
        )
    if twins := checks.identical_graphs:
        yield Caution(
            f"Graphs of different subjects have the very same edges, as {quote_some(twins[0], 3)} "
            "do. If they are copies, leave them out with `graphs`: each counts as a subject, "
            "which makes p-values too small.",
            "some graphs may be duplicates",
        )
    if checks.degrees and checks.degrees.excessive:
        overall = getattr(view.result, "overall", None)
        yield Caution(
            f"Degrees within blocks have {checks.degrees.dispersion:,.1f} times the variance that "
            "an SBM allows, so p-values that take edges as independent are too small. Use a test "
            "whose unit is the subject or, for single graphs, the node.",
            "this test overstates the evidence in these data" * bool(overall and overall.rejected),
        )


def _unlike(unlike: UnlikeBlocks, view: "View[Any]") -> str:
    names = [view.names.block(block) for block in unlike.blocks]
    if view.sides and unlike.blocks[0] == unlike.blocks[1]:
        names = [f"{name} {side.place}" for name, side in zip(names, view.sides, strict=True)]
    sizes = listed((f"{name} has {n:,}" for name, n in zip(names, unlike.nodes, strict=True)), 4)
    odd = listed(view.names.label(node.name) for node in unlike.odd_nodes)
    return sizes + (
        f" (without a counterpart: {unlike.odd_nodes[0].attribute} {odd})" if odd else ""
    )


def block_sizes(checks: Checks, view: "View[Any]") -> Table:
    """A column for each side or, where few top-level labels share their blocks, for each label."""
    sizes = checks.block_sizes
    tops = {size.block[0] for size in sizes}
    by_top = len(tops) <= 4 and len({tuple(size.block[1:]) for size in sizes}) < len(sizes)
    sides = dict(zip("ab", view.sides, strict=False))
    rows: dict[str, dict[str, str]] = {}
    for size in sizes:
        if size.side:
            row, column = size.block, sides[size.side].name
        elif by_top and size.block[1:]:
            row, column = size.block[1:], view.names.label(size.block[0])
        else:
            row, column = size.block, "Nodes"
        counts = dict.fromkeys(map(number, (size.fewest_nodes, size.most_nodes)))
        rows.setdefault(view.names.block(row), {})[f" {column}"] = " to ".join(counts)
    columns = dict.fromkeys((column for row in rows.values() for column in row), MISSING)
    shown = [{"Block": name} | columns | row for name, row in list(rows.items())[:MOST_ROWS]]
    return Table("Nodes in each block", shown, {"Block"}, first_of(len(rows), "block_sizes"))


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
