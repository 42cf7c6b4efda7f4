"""Shapes for large pieces, by the forces of t-SNE, under which clusters draw apart into islands."""

import numpy as np

from memstudio.core.analysis.layout.communities import label_communities
from memstudio.core.analysis.layout.grid import Grid
from memstudio.core.analysis.layout.links import Links, ends, weaken_hubs
from memstudio.core.analysis.layout.plane import Points, scatter, sum_at
from memstudio.core.analysis.layout.work import Work

_EARLY_PULL, _LATE_PULL = 6.0, 2.5
"""Links first pull hard, so that a cluster gathers in one place before it opens out."""

_BRIDGE = 0.25
"""The pull of a link between two communities, beside that of a link within one."""

_COHESION = 0.02
"""The pull toward the middle of a node's community, which rounds the islands."""


def gather(points: Points, links: Links, rounds: int, work: Work, *, gravity: float) -> Points:
    """The scale of the result is arbitrary."""
    count = len(points)
    weights = weaken_hubs(links)
    source, target = ends(weights)
    communities = label_communities(weights, work)
    sizes = np.bincount(communities)
    strength = weights.data * np.where(communities[source] == communities[target], 1, _BRIDGE)
    strength = strength.astype(np.float32)
    inertia = (np.bincount(source, strength, count) + 0.2).astype(np.float32)
    linked = np.flatnonzero(np.diff(weights.indptr))
    firsts = weights.indptr[linked]
    cells = int(np.clip(1.1 * count**0.5, 40, 220))
    points = (points + 0.01 * scatter(count, work.chance)).astype(np.complex64)
    speed = np.zeros_like(points)
    for pull in np.interp(np.linspace(0, 1, rounds), [0.3, 0.75], [_EARLY_PULL, _LATE_PULL]).tolist():
        grid = Grid(points, cells, finest=0.25)
        spectrum = grid.transform(grid.count())
        force = grid.force(spectrum, _repulsion) * (count / grid.total(spectrum, _closeness))
        reach = points[target] - points[source]
        reach *= pull * strength / (1 + reach.real**2 + reach.imag**2)
        force[linked] += np.add.reduceat(reach, firsts)
        middles = sum_at(communities, points, len(sizes)) / sizes
        inward = middles[communities] - points
        force += _COHESION * pull * inward / (1 + np.abs(inward))
        force -= gravity / count**0.5 * points
        speed = 0.88 * speed + force * (1.3 / pull / inertia)
        speed *= 2 / np.maximum(np.abs(speed), 2)
        points += speed
        # A graph without clusters would shrink to a point, and leave its stragglers far behind.
        points -= points.mean()
        points /= np.maximum(np.abs(points) / (3 * points.std()), 1)
        points /= min(points.std(), 1)
        work.tick(count / rounds)
    return points.astype(np.complex128)


def _closeness(offset: Points) -> Points:
    closeness: Points = 1 / (1 + offset * offset.conj())
    return closeness


def _repulsion(offset: Points) -> Points:
    return offset * _closeness(offset) ** 2
