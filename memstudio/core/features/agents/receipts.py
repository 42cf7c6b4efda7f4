"""Applying a write exactly once, although the process that makes it may die before it answers.

Just before a commit, the caller is handed a receipt: the event to come, and the answer. If it has to repeat
the call, it presents that. The history tells whether the event was saved, and no answer is kept on disk.
"""

import base64
import pickle
from collections.abc import Callable
from typing import Any

from memstudio.core.model.agent_calls import Reply
from memstudio.core.model.errors import RefusedError
from memstudio.core.model.results import Head
from memstudio.core.store.commit import Commit
from memstudio.core.store.history import is_in_history
from memstudio.core.store.store import Store


class Receipts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.keep: Callable[[str], None] | None = None
        self.presented: str | None = None
        """It is unpickled, so it may come only from the same user's own process, and never from a network."""

    def hand_over(self, replies: list[Reply[Any]], commit: Commit, refusal: RefusedError | None) -> None:
        if self.keep:
            outcome = (str(refusal), refusal.code) if refusal else replies[-1]
            head = Head(commit.tip.seq, commit.tip.hash)
            self.keep(base64.b64encode(pickle.dumps((head, outcome))).decode())

    def redeem(self) -> Reply[Any] | None:
        """The earlier answer, or its refusal, if the presented receipt's event was saved."""
        if self.presented is None:
            return None
        head, outcome = pickle.loads(base64.b64decode(self.presented))
        with self._store.read() as view:
            if not is_in_history(view, head):
                return None
        if isinstance(outcome, Reply):
            return outcome
        raise RefusedError(*outcome)
