"""Spares tests the work that DuckDB would repeat for every new workspace.

Starting DuckDB costs as much as ten queries, and a first write starts it three times: to plan against an
empty database, to make the file, and to open it. Here the first two happen once, and a query is
bound once. Child processes, and tests marked `as_shipped`, get none of this.
"""

import shutil

import duckdb

from memstudio.core.store import database, schema
from memstudio.core.store.session import Session


def _table_bound_once(session, sql, parameters=()):
    """It copies the rows once more instead, which costs less only while they are few."""
    return session._connection.execute(sql, parameters).to_arrow_table()


class ThriftyEngine:
    def __init__(self, folder):
        # Tables this small leave a second thread nothing to do but to wake up.
        self._config = database._CONFIG | {"threads": 1}
        self._blank = folder / "blank.memdb"
        database.create(self._blank, folder)
        self._empty = duckdb.connect(config=self._config)
        self._empty.execute(schema.CREATE_TABLES)

    def install(self, monkeypatch):
        monkeypatch.setattr(database, "_CONFIG", self._config)
        monkeypatch.setattr(database, "create", self._create)
        monkeypatch.setattr(database, "open_empty", self._open_empty)
        monkeypatch.setattr(Session, "table", _table_bound_once)

    def close(self):
        """Sessions shared the empty database, which is sound only if none of them wrote to it."""
        with self._empty:
            tables = self._empty.execute("SELECT table_name FROM duckdb_tables() WHERE estimated_size > 0")
            assert tables.fetchall() == [("memstudio",)]

    def _create(self, path, scratch):
        database.move_into_place(shutil.copyfile(self._blank, scratch / "new.memdb"), path)

    def _open_empty(self):
        return Session(self._empty.cursor())
