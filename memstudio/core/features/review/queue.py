"""What the window's review queue reads. Internal, so it can change with the window."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from memstudio.core.features.claims.dossier import read_dossier
from memstudio.core.features.review.model import Card, QueueRow
from memstudio.core.features.review.reads import (
    card_keys,
    claims_on_cards,
    end_states,
    homes_of,
    parent_bullets,
    queue_rows,
)
from memstudio.core.model.filters import ClaimFilter, ReviewOrder
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.rows import Keys
from memstudio.core.store import history
from memstudio.core.store.find import find_claims
from memstudio.core.store.selection import count_claims, selected_keys
from memstudio.core.store.store import Store
from memstudio.core.store.totals import first_authors

if TYPE_CHECKING:
    from memstudio.core.features.suspicion.model import Ranking


class QueueCalls:
    def __init__(self, store: Store) -> None:
        self._store = store

    def count(self, where: ClaimFilter) -> int:
        with self._store.read() as view:
            return count_claims(view, where)

    def authors(self) -> list[str]:
        with self._store.read() as view:
            return first_authors(view)

    def card_keys(self, where: ClaimFilter, order: ReviewOrder, progress: Progress = silent) -> Keys:
        """The entities that have selected claims."""
        with self._store.read() as view:
            if order != "suspicion":
                return card_keys(view, where, order)
            keys = selected_keys(view, where, order)
            homes = homes_of(view, keys)
        from memstudio.core.features.suspicion.api import suspicions  # not before the first claim shows

        ranked = homes[np.argsort(-suspicions(self._store, keys, progress), kind="stable")]
        return ranked[np.sort(np.unique(ranked, return_index=True)[1])]

    def rank_cards(self, cards: Sequence[int]) -> Ranking:
        """The suspicion of the claims that wait on those cards."""
        from memstudio.core.features.suspicion.api import rank

        with self._store.read() as view:
            keys = claims_on_cards(view, cards, ClaimFilter())
        return rank(self._store, keys)

    def queue_rows(self, keys: Sequence[int], where: ClaimFilter, limit: int = 0) -> dict[int, QueueRow]:
        """Each with its first `limit` claims. An entity with no selected claim left has no row."""
        with self._store.read() as view:
            return queue_rows(view, keys, where, limit)

    def card(self, key: int, where: ClaimFilter, limit: int) -> Card:
        with self._store.read() as view:
            keys = claims_on_cards(view, [key], where)
            first = keys[:limit].tolist()
            dossier, claims = read_dossier(view, key, limit, first)
            return Card(key, dossier, claims, len(keys), *end_states(view, first))

    def parent_bullets(self, claims: Sequence[str]) -> dict[str, list[str]]:
        """By a claim's id, the bullets that it was nested in when it was imported, outermost first."""
        with self._store.read() as view:
            keys, _ = find_claims(view, claims)
            parents = parent_bullets(view, keys)
        return {claim: parents[key] for claim, key in zip(claims, keys, strict=True) if key in parents}

    def just_undone(self) -> int | None:
        """The event that the newest event took back, if that is an undo."""
        with self._store.read() as view:
            newest = history.read_events(view, [view.seq]).get(view.seq)
        return newest.target if newest and newest.kind == "undo" else None
