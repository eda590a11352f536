"""A result as tidy tables, to filter, page and export."""

from blockmotif.core.present.tables.catalogue import make_table, table_names
from blockmotif.core.present.tables.export import TABLE_TYPES, TableFormat, write_table
from blockmotif.core.present.tables.query import select_rows

__all__ = ["TABLE_TYPES", "TableFormat", "make_table", "select_rows", "table_names", "write_table"]
