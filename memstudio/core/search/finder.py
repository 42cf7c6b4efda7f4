"""Finding claims for one reader: the index proposes, and the present state and policy dispose."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import tantivy

from memstudio.core.model import times
from memstudio.core.model.errors import StorageError
from memstudio.core.model.flow_arrays import Mask
from memstudio.core.model.progress import Progress
from memstudio.core.model.screens import Keys
from memstudio.core.model.searching import Condition, Request
from memstudio.core.search import matching
from memstudio.core.search.text_index import DamagedIndexError, TextIndex, noticing_damage
from memstudio.core.store import database
from memstudio.core.store.locks import index_lock
from memstudio.core.store.searchable import Allowed, Census, allowed_claims, read_documents, take_census
from memstudio.core.store.store import Store

_NO_KEYS: Keys = np.zeros(0, np.int64)
_MASKS_KEPT = 8
_RANKED_BLIND = 300
_LONGEST_LOG = 1024**2


class Scope(NamedTuple):
    """One state of the workspace, and which of its claims the reader may be given."""

    census: Census
    allowed: Mask


class Found(NamedTuple):
    keys: Keys
    """Claims, best first."""
    stage: matching.Stage = "all"


class _StaleHitsError(Exception):
    def __init__(self, keys: Keys) -> None:
        self.keys = keys


class Finder:
    """For one thread at a time. The past and a read-only workspace are indexed in memory."""

    def __init__(self, store: Store) -> None:
        self._store, self._whole = store, store.seen_by(None)
        self._index: TextIndex | None = None
        self._searcher: tantivy.Searcher | None = None
        self._indexed: Keys = _NO_KEYS
        self._head = ""
        self._census: Census | None = None
        self._masks: dict[tuple[Condition, ...], Allowed] = {}

    def scope(self, conditions: tuple[Condition, ...] = ()) -> Scope:
        with self._store.read() as view:
            if self._census is None or view.session.tip.hash != self._head:
                self._masks.clear()
                with self._whole.read() as whole:
                    self._census, self._head = take_census(whole), view.session.tip.hash
            if conditions not in self._masks or self._masks[conditions].until <= times.now():
                if len(self._masks) >= _MASKS_KEPT:
                    self._masks.clear()
                allowed = allowed_claims(view, conditions)
                self._masks[conditions] = allowed._replace(keys=allowed.keys & (self._census.stamps != 0))
            return Scope(self._census, self._masks[conditions].keys)

    def find(self, request: Request, entities: int | None, progress: Progress) -> tuple[Scope, Found]:
        """The matching claims of the first so many entities. A damaged index is mended first."""
        suspect = _NO_KEYS
        for attempt in range(3):
            try:
                scope, searcher = self._ready(request.conditions, progress, suspect, anew=attempt == 2)
                with noticing_damage():
                    return scope, self._best(searcher, scope, request, entities)
            except _StaleHitsError as stale:
                self._log("stale", keys=stale.keys.tolist())
                suspect = stale.keys
            except DamagedIndexError as error:
                self._log("damaged", cause=str(error))
                self._discard()
        raise StorageError(
            f"The search index in {database.index_folder_of(self._store.path)} cannot be written. "
            "Check the free space and the permissions there."
        )

    def build(self, progress: Progress, *, anew: bool) -> int:
        """Counts the claims in the index."""
        if anew:
            self._discard()
        scope, _ = self.find(Request(words="index"), 1, progress)
        return int(np.count_nonzero(scope.census.stamps))

    def _ready(
        self, conditions: tuple[Condition, ...], progress: Progress, suspect: Keys, anew: bool
    ) -> tuple[Scope, tantivy.Searcher]:
        if anew:
            self._discard()
        scope = self.scope(conditions)
        is_current = scope.census.stamps is self._indexed or np.array_equal(
            scope.census.stamps, self._indexed
        )
        if self._searcher is None or len(suspect) or not is_current:
            with index_lock(self._store.path if self._is_on_disk else None, progress):
                # Read again under the lock, so that an index is never taken back to an older state.
                scope = self.scope(conditions)

                def read(keys: Keys) -> pa.Table:
                    with self._whole.read() as view:
                        return read_documents(view, scope.census, keys)

                self._searcher = self._opened().update(scope.census.stamps, read, progress, suspect)
        self._indexed = scope.census.stamps
        return scope, self._searcher

    def _best(
        self, searcher: tantivy.Searcher, scope: Scope, request: Request, entities: int | None
    ) -> Found:
        is_blind = self._store.has_audience
        if not matching.wanted_terms(request):
            everything = [(tantivy.Occur.Must, tantivy.Query.all_query()), *matching.exclusions(request)]
            keys = np.flatnonzero(scope.allowed) if request.conditions and not request.text else _NO_KEYS
            if request.without and len(keys):
                query = tantivy.Query.boolean_query(everything)
                keys = np.sort(np.concatenate([_NO_KEYS, *self._checked(searcher, query, scope, 10_000)]))
            return Found(keys)
        for stage in matching.STAGES:
            query, keys = matching.build_query(request, stage, blind=is_blind), _NO_KEYS
            least = _RANKED_BLIND if is_blind else 0
            for page in self._checked(searcher, query, scope, max(least, 3 * (entities or 3_000))):
                keys = np.concatenate([keys, page])
                if entities and len(keys) >= least and len(np.unique(scope.census.homes[keys])) >= entities:
                    break
            if len(keys):
                return Found(self._reranked(scope, request, keys, stage) if is_blind else keys, stage)
        return Found(_NO_KEYS)

    def _checked(
        self, searcher: tantivy.Searcher, query: tantivy.Query, scope: Scope, size: int
    ) -> Iterator[Keys]:
        for keys, stamps in matching.pages(searcher, query, scope.allowed, size):
            is_stale = scope.census.stamps.take(keys, mode="clip") != stamps
            if is_stale.any():
                raise _StaleHitsError(keys[is_stale])
            yield keys[scope.allowed[keys]]

    def _reranked(self, scope: Scope, request: Request, keys: Keys, stage: matching.Stage) -> Keys:
        first = np.sort(keys[:_RANKED_BLIND])
        with self._store.read() as view:
            rows = read_documents(view, scope.census, first).to_pydict()
        documents = list(zip(rows["name"], rows["text"], rows["is_entity"], strict=True))
        scores = matching.scores_among(documents, matching.wanted_terms(request), stage != "all")
        return np.concatenate([first[np.argsort(-np.array(scores), kind="stable")], keys[_RANKED_BLIND:]])

    @property
    def _is_on_disk(self) -> bool:
        return database.exists(self._store.path) and not (self._store.past or self._store.is_read_only)

    def _opened(self) -> TextIndex:
        if self._index is None:
            self._index = TextIndex(
                database.index_folder_of(self._store.path) / "text" if self._is_on_disk else None
            )
        return self._index

    def _discard(self) -> None:
        with suppress(OSError), index_lock(self._store.path if self._is_on_disk else None):
            self._opened().discard()
        self._index = self._searcher = None

    def _log(self, what: str, **facts: object) -> None:
        """Keys and causes only, never words."""
        path = self._store.work_folder / "index.log"
        with suppress(OSError):
            mode = "w" if path.exists() and path.stat().st_size > _LONGEST_LOG else "a"
            with path.open(mode, encoding="utf-8") as file:
                print(json.dumps({"at": times.format_time(times.now()), "found": what, **facts}), file=file)
