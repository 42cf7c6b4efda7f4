"""The records that an import may meet, found by id or by anything that they ever said."""

from collections.abc import Hashable
from itertools import groupby
from operator import attrgetter

from memstudio.core.model.bodies import decode_body, source_of
from memstudio.core.model.graph import Entry
from memstudio.core.model.rows import LIVE, VOID
from memstudio.core.store.matching import Precedents, Wording


class KnownRecords:
    def __init__(self, known: Precedents) -> None:
        self._records: dict[Hashable, list[Wording]] = {}
        columns = (column.to_pylist() for column in known.wordings.columns)
        wordings = map(Wording._make, zip(*columns, strict=True))
        records = [list(group) for _, group in groupby(wordings, attrgetter("key"))]
        # Later ones overwrite, so: retired before live, earlier wordings before current, newest first.
        records.sort(key=lambda record: (record[0].status == LIVE, -record[0].key))
        for current in (False, True):
            for record in records:
                if record[0].status == LIVE or not current:
                    for wording in record[:1] if current else record:
                        self._add(wording, record, known.origins)

    def __bool__(self) -> bool:
        return bool(self._records)

    def find(self, kind: str, entry: Entry, identity: Hashable) -> list[Wording] | None:
        if not entry.id:
            return self._records.get(identity)
        if by_id := self._records.get(entry.id.lower()):
            return by_id
        if kind != "entity":
            return self._records.get(identity)
        source = (entry.body or {}).get("source") or {}
        return self._records.get((entry.text, source.get("path"), source.get("line"), entry.type))

    def _add(self, wording: Wording, record: list[Wording], origins: dict[int, str]) -> None:
        self._records[wording.id.lower()] = record
        if wording.status == VOID or wording.role == "bookkeeping":
            return
        if wording.kind != "entity":
            self._records[(wording.subject, wording.object), wording.text, wording.type] = record
            return
        self._records[(wording.text,)] = record
        origin = {"path": origins[wording.origin]} if wording.origin else None
        source = source_of(decode_body(wording.body), origin, wording.line)
        if source.get("path"):
            self._records[wording.text, source["path"], source.get("line"), wording.type] = record
