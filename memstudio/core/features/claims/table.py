"""What the window's lists of entities read. Internal, so it can change with the window."""

from collections.abc import Sequence
from typing import Any

from memstudio.core.features.claims.bulk import BulkChange, update_entities
from memstudio.core.features.claims.model import EntityRow, Facets, Variety
from memstudio.core.features.claims.reads import (
    entity_keys,
    entity_rows,
    facet_counts,
    facets,
    keys_by_name,
    variety,
)
from memstudio.core.model.filters import EntityFilter, EntityOrder
from memstudio.core.model.results import Change
from memstudio.core.model.rows import Keys
from memstudio.core.ops.access_changes import with_impact
from memstudio.core.store.entities import ids_of
from memstudio.core.store.find import find_entity
from memstudio.core.store.store import Store

_NAMES_TRIED = 20


class TableCalls:
    def __init__(self, store: Store) -> None:
        self._store = store

    def facets(self) -> Facets:
        with self._store.read() as view:
            return facets(view)

    def facet_counts(self, facet: str, keys: Keys) -> dict[str, int]:
        with self._store.read() as view:
            return facet_counts(view, facet, keys)

    def variety(self) -> Variety:
        with self._store.read() as view:
            return variety(view)

    def update(self, keys: Keys, dry_run: bool, **fields: Any) -> Change:
        """As `entities.update_many`, by key."""
        return with_impact(
            self._store, lambda view: update_entities(view, keys, BulkChange(**fields)), dry_run
        )

    def entity_keys(self, where: EntityFilter, order: EntityOrder, descending: bool) -> Keys:
        with self._store.read() as view:
            return entity_keys(view, where, order, descending)

    def entity_rows(self, keys: Sequence[int]) -> dict[int, EntityRow]:
        with self._store.read() as view:
            return entity_rows(view, keys)

    def entities_named(self, text: str, limit: int) -> list[EntityRow]:
        """Those whose name holds `text`, best first."""
        with self._store.read() as view:
            keys = keys_by_name(view, text, limit).tolist()
            rows = entity_rows(view, keys)
        return [rows[key] for key in keys]

    def placeholders_named(self, text: str) -> list[int]:
        """Search finds only claims, and a placeholder is none."""
        return [row.key for row in self.entities_named(text, _NAMES_TRIED) if row.placeholder] if text else []

    def key_of(self, entity: str) -> int:
        with self._store.read() as view:
            return int(find_entity(view, entity)["key"][0].as_py())

    def ids_of(self, keys: Sequence[int]) -> list[str]:
        """Of entities, in no given order."""
        with self._store.read() as view:
            return ids_of(view, keys)
