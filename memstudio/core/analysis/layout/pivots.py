"""A first rough picture from each node's distance to a few pivots (pivot MDS, Brandes and Pich)."""

import numpy as np

from memstudio.core.analysis.layout.links import Links, degrees
from memstudio.core.analysis.layout.plane import Points, from_rows, scatter
from memstudio.core.analysis.layout.work import Work

_PIVOTS = 24


def sketch(links: Links, size: int, work: Work) -> Points:
    """For a run of pieces with `size` nodes each: a row of points per piece, about one unit across."""
    from scipy.sparse.csgraph import dijkstra

    pieces = links.shape[0] // size
    lottery = work.chance.random((pieces, size)) * np.sqrt(degrees(links).reshape(pieces, size) + 0.01)
    pivots = np.argsort(-lottery, axis=1)[:, :_PIVOTS] + size * np.arange(pieces)[:, None]
    squares = np.empty((pieces, size, pivots.shape[1]), np.float32)
    for number, column in enumerate(pivots.T):
        work.tick()
        hops = dijkstra(links, indices=column, min_only=True).reshape(pieces, size)
        beyond = np.where(np.isinf(hops), 0, hops).max(axis=1, keepdims=True) + 1
        squares[:, :, number] = np.minimum(hops, beyond) ** 2
    squares -= squares.mean(axis=1, keepdims=True)
    squares -= squares.mean(axis=2, keepdims=True)
    axes = np.linalg.eigh(squares.transpose(0, 2, 1) @ squares)[1][:, :, -2:]
    points = from_rows(squares @ axes)
    points /= points.std(axis=1, keepdims=True) + 1e-9
    # Nodes with the same neighbours would otherwise coincide, and no force could part them.
    return points + 0.05 * scatter(points.size, work.chance).reshape(points.shape)
