"""The graph as the layout sees it: undirected, each link once, and the links of hubs weakened."""

from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from memstudio.core.analysis.layout.plane import Indices, Mask, Numbers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Links: TypeAlias = "csr_array[np.float64, tuple[int, int]]"


def join(count: int, source: Indices, target: Indices) -> Links:
    """A symmetric matrix of ones, with nothing on the diagonal."""
    from scipy.sparse import csr_array

    apart = source != target
    source, target = source[apart], target[apart]
    ends = np.concatenate([source, target]), np.concatenate([target, source])
    links: Links = csr_array((np.ones(len(ends[0])), ends), shape=(count, count))
    links.data[:] = 1
    return links


def degrees(links: Links) -> Indices:
    return np.diff(links.indptr)


def strengths(links: Links) -> Numbers:
    return np.asarray(links.sum(axis=1), np.float64)


def ends(links: Links) -> tuple[Indices, Indices]:
    """Each link appears in both directions, in the order of `links.data`."""
    return np.repeat(np.arange(links.shape[0]), degrees(links)), links.indices.astype(np.intp)


def keep(links: Links, wanted: Mask) -> Links:
    kept = links.copy()
    kept.data *= wanted
    kept.eliminate_zeros()
    return kept


def among(links: Links, nodes: Indices) -> Links:
    return links[nodes][:, nodes]


def weaken_hubs(links: Links) -> Links:
    """Each node shares out one unit of pull, and gives least to the neighbours that everyone has."""
    source, target = ends(links)
    appeal = degrees(links)[target] ** -0.6
    shares = links.copy()
    shares.data = appeal / np.bincount(source, appeal)[source]
    shares.data /= 2
    return (shares + shares.T).tocsr()


def label_components(links: Links) -> Indices:
    from scipy.sparse.csgraph import connected_components

    return connected_components(links, directed=False)[1].astype(np.intp)


def split_by(labels: Indices) -> list[Indices]:
    """The positions that hold each label, from label 0 up."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
