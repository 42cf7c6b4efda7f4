"""`workspace.search`: one search for the window, the command line and agents."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING

from memstudio.core.model.filters import at_most
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.searching import SearchResults, parse_request
from memstudio.core.store.store import Store

if TYPE_CHECKING:
    from memstudio.core.search.finder import Finder

_NOTES = {
    "typos": "Nothing matches as it is spelled, so these match nearly.",
    "any": "Nothing holds all of the words, so these hold some.",
}


class Search:
    """It finds only what its reader may see. The index is made at the first search, and kept current."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._turn = threading.RLock()

    @cached_property
    def _finder(self) -> "Finder":
        from memstudio.core.search.finder import Finder

        return Finder(self._store)

    def text(self, text: str, *, limit: int = 20, progress: Progress = silent) -> SearchResults:
        """Entities, best first. `text` may hold "a phrase", -exclusions and filters such as type:Claim.

        A `limit` of 0 means all.
        """
        from memstudio.core.search import hits, matching

        request, most = parse_request(text), at_most(limit)
        with self._turn:
            scope, found = self._finder.find(request, most and most + 1, progress)
        groups = hits.by_entity(scope.census, found.keys, most and most + 1)
        more = most is not None and len(groups) > most and bool(groups.popitem())
        with self._store.read() as view:
            results = hits.describe_hits(
                view, scope.census, groups, matching.wanted_terms(request), found.stage != "all"
            )
        return SearchResults(results, more, [_NOTES[found.stage]] if found.stage in _NOTES else [])

    def build_index(self, *, anew: bool = False, progress: Progress = silent) -> int:
        """Brings the text index up to date now rather than at the next search, and counts its claims."""
        with self._turn:
            return self._finder.build(progress, anew=anew)
