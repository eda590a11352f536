"""An atlas's lookup table, whose row 0 is the background and no node."""

import polars as pl

from blockmotif.core.io.datasets.id_columns import default_column
from blockmotif.core.io.datasets.label_tables import Table

_BACKGROUND = r"(?i)^(unknown|background|none|unlabell?ed|clear.?label|void|medial.?wall|\?+)$"


def without_background(table: Table) -> tuple[Table, list[str]] | None:
    """The other rows, one for each id, and what the background is called."""
    key = default_column(table)
    zeros = (table.ids(key) == "0").fill_null(False)
    if not zeros.any() or zeros.all():
        return None
    for index in range(len(table.names)):
        # As a cell type, unknown would recur; as a region's name it does not.
        matches = table.ids(index).str.contains(_BACKGROUND).fill_null(False)
        if matches.equals(zeros) and table.is_distinct(index):
            rest = _without_synonyms(table.take((~zeros).arg_true()), key)
            return rest, ["0", *table.ids(index).filter(zeros)]
    return None


def _without_synonyms(table: Table, key: int) -> Table:
    """MRtrix lists a region once for each name that FreeSurfer has given it."""
    columns = {str(index): table.ids(index) for index in range(len(table.names))}
    frame = pl.DataFrame(columns).with_row_index()
    varying = [
        name
        for name in columns
        if frame.n_unique([str(key), name][name == str(key) :]) > frame.n_unique(str(key))
    ]
    if len(varying) != 1 or not table.is_distinct(int(varying[0])):
        return table
    return table.take(frame.sort(varying).unique(str(key), keep="first")["index"].sort())
