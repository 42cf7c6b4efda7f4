"""The current state in memory, for a server that must answer in milliseconds.

It holds no policy, and it is not truth: every call first brings it up to the newest event.
"""

import sys
from array import array
from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from memstudio.core.model.bodies import other_names_in
from memstudio.core.model.boundaries import Boundaries
from memstudio.core.model.chain import GENESIS
from memstudio.core.model.column_index import ColumnIndex
from memstudio.core.model.results import Head
from memstudio.core.model.rows import CONTENT, LIVE, VERSION, Keys
from memstudio.core.model.vocabulary import APPROVALS
from memstudio.core.store.aliases import MAY_HAVE_ALIASES
from memstudio.core.store.boundaries import BOUNDARY_KINDS
from memstudio.core.store.history import only_appended_since
from memstudio.core.store.system_records import stored_settings
from memstudio.core.store.team.withholding import changes_after, digest_of_withheld
from memstudio.core.store.view import View

_KINDS = ("entity", "observation", "relation", "edit", "deletion", "authorship", "overlay", "setting")
ENTITY, OBSERVATION, RELATION, EDIT, DELETION, AUTHORSHIP, OVERLAY, _SETTING = range(1, len(_KINDS) + 1)
UNREVIEWED, APPROVED, QUARANTINED = range(1, len(APPROVALS) + 1)
NEVER = 2**62

_READ = [
    name for name in VERSION.names if name not in ("seq", "inference", "created", "origin", "line", "reason")
]
_BETWEEN_TEXTS = b"\xff"  # never part of UTF-8


