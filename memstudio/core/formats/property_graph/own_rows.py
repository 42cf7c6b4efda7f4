"""A graph as flat rows, for the formats that have no nesting. `own_records` reads them back."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from memstudio.core.formats.property_graph.columns import OWN
from memstudio.core.model.graph import Entry, Graph
from memstudio.core.model.ids import alias_id
from memstudio.core.model.packed_entries import entries_at, texts_of
from memstudio.core.model.progress import Progress
from memstudio.core.model.times import format_time

Cells = dict[str, Any]

TIMES = ("created", "updated", "expires")
BODY_COLUMNS = {"entity": ("summary", "tier", "trust"), "observation": (), "relation": ("weight", "notes")}
EXACT = "exact_text"
"""Within the own fields: the true text of each cell that had to be written with escapes."""

_STATE = {
    "approval": str, "visibility": str, "author": str, "inference": bool,
    "created_utc": str, "updated_utc": str, "expires_utc": str, OWN: str,
}  # fmt: skip
COLUMNS: dict[str, dict[str, type]] = {
    "entity": {
        "id": str, "label": str, "type": str, "summary": str, "tier": str, "trust": float,
        "placeholder": bool, **_STATE,
    },
    "observation": {"entity": str, "entity_label": str, "note": str, "id": str, **_STATE},
    "relation": {
        "source": str, "target": str, "source_label": str, "relation": str, "target_label": str, "id": str,
        "weight": float, "notes": str, **_STATE,
    },
}  # fmt: skip

_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PROGRESS_ROWS = 4096


def escape_unprintable(text: str) -> str:
    """XML cannot hold these characters, and spreadsheets drop them. The escapes are also valid JSON."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def encode_json(value: Any) -> str:
    return escape_unprintable(json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":")))


class OwnRows:
    """Cells that would be empty are left out."""

    def __init__(self, graph: Graph, progress: Progress, *, escaping: bool) -> None:
        self._graph, self._progress, self._escaping = graph, progress, escaping
        self._done = 0
        self._total = len(graph.entities) + len(graph.observations) + len(graph.relations)
        self._names = texts_of(graph.entities)
        self._ids = {
            place: entity.id or alias_id(entity.text, None, place, entity.type)
            for place, entity in enumerate(graph.entities)
            if entity.role != "bookkeeping"
        }

    def entities(self) -> Iterator[Cells]:
        for record_id, entity in zip(
            self._ids.values(), entries_at(self._graph.entities, self._ids), strict=True
        ):
            cells = {"id": record_id, "label": entity.text, "type": entity.type}
            yield self._complete("entity", entity, cells | {"placeholder": entity.role == "placeholder"})

    def entities_with_observations(self) -> Iterator[Cells]:
        """For the formats that have only nodes and edges. A node holds its observations as JSON."""
        notes: defaultdict[str, list[Cells]] = defaultdict(list)
        for note in self.observations():
            note.pop("entity_label", None)
            notes[note.pop("entity")].append(note)
        for cells in self.entities():
            if own_notes := notes.pop(cells["id"], None):
                cells["observations"] = encode_json(own_notes)
            yield cells

    def observations(self) -> Iterator[Cells]:
        for note in self._graph.observations:
            if note.role == "claim" and note.subject in self._ids:
                cells = self._name_end("entity", note.subject) | {"note": note.text, "id": note.id}
                yield self._complete("observation", note, cells)

    def relations(self) -> Iterator[Cells]:
        for relation in self._graph.relations:
            if relation.role == "claim" and relation.subject in self._ids and relation.object in self._ids:
                ends = self._name_end("source", relation.subject) | self._name_end("target", relation.object)
                cells = ends | {"relation": relation.type, "id": relation.id}
                yield self._complete("relation", relation, cells)

    def _name_end(self, column: str, place: int) -> Cells:
        return {column: self._ids[place], f"{column}_label": self._names[place]}

    def _complete(self, kind: str, entry: Entry, cells: Cells) -> Cells:
        if not self._done % _PROGRESS_ROWS:
            self._progress("Writing", self._done, self._total)
        self._done += 1
        rest = dict(entry.body or {})
        cells |= {name: rest.pop(name) for name in BODY_COLUMNS[kind] if rest.get(name) not in (None, "")}
        cells |= {name: getattr(entry, name) for name in ("approval", "visibility", "author", "inference")}
        for name in TIMES:
            if (time := getattr(entry, name)) is not None:
                cells[f"{name}_utc"] = format_time(time)
        cells = {name: cell for name, cell in cells.items() if cell is not False and cell not in (None, "")}
        if self._escaping:
            for name, cell in cells.items():
                if isinstance(cell, str) and _UNPRINTABLE.search(cell):
                    rest.setdefault(EXACT, {})[name] = cell
                    cells[name] = escape_unprintable(cell)
        return cells | {OWN: encode_json(rest)}
