"""What was learned from the decisions, as plain arrays."""

from typing import NamedTuple

import numpy as np

from memstudio.core.analysis.suspicion.aspects import MEASURES
from memstudio.core.analysis.suspicion.cues import Cues, Sort
from memstudio.core.analysis.suspicion.links import places_or_end
from memstudio.core.analysis.suspicion.regression import Floats, Numbers

_FARTHEST = 4
"""In standard deviations. Nothing was learned about what lies beyond."""


class Model(NamedTuple):
    """The default is the model of a workspace without decisions."""

    codes: Numbers = np.zeros(0, np.int64)
    """The cues that precedents had, sorted."""
    shifts: Floats = np.zeros(0)
    """How far each one's weight has moved from its prior."""
    usual: Floats = np.zeros(len(Sort))
    """For each sort of cue, its mean shift among the approved precedents."""
    centres: Floats = np.zeros(len(MEASURES))
    scales: Floats = np.zeros(len(MEASURES))
    verbs: Numbers = np.zeros(0, np.int64)
    """Those that weigh the measures in their own way, sorted."""
    slopes: Floats = np.zeros((1, len(MEASURES)))
    """A row of weights for each of those, and a last one for any other verb."""

    @property
    def uses_graph(self) -> bool:
        return bool(self.scales.any())

    def weights_of(self, cues: Cues) -> Floats:
        shifts: Floats = np.append(self.shifts, 0.0)[places_or_end(self.codes, cues.codes)]
        return cues.means + shifts

    def slopes_of(self, verbs: Numbers) -> Floats:
        return self.slopes[places_or_end(self.verbs, verbs)]

    def standardise(self, measures: Floats) -> Floats:
        """What could not be measured counts as ordinary."""
        standard: Floats = np.nan_to_num((measures - self.centres) * self.scales)
        return standard.clip(-_FARTHEST, _FARTHEST)
