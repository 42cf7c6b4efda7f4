"""Finds the entities that the command palette lists. It runs on the database thread."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from memstudio.core.lookups import Lookups
from memstudio.core.workspace import Workspace
from memstudio.ui.jobs import LARGE_CLAIMS
from memstudio.ui.palette import Match
from memstudio.ui.widgets.highlights import from_first_match

if TYPE_CHECKING:
    from memstudio.core.features.claims.model import EntityRow
    from memstudio.core.features.search.model import Hit

_MOST = 8


def find_matches(workspace: Workspace, text: str, is_indexing: bool) -> tuple[list[Match], bool]:
    """And whether search found them. Without its index they are those whose name holds the text."""
    lookups = Lookups(workspace)
    if is_indexing or not lookups.search.catch_up_search(LARGE_CLAIMS):
        return [_describe(row) for row in lookups.table.entities_named(text, _MOST)], False
    hits = lookups.search.hits_by_key(workspace.search.text(text, limit=_MOST).results)
    keys = [*hits, *lookups.table.placeholders_named(text)]
    rows = lookups.table.entity_rows(keys)
    matches = [_describe(rows[key], hits.get(key)) for key in keys if key in rows]
    return sorted(matches, key=lambda match: match.title.casefold() != text.casefold())[:_MOST], True


def _describe(row: EntityRow, hit: Hit | None = None) -> Match:
    match = Match(row.id, row.name, row.type, row.ai_suggested, hit.name_spans if hit else ())
    if hit and hit.matches and not hit.name_spans:
        return replace(match, snippet=from_first_match(hit.matches[0].text, hit.matches[0].spans))
    return match
