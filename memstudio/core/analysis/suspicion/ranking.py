"""Scores and reasons for many claims, compact enough to pass between processes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from memstudio.core.analysis.suspicion.links import places_or_end
from memstudio.core.analysis.suspicion.regression import Floats, Numbers


@dataclass(frozen=True, eq=False)
class Ranking:
    seq: int
    """The event after which the workspace was read."""
    keys: Numbers
    """Sorted."""
    scores: Floats
    reasons: Numbers
    """For each key the numbers of its sentences, padded with -1."""
    sentences: list[str]

    def scores_of(self, keys: Sequence[int] | Numbers) -> Floats:
        """0 for a key that was not ranked."""
        return np.append(self.scores, 0.0)[places_or_end(self.keys, np.asarray(keys, np.int64))]

    def reasons_of(self, key: int) -> list[str]:
        """The weightiest first. There are none if nothing speaks against the claim, or it was not ranked."""
        place = int(np.searchsorted(self.keys, key))
        if place == len(self.keys) or self.keys[place] != key:
            return []
        return [self.sentences[number] for number in self.reasons[place] if number >= 0]