class Replica:
    """Each column is an array with a place for every key. Key 0 is no record, and stands for "none"."""

    def __init__(self) -> None:
        self._edition: str | None = None
        self._clear()

    def _clear(self) -> None:
        self._seq, self._hash = 0, GENESIS
        self.fingerprint: object = None
        """Of the workspace's files, when it was last known to be current."""
        self.columns = {
            name: np.zeros(1, column.dtype) for name, column in _columns_of(VERSION.empty_table()).items()
        }
        self.columns["author"] = np.zeros(1, np.int32)
        self._by_end = {end: ColumnIndex() for end in ("subject", "object")}
        self._by_kind: dict[int, Keys] = {}
        self.authors: dict[str, int] = {}
        self.id, self.text, self.type = [""], [""], [""]
        self.boundaries = Boundaries()
        self.settings: dict[str, Any] = {}
        self._named: dict[str, list[int]] = {}
        self._aliases: dict[int, list[str]] = {}
        self._merged_ids: dict[int, list[str]] = {}
        self._aliased: dict[str, set[int]] = {}
        self._haystack, self._starts, self._owners = bytearray(), array("q"), array("q")
        self._reworded: set[int] = set()

    def catch_up(self, view: View) -> None:
        tip = view.session.tip
        if self._edition != view.session.edition:
            self._edition = view.session.edition
            self._clear()
        if tip.hash == self._hash:
            return
        if not only_appended_since(view, Head(self._seq, self._hash)):
            self._clear()
        try:
            self._follow(view)
        except BaseException:
            self._clear()
            raise
        self._seq, self._hash = tip.seq, tip.hash

    @property
    def seq(self) -> int:
        return self._seq

    def named(self, name: str) -> Keys:
        """The entities and placeholders of that name, whatever their state, oldest first."""
        return np.array(
            sorted({key for key in self._named.get(name, ()) if self.text[key] == name}), np.int64
        )

    def is_alias(self, name: str) -> bool:
        """Whether any entity ever bore it as one, which spares most names a closer look."""
        return name in self._aliased

    def aliased(self, name: str) -> Keys:
        """The entities that have that alias, whatever their state, oldest first."""
        bearers = (key for key in self._aliased.get(name, ()) if name in self._aliases.get(key, ()))
        return np.array(sorted(bearers), np.int64)

    def heirs_of(self, entity_id: str) -> list[int]:
        """The entities that the one with that id was merged into, whatever their state."""
        return [key for key, ids in self._merged_ids.items() if entity_id.lower() in ids]

    def has_namesakes(self, name: str) -> bool:
        return len(self._named[name]) > 1

    def of_kind(self, kind: int) -> Keys:
        """Whatever their state, oldest first."""
        if kind not in self._by_kind:
            self._by_kind[kind] = np.flatnonzero(self.columns["kind"] == kind)
        return self._by_kind[kind]

    def pointing_at(self, end: str, keys: Keys, kind: int | None = None) -> Keys:
        """The live records whose `end`, "subject" or "object", is one of the keys, oldest first."""
        found = self._by_end[end].find(self.columns[end], keys)
        found = found.compress(self.columns["live"][found])
        return found if kind is None else found.compress(self.columns["kind"][found] == kind)

    def holding(self, query: str) -> Keys:
        """The entities whose names or type, and the observations whose text, hold `query` without case."""
        needle, hits, place = query.lower().encode(), [], 0
        while (place := self._haystack.find(needle, place)) >= 0 and place < len(self._haystack):
            segment = bisect_right(self._starts, place)
            hits.append(self._owners[segment - 1])
            place = self._starts[segment] if segment < len(self._starts) else len(self._haystack)
        return np.array(
            [key for key in hits if key not in self._reworded or needle in self._words(key)], np.int64
        )

    def _follow(self, view: View) -> None:
        session, columns = view.session, self.columns
        self._grow(session.tip.key + 1)
        pieces: Iterable[pa.Table]
        # An agent's write keeps everyone else waiting, and two queries here would be a third of it.
        if (recent := session.cache.events_after(self._seq)) and not digest_of_withheld(session):
            contents, pieces = recent[1].contents, [recent[1].versions]
        else:
            source = changes_after(session, self._seq) if self._seq else "records"
            contents, pieces = (
                CONTENT.empty_table(),
                session.pieces(f"SELECT {', '.join(_READ)} FROM {source}"),
            )
        keys, held, had_setting = self._take_rows(pieces)
        kinds = columns["kind"][keys]
        for index in self._by_end.values():
            index.note_changed(keys)
        for kind in np.unique(kinds).tolist():
            self._by_kind.pop(kind, None)
        worded = (columns["content"][keys] != held) & (kinds >= ENTITY) & (kinds <= RELATION)
        self._reworded.update(keys[worded & (held != 0)].tolist())
        self._read_words(view, columns["content"][keys[worded]], contents)
        if (kinds > _SETTING).any() or had_setting or columns["has_setting"][keys].any():
            self.boundaries = view.boundaries
        if (kinds == _SETTING).any():
            self.settings = stored_settings(view)

    def _take_rows(self, pieces: Iterable[pa.Table]) -> tuple[Keys, Keys, bool]:
        """Gives their keys, the contents that those had, and whether any had a permeability."""
        columns, had_setting = self.columns, False
        taken, held = bytearray(), bytearray()  # an array for each piece would keep the heap from shrinking
        for rows in pieces:
            keys = np.asarray(rows["key"], np.int64)
            taken += keys.tobytes()
            held += columns["content"][keys].tobytes()
            had_setting |= bool(columns["has_setting"][keys].any())
            # Where a key comes twice the later row wins, as numpy assigns in order.
            for name, column in _columns_of(rows).items():
                columns[name][keys] = column
            authors = rows["author"].combine_chunks().dictionary_encode()
            names = authors.dictionary.to_pylist()
            codes = [self.authors.setdefault(name, len(self.authors) + 1) for name in names]
            columns["author"][keys] = np.array(codes, np.int32)[np.asarray(authors.indices)]
        return np.frombuffer(taken, np.int64), np.frombuffer(held, np.int64), had_setting

    def _read_words(self, view: View, numbers: Keys, at_hand: pa.Table) -> None:
        if not len(numbers):
            return
        words = at_hand.filter(pc.is_in(at_hand["content"], pa.array(numbers))) if at_hand else at_hand
        if len(words) >= len(numbers):
            self._take_words(words)
            return
        for words in view.session.pieces(
            f"""SELECT key, id, text, type, if({MAY_HAVE_ALIASES}, body, NULL) AS body
            FROM contents WHERE {view.session.among("content", numbers)}"""
        ):
            self._take_words(words)

    def _take_words(self, words: pa.Table) -> None:
        keys = words["key"].to_pylist()
        self._read_aliases(keys, words.select(["key", "body"]).drop_null())
        kinds = self.columns["kind"][keys].tolist()
        columns = (words[name].to_pylist() for name in ("id", "text", "type"))
        for key, kind, id, text, word in zip(keys, kinds, *columns, strict=True):
            self.id[key], self.text[key], self.type[key] = id, text, sys.intern(word)
            if kind == ENTITY:
                self._named.setdefault(text, []).append(key)
            if kind != RELATION:
                self._starts.append(len(self._haystack))
                self._owners.append(key)
                self._haystack += self._words(key)

    def _read_aliases(self, reworded: list[int], bearers: pa.Table) -> None:
        for key in self._aliases.keys() & reworded:
            del self._aliases[key], self._merged_ids[key]
        for key, body in zip(*bearers.to_pydict().values(), strict=True):
            if self.columns["kind"][key] == ENTITY and any(others := other_names_in(body)):
                self._aliases[key], self._merged_ids[key] = others
                for alias in self._aliases[key]:
                    self._aliased.setdefault(alias, set()).add(key)

    def _words(self, key: int) -> bytes:
        words = self.text[key].lower().encode() + _BETWEEN_TEXTS + self.type[key].lower().encode()
        for alias in self._aliases.get(key, ()):
            words += _BETWEEN_TEXTS + alias.lower().encode()
        return words + _BETWEEN_TEXTS

    def _grow(self, size: int) -> None:
        held = len(self.text)
        if size > held:
            more = size + size // 16 + 64 - held
            for name, column in self.columns.items():
                self.columns[name] = np.concatenate([column, np.zeros(more, column.dtype)])
            self.id += [""] * more
            self.text += [""] * more
            self.type += [""] * more


def _columns_of(rows: pa.Table) -> dict[str, NDArray[Any]]:
    def number(name: str, if_missing: int = 0) -> NDArray[np.int64]:
        return np.asarray(rows[name].fill_null(pa.scalar(if_missing, pa.int64())))

    def place(name: str, *values: str) -> NDArray[np.int8]:
        """From 1, and 0 for any other value."""
        found = pc.index_in(rows[name], pa.array(values, pa.string()))
        return np.asarray(found.fill_null(pa.scalar(-1, found.type)), np.int8) + np.int8(1)

    def holds(name: str, value: str) -> NDArray[np.bool_]:
        return place(name, value) > 0

    approval, lapses = place("approval", *APPROVALS), number("lapses", NEVER)
    return {
        "kind": place("kind", *_KINDS, *BOUNDARY_KINDS),
        "live": holds("status", LIVE) & ~holds("role", "bookkeeping"),
        "placeholder": holds("role", "placeholder"),
        "subject": number("subject").astype(np.int32),
        "object": number("object").astype(np.int32),
        "approval": approval,
        "guarded": holds("visibility", "restricted") | holds("permeability", "closed"),
        "ends_at": np.minimum(number("expires", NEVER), np.where(approval == UNREVIEWED, lapses, NEVER)),
        "lapses": lapses,
        "updated": number("updated"),
        "has_setting": np.asarray(rows["permeability"].is_valid(), np.bool_),
        "content": number("content"),
    }
