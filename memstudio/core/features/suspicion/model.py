"""What was learned from the decisions, and the scores that follow from it, as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from memstudio.core.features.suspicion.claim_signals import Signals
from memstudio.core.features.suspicion.graph_aspects import MEASURES
from memstudio.core.features.suspicion.regression import Floats, Numbers
from memstudio.core.features.suspicion.relation_arrays import places_or_end

_FARTHEST = 4
"""In standard deviations. Nothing was learned about what lies beyond."""


@dataclass(frozen=True, eq=False)
class Ranking:
    seq: int
    """The newest event when the reading began."""
    keys: Numbers
    """Sorted."""
    scores: Floats
    reasons: Numbers
    """For each key the numbers of its sentences, padded with -1."""
    sentences: list[str]
    is_proven: bool

    def scores_of(self, keys: Sequence[int] | Numbers) -> Floats:
        """0 for a key that was not ranked."""
        return np.append(self.scores, 0.0)[places_or_end(self.keys, np.asarray(keys, np.int64))]

    def reasons_of(self, key: int) -> list[str]:
        """The weightiest first. There are none if nothing speaks against the claim, or it was not ranked."""
        place = int(np.searchsorted(self.keys, key))
        if place == len(self.keys) or self.keys[place] != key:
            return []
        return [self.sentences[number] for number in self.reasons[place] if number >= 0]


class SuspicionModel(NamedTuple):
    """The default is the model of a workspace without decisions."""

    codes: Numbers = np.zeros(0, np.int64)
    """The signals that precedents had, sorted."""
    shifts: Floats = np.zeros(0)
    """How far each one's weight has moved from its prior."""
    telling: Numbers = np.zeros(0, np.int64)
    """The signals that went with quarantine too often for it to be luck. Only they are given as reasons."""
    is_proven: bool = False
    """It foretold decisions that it was not fitted to better than the share of quarantined claims does."""
    centres: Floats = np.zeros(len(MEASURES))
    scales: Floats = np.zeros(len(MEASURES))
    verbs: Numbers = np.zeros(0, np.int64)
    """Those that weigh the measures in their own way, sorted."""
    slopes: Floats = np.zeros((1, len(MEASURES)))
    """A row of weights for each of those, and a last one for any other verb."""

    @property
    def uses_graph(self) -> bool:
        return bool(self.scales.any())

    def weights_of(self, signals: Signals) -> Floats:
        shifts: Floats = np.append(self.shifts, 0.0)[places_or_end(self.codes, signals.codes)]
        return signals.means + shifts

    def slopes_of(self, verbs: Numbers) -> Floats:
        return self.slopes[places_or_end(self.verbs, verbs)]

    def standardise(self, measures: Floats) -> Floats:
        """What could not be measured counts as ordinary."""
        standard: Floats = np.nan_to_num((measures - self.centres) * self.scales)
        return standard.clip(-_FARTHEST, _FARTHEST)
