"""The records that an import may meet, found by id or by anything that they ever said."""

from collections.abc import Collection, Hashable, Mapping
from itertools import groupby
from operator import attrgetter

from memstudio.core.features.importing.reads import ExistingRecords, PastWording
from memstudio.core.model.bodies import decode_body, other_names_in, source_of
from memstudio.core.model.graph import Entry
from memstudio.core.model.ids import ALIAS_PREFIX
from memstudio.core.model.rows import LIVE, RETIRED, VOID

_MERGED_AWAY = PastWording._make([None] * len(PastWording._fields))._replace(
    key=0, kind="relation", status=RETIRED
)
"""Stands for a relation between two entities that have become one. The merge would have retired it."""


class KnownRecords:
    def __init__(
        self, known: ExistingRecords, hidden: Collection[int], ranks: Mapping[int, tuple[bool, int]]
    ) -> None:
        """The `hidden` entities are as good as absent. Of namesakes, the one with the highest rank is met."""
        self._records: dict[Hashable, list[PastWording]] = {}
        columns = (column.to_pylist() for column in known.wordings.columns)
        wordings = map(PastWording._make, zip(*columns, strict=True))
        records = [list(group) for key, group in groupby(wordings, attrgetter("key")) if key not in hidden]
        # Later ones overwrite, so: retired before live, earlier wordings before current, newest first.
        records.sort(
            key=lambda record: (
                record[0].status == LIVE,
                ranks.get(record[0].key, (False, 0)),
                -record[0].key,
            )
        )
        for current in (False, True):
            for record in records:
                if record[0].status == LIVE or not current:
                    for wording in record[:1] if current else record:
                        self._add(wording, record, known.origins)

        self._survivors: set[int] = set()
        self._inherit_from_namesakes(records)
        self._follow_merges(records)

    def has_live_entity(self, name: str) -> bool:
        record = self._records.get((name,))
        return bool(record and record[0].status == LIVE and record[0].text == name)

    def __bool__(self) -> bool:
        return bool(self._records)

    def find(self, kind: str, entry: Entry, identity: Hashable) -> list[PastWording] | None:
        found = self._find(kind, entry, identity)
        if found is None and kind == "relation" and self._survivors and isinstance(identity, tuple):
            start, end = identity[0]
            if start == end and start in self._survivors and entry.subject != entry.object:
                return [_MERGED_AWAY._replace(id=entry.id or "")]
        return found

    def _find(self, kind: str, entry: Entry, identity: Hashable) -> list[PastWording] | None:
        if not entry.id:
            return self._records.get(identity)
        if by_id := self._records.get(entry.id.lower()):
            return by_id
        if kind != "entity":
            return self._records.get(identity)
        source = (entry.body or {}).get("source") or {}
        if by_place := self._records.get((entry.text, source.get("path"), source.get("line"), entry.type)):
            return by_place
        by_name = self._records.get((entry.text,))
        if not by_name or by_name[0].role != "placeholder":
            return None
        # Both ids were derived from a file's own, so this end is missing from another file.
        return (
            None if entry.id.startswith(ALIAS_PREFIX) and by_name[0].id.startswith(ALIAS_PREFIX) else by_name
        )

    def _inherit_from_namesakes(self, records: list[list[PastWording]]) -> None:
        """What was retired with an entity stays retired when a new entity takes its name."""
        heirs: dict[int | None, int] = {
            record[0].key: self._records[(record[0].text,)][0].key
            for record in records
            if record[0].kind == "entity" and record[0].status == RETIRED and record[0].role != "bookkeeping"
        }
        for record in records if heirs else ():
            for said in record:
                if said.kind != "entity" and said.status == RETIRED:
                    ends = tuple(heirs.get(end, end) for end in (said.subject, said.object))
                    self._records.setdefault((ends, said.text, said.type), record)

    def _follow_merges(self, records: list[list[PastWording]]) -> None:
        """Whatever led to a merged entity leads to the one that took it in, and so do that one's aliases."""
        heirs: dict[int | None, list[PastWording]] = {}
        # Those that are live come last, and so have the last word.
        for record in records:
            held = record[0]
            if held.kind != "entity" or held.status == VOID:
                continue
            aliases, merged_ids = other_names_in(held.body)
            for mark in (*merged_ids, *((alias,) for alias in aliases)):
                self._survivors.add(held.key)
                bearer = self._records.setdefault(mark, record)[0]
                if isinstance(mark, str) and bearer.kind == "entity" and bearer.status == RETIRED:
                    heirs[bearer.key] = record
                elif isinstance(mark, tuple) and held.status == LIVE and not self._is_described(*mark):
                    self._records[mark] = record
        if not heirs:
            return
        self._records |= {
            mark: heirs[record[0].key] for mark, record in self._records.items() if record[0].key in heirs
        }
        for record in reversed(records):
            for said in record:
                if said.subject in heirs or said.object in heirs:
                    ends = tuple(heirs[e][0].key if e in heirs else e for e in (said.subject, said.object))
                    if said.status != VOID:
                        self._records.setdefault((ends, said.text, said.type), record)

    def _is_described(self, name: str) -> bool:
        return self.has_live_entity(name) and self._records[(name,)][0].role == "claim"

    def _add(self, wording: PastWording, record: list[PastWording], origins: dict[int, str]) -> None:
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
