"""Reads shaped for the window's lists. Internal, so they can change with the window.

A long list is its sorted keys, which are cheap; the rows on screen are then fetched by key.
"""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from memstudio.core.analysis.suspicion.ranking import Ranking
from memstudio.core.model.errors import CancelledError
from memstudio.core.model.filters import ClaimFilter, EntityFilter, EntityOrder, ReviewOrder
from memstudio.core.model.profiles import ExportProfile
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.recall import CHARACTERS_IN_A_TOKEN
from memstudio.core.model.results import Moment
from memstudio.core.model.screens import (
    Card,
    ClaimLine,
    EntityRow,
    ExportOutline,
    Facets,
    Keys,
    Overview,
    QueueRow,
)
from memstudio.core.model.searching import Hit
from memstudio.core.store import browsing, counting, history, queue, transfer
from memstudio.core.store.claims import fetch_claims
from memstudio.core.store.finding import find_entity, keys_by_id
from memstudio.core.workspace import Workspace
from memstudio.core.workspace.charting import Charting
from memstudio.core.workspace.chronicle import Chronicle
from memstudio.core.workspace.claims import read_dossier
from memstudio.core.workspace.export_previews import RedactionList, list_redactions, outline_export
from memstudio.core.workspace.settings import personal_settings
from memstudio.core.workspace.suspecting import rank, suspicions

T = TypeVar("T")

_LOCK_PATIENCE = 0.3
_NAMES_TRIED = 20


def most_tokens_for_agents(workspace: Workspace) -> int:
    """The budget that an agent's recall is held to, whatever it asks for."""
    return int(str(workspace.settings.get("agents.reply_characters"))) // CHARACTERS_IN_A_TOKEN


def work_at(moment: Moment, work: Callable[..., T], workspace: Workspace, *, progress: Progress) -> T:
    """Runs `work` at a moment that another process chose. Its event and its time both carry over."""
    return work(workspace._reading(workspace._store.as_it_was(moment)), progress=progress)


class Lookups:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._store = workspace, workspace._store
        self.map = Charting(self._store)
        self.history = Chronicle(self._store)

    def last_announced(self) -> int | None:
        """The newest event that any process has written. It takes no lease, so it can be polled."""
        return self._store.last_announced()

    def overview(self) -> Overview:
        with self._store.read() as view:
            steps = (history.next_undo(view), history.next_redo(view))
            undo, redo = (step and history.sentence_of(view, step[0]) for step in steps)
            return Overview(
                counting.status(view), counting.agent_summaries(view), undo, redo, self._store.is_read_only
            )

    def facets(self) -> Facets:
        with self._store.read() as view:
            return browsing.facets(view)

    def count(self, where: ClaimFilter) -> int:
        with self._store.read() as view:
            return queue.count_claims(view, where)

    def card_keys(self, where: ClaimFilter, order: ReviewOrder, progress: Progress = silent) -> Keys:
        """The entities that have selected claims."""
        with self._store.read() as view:
            if order != "suspicion":
                return queue.card_keys(view, where, order)
            keys = queue.selected_keys(view, where, order)
            homes = queue.homes_of(view, keys)
        ranked = homes[np.argsort(-suspicions(self._store, keys, progress), kind="stable")]
        return ranked[np.sort(np.unique(ranked, return_index=True)[1])]

    def rank_cards(self, cards: Sequence[int]) -> Ranking:
        """The suspicion of the claims that wait on those cards."""
        with self._store.read() as view:
            keys = queue.claims_on_cards(view, cards, ClaimFilter())
        return rank(self._store, keys)

    def queue_rows(self, keys: Sequence[int], where: ClaimFilter) -> dict[int, QueueRow]:
        """An entity with no selected claim left has no row."""
        with self._store.read() as view:
            return queue.queue_rows(view, keys, where)

    def card(self, key: int, where: ClaimFilter, limit: int) -> Card:
        with self._store.read() as view:
            keys = queue.claims_on_cards(view, [key], where)
            first = keys[:limit].tolist()
            claims = [*fetch_claims(view, first).values()]
            return Card(key, read_dossier(view, key, limit), claims, len(keys), queue.end_states(view, first))

    def just_undone(self) -> int | None:
        """The event that the newest event took back, if that is an undo."""
        with self._store.read() as view:
            newest = history.read_events(view, [view.seq]).get(view.seq)
        return newest.target if newest and newest.kind == "undo" else None

    def entity_keys(self, where: EntityFilter, order: EntityOrder, descending: bool) -> Keys:
        with self._store.read() as view:
            return browsing.entity_keys(view, where, order, descending)

    def entity_rows(self, keys: Sequence[int]) -> dict[int, EntityRow]:
        with self._store.read() as view:
            return browsing.entity_rows(view, keys)

    def entities_named(self, text: str, limit: int) -> list[EntityRow]:
        """Those whose name holds `text`, best first."""
        with self._store.read() as view:
            keys = browsing.keys_by_name(view, text, limit).tolist()
            rows = browsing.entity_rows(view, keys)
        return [rows[key] for key in keys]

    @property
    def keeps_indexes(self) -> bool:
        """Whether an index that another process builds would serve here. It touches no file."""
        return not (self._store.past or self._store.is_read_only)

    def prepare_search(self, progress: Progress) -> None:
        """Brings the text index up to date, for any reader."""
        self._workspace.search.text("", progress=progress)

    def catch_up_search(self, most: int) -> bool:
        """Like `prepare_search`, but gives up rather than index over `most` claims or wait for a lock."""
        first_call: float | None = None

        def give_up_if_long(stage: str, done: int, total: int) -> None:
            nonlocal first_call
            first_call = first_call or time.monotonic()
            if total > most or (not total and time.monotonic() - first_call > _LOCK_PATIENCE):
                raise CancelledError

        try:
            self.prepare_search(give_up_if_long)
        except CancelledError:
            return False
        return True

    def hits_by_key(self, hits: Sequence[Hit]) -> dict[int, Hit]:
        """In the order given."""
        with self._store.read() as view:
            keys = keys_by_id(view, [hit.id for hit in hits])
        return {keys[hit.id][0]: hit for hit in hits if hit.id in keys}

    def placeholders_named(self, text: str) -> list[int]:
        """Search finds only claims, and a placeholder is none."""
        return [row.key for row in self.entities_named(text, _NAMES_TRIED) if row.placeholder] if text else []

    def uses_standard_model(self) -> bool:
        """Rather than one in a folder that the person chose."""
        return not personal_settings().get("search.model_folder")

    def key_of(self, entity: str) -> int:
        with self._store.read() as view:
            return int(find_entity(view, entity)["key"][0].as_py())

    def ids_of(self, keys: Sequence[int]) -> list[str]:
        """Of entities, in no given order."""
        with self._store.read() as view:
            return browsing.ids_of(view, keys)

    def export_outline(self, profile: ExportProfile) -> ExportOutline:
        """Redactions are not counted here, because that reads every claim."""
        return outline_export(self._store, profile)

    def claim_lines(self, keys: Sequence[int]) -> dict[int, ClaimLine]:
        with self._store.read() as view:
            return transfer.claim_lines(view, keys)

    def export_redactions(self, profile: ExportProfile, progress: Progress) -> RedactionList:
        return list_redactions(self._store, profile, progress)
