"""A graph as the files of a dataset. The same graph always gives the same bytes."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from tempfile import SpooledTemporaryFile

import orjson

from memstudio.core.formats.kglite.layout import ARRAYS, CHUNK_OF_ARRAY, check_name, chunk_id, file_name
from memstudio.core.formats.kglite.sharding import (
    END_OF_PART,
    Payload,
    RunningHash,
    group_with_room,
    hash_text,
    reassemble,
    shard,
)
from memstudio.core.formats.standard_records import id_of, write_entity, write_observation, write_relation
from memstudio.core.formats.standard_schema import Record
from memstudio.core.model.canonical import canonical_bytes, indented_json
from memstudio.core.model.graph import Entry, Graph
from memstudio.core.model.ontology import VERBS, Ontology
from memstudio.core.model.packed_entries import entries_at, fields_of
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.retrieval_policy import DEFAULT_RETRIEVAL_POLICY
from memstudio.core.model.times import format_time

SCHEMA_VERSION = "2025-09-25"
SOURCE = "memstudio"
POLICY_IN_HEADER = "chosen_retrieval_policy"
"""The key of `Graph.header` under which a graph brings its own retrieval policy."""

_SPOOL_BYTES = 64 * 1024**2
_PROGRESS_STEP = 500

File = tuple[str, bytes]


def render_dataset(
    graph: Graph,
    *,
    set_id: str,
    set_version: str,
    ontology: Ontology,
    updated: str | None = None,
    progress: Progress = silent,
) -> Iterator[File]:
    """Each file as its relative path and its bytes, the index last. `updated` pins the dataset's time."""
    check_name("set id", set_id)
    check_name("set version", set_version)

    def files() -> Iterator[File]:
        yield from render_records(Records(graph, ontology, updated, progress), set_id, set_version)

    return files()


def render_records(records: "Records", set_id: str, version: str) -> Iterator[File]:
    envelopes = _Envelopes(set_id, version, records.updated, records.report)
    repeated_keys: dict[str, Payload] = {
        "meta": {"meta": {"subject": set_id, "version": version}},
        "axes_dimensions": {},
        "subfactors": {},
        "signals": {},
        # Every verb, used or not: the first use of one must not change the earlier parts.
        "edges": {"relation_ontology": sorted(VERBS)},
        "retrieval_policy": records.graph.header.get(POLICY_IN_HEADER, DEFAULT_RETRIEVAL_POLICY),
    }
    listed = []
    for kind, repeated in repeated_keys.items():
        arrays = {array: records.write(array) for array in ARRAYS[kind]}
        whole = yield from envelopes.render(kind, arrays, repeated)
        listed.append({"chunk_id": chunk_id(set_id, version, kind), "sha256": whole, "kind": kind})
    counts = {array: len(members) for array, members in records.members.items()}
    index = {"schema_version": SCHEMA_VERSION, "chunks": listed, "counts": counts}
    yield from envelopes.render("index", {}, index)


