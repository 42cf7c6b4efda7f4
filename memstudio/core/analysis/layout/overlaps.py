"""Shapes for compartments that share members: an Euler diagram of discs, filled with their nodes."""

from collections.abc import Sequence

import numpy as np

from memstudio.core.analysis.layout.links import Links, split_by, strengths, weaken_hubs
from memstudio.core.analysis.layout.plane import (
    Indices,
    Numbers,
    Points,
    align,
    index_points,
    lay_flat,
    scatter,
    sunflower,
    to_rows,
)
from memstudio.core.analysis.layout.spacing import push_apart
from memstudio.core.analysis.layout.walls import label_memberships
from memstudio.core.analysis.layout.work import Work

_AREA_PER_NODE = 2.4
_AREA_PER_NODE_IN_CROWDS = 5.0
"""Leaves room for the clusters inside large compartments to show."""

_RIM = 0.7
"""Members stay this far inside their discs, and others as far outside."""

_GAP = 3.0


class Diagram:
    """A disc for each group, overlapping the others by as much as their members do."""

    def __init__(self, count: int, groups: Sequence[Indices], work: Work) -> None:
        self._groups = groups
        self._labels = label_memberships(count, groups)
        self._cells = split_by(self._labels)
        self._holds = np.zeros((len(self._cells), len(groups)), bool)
        for number, members in enumerate(groups):
            self._holds[self._labels[members], number] = True
        shared = (self._holds.T * np.bincount(self._labels).astype(float)) @ self._holds
        area = np.interp(count, [300, 3000], [_AREA_PER_NODE, _AREA_PER_NODE_IN_CROWDS])
        self._radii = np.sqrt(shared.diagonal() * area / np.pi) + _RIM
        # A disc needs room for the walls of those nested in it.
        nested = (shared == shared.diagonal()) & (shared.diagonal() < shared.diagonal()[:, None])
        self._radii = np.sqrt(self._radii**2 + nested @ (4 * _RIM * self._radii))
        self._centres = _place_discs(self._radii, shared, work)

    def fill(self, shape: Points, work: Work) -> Points:
        """Moves each node into its part of the diagram, keeping its neighbours in `shape` near it."""
        homes = (self._holds @ self._centres / self._holds.sum(axis=1))[self._labels]
        shape = align(shape, np.arange(len(shape)), homes)
        points = np.empty_like(shape)
        for cell, holds in zip(self._cells, self._holds, strict=True):
            work.tick()
            smallest = np.flatnonzero(holds)[self._radii[holds].argmin()]
            centre, radius = self._centres[smallest], self._radii[smallest]
            sites = centre + (radius - _RIM) * sunflower(max(len(self._groups[smallest]), 4 * len(cell)))
            near = holds | (np.abs(self._centres - centre) < self._radii + radius + _RIM)
            outside = np.abs(sites[:, None] - self._centres[near]) - self._radii[near]
            trespass = np.maximum(np.where(holds[near], outside, -outside) + _RIM, 0).sum(axis=1)
            sites = sites[trespass <= np.sort(trespass)[len(cell) - 1] + 1e-9]
            points[cell] = _match(shape[cell], work.chance.choice(sites, len(cell), replace=False))
        return points

    def even_out(self, points: Points, links: Links, rounds: int, work: Work) -> Points:
        """Linked nodes draw together while close ones push apart, each within its part of the diagram."""
        weights = weaken_hubs(links)
        strength = strengths(weights)
        for pull in np.linspace(0.5, 0, rounds) ** 2:
            work.tick()
            step = pull * (weights @ points - strength * points) / (strength + 0.5)
            points = points + step / np.maximum(np.abs(step), 1)
            points = self._confine(push_apart(points, _AREA_PER_NODE**0.5))
        return points

    def _confine(self, points: Points) -> Points:
        """Moves each node into its own discs and out of the others."""
        points = points.copy()
        tree = index_points(points)
        for number, (centre, radius) in enumerate(zip(self._centres, self._radii, strict=True)):
            near = np.array(tree.query_ball_point(to_rows(centre), radius + _RIM), np.intp)
            others = near[~self._holds[self._labels[near], number]]
            for nodes, low, high in (others, radius + _RIM, np.inf), (self._groups[number], 0, radius - _RIM):
                offset = points[nodes] - centre
                points[nodes] = centre + np.clip(np.abs(offset), low, high) * np.exp(1j * np.angle(offset))
        return points


def _place_discs(radii: Numbers, shared: Numbers, work: Work) -> Points:
    """Stress majorisation, in which discs that share nothing only have to keep their distance."""
    from scipy.sparse.csgraph import shortest_path

    small, large = np.minimum.outer(radii, radii), np.maximum.outer(radii, radii)
    share = shared / np.minimum.outer(shared.diagonal(), shared.diagonal())
    # The power approximates the depth of a lens from its area.
    depth = np.minimum(2 * _RIM + 0.5 + 2 * (small - _RIM) * share**0.62, 2 * small)
    wanted = np.where(shared > 0, small + large - depth, small + large + _GAP)
    paths = shortest_path(np.where(shared > 0, wanted + 1e-3, 0)) ** 2
    paths -= paths.mean(axis=0)
    values, axes = np.linalg.eigh((paths.mean(axis=1, keepdims=True) - paths) / 2)
    axes = axes[:, -2:] * np.sqrt(np.abs(values[-2:]))
    centres: Points = axes[:, 1] + 1j * axes[:, 0] + scatter(len(radii), work.chance)
    for _ in range(150):
        work.tick()
        apart = centres[:, None] - centres
        error = wanted - np.abs(apart)
        weight = np.where(shared == 0, 3.0 * (error > 0), np.where(share == 1, 3.0 * (error < 0), 1.0))
        np.fill_diagonal(weight, 0)
        push = (weight * error * apart / (np.abs(apart) + 1e-9)).sum(axis=1)
        centres = centres + 0.5 * push / np.maximum(weight.sum(axis=1), 1)
    return lay_flat(centres)


def _match(points: Points, sites: Points) -> Points:
    """A site for each point, found by halving both sets across x and y in turn."""
    count = len(points)
    ranks = np.arange(count)
    orders = [ranks, ranks]
    for level in range(count.bit_length()):
        part = (ranks << level) // count
        axis = np.imag if level % 2 else np.real
        orders = [
            order[np.lexsort((axis(these[order]), part))]
            for order, these in zip(orders, (points, sites), strict=True)
        ]
    matched = np.empty_like(sites)
    matched[orders[0]] = sites[orders[1]]
    return matched
