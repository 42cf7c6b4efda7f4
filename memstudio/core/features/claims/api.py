"""`workspace.claims`, `.entities` and `.relations`: reading and writing claims by hand."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from memstudio.core.features.claims import edits, reads
from memstudio.core.features.claims.bulk import BulkChange, update_entities
from memstudio.core.features.claims.co_access import associate
from memstudio.core.features.claims.dossier import read_dossier
from memstudio.core.model.errors import InputError, NotFoundError
from memstudio.core.model.filters import ENTITY_ORDERS, EntityFilter, EntityOrder, at_most, require_one_of
from memstudio.core.model.records import Claim, Entity, Observation, Relation
from memstudio.core.model.results import Change, Dossier
from memstudio.core.model.rows import Keys
from memstudio.core.model.strings import quoted, several
from memstudio.core.model.vocabulary import Permeability, Visibility
from memstudio.core.ops import editing
from memstudio.core.ops.access_changes import with_impact
from memstudio.core.ops.targets import Target, Targets
from memstudio.core.store.claims import fetch_claims
from memstudio.core.store.edit import Edit
from memstudio.core.store.entities import claim_keys_of, ids_of, relation_keys
from memstudio.core.store.find import entities_named, find_claims, find_entity
from memstudio.core.store.store import Store, apply
from memstudio.core.store.view import View


class Claims:
    """What works alike on entities, observations and relations."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, claim: str) -> Claim:
        with self._store.read() as view:
            keys, _ = find_claims(view, [claim])
            return fetch_claims(view, keys)[keys[0]]

    def update(self, claim: Target, **fields: Any) -> Change:
        """Sets fields under the names that the claim's model gives them. Its approval stays as it is.

        Every claim: `source`, `extra`, `visibility`, `expires_utc`. An entity: `name`, `type`, `summary`,
        `labels`, `tier`, `trust`, `emb`, `branch`. An observation: `note`. A relation: `from_`, `to`,
        `rel`, `weight`, `temporal`, `notes`.
        """
        return apply(self._store, lambda view: editing.update(view, claim, fields))

    def delete(self, claims: Targets) -> Change:
        """Retires them: gone from every view, kept in history. An entity takes its claims with it."""
        return apply(self._store, lambda view: editing.retire(view, claims))