class Records:
    """Where the graph's claims go in the arrays. Each becomes JSON only when its turn comes."""

    def __init__(self, graph: Graph, ontology: Ontology, updated: str | None, progress: Progress) -> None:
        self.graph = graph
        self._ontology = ontology
        self._progress = progress
        self.ids: dict[int, str] = {}
        """Of the entities that are written, by their places in the graph."""
        self.observations: dict[int, list[int]] = defaultdict(list)
        self.members: dict[str, list[int]] = {array: [] for array in CHUNK_OF_ARRAY}
        self.newest = max(self._sort_claims(), default=0)
        self.updated, self._is_pinned = updated or format_time(self.newest), bool(updated)
        self._total = sum(map(len, self.members.values()))
        self._done = 0

    def _sort_claims(self) -> Iterator[int]:
        """Notes the place of each claim that is written, and yields its time."""
        graph, ids = self.graph, self.ids
        for index, entry in enumerate(graph.entities):
            if entry.role != "bookkeeping":
                ids[index] = id_of(entry)
                self.members[(entry.body or {}).get("branch", "signals")].append(index)
                yield entry.updated or entry.created or 0
        notes = fields_of(graph.observations, "role", "subject", "updated", "created")
        for index, (role, subject, updated, created) in enumerate(notes):
            if role != "bookkeeping" and subject in ids:
                self.observations[subject].append(index)
                yield updated or created or 0
        relations = fields_of(graph.relations, "role", "subject", "object", "updated", "created")
        for index, (role, subject, target, updated, created) in enumerate(relations):
            if role != "bookkeeping" and subject in ids and target in ids:
                self.members["edges"].append(index)
                yield updated or created or 0

    def write(self, array: str) -> Iterator[Record]:
        is_roomy = self._is_pinned and array == "signals"
        groups = self._group_signals() if is_roomy else [self.members[array]]
        records = self.relations() if array == "edges" else self.entities([*chain.from_iterable(groups)])
        for group in groups:
            yield END_OF_PART
            for record in islice(records, len(group)):
                self._done += 1
                if self._done % _PROGRESS_STEP == 0:
                    self.report()
                yield record

    def _group_signals(self) -> list[list[int]]:
        """Whoever pins the time wants small diffs, so the parts keep room for later observations."""
        sizes, growth = {}, []
        for index, entry, notes in self.with_notes(self.members["signals"]):
            if index % _PROGRESS_STEP == 0:
                self.report()
            sizes[index] = _size_of(self.entity(index, entry)) + len(',"observations":[],')
            for place, note in zip(self.observations.get(index, ()), notes, strict=True):
                size = _size_of(write_observation(note)) + 1
                if (note.created or 0) <= (entry.created or 0):
                    sizes[index] += size
                else:
                    growth.append((place, index, size))
        return group_with_room(sizes, (step[1:] for step in sorted(growth)))

    def with_notes(self, places: Collection[int]) -> Iterator[tuple[int, Entry, list[Entry]]]:
        """Each of those entities with its place and its observations."""
        held = self.observations.get
        notes = entries_at(self.graph.observations, chain.from_iterable(held(index, ()) for index in places))
        for index, entry in zip(places, entries_at(self.graph.entities, places), strict=True):
            yield index, entry, list(islice(notes, len(held(index, ()))))

    def entity(self, index: int, entry: Entry) -> Record:
        record = write_entity(entry, self._ontology)
        record["id"] = self.ids[index]
        return record

    def entities(self, places: Collection[int]) -> Iterator[Record]:
        """With their observations."""
        for index, entry, notes in self.with_notes(places):
            record = self.entity(index, entry)
            if notes:
                record["observations"] = list(map(write_observation, notes))
            yield record

    def relations(self) -> Iterator[Record]:
        ids = self.ids
        for entry in entries_at(self.graph.relations, self.members["edges"]):
            yield write_relation(entry, ids[entry.subject or 0], ids[entry.object or 0], self._ontology)

    def report(self) -> None:
        self._progress("Writing the dataset", self._done, self._total)


def _size_of(record: Record) -> int:
    return len(canonical_bytes(record).decode())


@dataclass(frozen=True)
class _Envelopes:
    set_id: str
    set_version: str
    updated: str
    report: Callable[[], None]

    def render(
        self, chunk_type: str, arrays: Mapping[str, Iterable[Record]], repeated: Payload
    ) -> Generator[File, None, str]:
        """Yields one chunk's files, and returns the hash of its whole payload."""
        running = RunningHash(chunk_type)
        parts: list[tuple[str, int]] = []
        # Every envelope states how many parts there are, so the payloads wait until that is known.
        with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
            for part in shard(arrays, repeated):
                parts.append(
                    (hashlib.sha256(part.canonical).hexdigest(), spool.write(indented_json(part.payload)))
                )
                running.add(len(parts), part)

            def read_back() -> Iterator[bytes]:
                spool.seek(0)
                return (spool.read(size) for _, size in parts)

            for number, ((digest, _), payload) in enumerate(zip(parts, read_back(), strict=True), 1):
                self.report()
                yield self._seal(chunk_type, payload, digest, number, len(parts))
            return (
                running.result()
                or hash_text(reassemble(chunk_type, lambda: map(json.loads, read_back()))).canonical
            )

    def _seal(self, chunk_type: str, payload: bytes, digest: str, part: int, total_parts: int) -> File:
        envelope = {
            "set_id": self.set_id,
            "set_version": self.set_version,
            "chunk_type": chunk_type,
            "chunk_id": chunk_id(self.set_id, self.set_version, chunk_type),
            "scope": f"project:{self.set_id}",
            "updated": self.updated,
            "source": SOURCE,
            "content_sha256": digest,
            "part": part,
            "total_parts": total_parts,
            "tags": ["kg-lite", chunk_type],
            "payload": orjson.Fragment(payload.replace(b"\n", b"\n  ")),
        }
        return file_name(self.set_id, chunk_type, part, total_parts), indented_json(envelope) + b"\n"
