"""A whole workspace at one moment, apart from any store: what a snapshot holds and a diff compares."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pyarrow as pa

from memstudio.core.model.bodies import encode_body
from memstudio.core.model.graph import Graph
from memstudio.core.model.results import Head
from memstudio.core.model.rows import LIVE, VERSION, Content

_WORDS = [pa.field(name, pa.string()) for name in Content._fields]
RECORDS = pa.schema([*(field for field in VERSION if field.name not in ("seq", "content")), *_WORDS])
"""Versions with their words. `origin` and `reason` are the keys of notes."""
NOTES = pa.schema([pa.field("key", pa.int64()), *_WORDS])

_ENTRY_FIELDS = (
    "text", "type", "id", "role", "author", "created", "updated", "expires", "approval", "visibility",
    "inference",
)  # fmt: skip


@dataclass(frozen=True)
class State:
    records: pa.Table
    notes: pa.Table
    is_partial: bool = False
    """It was read from an ordinary file, which holds only claims and may leave their state unsaid."""


@dataclass(frozen=True)
class Snapshot:
    path: Path
    created: datetime
    created_by: str
    label: str
    scheduled: bool
    head: Head
    """The event that it shows. Kept elsewhere, it lets `audit verify` notice a history that was cut short."""
    entities: int
    observations: int
    relations: int

    @property
    def name(self) -> str:
        return self.path.stem


def state_of(graphs: list[Graph]) -> State:
    tables, first = [RECORDS.empty_table()], 1
    for graph in graphs:
        kinds = {"entity": graph.entities, "observation": graph.observations, "relation": graph.relations}
        entries = [entry for each in kinds.values() for entry in each]
        columns = {name: [getattr(entry, name) for entry in entries] for name in _ENTRY_FIELDS} | {
            "key": list(range(first, first + len(entries))),
            "kind": [kind for kind, each in kinds.items() for _ in each],
            "status": [LIVE] * len(entries),
            "subject": [None if entry.subject is None else first + entry.subject for entry in entries],
            "object": [None if entry.object is None else first + entry.object for entry in entries],
            "body": [encode_body(entry.body) for entry in entries],
        }
        arrays = [pa.array(columns.get(f.name, [None] * len(entries)), f.type) for f in RECORDS]
        tables.append(pa.table(arrays, schema=RECORDS))
        first += len(entries)
    return State(pa.concat_tables(tables), NOTES.empty_table(), is_partial=True)
