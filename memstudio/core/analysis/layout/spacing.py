"""Makes room, so that no two nodes overlap."""

from collections.abc import Callable

import numpy as np

from memstudio.core.analysis.layout.grid import Grid
from memstudio.core.analysis.layout.plane import Indices, Mask, Points, index_points, scatter, sum_at, to_rows
from memstudio.core.analysis.layout.work import Work

CLOSEST = 0.8
"""No two nodes end up nearer than this, unless the caller fixed both."""

_DENSEST = 0.75
"""Nodes per unit of area."""

_ROOMIEST = 7.0
"""Area per node over a whole shape, gaps included."""


def open_out(points: Points, work: Work) -> Points:
    """Scales a shape to the map's units, then lets its crowded parts swell."""
    sample = points[:: max(1, len(points) // 3000)]
    reach = index_points(points).query(to_rows(sample), k=[20])[0]
    points = points.copy()
    points -= points.mean()
    natural = (20 / np.pi / _DENSEST) ** 0.5 / max(np.quantile(reach, 0.4), 1e-6)
    # Tight clusters far apart would be specks when the whole map is in view.
    points *= min(natural, (len(points) * _ROOMIEST / 2 / np.pi) ** 0.5 / points.std())
    # Nodes with the same neighbours can coincide, and would then swell as one.
    points += 0.3 * scatter(len(points), work.chance)
    for _ in range(40):
        work.tick()
        grid = Grid(points, 480, finest=1.5)
        excess = np.maximum(grid.count() - np.float32(1.1 * _DENSEST * grid.cell**2), 0)
        push = grid.force(grid.transform(excess), _displacement)
        points += 0.6 * push
    return points


def _displacement(offset: Points) -> Points:
    """How far an incompressible sheet moves when one more node is squeezed in."""
    moved: Points = offset / (2 * np.pi * _DENSEST * (offset * offset.conj() + 1))
    return moved


def push_apart(points: Points, distance: float, fixed: Mask | bool = False) -> Points:
    """A few steps toward keeping every pair `distance` apart."""
    first, second = _close_pairs(points, 1.3 * distance)
    for _ in range(4):
        apart = points[first] - points[second]
        length = np.abs(apart) + 1e-9
        push = apart * (0.55 * np.maximum(distance - length, 0) / length)
        step = sum_at(first, push, len(points)) - sum_at(second, push, len(points))
        points = np.where(fixed, points, points + step / np.maximum(np.abs(step), 1))
    return points


def nudge_apart(points: Points, fixed: Mask, work: Work) -> Points:
    """Pushes close pairs toward one unit apart, and finds another spot for any node that stays stuck."""
    points = np.where(fixed, points, points + 0.01 * scatter(len(points), work.chance))
    for _ in range(9):
        work.tick()
        points = push_apart(points, 1.0, fixed)
    first, second = _close_pairs(points, CLOSEST)
    stuck = np.unique(np.where(fixed[second], first, second))
    stuck = stuck[~fixed[stuck]]
    points[stuck] = find_room(points[stuck], np.delete(points, stuck), work, clearance=CLOSEST)
    return points


def find_room(
    wishes: Points,
    taken: Points,
    work: Work,
    *,
    clearance: float = 1.0,
    allowed: Callable[[Indices, Points], Mask] | None = None,
) -> Points:
    """A free spot near each wish, found by throwing darts in ever wider circles.

    `allowed` is given indices into `wishes` and a spot for each.
    """
    spots = wishes.copy()
    waiting = np.arange(len(wishes))
    occupied = [index_points(taken)] if len(wishes) else []
    radius = clearance
    while len(waiting):
        work.tick()
        throws = int(np.clip(4000 // len(waiting), 1, 24))
        who = np.tile(waiting, throws)
        darts = wishes[who] + radius * scatter(len(who), work.chance)
        for tree in occupied:
            free = np.isinf(tree.query(to_rows(darts), distance_upper_bound=clearance)[0])
            who, darts = who[free], darts[free]
        if allowed:
            free = allowed(who, darts)
            who, darts = who[free], darts[free]
        who, best = np.unique(who, return_index=True)
        winners = _thin_out(darts[best], clearance)
        spots[who[winners]] = darts[best][winners]
        waiting = np.setdiff1d(waiting, who[winners], assume_unique=True)
        if len(winners):
            occupied[1:] = [index_points(np.delete(spots, waiting))]
        radius *= 1.08
    return spots


def _thin_out(points: Points, clearance: float) -> Indices:
    # One to a cell first: thousands of darts at one hub would make millions of pairs.
    kept = np.unique(np.round(points / clearance), return_index=True)[1]
    return np.delete(kept, _close_pairs(points[kept], clearance)[1])


def _close_pairs(points: Points, distance: float) -> tuple[Indices, Indices]:
    pairs = index_points(points).query_pairs(distance, output_type="ndarray")
    return pairs[:, 0].copy(), pairs[:, 1].copy()
