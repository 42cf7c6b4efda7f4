"""Shapes for small pieces: links pull, every pair repels, and many pieces are worked at once."""

import numpy as np

from memstudio.core.analysis.layout.links import Links, degrees, ends
from memstudio.core.analysis.layout.plane import Points, sum_at
from memstudio.core.analysis.layout.work import Work

LARGEST = 600
"""Nodes in a piece. Past this, taking every pair is too slow."""

_CHARGE = 0.55


def relax(
    points: Points,
    links: Links,
    rounds: int,
    work: Work,
    *,
    gravity: float,
    stiffness: float = 1.0,
) -> Points:
    """`points` has a row per piece. Gravity against this repulsion fills a disc evenly."""
    source, target = ends(links)
    degree = degrees(links)
    # A hub's links are slack, which leaves room for its neighbours around it.
    pull = stiffness * 1.6 * (degree[source] * degree[target]) ** -0.3
    inertia = (np.bincount(source, pull, points.size) + 1.0).reshape(points.shape)
    speed = np.zeros_like(points)
    for stride in np.geomspace(0.25 * points.shape[1] ** 0.5, 0.03, rounds):
        flat = points.ravel()
        force = sum_at(source, pull * (flat[target] - flat[source]), flat.size).reshape(points.shape)
        force += _CHARGE * _repel(points) - gravity * points
        speed = 0.7 * speed + 0.7 * force / inertia
        speed *= stride / np.maximum(np.abs(speed), stride)
        points = points + speed
        work.tick(points.size / rounds)
    return points


def _repel(points: Points) -> Points:
    x, y = points.real.astype(np.float32), points.imag.astype(np.float32)
    across, down = x[:, :, None] - x[:, None, :], y[:, :, None] - y[:, None, :]
    nearness = 1 / (across * across + down * down + np.float32(0.01))
    push: Points = np.einsum("pij,pij->pi", across, nearness) + 1j * np.einsum("pij,pij->pi", down, nearness)
    return push