class Entities:
    """`entity` is an id, an unambiguous name, or an entity as it was read."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, entity: str | Entity, *, limit: int = 0) -> Dossier:
        """The entity with its observations, relations and recent history. A `limit` of 0 means all."""
        with self._store.read() as view:
            return read_dossier(view, _key_of(view, entity), limit)[0]

    def observations(self, entities: Sequence[str | Entity]) -> list[Observation]:
        """Those of all the entities, oldest first."""
        with self._store.read() as view:
            keys = claim_keys_of(view, find_claims(view, _references(entities), "entity")[0], "observation")
            return cast(list[Observation], _fetch(view, keys, 0))

    def add(
        self,
        name: str,
        type: str,
        *,
        observations: Sequence[str] = (),
        upsert: bool = False,
        namesake: bool = False,
        compartments: Sequence[str] | None = None,
        permeability: Permeability = "open",
        **fields: Any,
    ) -> Change:
        """What a person adds is approved. It lands in `compartments`, else in their active one.

        If the name is taken, `upsert` updates that entity instead, and `namesake` adds a second.
        """
        fields |= {"name": name, "type": type}
        if_taken: edits.IfTaken = "keep_both" if namesake else "update" if upsert else "refuse"
        notes, placement = several(observations), edits.Placement(compartments, permeability)
        with self._store.together():
            change = apply(
                self._store, lambda view: edits.add_entity(view, fields, notes, if_taken, placement)
            )
            with self._store.read() as view:
                return replace(
                    change,
                    id=[e["id"] for e in entities_named(view, name).to_pylist() if e["role"] == "claim"][-1],
                )

    def update(self, entity: str | Entity, *, observations: Sequence[str] = (), **fields: Any) -> Change:
        """Sets fields, as `claims.update` does, and adds those observations that it lacks."""
        notes = several(observations)
        return apply(
            self._store, lambda view: editing.update(view, _entity_target(view, entity), fields, notes)
        )

    def update_many(
        self,
        entities: Sequence[str | Entity] | EntityFilter,
        *,
        type: str | None = None,
        add_labels: Sequence[str] = (),
        remove_labels: Sequence[str] = (),
        tier: str | None = None,
        visibility: Visibility | None = None,
        dry_run: bool = False,
    ) -> Change:
        """Makes the same change to all of them, as one event. `impact` says what it exposes or hides."""
        change = BulkChange(type, several(add_labels), several(remove_labels), tier, visibility)

        def plan(view: View) -> Edit:
            if isinstance(entities, EntityFilter):
                return update_entities(view, reads.entity_keys(view, entities, "created"), change)
            return update_entities(view, find_claims(view, _references(entities), "entity")[0], change)

        return with_impact(self._store, plan, dry_run)

    def delete(self, entity: str | Entity) -> Change:
        return apply(self._store, lambda view: editing.retire(view, _entity_target(view, entity)))

    def list(
        self,
        where: EntityFilter | None = None,
        *,
        order: EntityOrder = "created",
        descending: bool = False,
        limit: int = 0,
    ) -> list[Entity]:
        require_one_of("order", order, ENTITY_ORDERS)
        with self._store.read() as view:
            keys = reads.entity_keys(view, where or EntityFilter(), order, descending)
            return cast(list[Entity], _fetch(view, keys, limit))


class Relations:
    """`from_` and `to` are ids or unambiguous names. Verbs compare exactly as written."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(
        self,
        from_: str,
        rel: str,
        to: str,
        *,
        permeability: Permeability = "open",
        force: bool = False,
        **fields: Any,
    ) -> Change:
        """What a person adds is approved. Adding a relation that exists changes nothing.

        A wall that allows no external links refuses it, unless `force` is given, which the history records.
        """
        fields |= {"from_": from_, "rel": rel, "to": to}
        placement = edits.Placement(permeability=permeability)
        with self._store.together():
            change = apply(self._store, lambda view: edits.add_relation(view, fields, placement, force))
            return replace(change, id=self.list(from_=from_, rel=rel, to=to)[0].id)

    def associate(self, entities: Sequence[str | Entity], *, force: bool = False) -> Change:
        """Notes that the entities were used together: links each pair that may be linked, for review."""
        change = apply(self._store, lambda view: associate(view, _references(entities), force))
        return change if change.seq else Change(0, "No link was made: walls or quarantine forbid each one")

    def delete(self, from_: str, rel: str | None, to: str) -> Change:
        """With None for `rel`, every relation that leads from the one to the other."""

        def plan(view: View) -> Edit:
            if not (found := _relations(view, from_, rel, to, 0)):
                what = "relation" if rel is None else f"relation {quoted(rel)}"
                raise NotFoundError(f"No {what} leads from {quoted(from_)} to {quoted(to)}.")
            return editing.retire(view, found)

        return apply(self._store, plan)

    def list(
        self, *, from_: str | None = None, rel: str | None = None, to: str | None = None, limit: int = 0
    ) -> list[Relation]:
        with self._store.read() as view:
            return _relations(view, from_, rel, to, limit)


def _references(entities: str | Entity | Sequence[str | Entity]) -> list[str]:
    given = [entities] if isinstance(entities, str | Entity) else entities
    for each in given:
        if not isinstance(each, str | Entity):
            raise InputError(
                f"An entity, or its id or name, is needed here, and not a {type(each).__name__}."
            )
    return [each if isinstance(each, str) else each.id for each in given]


def _key_of(view: View, entity: str | Entity) -> int:
    return int(find_entity(view, _references([entity])[0])["key"][0].as_py())


def _entity_target(view: View, entity: str | Entity) -> Target:
    """An id, so that a name cannot be mistaken for the id of a claim of another kind."""
    return entity if isinstance(entity, Entity) else ids_of(view, [_key_of(view, entity)])[0]


def _relations(view: View, from_: str | None, rel: str | None, to: str | None, limit: int) -> list[Relation]:
    start, end = (None if name is None else _key_of(view, name) for name in (from_, to))
    return cast(list[Relation], _fetch(view, relation_keys(view, start, end, rel), limit))


def _first(keys: Keys, limit: int) -> list[int]:
    return list(keys[: at_most(limit)].tolist())


def _fetch(view: View, keys: Keys, limit: int) -> list[Claim]:
    return [*fetch_claims(view, _first(keys, limit)).values()]
