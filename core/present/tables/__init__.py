"""A result as tidy tables, to filter, page and export."""

from blockmotif.core.present.tables.catalogue import make_table, scan_table, table_names
from blockmotif.core.present.tables.export import TABLE_TYPES, TableFormat, write_table
from blockmotif.core.present.tables.query import page_of, select_rows

__all__ = [
    "TABLE_TYPES",
    "TableFormat",
    "make_table",
    "page_of",
    "scan_table",
    "select_rows",
    "table_names",
    "write_table",
]
