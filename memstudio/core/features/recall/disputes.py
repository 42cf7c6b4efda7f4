"""Whether a recalled claim is contradicted. That counts only if the reader can see both sides."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from memstudio.core.features.recall.reads.holdings import ENTITY, OBSERVATION, RELATION
from memstudio.core.features.recall.sight import Sight
from memstudio.core.model.rows import Keys
from memstudio.core.text.comparison_keys import comparison_keys
from memstudio.core.text.contradictions import (
    LONGEST_COMPARED,
    ComparableClaim,
    contradicting_pairs,
    is_settled,
    takes_one_target,
)
from memstudio.core.text.statements import statement

_AT_ONCE = 16


class Disputes:
    """Kept for as long as its sight holds."""

    def __init__(self, sight: Sight) -> None:
        self._sight, self._held = sight, sight.held
        self._single_verbs: dict[str, bool] = {}

    def is_contradicted(self, key: int) -> bool:
        held, keys = self._held, np.array([key])
        if held["kind"][key] == ENTITY:
            if key in self.stated:
                return True
            if not held.of_words("is_sentence", keys)[0]:
                return False
        (claim,) = self._comparable(keys)
        rivals = self._rivals(claim)
        if claim.verb and len({each.target for each in rivals}) > 1 and not self._is_single(claim):
            return False
        return any(
            any(each.key == key for each in (*first, *second))
            and not is_settled(first, second, self._sight.decided.coexisting)
            for _, first, second in contradicting_pairs(rivals)
        )

    def _rivals(self, claim: ComparableClaim) -> list[ComparableClaim]:
        """The claims with its frame. Once they show that they are a list, the rest need not be read."""
        keys, frame, found = self._neighbours(claim), claim.frame, []
        if len(keys) < 2:
            return []
        for start in range(0, len(keys), _AT_ONCE):
            found += [
                each for each in self._comparable(keys[start : start + _AT_ONCE]) if each.frame == frame
            ]
            approved = {each.gist for each in found if each.approval == "approved"}
            if len(approved) > 1 and len({each.gist for each in found}) > LONGEST_COMPARED:
                return []
        return found

    def _neighbours(self, claim: ComparableClaim) -> Keys:
        held = self._held
        if claim.home:
            keys = held.about(np.array([claim.home]), self._sight.standing)
            keys = keys[held["kind"][keys] == (RELATION if claim.verb else OBSERVATION)]
            if claim.verb:
                return np.asarray(keys[~held.of_words("is_closed", keys)])
            texts = self._lowered(keys)
        else:
            keys, texts = self._sentences
        parts = comparison_keys(statement(claim.text, claim.home_name))
        if len(keys) <= _AT_ONCE:
            lines = texts.to_pylist()
            return keys[[not line.isascii() or all(part in line for part in parts) for line in lines]]
        for part in parts:
            may_match = pc.or_(pc.match_substring(texts, part), pc.invert(pc.string_is_ascii(texts)))
            keys, texts = keys[may_match.to_numpy(zero_copy_only=False)], texts.filter(may_match)
        return keys

    def _comparable(self, keys: Keys) -> list[ComparableClaim]:
        held = self._held
        homes, targets = held["subject"][keys], held["object"][keys]
        words = held.words(np.concatenate([keys, homes, targets]))
        return [
            ComparableClaim(
                key,
                home,
                words[home].text if home else "",
                words[target or key].text,
                words[key].type if target else None,
                target or None,
                "approved" if held["approved"][key] else "unreviewed",
                0,
            )
            for key, home, target in zip(keys.tolist(), homes.tolist(), targets.tolist(), strict=True)
        ]

    def _is_single(self, claim: ComparableClaim) -> bool:
        held, verb = self._held, claim.verb or ""
        if verb not in self._single_verbs:
            keys, verbs = self._relations
            keys = keys[verbs == held.of_words("type_digest", np.array([claim.key]))[0]]
            pairs = np.unique(held["subject"][keys].astype(np.int64) << 32 | held["object"][keys])
            targets = np.unique(pairs >> 32, return_counts=True)[1]
            self._single_verbs[verb] = takes_one_target(
                verb, len(targets), int((targets == 1).sum()), self._sight.decided.single_verbs
            )
        return self._single_verbs[verb]

    @cached_property
    def _relations(self) -> tuple[Keys, np.ndarray]:
        keys = np.flatnonzero(self._sight.standing & (self._held["kind"] == RELATION))
        return keys, self._held.of_words("type_digest", keys)

    @cached_property
    def _sentences(self) -> tuple[Keys, pa.Array]:
        keys = np.flatnonzero(self._sight.standing & (self._held["kind"] == ENTITY))
        keys = keys[self._held.of_words("is_sentence", keys)]
        return keys, self._lowered(keys)

    @cached_property
    def stated(self) -> set[int]:
        """The entities of which a relation says that they contradict another."""
        held, decided, (keys, verbs) = self._held, self._sight.decided, self._relations
        distinct = np.asarray(pc.unique(pa.array(verbs)))
        examples = keys[np.asarray(pc.index_in(pa.array(distinct), pa.array(verbs)))]
        opposing = [
            key
            for key, words in held.words(examples).items()
            if decided.ontology.standard_verb(words.type) == "contradicts"
        ]
        keys = keys[np.isin(verbs, held.of_words("type_digest", np.array(opposing, np.int64)))]
        pairs = map(
            frozenset, zip(held["subject"][keys].tolist(), held["object"][keys].tolist(), strict=True)
        )
        return {
            key
            for pair in pairs
            if len(pair) > 1 and pair not in decided.coexisting and self._sight.standing[[*pair]].all()
            for key in pair
        }

    def _lowered(self, keys: Keys) -> pa.Array:
        return pc.utf8_lower(self._held.texts(keys))
