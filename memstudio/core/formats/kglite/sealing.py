"""A dataset's envelopes, sealed anew under another version.

Parts keep their items, so an untouched part keeps its hash. Only one that has outgrown the split size is cut.
"""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from memstudio.core.formats.kglite.dataset import Dataset
from memstudio.core.formats.kglite.envelope import Envelope
from memstudio.core.formats.kglite.files import Location
from memstudio.core.formats.kglite.layout import (
    ARRAYS,
    CHUNK_OF_ARRAY,
    CHUNK_TYPES,
    PART_CHARACTERS,
    chunk_id,
    file_name,
)
from memstudio.core.formats.kglite.sharding import Payload, hash_text, reassemble, shard
from memstudio.core.model.canonical import canonical_json, canonical_sha256
from memstudio.core.model.progress import Progress

Document = dict[str, Any]


class Sealed(NamedTuple):
    file: str
    source: Envelope
    document: Document


class Sealer:
    """For a dataset whose files could all be read, and whose chunks are whole."""

    def __init__(
        self, dataset: Dataset, documents: dict[Location, Document], version: str, progress: Progress
    ) -> None:
        self._dataset = dataset
        self._documents = documents
        self._version = version
        self._progress = progress
        self._wholes: dict[str, str] = {}
        self._first_files: dict[str, str] = {}
        self.counts: Counter[str] = Counter()

    def seal(self) -> list[Sealed]:
        """The index comes first."""
        kinds = [kind for kind in CHUNK_TYPES if kind != "index" and kind in self._dataset.chunks]
        chunks = [sealed for kind in kinds for sealed in self._seal_chunk(kind)]
        return [*self._wrap("index", [(self._parts("index")[0], self._renew_index())]), *chunks]

    def _parts(self, kind: str) -> list[Envelope]:
        return sorted(self._dataset.chunks[kind].envelopes, key=lambda envelope: envelope.part or 1)

    def _payloads(self, kind: str) -> list[Payload]:
        return [self._documents[part.location]["payload"] for part in self._parts(kind)]

    def _seal_chunk(self, kind: str) -> Iterator[Sealed]:
        payloads = self._payloads(kind)
        if kind == "meta":
            payloads = [self._renew_meta(payload) for payload in payloads]
        spread = _spread_lists(payloads, kind)
        pieces = [
            (source, piece)
            for source, payload in zip(self._parts(kind), payloads, strict=True)
            for piece in _split(source, payload, kind, spread)
        ]
        self._wholes[kind] = hash_text(reassemble(kind, lambda: (piece for _, piece in pieces))).canonical
        self._first_files[kind] = file_name(self._dataset.set_id, kind, 1, len(pieces))
        for array in ARRAYS[kind]:
            self.counts[array] = sum(len(payload.get(array, ())) for payload in payloads)
        return self._wrap(kind, pieces)

    def _wrap(self, kind: str, pieces: list[tuple[Envelope, Payload]]) -> Iterator[Sealed]:
        documents = [self._documents[part.location] for part in self._parts(kind)]
        shared = {key: value for document in documents for key, value in document.items()} | {
            "set_version": self._version,
            "chunk_id": self._chunk_id(kind),
            "updated": max(document["updated"] for document in documents),
            "total_parts": len(pieces),
        }
        for number, (source, payload) in enumerate(pieces, 1):
            self._progress(f"Sealing the {kind} chunk", number, len(pieces))
            own = {"part": number, "payload": payload, "content_sha256": canonical_sha256(payload)}
            yield Sealed(file_name(self._dataset.set_id, kind, number, len(pieces)), source, shared | own)

    def _chunk_id(self, kind: str) -> str:
        return chunk_id(self._dataset.set_id, self._version, kind)

    def _renew_meta(self, payload: Payload) -> Payload:
        if isinstance(meta := payload.get("meta"), dict):
            return payload | {"meta": self._renew_meta(meta)}
        names_version = payload.get("version") == self._dataset.set_version
        return payload | {"version": self._version} if names_version else payload

    def _renew_index(self) -> Payload:
        index: Payload = json.loads("".join(reassemble("index", lambda: self._payloads("index"))))
        unlisted = [kind for kind in self._wholes if kind not in self._dataset.listed]
        entries = index["chunks"] + [{"chunk_id": self._chunk_id(kind), "kind": kind} for kind in unlisted]
        counts = index.get("counts") or {}
        counts |= {key: self.counts[key] for key in CHUNK_OF_ARRAY if key in counts or self.counts[key]}
        return index | {"chunks": [self._renew_entry(entry) for entry in entries], "counts": counts}

    def _renew_entry(self, entry: dict[str, Any]) -> dict[str, Any]:
        """It stays in the dialect that it was written in."""
        kind = entry["chunk_id"].rpartition(":")[2]
        fresh = {"chunk_id": self._chunk_id(kind), "kind": kind, "chunk_type": kind}
        if kind == "index":
            fresh["path"] = file_name(self._dataset.set_id, kind, 1, 1)
        else:
            digest = self._wholes[kind]
            fresh |= {"sha256": digest, "content_sha256": digest, "path": self._first_files[kind]}
            entry = entry if "content_sha256" in entry else entry | {"sha256": digest}
        return {key: fresh.get(key, value) for key, value in entry.items()}


def _spread_lists(payloads: list[Payload], kind: str) -> set[str]:
    """The other arrays that differ between parts. A reader joins those, so a split must not repeat them."""
    spellings: dict[str, set[str]] = {}
    for payload in payloads:
        for key, value in payload.items():
            if key not in ARRAYS[kind] and isinstance(value, list):
                spellings.setdefault(key, set()).add(canonical_json(value))
    return {key for key, seen in spellings.items() if len(seen) > 1}


def _split(source: Envelope, payload: Payload, kind: str, spread: set[str]) -> list[Payload]:
    if all(fault.code != "oversized_part" for fault in source.warnings):
        return [payload]
    arrays = {key: payload[key] for key in (*ARRAYS[kind], *sorted(spread)) if key in payload}
    repeated = {key: value for key, value in payload.items() if key not in arrays}
    if len(canonical_json(repeated)) > PART_CHARACTERS:
        return [payload]  # every piece would be too large as well
    return [part.payload for part in shard(arrays, repeated)]
