"""Every record's state and words as arrays, since one DuckDB query takes longer than a whole recall may."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from memstudio.core.features.ledger.reads import IS_AN_ENTRY
from memstudio.core.model.column_index import ColumnIndex
from memstudio.core.model.flow_arrays import Mask
from memstudio.core.model.results import Head
from memstudio.core.model.rows import LIVE, Content, Keys
from memstudio.core.store.comparable_claims import IS_A_SENTENCE
from memstudio.core.store.history import only_appended_since
from memstudio.core.store.team.withholding import changes_after
from memstudio.core.store.view import View

_KINDS = ["entity", "observation", "relation", "overlay"]
ENTITY, OBSERVATION, RELATION, OVERLAY = range(1, len(_KINDS) + 1)

_STATE: dict[str, tuple[str, Any]] = {
    "kind": (f"coalesce(list_position({_KINDS}, kind), 0)", np.int8),
    "is_claim": (f"status = '{LIVE}' AND coalesce(role = 'claim', false) AND kind IN {_KINDS[:3]}", np.bool_),
    "subject": ("coalesce(subject, 0)", np.int32),
    "object": ("coalesce(object, 0)", np.int32),
    "content": ("coalesce(content, 0)", np.int32),
    "approved": ("approval IS NOT DISTINCT FROM 'approved'", np.bool_),
    "updated": ("updated", np.int64),
    "ends_at": (
        f"if(approval = 'quarantined', 0, "
        f"least(expires, if(approval = 'unreviewed', lapses, NULL), {2**62}))",
        np.int64,
    ),
}
_SUMMARY = "if(body = '{}', '', coalesce(body->>'summary', ''))"
_OF_WORDS: dict[str, tuple[str, Any]] = {
    "digest": (f"hash(concat_ws(chr(0), text, type, {_SUMMARY}))", np.uint64),
    "text_digest": ("hash(text)", np.uint64),
    "type_digest": ("hash(type)", np.uint64),
    "length": ("length(text)", np.int32),
    "is_sentence": (IS_A_SENTENCE, np.bool_),
    "is_entry": (IS_AN_ENTRY, np.bool_),
    "is_closed": ("""contains(body, '"until":"')""", np.bool_),
}


class Holdings:
    """It holds no policy. Key 0 is no record, and stands for "none"."""

    def __init__(self) -> None:
        self.decisions = 0
        """Grows with anything but an agent's proposal, which changes nothing that is decided."""
        self._edition: str | None = None
        self._clear()

    def _clear(self) -> None:
        self.head: Head | None = None
        self._state: dict[str, NDArray[Any]] = {name: np.zeros(1, kind) for name, (_, kind) in _STATE.items()}
        self._by_subject = ColumnIndex()
        self._of_words = {name: np.zeros(1, kind) for name, (_, kind) in _OF_WORDS.items()}
        self._words: list[tuple[Keys, pa.Table]] = []
        """With their numbers: what was there at first and what came since, so that a change copies little."""

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._state[column]

    def of_words(self, column: str, keys: Keys) -> NDArray[Any]:
        return np.asarray(self._of_words[column][self["content"][keys]])

    @property
    def has_entries(self) -> bool:
        return bool(self._of_words["is_entry"].any())

    def homes(self, keys: Keys) -> Keys:
        """Each claim's entity: its subject, or itself."""
        return np.where(self["subject"][keys] == 0, keys, self["subject"][keys])

    def about(self, entities: Keys, among: Mask) -> Keys:
        """The records with one of those as their subject."""
        keys = self._by_subject.find(self["subject"], entities)
        return keys.compress(among[keys])

    def words(self, keys: Keys) -> dict[int, Content]:
        found: dict[int, Content] = {}
        for places, rows in self._rows(keys):
            found |= zip(keys[places].tolist(), map(Content, *rows.to_pydict().values()), strict=True)
        return found

    def texts(self, keys: Keys) -> pa.Array:
        parts = [*self._rows(keys)]
        order = np.argsort(np.concatenate([places for places, _ in parts]))
        return pa.concat_tables([rows for _, rows in parts])["text"].combine_chunks().take(order)

    def _rows(self, keys: Keys) -> Iterator[tuple[Keys, pa.Table]]:
        numbers = self["content"][keys].astype(np.int64)
        for held, table in self._words:
            rows = np.searchsorted(held, numbers)
            places = np.flatnonzero(held.take(rows, mode="clip") == numbers)
            yield places, table.take(rows[places])

    def catch_up(self, view: View) -> None:
        session, last, head = view.session, self.head, view.head
        if self._edition != session.edition:
            self._edition, last = session.edition, None
        if last == head:
            return
        if last and not (view.seq == session.tip.seq and only_appended_since(view, last)):
            last = None
        if last is None:
            self._clear()
        self.head = None  # until all is read
        source = changes_after(session, last.seq) if last else view.records
        # Where a key comes twice the later row wins, as numpy assigns in order.
        rows = session.table(f"SELECT key, {_selection(_STATE)} FROM {source}")
        _fill(self._state, rows, session.tip.key + 1)
        self._by_subject.note_changed(np.asarray(rows["key"]))
        rows = session.table(
            f"""SELECT content, id, text, type, body, {_selection(_OF_WORDS)} FROM contents c
            WHERE content >= {len(self._of_words["digest"])}"""
        )
        _fill(self._of_words, rows, session.tip.content + 1)
        if len(rows):
            numbers, words = np.asarray(rows["content"]), rows.select(Content._fields)
            if (np.diff(numbers) < 0).any():
                numbers, words = np.sort(numbers), words.take(np.argsort(numbers))
            for earlier, table in self._words[1:]:
                numbers, words = np.append(earlier, numbers), pa.concat_tables([table, words])
            self._words[1:] = [(numbers, words.combine_chunks())]
        others = f"SELECT 1 FROM events WHERE seq > {last.seq if last else 0} AND kind != 'propose' LIMIT 1"
        self.decisions += last is None or bool(session.value(others))
        self.head = head


def _selection(columns: dict[str, tuple[str, Any]]) -> str:
    return ", ".join(f"{sql} AS {name}" for name, (sql, _) in columns.items())


def _fill(columns: dict[str, NDArray[Any]], rows: pa.Table, size: int) -> None:
    places = np.asarray(rows.column(0))
    for name, column in columns.items():
        columns[name] = np.pad(column, (0, size - len(column)))
        columns[name][places] = rows[name].to_numpy()
