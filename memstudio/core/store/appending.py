"""Adding events to the file, with their rows and the state that they leave, in one transaction."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from memstudio.core.model.actors import is_person
from memstudio.core.model.rows import EventRows
from memstudio.core.model.vocabulary import CITING_KINDS
from memstudio.core.store.boundaries import BOUNDARY_KINDS
from memstudio.core.store.row_cache import Row, RowCache
from memstudio.core.store.schema import id_code
from memstudio.core.store.session import Session, Tip, literal

# Handing DuckDB an Arrow table costs about as much as inserting or updating so many rows in plain SQL.
_FEW_NEW_ROWS, _FEW_ROWS, _FEW_BYTES = 2, 6, 4_000
_ROW_GROUP = 122_880


def append(
    session: Session,
    rows: EventRows,
    created: pa.Table,
    changed: pa.Table,
    columns: Sequence[str],
    tip: Tip,
    confirm: Callable[[], None] = lambda: None,
) -> None:
    """`created` and `changed` are the records as the events leave them, and `columns` those that change.

    If `confirm` raises, just before the commit, nothing is saved.
    """
    cache = session.cache
    _forget_what_changes(cache, rows, created, changed, columns)
    with session.transaction():
        for table, new in (*rows._asdict().items(), ("records", created)):
            session.give_way()
            _insert(session, table, new)
        _update_records(session, changed.select(["key", *columns]))
        session.give_way()
        confirm()
    if len(changed) <= _FEW_ROWS:
        cache.note_rows(changed.to_pylist())
    cache.note_events(session.tip.seq, session.tip.hash, rows)
    session.tip = tip


def _forget_what_changes(
    cache: RowCache, rows: EventRows, created: pa.Table, changed: pa.Table, columns: Sequence[str]
) -> None:
    kinds = {*rows.versions["kind"].unique().to_pylist()}
    cache.forget(changed["key"])
    if not kinds.isdisjoint(CITING_KINDS):
        cache.has_citations = True
    if rows.contents["salt"].null_count:
        cache.withheld = None
    if "setting" in kinds:
        cache.settings = None
    sets_a_wall = "permeability" in columns or created["permeability"].null_count < len(created)
    if sets_a_wall or not kinds.isdisjoint(BOUNDARY_KINDS):
        cache.boundaries = None
    if cache.corrections and (
        "supersession" in kinds
        or (rows.contents and any(map(is_person, rows.events["actor"].to_pylist())))
        or np.isin(changed["key"], cache.corrections[0]).any()
    ):
        cache.corrections = None


def _insert(session: Session, table: str, rows: pa.Table) -> None:
    has_words = table == "contents"
    if len(rows) > _FEW_NEW_ROWS or (has_words and rows.nbytes > _FEW_BYTES):
        session.insert(table, _in_row_groups(rows), f"*, {id_code('id')}" if has_words else "")
    elif len(rows):
        values = (
            f"({_literals(row)}, {id_code(literal(row['id']))})" if has_words else f"({_literals(row)})"
            for row in rows.to_pylist()
        )
        session.execute(f"INSERT INTO {table} VALUES {', '.join(values)}")


def _in_row_groups(rows: pa.Table) -> pa.Table | pa.RecordBatchReader:
    """DuckDB stores a batch of a row group's size as it comes, and copies smaller ones together first."""
    if len(rows) <= _ROW_GROUP:
        return rows
    groups = (rows.slice(start, _ROW_GROUP).combine_chunks() for start in range(0, len(rows), _ROW_GROUP))
    batches = (batch for group in groups for batch in group.to_batches())
    return pa.RecordBatchReader.from_batches(rows.schema, batches)


def _literals(row: Row) -> str:
    return ", ".join(map(literal, row.values()))


def _update_records(session: Session, rows: pa.Table) -> None:
    """Sets only the columns that differ, since DuckDB rewrites every column that an update names."""
    columns = rows.column_names[1:]
    if len(rows) > _FEW_ROWS:
        assignments = ", ".join(f"{name} = new.{name}" for name in columns)
        session.execute(
            f"UPDATE records SET {assignments} FROM {session.bind(rows)} new WHERE records.key = new.key"
        )
        return
    alike: dict[str, list[str]] = {}
    for row in rows.to_pylist():
        assignments = ", ".join(f"{name} = {literal(row[name])}" for name in columns)
        alike.setdefault(assignments, []).append(f"key = {row['key']}")
    for assignments, keys in alike.items():
        session.execute(f"UPDATE records SET {assignments} WHERE {' OR '.join(keys)}")
