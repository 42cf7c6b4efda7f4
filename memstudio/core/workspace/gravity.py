"""`workspace.gravity`: how strongly memories are held, and reinforcing them."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from memstudio.core.model.errors import InputError, MemstudioError
from memstudio.core.model.gravity import Gravity
from memstudio.core.model.results import Change
from memstudio.core.model.texts import quoted, several
from memstudio.core.ops.reinforcing import reinforce
from memstudio.core.store.finding import find_claims
from memstudio.core.store.gravity import read_gravities
from memstudio.core.store.store import Store
from memstudio.core.workspace.writing import apply

BATCH_SECONDS = 600.0


class Memories:
    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, entity: str) -> Gravity:
        with self._store.read() as view:
            held = read_gravities(view, find_claims(view, [entity], "entity")[0])
        if not len(held.keys):
            raise InputError(f"{quoted(entity)} is only the missing end of a relation, and has no gravity.")
        return held.of(0)

    def reinforce(self, entities: Sequence[str]) -> Change:
        """Gives them their full gravity again. It is no change that undo takes back."""
        return apply(
            self._store,
            lambda view: reinforce(view, find_claims(view, several(entities), "entity")[0], by_reading=False),
        )


class Readings:
    """What a reader has been given since the last batch. A kill loses the batch, and nothing else."""

    def __init__(self, store: Store, agent: str | None) -> None:
        self._store, self._agent = store, agent
        self._entities: set[int] = set()
        self._due = 0.0

    def note(self, entities: Iterable[int]) -> None:
        if not self._entities:
            self._due = time.monotonic() + BATCH_SECONDS
        self._entities.update(entities)

    @property
    def is_due(self) -> bool:
        return bool(self._entities) and time.monotonic() >= self._due

    def save(self) -> None:
        """A read must not fail for the sake of its reinforcement, so a batch that cannot be saved waits."""
        if self._entities:
            self._due = time.monotonic() + BATCH_SECONDS
            with suppress(MemstudioError):
                self._store.write(
                    lambda view: reinforce(view, sorted(self._entities), by_reading=True, agent=self._agent)
                )
                self._entities.clear()
