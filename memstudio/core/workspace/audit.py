"""`workspace.audit`: checking the history."""

from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.results import Verification
from memstudio.core.store.store import Store
from memstudio.core.store.verifying import verify


class Audit:
    def __init__(self, store: Store) -> None:
        self._store = store

    def verify(self, *, head: str | None = None, progress: Progress = silent) -> Verification:
        """Recomputes the chain and the current state.

        A chain cannot show that its end was cut off. To see that too, pass as `head` a hash from an
        earlier `status` that was kept elsewhere.
        """
        return verify(self._store, head, progress)
