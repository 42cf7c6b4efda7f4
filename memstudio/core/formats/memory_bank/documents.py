"""Renders a graph as a memory bank's JSON documents. The same graph always gives the same bytes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count, islice, starmap

import orjson

from memstudio.core.formats.kglite.writer import Records
from memstudio.core.formats.memory_file.keys import OBSERVATION_DETAILS
from memstudio.core.formats.standard_records import write_observation
from memstudio.core.formats.standard_schema import Record
from memstudio.core.model.canonical import canonical_json, canonical_sha256, indented_json
from memstudio.core.model.graph import Entry
from memstudio.core.model.ids import ALIAS_PREFIX
from memstudio.core.model.packed_entries import entries_at, fields_of
from memstudio.core.model.vocabulary import Kind
from memstudio.core.text.file_paths import index_paths, segments_of

_RESTRICTED = {"visibility": "restricted"}
_BATCH = 1000


class Documents:
    """Each comes in pieces, so that none is ever held whole."""

    def __init__(self, records: Records, set_id: str, set_version: str) -> None:
        self._records, self._graph, self._ids = records, records.graph, records.ids
        every = enumerate(fields_of(self._graph.entities, "text", "role"))
        written = {index: fields for index, fields in every if index in self._ids}
        self._uses = Counter(text for text, _ in written.values())
        self._names = self._name_distinctly(written)
        self.heading = {"set_id": set_id, "set_version": set_version, "updated_utc": records.updated}

    def records(self) -> Iterator[tuple[Kind, Record]]:
        """As the log has them: each with an id, so that a later line can supersede or withdraw it."""
        for index, entry, notes in self._records.with_notes(self._ids):
            yield "entity", self._records.entity(index, entry)
            for note in notes:
                yield (
                    "observation",
                    _with_id(write_observation(note) | {"entity": self._ids[index]}, "entity"),
                )
        for record in self._records.relations():
            yield "relation", _with_id(record, "from", "to", "rel", "original_rel")

    def snapshot(self) -> Iterator[bytes]:
        return self._render(entities=self._records.entities(self._ids), relations=self._records.relations())

    def flat_entities(self) -> Iterator[bytes]:
        entities = self._records.with_notes(self._ids)
        return self._render(entities=filter(None, starmap(self._flatten_entity, entities)))

    def flat_relations(self) -> Iterator[bytes]:
        relations = entries_at(self._graph.relations, self._records.members["edges"])
        return self._render(relations=map(self._flatten_relation, relations))

    def path_index(self) -> Iterator[bytes]:
        return self._render(
            entries=(
                {
                    "path": path,
                    "segments": segments_of(path),
                    "entities": sorted(self._names[n] for n in owners),
                }
                for path, owners in index_paths(self._graph).items()
            )
        )

    def _name_distinctly(self, entities: dict[int, tuple[str, ...]]) -> dict[int | None, str]:
        """The flat store goes by names: a second “Plum” is “Plum (2)”, and a placeholder of it is its id."""
        names: dict[int | None, str] = {}
        numbers: dict[str, Iterator[int]] = {}
        for index, (text, role) in entities.items():
            name = text
            if self._uses[name] > 1 and role != "claim":
                name = self._ids[index]
            elif name in numbers:
                while name in self._uses:
                    name = f"{text} ({next(numbers[text])})"
            elif self._uses[name] > 1:
                numbers[name] = count(2)
            names[index] = name
        return names

    def _flatten_entity(self, index: int, entry: Entry, notes: list[Entry]) -> Record | None:
        """Types and verbs stay as written: the standard's own tools find records by them."""
        if entry.role != "claim":
            return None
        record: Record = {
            "name": self._names[index],
            "type": entry.type,
            "observations": [n.text for n in notes],
        }
        if self._uses[entry.text] > 1:
            record |= {"id": self._ids[index], "original_name": entry.text}
        if details := {note.text: _RESTRICTED for note in notes if note.visibility == "restricted"}:
            record[OBSERVATION_DETAILS] = details
        return record | _RESTRICTED if entry.visibility == "restricted" else record

    def _flatten_relation(self, entry: Entry) -> Record:
        record = {
            "from": self._names[entry.subject],
            "to": self._names[entry.object],
            "relationType": entry.type,
        }
        return record | _RESTRICTED if entry.visibility == "restricted" else record

    def _render(self, **arrays: Iterable[Record]) -> Iterator[bytes]:
        """The bytes of `indented_json`. The arrays' keys sort before the heading's."""
        yield b"{"
        for key, array in sorted(arrays.items()):
            yield f'\n  "{key}": ['.encode()
            items, comma = iter(array), b""
            while batch := list(islice(items, _BATCH)):
                self._records.report()
                yield comma + indented_json(batch)[1:-2].replace(b"\n", b"\n  ")
                comma = b","
            yield b"\n  ]," if comma else b"],"
        yield indented_json(self.heading)[1:] + b"\n"


def render_line(record: Record) -> bytes:
    try:
        return orjson.dumps(record, option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE)
    except orjson.JSONEncodeError:
        return canonical_json(record).encode() + b"\n"


def _with_id(record: Record, *identifying: str) -> Record:
    if "id" not in record:
        record["id"] = ALIAS_PREFIX + canonical_sha256([record.get(key) for key in (*identifying, "note")])
    return record
