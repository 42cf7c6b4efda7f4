"""What one reader may be given, kept until the workspace changes. Every index's hits are held to it."""

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from memstudio.core.features.search.model import SearchFilter
from memstudio.core.features.search.reads import (
    IndexableClaims,
    VisibleClaims,
    allowed_claims,
    read_documents,
    read_indexable,
)
from memstudio.core.model import times
from memstudio.core.model.flow_arrays import Mask
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.results import Head
from memstudio.core.model.rows import Keys
from memstudio.core.store import database
from memstudio.core.store.locks import index_lock
from memstudio.core.store.store import Store

_MASKS_KEPT = 8
_LONGEST_LOG = 1024**2
_NOTHING = np.zeros(0, np.bool_)


class Scope(NamedTuple):
    """One state of the workspace, and which of its claims the reader may be given."""

    indexable: IndexableClaims
    allowed: Mask
    stand_ins: Mapping[int, int] = MappingProxyType({})
    visible: Mask = _NOTHING
    """What is allowed, and also the claims that have no words to be found by."""

    def best_first(self, keys: Keys, scores: np.ndarray) -> Keys:
        """The positions in order of score, and of equals in the order that the reader came to know them."""
        known = [self.stand_ins.get(key, key) for key in keys.tolist()] if self.stand_ins else keys
        return np.lexsort((np.asarray(known), -scores))

    def admits(self, keys: Keys, earlier: "Scope") -> Mask:
        """Which of the claims that were found earlier are still allowed, and still say the same."""
        stamps = self.indexable.stamps.take(keys, mode="clip")
        return np.asarray(self.allowed.take(keys, mode="clip") & (stamps == earlier.indexable.stamps[keys]))


class Scopes:
    """Threads may share it: it changes only under the lease."""

    def __init__(self, store: Store) -> None:
        self.store, self._whole = store, store.seen_by(None)
        self.visible: VisibleClaims | None = None
        self._kept = {} if store.past else store.derived
        """All readers of the present share the claims' stamps, and each has its own masks."""
        self._taken: object = None
        self._scopes: dict[tuple[SearchFilter, ...], tuple[Scope, int]] = {}
        """Each with the time until which it holds."""
        self._fingerprint: object = None

    def current(self, conditions: tuple[SearchFilter, ...] = ()) -> Scope:
        """While the workspace is unchanged, this neither opens it nor waits for whoever has it."""
        fingerprint = self.store.fingerprint()
        if fingerprint == self._fingerprint and (scope := self._held(conditions)):
            return scope
        with self.store.read() as view:
            indexable = self.indexable()
            self._fingerprint = fingerprint
            if not (scope := self._held(conditions)):
                if len(self._scopes) >= _MASKS_KEPT:
                    self._scopes.clear()
                keys, until, stand_ins = allowed_claims(view, conditions, self.visible)
                scope = Scope(indexable, keys & (indexable.stamps != 0), stand_ins, keys)
                self._scopes[conditions] = scope, until
            return scope

    def _held(self, conditions: tuple[SearchFilter, ...]) -> Scope | None:
        scope, until = self._scopes.get(conditions, (None, 0))
        return scope if times.now() < until else None

    def indexable(self) -> IndexableClaims:
        with self._whole.read() as view:
            head = Head(view.session.tip.seq, view.session.tip.hash)
            if self._kept.get("edition") != view.session.edition:
                self._kept |= {"edition": view.session.edition, "indexable": None}
            taken: tuple[Head, IndexableClaims] | None = self._kept.get("indexable")
            if taken is None or taken[0] != head:
                taken = self._kept["indexable"] = head, read_indexable(view, taken)
            if self._taken is not taken:
                self._scopes.clear()
                self._taken = taken
            return taken[1]

    def documents(self, indexable: IndexableClaims, keys: Keys, *, typed: bool = True) -> pa.Table:
        with self._whole.read() as view:
            return read_documents(view, indexable, keys, typed=typed)

    @property
    def keeps_indexes(self) -> bool:
        """The past and a read-only workspace leave nothing on disk."""
        return database.exists(self.store.path) and not (self.store.past or self.store.is_read_only)

    def lock(self, progress: Progress = silent) -> AbstractContextManager[None]:
        return index_lock(self.store.path if self.keeps_indexes else None, progress)

    def log(self, index: str, what: str, **facts: object) -> None:
        """Keys and causes only, never words."""
        path = self.store.work_folder / "index.log"
        entry = {"at": times.format_time(times.now()), "index": index, "found": what, **facts}
        with suppress(OSError):
            mode = "w" if path.exists() and path.stat().st_size > _LONGEST_LOG else "a"
            with path.open(mode, encoding="utf-8") as file:
                print(json.dumps(entry), file=file)
