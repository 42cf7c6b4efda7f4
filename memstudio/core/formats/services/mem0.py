"""mem0: each memory is an observation of the user, agent or run that it is kept for."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from memstudio.core.formats.input_files import NoGraphError, hash_file
from memstudio.core.formats.memory_file.keys import CREATED, UPDATED, Members
from memstudio.core.formats.property_graph.raw_graph import RawGraph, Row
from memstudio.core.formats.services.export_file import ExportFile, body_of
from memstudio.core.model.graph import Entry, Graph, Limits
from memstudio.core.model.ontology import fold
from memstudio.core.model.progress import Progress
from memstudio.core.model.systems import sqlite_uri

_OWNERS = {"userid": "User", "agentid": "Agent", "appid": "App", "runid": "Run", "actorid": "User"}
_SHARED = ("user_id", "userId", "agent_id", "agentId")
_NOBODY = Entry("mem0 memories", "Memory")
_TEXT = ("memory", "newmemory", "newvalue")
_EVENT = ("event", "action")
_TABLES = ("history", "memory_history")
"""Of the Python library, and of the one for Node."""


def _classify(keys: set[str]) -> str | None:
    if "memoryid" in keys and not keys.isdisjoint(_TEXT[1:]):
        return "change"
    if "memory" in keys:
        return "memory"
    return "relation" if {"source", "relationship"} <= keys else None


def read_mem0(path: Path, *, limits: Limits, progress: Progress) -> Graph:
    return _build(ExportFile.read(path, "mem0", _classify, limits, progress, _SHARED))


def read_mem0_history(path: Path, *, limits: Limits, progress: Progress) -> Graph:
    file = ExportFile(RawGraph(path, "mem0", hash_file(path, limits), limits), progress)
    try:
        with closing(sqlite3.connect(f"{sqlite_uri(path.absolute())}?mode=ro", uri=True)) as database:
            database.text_factory = lambda raw: raw.decode(errors="replace")
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, min(limits.record_bytes, 2**31 - 1))
            tables = [
                name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            ]
            for table in filter(tables.__contains__, _TABLES):
                rows = database.execute(f"SELECT * FROM {table} ORDER BY rowid")
                names = [column[0] for column in rows.description]
                if _classify(set(map(fold, names))) == "change":
                    texts = (
                        [v.decode(errors="replace") if type(v) is bytes else v for v in row] for row in rows
                    )
                    file.records["change"] = [Row(dict(zip(names, row, strict=True)), 0) for row in texts]
            if "messages" in tables:
                file.unread["messages"] = database.execute("SELECT count(*) FROM messages").fetchone()[0]
    except sqlite3.Error as error:
        raise NoGraphError(f"{path}: this SQLite database cannot be read: {error}.") from None
    if "change" not in file.records:
        raise NoGraphError(
            f"{path}: this is an SQLite database, but not mem0's history.db. Export its tables as CSV."
        )
    return _build(file)


def _build(file: ExportFile) -> Graph:
    for row in [*_replay(file), *file.records.get("memory", ())]:
        _add_memory(file, row)
    for row in file.records.get("relation", ()):
        _add_relation(file, row, {})
    return file.finish()


def _replay(file: ExportFile) -> list[Row]:
    """The last wording of each memory that was not deleted. Not every row has a date, so order counts."""
    standing: dict[str, Row] = {}
    deleted = set()
    for row in _oldest_first(file.records.get("change", [])):
        members = Members(row.fields)
        key, event = members.take_word(("memoryid",)) or "", members.take_word(_EVENT) or ""
        for name in ("id", "oldmemory", "previousvalue", "isdeleted"):
            members.take((name,))
        if fold(event) == "delete":
            deleted.add(key)
            standing.pop(key, None)
        elif fold(event) != "none":
            deleted.discard(key)
            file.unread["earlier wordings"] += key in standing
            earlier = standing[key].fields if key in standing else {}
            standing[key] = Row(
                earlier | {k: v for k, v in members.rest.items() if v is not None} | {"id": key}, row.line
            )
    file.unread["deleted memories"] += len(deleted)
    return list(standing.values())


def _oldest_first(changes: list[Row]) -> Iterator[Row]:
    """The library for Node lists a memory's changes from the newest, and so ends with its addition."""
    by_memory: dict[str | None, list[Row]] = {}
    for row in changes:
        by_memory.setdefault(Members(row.fields).take_word(("memoryid",)), []).append(row)
    for rows in by_memory.values():
        first, last = (fold(Members(row.fields).take_word(_EVENT) or "") for row in (rows[0], rows[-1]))
        yield from reversed(rows) if last == "add" != first else rows


def _add_memory(file: ExportFile, row: Row) -> None:
    members, line = Members(row.fields), row.line or None
    if fold(members.take_word(("event",)) or "") == "delete":
        file.unread["deleted memories"] += 1
        return
    if not (text := (members.take_word(_TEXT) or "").strip()):
        file.raw.leave_out(row, "This memory has no text.")
        return
    # Lazily, so that the ids after the first stay as fields.
    owners = (
        Entry(name, word)
        for key, word in _OWNERS.items()
        if (name := (members.take_word((key,)) or "").strip())
    )
    owner = next(owners, _NOBODY)
    if (memory_id := members.take(("id",))) is not None:
        members.rest["memory_id"] = memory_id
    for derived in ("hash", "score", "structuredattributes"):
        members.take((derived,))
    created, updated, expires = (
        file.take_time(row, members, keys) for keys in (CREATED, UPDATED, ("expirationdate",))
    )
    entities, relations = (_take_objects(members, key) for key in ("entities", "relations"))
    note = Entry(text, line=line, body=body_of(members), created=created, updated=updated, expires=expires)
    file.builder.add_entity(owner._replace(line=line), [note])
    names = {}
    for each in map(Members, entities):
        if name := (each.take_word(("name",)) or "").strip():
            names[each.take_word(("id",)) or name] = name
            file.builder.add_entity(Entry(name, each.take_word(("type",)) or "", line=line), [])
    for relation in relations:
        _add_relation(file, Row(relation, row.line), names)


def _take_objects(members: Members, key: str) -> list[dict[str, object]]:
    value = members.rest.get(members.find((key,)) or "")
    is_list = isinstance(value, list) and all(isinstance(item, dict) for item in value)
    return members.take((key,)) if is_list else []


def _add_relation(file: ExportFile, row: Row, names: dict[str, str]) -> None:
    members = Members(row.fields)
    spellings = (("source",), ("relationship",), ("target", "destination"))
    source, verb, target = ((members.take_word(keys) or "").strip() for keys in spellings)
    if not (source and verb and target):
        file.raw.leave_out(row, "This relation lacks its source, its relationship or its target.")
        return
    ends = [names.get(end, end) for end in (source, target)]
    for name, keys in zip(ends, (("sourcetype",), ("targettype", "destinationtype")), strict=True):
        file.builder.add_entity(Entry(name, members.take_word(keys) or "", line=row.line), [])
    file.builder.add_relation(ends[0], ends[1], Entry("", verb, line=row.line, body=body_of(members)))
