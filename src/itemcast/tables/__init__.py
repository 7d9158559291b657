"""Tables as people save them: CSV, TSV, xlsx and DataFrames in, spreadsheet-safe CSV out."""

from itemcast.tables.columns import column_key, find_column, read_numbers
from itemcast.tables.read import Source, read_table, source_name
from itemcast.tables.write import table_text, write_table

__all__ = [
    "Source",
    "column_key",
    "find_column",
    "read_numbers",
    "read_table",
    "source_name",
    "table_text",
    "write_table",
]
