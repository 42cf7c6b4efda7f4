"""Recall: the triggered ledger entries, then the most relevant claims, until the budget is spent."""

import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from memstudio.core.features.ledger.model import HOME, triggers_in
from memstudio.core.features.recall.disputes import Disputes
from memstudio.core.features.recall.model import RecallResult, count_tokens
from memstudio.core.features.recall.page import RecallPage
from memstudio.core.features.recall.reads.holdings import RELATION, Holdings
from memstudio.core.features.recall.sight import Sight
from memstudio.core.features.search.api import Search, related_to, scope_of
from memstudio.core.features.search.results import fuse
from memstudio.core.model import times
from memstudio.core.model.agent_calls import SourceRef
from memstudio.core.model.bodies import decode_body, with_defaults
from memstudio.core.model.errors import InputError, StorageError
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.rows import Content, Keys
from memstudio.core.model.strings import require_words
from memstudio.core.store.access_log import last_reinforced
from memstudio.core.store.evidence import hash_of
from memstudio.core.store.store import Store

_CANDIDATES = 300
_LEAST_SHARE_OF_BEST = 0.2
_LENGTH_PENALTY = 0.3
_RELEVANCE, _PRIORITY, _GRAVITY = 0.6, 0.15, 0.25
_RECENCY_DAYS = 30


class Recall(NamedTuple):
    result: RecallResult
    claims: list[int]
    """The keys of all that it gives, for the access log. The entities among them are reinforced."""


class Recaller:
    """For the reader of `store` and `search`. While the workspace is unchanged, it does not open it."""

    def __init__(self, store: Store, search: Search) -> None:
        self._store, self._search = store, search
        # All readers of the present share the words, and take turns at them.
        shared = {} if store.past else store.derived
        kept: tuple[threading.Lock, Holdings] = shared.setdefault("holdings", (threading.Lock(), Holdings()))
        self._turn, self._held = kept
        self._seen: tuple[Sight, Disputes] | None = None

    def recall(self, context: str, budget: int, progress: Progress = silent) -> Recall:
        require_words(context, "The context")
        if budget < 1:
            raise InputError("The budget is a number of tokens above 0.")
        with self._turn:
            sight, disputes = self._look()
            entries = {key: entry for key, entry, triggers in sight.entries if triggers_in(context, triggers)}
            claims, notes = self._ranked(sight, context, progress)
            page = RecallPage(sight, disputes, budget, np.array([*entries], np.int64), claims)
            for key, entry in entries.items():
                page.add_entry(key, entry)
            page.add_lessons(sight.decided.lessons.related_to(context, sight.standing))
            page.add_claims()
        text, items = page.finish()
        return Recall(
            RecallResult(text, count_tokens(text), budget, items, page.left_out, notes), sorted(page.given)
        )

    def warm(self, progress: Progress) -> None:
        """Takes in what has changed, which the next recall would otherwise wait for."""
        with self._turn:
            earlier = self._seen
            if (seen := self._look()) is not earlier:
                sight, disputes = seen
                self._ranked(sight, "", progress)
                _ = sight.handles, disputes.stated

    def closest(self, text: str, most: int) -> list[tuple[int, str, str]]:
        """For words that may be misspelled: the best claims' keys, entities and texts."""
        with self._turn:
            sight, _ = self._look()
            keys, _ = self._ranked(sight, text, silent, loosely=True)
            keys = keys[sight.held["kind"][keys] != RELATION][:most]
            homes = sight.held.homes(keys)
            words = sight.held.words(np.append(keys, homes))
        return [
            (
                key,
                words[home].text,
                (key == home and decode_body(words[key].body).get("summary")) or words[key].text,
            )
            for key, home in zip(keys.tolist(), homes.tolist(), strict=True)
        ]

    def resolve(self, handle: str) -> tuple[int, SourceRef] | None:
        """The key of the claim with that handle, and the id and hash that the reader cites it by."""
        with self._turn:
            sight, _ = self._look()
            if (key := sight.handles.find(handle)) is None:
                return None
            words = sight.held.words(np.array([key]))[key]
            return key, SourceRef(sight.own_id(key, words.id), hash_of(words))

    def _look(self) -> tuple[Sight, Disputes]:
        if self._seen is None or not self._seen[0].holds(scope_of(self._search), self._now()):
            earlier, self._seen = self._seen, None  # a failure leaves nothing stale
            with self._store.read() as view:
                self._held.catch_up(view)
                sight = Sight(view, self._held, scope_of(self._search), earlier[0] if earlier else None)
            self._seen = sight, Disputes(sight)
        return self._seen

    def _now(self) -> int:
        return times.from_datetime(self._store.past.at) if self._store.past else times.now()

    def _ranked(
        self, sight: Sight, context: str, progress: Progress, *, loosely: bool = False
    ) -> tuple[Keys, list[str]]:
        held = sight.held
        keys, scores, near, notes = related_to(self._search, context, sight.narrow, progress, loosely=loosely)
        if len(keys):
            keys, scores = (each[scores >= _LEAST_SHARE_OF_BEST * scores[0]] for each in (keys, scores))
            # Of two claims that hold the same words, the shorter is more about them.
            lengths = held.of_words("length", keys) + 1
            scores = scores / (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * lengths / lengths.mean())
            keys = keys[np.argsort(-scores, kind="stable")]
        keys, scores = (each[:_CANDIDATES] for each in fuse(keys, near[:_CANDIDATES]))
        homes, places = np.unique(held.homes(keys), return_inverse=True)
        scores = scores * self._weights(sight, homes, context)[places]
        return keys[np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]], notes

    def _weights(self, sight: Sight, entities: Keys, context: str) -> np.ndarray:
        """A draft counts as new and fully held: its times may be those of an earlier author."""
        held, now = sight.held, self._now()
        words, said = held.words(entities), set(re.findall(r"[\w-]+", context.casefold()))
        is_approved, gravities = held["approved"][entities], sight.decided.gravities
        gravity, recency = np.ones(len(entities)), np.ones(len(entities))
        places = np.searchsorted(gravities.keys, entities[is_approved])
        read: Mapping[str, int] = {}
        with suppress(StorageError):  # gravity has warned of it
            read = last_reinforced(self._store.path, now if self._store.past else None)
        # Reads since gravity was worked out make no event.
        since = [read.get(words[key].id, 0) for key in entities[is_approved].tolist()]
        reinforced = np.maximum(gravities.reinforced[places], np.array(since, np.int64))
        chosen = replace(gravities, reinforced=reinforced, salience=gravities.salience[places], now=now)
        gravity[is_approved] = chosen.at()
        days = np.maximum(now - held["updated"][entities[is_approved]], 0) / times.DAY
        recency[is_approved] = np.exp(-days / _RECENCY_DAYS)
        priority = 0.3 * recency + np.array([_stated_priority(words[key], said) for key in entities.tolist()])
        is_a_memory = np.array([words[key].type != HOME for key in entities.tolist()], np.bool_)
        return np.asarray((_RELEVANCE + _PRIORITY * priority + _GRAVITY * gravity) * is_a_memory)


def _stated_priority(entity: Content, said: set[str]) -> float:
    body = with_defaults("entity", decode_body(entity.body))
    overlap = sum(label.casefold() in said for label in body["labels"]) / max(len(body["labels"]), 1)
    return float(0.5 * body["trust"] + 0.2 * overlap)
