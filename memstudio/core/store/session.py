"""An open database, for as long as this process holds the lease."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from memstudio.core.model.status import GENESIS
from memstudio.core.model.strings import require_unicode
from memstudio.core.store.row_cache import Row, RowCache
from memstudio.core.store.schema import newest_versions

if TYPE_CHECKING:
    import pyarrow as pa

    from memstudio.core.model.rows import Keys

_LONGEST_INLINE_LIST = 200
_ROWS_IN_A_PIECE = 200_000
_PASTS_KEPT = 2


@dataclass(frozen=True)
class Tip:
    """Where the history ends, and so where the next event begins."""

    seq: int
    hash: str
    at: int
    key: int
    content: int


class Session:
    def __init__(self, connection: duckdb.DuckDBPyConnection, path: Path | None = None) -> None:
        self.path = path
        self._connection = connection
        # Where DuckDB takes Python for interactive, it would draw the bar on standard output.
        connection.execute("SET enable_progress_bar = false")
        self._bound: list[str] = []
        self._copies = 0
        self._tip: Tip | None = None
        self._pasts: list[str] = []
        self.cache = RowCache()
        self.first_hash = ""
        self.give_way: Callable[[], None] = lambda: None
        """A write calls it wherever it can be abandoned, and it raises if another is to go first."""

    @property
    def tip(self) -> Tip:
        """Read once: nobody else can write while this session is open."""
        if self._tip is None:
            last = self.rows('SELECT seq, hash, "at" FROM events WHERE seq = (SELECT max(seq) FROM events)')
            key = self.value("SELECT coalesce(max(key), 0) FROM versions")
            content = self.value("SELECT coalesce(max(content), 0) FROM contents")
            seq, event_hash, at = last[0] if last else (0, GENESIS, 0)
            self._tip = Tip(seq, event_hash, at, key, content)
        return self._tip

    @tip.setter
    def tip(self, tip: Tip) -> None:
        self._tip = tip

    @cached_property
    def edition(self) -> str | None:
        """Changes when the state is made anew under the same head: by a rebuild, or in a team's copy."""
        edition: str | None = self.value(
            """SELECT comment FROM duckdb_tables()
            WHERE table_name = 'contents' AND database_name = current_database()"""
        )
        return edition

    def begin_edition(self) -> None:
        """So that every process drops what it has worked out from the records."""
        self.edition = os.urandom(8).hex()
        self.execute(f"COMMENT ON TABLE contents IS '{self.edition}'")
        self.cache = RowCache()
        while self._pasts:
            self.execute(f"DROP TABLE temp.{self._pasts.pop()}")

    def records_after(self, seq: int) -> str:
        """A name for the state after an earlier event. It is worked out once, as a query names it often."""
        name = f"records_after_{seq}"
        if name in self._pasts:
            self._pasts.remove(name)
        else:
            if len(self._pasts) == _PASTS_KEPT:
                self.execute(f"DROP TABLE temp.{self._pasts.pop(0)}")
            # A long job falls a few events behind whenever an agent writes, and then few records differ.
            changed = newest_versions(seq, f"key IN (SELECT key FROM versions WHERE seq > {seq})")
            self.execute(
                f"""CREATE TEMP TABLE {name} AS
                FROM (FROM records WHERE seq <= {seq} UNION ALL FROM {changed}) ORDER BY key"""
            )
        self._pasts.append(name)
        return name

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> None:
        self._connection.execute(sql, parameters)

    def insert(self, table: str, rows: pa.Table | pa.RecordBatchReader, columns: str = "") -> None:
        """Quicker than through `bind`, which makes a view. `columns` is SQL, for other than the rows' own."""
        source = self._connection.from_arrow(rows)
        (source.project(columns) if columns else source).insert_into(table)

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql, parameters).fetchall()

    def named_rows(self, sql: str) -> list[Row]:
        """Quicker than `table(sql).to_pylist()`, for which DuckDB binds the query twice."""
        result = self._connection.execute(sql)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def table(self, sql: str, parameters: Sequence[Any] = ()) -> pa.Table:
        return self._connection.sql(sql, params=parameters or None).to_arrow_table()

    def pieces(self, sql: str) -> Iterator[pa.Table]:
        """For more rows than should be held at once. Any other query ends it."""
        import pyarrow as pa

        yield from map(pa.table, self._connection.sql(sql).to_arrow_reader(_ROWS_IN_A_PIECE))

    def keys(self, sql: str) -> Keys:
        """The first column, which must be whole numbers."""
        import numpy as np

        return np.asarray(self.table(sql).column(0), dtype=np.int64)

    def current_rows(self, keys: Sequence[int] | Keys) -> list[Row]:
        """For a few keys, in their order. One query for several would read all that lies between them."""
        found = []
        for key in dict.fromkeys(map(int, keys)):
            known = self.cache.rows.get(key)
            rows = [known] if known else self.named_rows(f"FROM records WHERE key = {key}")
            self.cache.note_rows(rows)
            found += rows
        return found

    def bind(self, table: pa.Table | pa.RecordBatchReader) -> str:
        """A name under which SQL can read `table`, until `unbind`."""
        name = f"bound_{len(self._bound)}"
        self._connection.register(name, table)
        self._bound.append(name)
        return name

    def copy_of(self, sql: str) -> str:
        """A name for the rows of a query, until `unbind`. Planning it anew at each mention costs more."""
        name = f"copy_{self._copies}"
        self.execute(f"CREATE OR REPLACE TEMP TABLE {name} AS FROM {sql}")
        self._copies += 1
        return name

    def unbind(self) -> None:
        while self._copies:
            self._copies -= 1
            with suppress(duckdb.Error):  # after a failure, which is the error to report
                self.execute(f"DROP TABLE temp.copy_{self._copies}")
        while self._bound:
            self._connection.unregister(self._bound.pop())

    def among(self, column: str, numbers: Sequence[int] | Keys) -> str:
        """SQL that tests `column` against the numbers, in the form that is quickest for so many."""
        import pyarrow as pa

        if len(numbers) == 0:
            return "false"
        if len(numbers) == 1:
            return f"{column} = {int(numbers[0])}"
        if len(numbers) <= _LONGEST_INLINE_LIST:
            return f"{column} IN (SELECT unnest({[int(number) for number in numbers]}::BIGINT[]))"
        return f"{column} IN (FROM {self.bind(pa.table({'number': pa.array(numbers, pa.int64())}))})"

    def texts(self, texts: Sequence[str]) -> str:
        """A name for a table with the texts in its one column, `value`."""
        import pyarrow as pa

        from memstudio.core.model.columns import text_column

        return self.bind(pa.table({"value": text_column(texts)}))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._connection.begin()
        try:
            yield
        except BaseException:
            # A COMMIT here would return normally and save nothing.
            with suppress(duckdb.Error):
                self._connection.rollback()
            raise
        self._connection.commit()

    def close(self) -> None:
        self._bound.clear()
        self._copies = 0
        # A failed checkpoint loses nothing: the commits stay in the log, and the next open replays it.
        with suppress(duckdb.Error):
            self._connection.close()


def literal(value: str | bytes | int | None) -> str:
    """`value` as SQL. Unlike a parameter, it composes into fragments."""
    if value is None:
        return "NULL"
    if isinstance(value, str):
        text = require_unicode(value)
        # A NUL would end the statement.
        return f"decode({literal(text.encode())})" if "\0" in text else "'" + text.replace("'", "''") + "'"
    return f"unhex('{value.hex()}')" if isinstance(value, bytes) else str(value)
