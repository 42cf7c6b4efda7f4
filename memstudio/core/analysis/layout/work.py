"""What every step of one layout shares."""

import numpy as np

from memstudio.core.model.progress import Progress


class Work:
    """Its source of chance, and its progress, counted in nodes."""

    def __init__(self, count: int, seed: int, progress: Progress) -> None:
        self.chance = np.random.default_rng(seed)
        self._progress = progress
        self._total = count
        self._done = 0.0

    def tick(self, nodes: float = 0) -> None:
        """Also the moment at which the caller can cancel."""
        self._done += nodes
        self._progress("Laying out the map", min(round(self._done), self._total), self._total)

    def aside(self) -> "Work":
        """For going over nodes that were counted already: it can cancel, but adds no progress."""
        aside = Work(0, 0, lambda *_: self.tick())
        aside.chance = self.chance
        return aside
