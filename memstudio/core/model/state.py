"""A whole workspace at one moment, apart from any store: what a snapshot holds and a diff compares."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pyarrow as pa

from memstudio.core.model.bodies import encode_body
from memstudio.core.model.graph import Entry, Graph
from memstudio.core.model.results import Head
from memstudio.core.model.rows import LIVE, VERSION, Content

_WORDS = [pa.field(name, pa.string()) for name in Content._fields]
RECORDS = pa.schema([*(field for field in VERSION if field.name not in ("seq", "content")), *_WORDS])
"""Versions with their words. `origin` and `reason` are the keys of notes."""
NOTES = pa.schema([pa.field("key", pa.int64()), *_WORDS])

_ENTRY_FIELDS = (
    "text", "type", "id", "role", "author", "created", "updated", "expires", "approval", "visibility",
    "inference", "subject", "object",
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
    """An entity that several of the graphs name is one record, as it is when they are imported."""
    entries: list[tuple[str, Entry]] = []
    keys: dict[str, int] = {}
    places: list[list[int]] = [[0] * len(graph.entities) for graph in graphs]
    for is_missing in (False, True):
        for graph, own in zip(graphs, places, strict=True):
            for place, entry in enumerate(graph.entities):
                if (entry.role == "placeholder") == is_missing:
                    identity = entry.id.lower() if entry.id else f"name:{entry.text}"
                    if identity not in keys:
                        entries.append(("entity", entry))
                        keys[identity] = len(entries)
                    own[place] = keys[identity]
    for graph, own in zip(graphs, places, strict=True):
        for kind, claims in (("observation", graph.observations), ("relation", graph.relations)):
            for entry in claims:
                subject, target = (None if end is None else own[end] for end in (entry.subject, entry.object))
                entries.append((kind, entry._replace(subject=subject, object=target)))
    columns = {name: [getattr(entry, name) for _, entry in entries] for name in _ENTRY_FIELDS} | {
        "key": list(range(1, len(entries) + 1)),
        "kind": [kind for kind, _ in entries],
        "status": [LIVE] * len(entries),
        "body": [encode_body(entry.body) for _, entry in entries],
    }
    arrays = [pa.array(columns.get(field.name, [None] * len(entries)), field.type) for field in RECORDS]
    return State(pa.table(arrays, schema=RECORDS), NOTES.empty_table(), is_partial=True)
