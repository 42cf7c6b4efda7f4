"""What an agent sees, in the official server's shapes and cut to a size that its context can hold."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from memstudio.core.model.agent_calls import NamedEntity, NamedGraph, NamedRelation, Reply
from memstudio.core.model.screens import Keys
from memstudio.core.model.sentences import counted
from memstudio.core.store.evidence import describe_words, hash_of
from memstudio.core.store.replica import ENTITY, OBSERVATION
from memstudio.core.store.sight import Sight
from memstudio.core.store.view import View

# What indented JSON adds around each item, in characters.
_AROUND_ENTITY, _AROUND_NOTE, _AROUND_RELATION = 95, 12, 75
_AROUND_CITABLE = 220
_SHARE_FOR_ENTITIES = 0.75


def tell_all(sight: Sight, budget: int) -> Reply[NamedGraph]:
    return _Telling(sight, budget).reply(sight.all_entities(), sight.all_relations())


def tell_named(sight: Sight, names: list[str], budget: int) -> Reply[NamedGraph]:
    groups = [sight.entities(name) for name in dict.fromkeys(names)]
    reply = _Telling(sight, budget).reply(np.unique(np.concatenate([np.empty(0, np.int64), *groups])))
    reply.notes.extend(sight.renamings(names))
    return reply


def tell_matching(sight: Sight, query: str, budget: int) -> Reply[NamedGraph]:
    columns = sight.replica.columns
    hits = sight.visible(sight.replica.holding(query))
    entities = np.unique(np.where(columns["kind"][hits] == OBSERVATION, columns["subject"][hits], hits))
    return _Telling(sight, budget).reply(entities[~columns["placeholder"][entities]])


def tell_citable(view: View, sight: Sight, names: list[str], budget: int) -> Reply[list[dict[str, Any]]]:
    columns = sight.replica.columns
    meant = (key for name in dict.fromkeys(names) for key in sight.entities(name).tolist())
    entities = np.array(list(dict.fromkeys(meant)), np.int64)
    keys = np.concatenate([entities, sight.observations(entities)])
    told, room = [], budget
    first = keys[: budget // _AROUND_CITABLE].tolist()
    contents = view.contents([int(columns["content"][key]) for key in first])
    for key in first:
        content = contents[int(columns["content"][key])]
        room -= _AROUND_CITABLE + len(text := describe_words(content))
        if room < 0:
            break
        entity = sight.replica.text[int(columns["subject"][key]) or key]
        kind = "observation" if columns["kind"][key] == OBSERVATION else "entity"
        told.append(
            {"id": content.id, "hash": hash_of(content), "kind": kind, "entity": entity, "text": text}
        )
    cut = [f"This reply was cut after {len(told):,} of {len(keys):,} claims. Ask for fewer names."]
    return Reply(told, cut * (len(told) < len(keys)))


class _Telling:
    def __init__(self, sight: Sight, budget: int) -> None:
        self._sight, self._budget = sight, budget
        self._told: list[int] = []
        self._is_cut = False

    def reply(self, entities: Keys, relations: Keys | None = None) -> Reply[NamedGraph]:
        """Without `relations`, those with an end among the entities."""
        graph = self._graph(entities, relations, self._budget)
        if self._is_cut:
            # Again with room kept for relations, and only those of the entities that fit.
            self._told = []
            graph = self._graph(
                entities,
                relations if len(graph["entities"]) == 0 else None,
                int(self._budget * _SHARE_FOR_ENTITIES),
            )
        notes = []
        if self._is_cut:
            notes.append(
                f"This reply was cut at about {self._budget:,} characters, with "
                f"{len(graph['entities']):,} of {counted(len(entities), 'entity')}; lists in it may be "
                "incomplete. Narrow the request: call search_nodes with more specific text, or open_nodes "
                "with fewer names."
            )
        if waiting := int(self._sight.is_pending(np.array(self._told, np.int64)).sum()):
            notes.append(
                f"This includes {counted(waiting, 'unreviewed claim')} of yours, hidden from other agents."
            )
        told = np.array(self._told, np.int64)
        return Reply(graph, notes, told[self._sight.replica.columns["kind"][told] == ENTITY].tolist())

    def _graph(self, entities: Keys, relations: Keys | None, room_for_entities: int) -> NamedGraph:
        self._room = room_for_entities
        told = list(self._entities(entities))
        self._room = max(self._room, 0) + self._budget - room_for_entities
        if relations is None:
            relations = self._sight.relations_at([entity["name"] for entity in told])
        return {"entities": told, "relations": list(self._relations(relations))}

    def _entities(self, keys: Keys) -> Iterator[NamedEntity]:
        sight, replica = self._sight, self._sight.replica
        keys = self._at_most(sight.in_order(keys), _AROUND_ENTITY)
        groups: dict[str, list[int]] = {}
        for key in keys.tolist():
            name = replica.text[key]
            meant = sight.entities(name).tolist() if replica.has_namesakes(name) else [key]
            if key in meant:
                groups.setdefault(name, meant)
        notes: dict[int, list[int]] = {key: [] for meant in groups.values() for key in meant}
        found = sight.in_order(sight.observations(np.array(list(notes), np.int64)))
        for note, entity in zip(found.tolist(), replica.columns["subject"][found].tolist(), strict=True):
            notes[entity].append(note)
        for name, meant in groups.items():
            if not self._fits(meant[0], _AROUND_ENTITY + len(name) + len(replica.type[meant[0]])):
                return
            distinct = {replica.text[note]: note for key in meant for note in notes[key]}
            texts = [text for text, note in distinct.items() if self._fits(note, _AROUND_NOTE + len(text))]
            yield {"name": name, "entityType": replica.type[meant[0]], "observations": texts}

    def _relations(self, keys: Keys) -> Iterator[NamedRelation]:
        seen = set()
        for key in self._at_most(self._sight.in_order(keys), _AROUND_RELATION).tolist():
            start, verb, end = triple = self._sight.triple(key)
            if triple not in seen and self._fits(key, _AROUND_RELATION + sum(map(len, triple))):
                seen.add(triple)
                yield {"from": start, "to": end, "relationType": verb}

    def _at_most(self, keys: Keys, smallest: int) -> Keys:
        most = max(self._room, 0) // smallest
        self._is_cut |= len(keys) > most
        return keys[:most]

    def _fits(self, key: int, size: int) -> bool:
        if size > self._room:
            self._is_cut = True
            return False
        self._room -= size
        self._told.append(key)
        return True
