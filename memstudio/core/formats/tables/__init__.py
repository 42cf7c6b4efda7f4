"""Tables of nodes and of edges, as CSV, TSV or parquet."""

from memstudio.core.formats.tables.delimited import find_header, read_delimited
from memstudio.core.formats.tables.parquet import read_parquet
from memstudio.core.formats.tables.writer import render_csv, render_parquet

__all__ = ["find_header", "read_delimited", "read_parquet", "render_csv", "render_parquet"]
