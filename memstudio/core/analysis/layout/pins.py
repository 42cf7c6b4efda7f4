"""Bends a finished picture to the nodes that were pinned."""

from collections.abc import Sequence

import numpy as np

from memstudio.core.analysis.layout.links import strengths, weaken_hubs
from memstudio.core.analysis.layout.pieces import Pieces
from memstudio.core.analysis.layout.plane import Indices, Points
from memstudio.core.analysis.layout.walls import Walls
from memstudio.core.analysis.layout.work import Work

_FADE = 0.9
"""How much of a move passes along each link."""


def honour_pins(
    points: Points, pins: Points, pieces: Pieces, groups: Sequence[Indices], work: Work
) -> Points:
    """Pinned nodes go to their pins and draw their neighbours after them.

    Members of a compartment stay together instead. An outsider that a wall now encloses becomes NaN,
    to be placed afresh.
    """
    pinned = np.isfinite(pins)
    if not pinned.any():
        return points
    loose = ~pinned & ~pieces.walled[pieces.labels]
    weights = weaken_hubs(pieces.inner_links)
    share = _FADE / np.maximum(strengths(weights), 1e-9)
    moves: Points = np.where(pinned & np.isfinite(points), pins - points, 0)
    for _ in range(20):
        work.tick()
        moves = np.where(loose, share * np.asarray(weights @ moves), moves)
    points = np.where(pinned, pins, points + moves)
    outsiders = np.flatnonzero(loose & np.isfinite(points))
    points[outsiders[~Walls(points, groups).admit(outsiders, points[outsiders])]] = np.nan
    return points
