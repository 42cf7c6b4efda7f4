"""What one agent sees of a replica: the rule of `View`, on arrays. A property test compares the two."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from memstudio.core.features.agents.reads import (
    APPROVED,
    AUTHORSHIP,
    DELETION,
    ENTITY,
    OBSERVATION,
    OVERLAY,
    RELATION,
    UNREVIEWED,
    Replica,
)
from memstudio.core.model import times
from memstudio.core.model.boundaries import is_in_sorted
from memstudio.core.model.flow_arrays import Mask
from memstudio.core.model.rows import Keys
from memstudio.core.model.strings import quoted
from memstudio.core.store.boundaries import readability

_last_readability = lru_cache(maxsize=32)(readability)


class ReplicaPolicy:
    """Good for one call."""

    def __init__(self, replica: Replica, agent: str) -> None:
        self.replica, self.agent = replica, agent
        self.offered: list[int] = []
        """The entities whose names were suggested to the agent, for the access log."""
        self._now = times.now()
        self._me = replica.authors.get(agent, -1)
        self.compartments = replica.boundaries.actors.get(agent, frozenset())
        self.place = replica.boundaries.place_of_reader(agent)
        self._walls = _last_readability(replica.boundaries, agent)
        live, signed = replica.columns["live"], replica.of_kind(AUTHORSHIP)
        self._lapsed = self._lapsed_among(signed[live[signed]])
        self._signatures = signed[replica.columns["author"][signed] == self._me]
        signed = self._signatures[live[self._signatures]]
        self._coauthored = np.unique(replica.columns["subject"][signed]).astype(np.int64)
        overlay = replica.of_kind(OVERLAY)
        overlay = overlay[live[overlay] & (replica.columns["author"][overlay] == self._me)]
        known = np.unique(replica.columns["subject"][overlay]).astype(np.int64)
        self._known = known if 0 in known[:1] else None
        """None unless it is limited to what it knows."""
        asked = replica.of_kind(DELETION)
        asked = asked[self.is_mine(asked) & self.is_pending(asked)]
        self.deletions: dict[int, int] = dict(
            zip(replica.columns["object"][asked].tolist(), asked.tolist(), strict=True)
        )
        """The claims that it has asked to delete, each with its request. To it they are gone already."""

    def is_mine(self, keys: Keys) -> Mask:
        is_first: Mask = self.replica.columns["author"][keys] == self._me
        return is_first | is_in_sorted(keys, self._coauthored)

    def is_pending(self, keys: Keys) -> Mask:
        is_unreviewed: Mask = self.replica.columns["approval"][keys] == UNREVIEWED
        return self._is_current(keys) & is_unreviewed

    def is_author_of(self, key: int) -> bool:
        return bool(self.is_mine(np.array([key]))[0])

    def is_own_draft(self, key: int) -> bool:
        return self.is_author_of(key) and bool(self.is_pending(np.array([key]))[0])

    def visible(self, keys: Keys) -> Keys:
        """Those of the claims and placeholders that it sees."""
        keys = keys[self._stands_alone(keys)]
        for end in ("subject", "object"):
            ends = self.replica.columns[end][keys].astype(np.int64)
            keys = keys[(ends == 0) | self._stands_alone(ends)]
        return keys

    def all_claims(self, size: int) -> Mask:
        """For each of the first `size` keys, whether it is a claim that the agent sees."""
        columns, alone = self.replica.columns, self._stands_alone(np.arange(size))
        seen = alone & ~columns["placeholder"][:size]
        alone[0] = True  # which stands for having no such end
        return np.asarray(seen & alone.take(columns["subject"][:size]) & alone.take(columns["object"][:size]))

    def in_order(self, keys: Keys) -> Keys:
        """Ascending `keys` in the order that it came to know them. What it said again counts from then."""
        if not len(self._signatures) or len(keys) < 2:
            return keys
        claims = self.replica.columns["subject"][self._signatures].astype(np.int64)
        among, said = is_in_sorted(claims, keys), keys.copy()
        said[np.searchsorted(keys, claims[among])] = self._stand_ins()[among]
        return keys[np.argsort(said, kind="stable")]

    def stand_ins(self) -> dict[int, int]:
        """For each of its drafts that is or was shared, the record whose id and place it knows it by."""
        columns = self.replica.columns
        claims, known_by = columns["subject"][self._signatures].astype(np.int64), self._stand_ins()
        holds = self.is_mine(claims) & (columns["approval"][claims] == UNREVIEWED)
        holds &= columns["approval"][known_by] != APPROVED
        return dict(zip(claims[holds].tolist(), known_by[holds].tolist(), strict=True))

    def earlier_stand_ins(self) -> list[tuple[int, int]]:
        """Likewise for claims that were approved since, so that the ids that it holds go on working."""
        columns = self.replica.columns
        claims, known_by = columns["subject"][self._signatures].astype(np.int64), self._stand_ins()
        holds = (columns["approval"][claims] == APPROVED) & (columns["approval"][known_by] != APPROVED)
        return list(zip(claims[holds].tolist(), known_by[holds].tolist(), strict=True))

    def entities(self, name: str) -> Keys:
        """The entities that a name means to it, its own first. Those in its own compartments win.

        An alias counts only where it sees no entity of that name.
        """
        keys = self.replica.named(name)
        keys = self.visible(keys[~self.replica.columns["placeholder"][keys]])
        if not len(keys) and self.replica.is_alias(name):
            return self._preferred(self.visible(self.replica.aliased(name)))[:1]
        return self._preferred(keys)

    def current_name(self, name: str) -> str:
        """The name of the entity that it knows by this alias. Any other name stays as it is."""
        if self.replica.is_alias(name) and len(meant := self.entities(name)):
            return self.replica.text[int(meant[0])]
        return name

    def renamings(self, names: Iterable[str]) -> list[str]:
        """A note for each alias among the names."""
        return [
            f"{quoted(name)} is another name for {quoted(current)}."
            for name in dict.fromkeys(names)
            if (current := self.current_name(name)) != name
        ]

    def all_entities(self) -> Keys:
        columns = self.replica.columns
        return self.visible(np.flatnonzero((columns["kind"] == ENTITY) & ~columns["placeholder"]))

    def observations(self, entities: Keys) -> Keys:
        return self.visible(self.replica.pointing_at("subject", entities, OBSERVATION))

    def relations_at(self, names: list[str]) -> Keys:
        """Those with an end of one of the names, as the official server knows no other identity."""
        aliased = map(self.entities, filter(self.replica.is_alias, names))
        ends = np.concatenate([np.empty(0, np.int64), *map(self.replica.named, names), *aliased])
        sides = [self.replica.pointing_at(end, ends, RELATION) for end in ("subject", "object")]
        return self.visible(np.union1d(*sides))

    def all_relations(self) -> Keys:
        return self.visible(np.flatnonzero(self.replica.columns["kind"] == RELATION))

    def triple(self, relation: int) -> tuple[str, str, str]:
        replica = self.replica
        start, end = (replica.text[replica.columns[side][relation]] for side in ("subject", "object"))
        return start, replica.type[relation], end

    def _stand_ins(self) -> Keys:
        """For each signature: itself, or if it marks a copy, what the original was known by."""
        originals = self.replica.columns["object"][self._signatures]
        return np.asarray(np.where(originals > 0, originals, self._signatures), np.int64)

    def _lapsed_among(self, signatures: Keys) -> Keys:
        """The shared drafts whose term is over for this agent, as in `store.authors`."""
        columns = self.replica.columns
        claims = columns["subject"][signatures].astype(np.int64)
        is_over = (columns["author"][signatures] == self._me) & (columns["lapses"][signatures] <= self._now)
        is_over |= (columns["author"][claims] == self._me) & (columns["ends_at"][signatures] <= self._now)
        is_over &= columns["updated"][signatures] >= columns["updated"][claims]
        return np.unique(claims.compress(is_over & (columns["approval"][claims] == UNREVIEWED)))

    def _preferred(self, keys: Keys) -> Keys:
        if len(keys) < 2:
            return keys
        shared = np.array(
            [len(self.compartments.intersection(held)) for held in self.replica.boundaries.holding(keys)]
        )
        keys = keys[shared == shared.max()]
        mine = self.is_mine(keys)
        return np.concatenate([keys[mine], keys[~mine]])

    def _is_current(self, keys: Keys) -> Mask:
        columns = self.replica.columns
        return np.asarray(
            columns["live"][keys]
            & ~columns["guarded"][keys]
            & (columns["ends_at"][keys] > self._now)
            & ~is_in_sorted(keys, self._lapsed)
        )

    def _stands_alone(self, keys: Keys) -> Mask:
        """Leaving aside the entities that a claim is about."""
        columns = self.replica.columns
        kind, approval, placeholder = (columns[name][keys] for name in ("kind", "approval", "placeholder"))
        released = placeholder | (approval == APPROVED) | ((approval == UNREVIEWED) & self.is_mine(keys))
        walled = is_in_sorted(keys, self._walls.hidden)
        if not self._walls.sees_the_rest:
            walled |= ~placeholder & ~is_in_sorted(keys, self._walls.shown)
        seen = (
            self._is_current(keys)
            & released
            & (kind >= ENTITY)
            & (kind <= RELATION)
            & ~((kind == ENTITY) & walled)
        )
        if self._known is not None:
            seen &= placeholder | (kind == OBSERVATION) | is_in_sorted(keys, self._known) | self.is_mine(keys)
        return np.asarray(seen & ~np.isin(keys, list(self.deletions)) if self.deletions else seen)
