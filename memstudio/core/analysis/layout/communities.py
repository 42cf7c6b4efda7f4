"""Finds well-knit sets of nodes by the Louvain method, with half the nodes moving at once."""

import numpy as np

from memstudio.core.analysis.layout.links import Links, ends, strengths
from memstudio.core.analysis.layout.plane import Indices
from memstudio.core.analysis.layout.work import Work

_SWEEPS = 14
_RESOLUTION = 0.7
"""Below 1, so that a sparse cluster is not cut up along chance seams."""


def label_communities(links: Links, work: Work) -> Indices:
    labels = np.arange(links.shape[0])
    if not links.nnz:
        return labels
    merged = links
    while True:
        joined = _regroup(merged, np.arange(merged.shape[0]), work)
        labels = joined[labels]
        if joined.max() + 1 > 0.95 * len(joined):
            # Merging whole sets carries along some nodes that belong elsewhere.
            return _regroup(links, labels, work)
        merged = _add_up(merged, joined)


def _regroup(links: Links, labels: Indices, work: Work) -> Indices:
    """Moves nodes to whichever neighbouring community gains most modularity from them."""
    from scipy.sparse import csr_array

    count = len(labels)
    strength = strengths(links)
    source, target = ends(links)
    # Every node keeps an entry for itself, of next to no weight, so that staying is always on offer.
    weight = np.r_[np.where(source == target, 0, links.data), np.full(count, 1e-9)]
    everyone = np.arange(count)
    others = csr_array((weight, (np.r_[source, everyone], np.r_[target, everyone])), shape=links.shape)
    labels = labels.copy()
    for _ in range(_SWEEPS):
        work.tick()
        movers = np.flatnonzero(work.chance.random(count) < 0.5)
        ties = others[movers] @ csr_array((np.ones(count), labels, np.arange(count + 1)), shape=links.shape)
        row, offer = ends(ties)
        node = movers[row]
        crowd = np.bincount(labels, strength)[offer] - (offer == labels[node]) * strength[node]
        gain = ties.data - _RESOLUTION * strength[node] * crowd / strength.sum()
        best = gain == np.maximum.reduceat(gain, ties.indptr[:-1])[row]
        labels[node[best]] = offer[best]
    return np.unique(labels, return_inverse=True)[1]


def _add_up(links: Links, labels: Indices) -> Links:
    """The links between communities."""
    from scipy.sparse import csr_array

    source, target = ends(links)
    size = int(labels.max()) + 1
    between: Links = csr_array((links.data, (labels[source], labels[target])), shape=(size, size))
    return between
