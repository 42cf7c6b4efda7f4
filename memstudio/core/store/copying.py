"""Copying a workspace into a new file, row by row, so that no free block of the old one comes along."""

from collections.abc import Mapping
from pathlib import Path

from memstudio.core.store import database
from memstudio.core.store.session import Session, literal


def copy_tables(session: Session, draft: Path, instead: Mapping[str, str] | None = None) -> None:
    """Leaves a closed workspace at `draft`. `instead` gives, by table, SQL for the rows that it gets.

    Copying the file itself would make this process lose its lock on it.
    """
    database.discard(draft)
    tables = session.rows(
        "SELECT table_name FROM duckdb_tables() WHERE database_name = current_database() ORDER BY table_oid"
    )
    session.execute(f"ATTACH {literal(str(draft))} AS memstudio_copy (READ_WRITE, STORAGE_VERSION 'v1.4.0')")
    try:
        database.keep_private(draft)
        for (table,) in tables:
            name = '"' + table.replace('"', '""') + '"'
            rows = (instead or {}).get(table, f"main.{name}")
            session.execute(f"CREATE TABLE memstudio_copy.{name} AS FROM {rows}")
        session.execute("CHECKPOINT memstudio_copy")
    finally:
        session.execute("DETACH memstudio_copy")
