"""What was assumed when the files were read, in words."""

from collections.abc import Sequence

from blockmotif.core.present.names import Names, Side
from blockmotif.core.present.words import listed
from blockmotif.schema.analysis import DataUsed


def sides(data: Sequence[DataUsed], names: Names) -> list[Side]:
    """Two selections that no filter tells apart: by their datasets, graphs or files."""
    graphs = [used.graph_names if used.graphs == 1 else [] for used in data]
    files = [used.reading.files if used.reading else [] for used in data]
    given = [[used.reading.name] if used.reading and used.reading.name else [] for used in data]
    for a, b in (given, graphs, files):
        if len(a) == len(b) == 1 and a != b:
            return names.sides("name", a + b)
    return [Side.called(names.label(name)) for name in ("side a", "side b")]


def weights_ignored(data: Sequence[DataUsed]) -> str:
    if not any(used.weighted for used in data):
        return ""
    columns = dict.fromkeys(name for used in data if used.reading for name in used.reading.weights)
    named = f" ({listed(columns, 3)})" if columns else ""
    return (
        f"The edge weights{named} were ignored: an edge counts as present or absent. To compare "
        "weights, set `measure` to `mean_weight` or `log_mean_weight`."
    )
