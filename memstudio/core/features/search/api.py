"""`workspace.search`: one search for the window, the command line and agents."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memstudio.core.features.search.model import (
    VECTORS_DOWN,
    ClaimResults,
    SearchResults,
    SemanticStatus,
    parse_request,
)
from memstudio.core.features.search.reads import VisibleClaims
from memstudio.core.features.search.scopes import Scope, Scopes
from memstudio.core.features.settings import personal_settings
from memstudio.core.model.boundaries import NO_KEYS
from memstudio.core.model.errors import RefusedError
from memstudio.core.model.filters import at_most
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.rows import Keys
from memstudio.core.model.settings import SETTINGS
from memstudio.core.store.find import find_entity
from memstudio.core.store.store import Store

if TYPE_CHECKING:
    import numpy as np

    from memstudio.core.features.search.by_meaning import MeaningSearch, Nearest
    from memstudio.core.features.search.by_words import WordSearch
    from memstudio.core.features.search.results import ResultPage

_NOTES = {
    "typos": "Nothing matches as it is spelled, so these match nearly.",
    "any": "Nothing holds all of the words, so these hold some.",
}


class Search:
    """It finds only what its reader may see. The text index is made at the first search, and kept current."""

    def __init__(self, store: Store) -> None:
        self._store, self._scopes = store, Scopes(store)
        self._turn = threading.RLock()

    @cached_property
    def _finder(self) -> WordSearch:
        from memstudio.core.features.search.by_words import WordSearch

        return WordSearch(self._scopes)

    def text(
        self, text: str, semantic: bool = False, *, limit: int = 20, progress: Progress = silent
    ) -> SearchResults:
        """Entities, in the order of their best claims.

        `text` may hold "a phrase", -exclusions and filters such as type:Claim.
        `semantic` also finds what means the same in other words. A `limit` of 0 means all.
        """
        most = at_most(limit)
        page, claims, notes, near = self._ranked(text, semantic, most, progress)
        return page.fill(page.by_entity(claims, most and most + 1), most, notes, near)

    def claims(
        self, text: str, semantic: bool = False, *, limit: int = 20, progress: Progress = silent
    ) -> ClaimResults:
        """Like `text`, with a result for each claim, however many are about one entity."""
        most = at_most(limit)
        page, claims, notes, near = self._ranked(text, semantic, most, progress)
        return page.fill_claims(claims, most, notes, near)

    def _ranked(
        self, text: str, semantic: bool, most: int | None, progress: Progress
    ) -> tuple[ResultPage, Keys, list[str], Nearest | None]:
        from memstudio.core.features.search import results

        request = parse_request(text)
        semantic = semantic and any(character.isalnum() for character in request.text)
        if semantic:
            by_meaning = self._meanings()
            by_meaning.require_model()
        depth = most and (max(most + 1, results.DEPTH) if semantic else most + 1)
        with self._turn:
            scope, found = self._finder.find(request, depth, progress)
            narrowed = self._finder.narrow(scope, request) if semantic else scope
        page = results.ResultPage(self._scopes, scope, request, loosely=found.stage != "all")
        notes = [_NOTES[found.stage]] if found.stage in _NOTES else []
        if not semantic:
            return page, found.keys, notes, None
        near = by_meaning.near_text(request.text, narrowed, progress)
        claims, _ = results.fuse(found.keys, near.keys, loosely=page.loosely)
        return page, claims, near.notes + ([] if len(near.keys) else notes), near

    def similar(self, entity: str, *, limit: int = 20, progress: Progress = silent) -> SearchResults:
        """The entities that are nearest in meaning to the one with that id or name."""
        from memstudio.core.features.search import results

        most = at_most(limit)
        with self._store.read() as view:
            key, scope = find_entity(view, entity)["key"][0].as_py(), self._scopes.current()
        near = self._meanings().near_entity(key, scope, progress)
        page = results.ResultPage(self._scopes, scope, parse_request(""))
        return page.fill(page.by_entity(near.keys, most and most + 1), most, near.notes, near)

    def semantic_status(self) -> SemanticStatus:
        return self._meanings().status()

    def download_model(self, *, progress: Progress = silent) -> Path:
        """Fetches the standard model from the model hub, unless it is here, and returns its folder.

        Nothing else uses the network.
        """
        from memstudio.core.features.search import embedding_files

        self._require_curator("download a model")
        return embedding_files.download(progress)

    def build_index(self, semantic: bool = False, *, anew: bool = False, progress: Progress = silent) -> int:
        """Brings the text index up to date now rather than at the next search, and counts its claims.

        `semantic` also embeds them. If that is cancelled, the next build goes on from where it stopped.
        """
        self._require_curator("build an index")
        if semantic:
            self._meanings().require_model()
        with self._turn:
            claims = self._finder.build(progress, anew=anew)
        if semantic:
            self._meanings().build(progress, anew=anew)
        return claims

    def _meanings(self) -> MeaningSearch:
        from memstudio.core.features.search.by_meaning import MeaningSearch

        settings = personal_settings()
        folder, least = (
            str(settings.get(key, SETTINGS[key].default))
            for key in ("search.model_folder", "search.least_likeness")
        )
        return MeaningSearch(self._scopes, Path(folder) if folder else None, int(least) / 100)

    def _require_curator(self, action: str) -> None:
        if self._store.has_audience:
            raise RefusedError(f"This is an agent's view of the workspace, which cannot {action}.", "view")


def search_among(store: Store, visible: VisibleClaims) -> Search:
    search = Search(store)
    search._scopes.visible = visible
    return search


def scope_of(search: Search) -> Scope:
    return search._scopes.current()


def related_to(
    search: Search, context: str, narrow: Callable[[Scope], Scope], progress: Progress, *, loosely: bool
) -> tuple[Keys, np.ndarray, Keys, list[str]]:
    """For recall: claims by any of the words with their scores, by meaning once it is indexed, and notes."""
    with search._turn:
        scope, (keys, scores) = search._finder.related(context, narrow, progress, loosely=loosely)
    status, near = search.semantic_status(), NO_KEYS
    notes = [status.advice]
    if status.is_usable and status.embedded and any(character.isalnum() for character in context):
        near, _, notes = search._meanings().near_text(context, narrow(scope), progress)
    return keys, scores, near, [note for note in notes if note == VECTORS_DOWN]


def claim_meanings(search: Search) -> MeaningSearch:
    """For comparing one claim with others."""
    return search._meanings()
