"""Whether entities like a relation's source tend to have that relation.

A *trait* is a verb with a target, such as "runs on Linux". An entity is described by the traits that it has,
and a proposed trait is compared with each of those by how often the two occur together.
"""

import numpy as np
from scipy.sparse import csr_array

from memstudio.core.features.suspicion.regression import Floats, Numbers
from memstudio.core.features.suspicion.relation_arrays import Links, places_or_end
from memstudio.core.model.ranges import spread

_MOST_TRAITS = 128
"""A hub is described by its commonest."""
_DOUBT = 3
"""Added to the count under every share, so that one case of one proves little."""
_PREDICTED_TRAITS = 1_000
_RIDGE = 60


class SimilarSources:
    def __init__(self, links: Links, nodes: int, verbs: int) -> None:
        self._nodes = nodes
        self._traits, traits = np.unique(links.verbs * nodes + links.targets, return_inverse=True)
        # The last column is for any trait that nobody has.
        has = _marks(links.sources, traits, (nodes, len(self._traits) + 1))
        self._holders = has.T.tocsr()
        self._popularity = np.diff(self._holders.indptr)
        self._degrees = np.diff(has.indptr)
        self._described = _commonest(has, self._popularity)
        self._partners = csr_array((np.ones(len(traits)), (links.sources, links.verbs)), shape=(nodes, verbs))
        uses = _marks(links.sources, links.verbs, (nodes, verbs)).T.tocsr()
        self._users = np.diff(uses.indptr)
        self._users_with_trait = uses @ self._described
        self._users_with_trait.sort_indices()
        self._holders_described = np.bincount(self._described.indices, minlength=has.shape[1])
        self._expectations = _Expectations(has, self._popularity)

    def measure(self, links: Links) -> dict[str, Floats]:
        sources, verbs, count = links.sources, links.verbs, len(links.keys)
        proposed = places_or_end(self._traits, verbs * self._nodes + links.targets)
        partners = _cells(self._partners, sources, verbs)
        usual = (self._popularity[proposed] + 0.5) / (self._users[verbs] + 1)

        # From here on there is one element for each trait of each source.
        starts = self._described.indptr.astype(np.int64)
        owners, places = spread(starts[sources], starts[sources + 1])
        traits = self._described.indices[places].astype(np.int64)
        distinct, which = np.unique(proposed, return_inverse=True)
        together = _cells(self._holders[distinct] @ self._described, which[owners], traits)
        peers = _cells(self._users_with_trait, verbs[owners], traits) - (partners > 0)[owners]
        confidence = together / (peers + _DOUBT)
        lift = np.log((together / usual[owners] + _DOUBT) / (peers + _DOUBT))
        overlap = together / np.sqrt((self._popularity[proposed][owners] + 1.0) * self._popularity[traits])
        rarity = np.log1p(self._nodes / self._popularity[traits])
        same_verb = self._traits[traits] // self._nodes == verbs[owners]
        firsts = np.searchsorted(owners, np.arange(count))

        def best(values: Floats) -> Floats:
            return np.maximum(np.maximum.reduceat(values, firsts), 0)

        def mean(values: Floats, among: Floats | None = None) -> Floats:
            total = np.bincount(owners, values if among is None else values * among, count)
            return total / np.maximum(np.bincount(owners, among, count), 1)

        return {
            "degree": np.log1p(self._degrees[sources]),
            "verbs": np.log1p(np.diff(self._partners.indptr)[sources]),
            "partners": np.log1p(partners),
            "popularity": np.log(usual),
            "rival": best(np.log1p(self._popularity[traits]) * same_verb),
            "uses_verb": mean(peers / (self._holders_described[traits] + 2)),
            "best_confidence": best(confidence),
            "mean_confidence": mean(confidence),
            "joint_confidence": np.log1p(np.bincount(owners, -np.log1p(-confidence.clip(0, 0.99)), count)),
            "partner_confidence": best(confidence * same_verb),
            "other_confidence": best(confidence * ~same_verb),
            "best_lift": best(lift),
            "mean_lift": mean(lift),
            "worst_lift": -best(-lift),
            "best_overlap": best(overlap),
            "mean_overlap": mean(overlap),
            "weighted_overlap": mean(together, rarity**2) / (self._popularity[proposed] + 1),
            "seen_together": mean(np.sign(together)),
            "partner_overlap": best(overlap * same_verb),
            "partner_lift": mean(lift, 1.0 * same_verb),
            "other_lift": mean(lift, 1.0 - same_verb),
            "expected": self._expectations.of(sources, proposed),
        }


class _Expectations:
    """Each common trait predicted from the others by ridge regression, all in one inverse (Steck's EASE)."""

    def __init__(self, has: csr_array, popularity: Numbers) -> None:
        self._traits = np.sort(np.argsort(-popularity, kind="stable")[:_PREDICTED_TRAITS])
        self._has = has[:, self._traits]
        inverse = np.linalg.inv((self._has.T @ self._has).toarray() + _RIDGE * np.eye(len(self._traits)))
        weights = np.eye(len(inverse)) - inverse / np.diag(inverse)
        self._weights = np.pad(weights, ((0, 0), (0, 1)))

    def of(self, nodes: Numbers, traits: Numbers) -> Floats:
        starts = self._has.indptr.astype(np.int64)
        owners, places = spread(starts[nodes], starts[nodes + 1])
        weights = self._weights[self._has.indices[places], places_or_end(self._traits, traits)[owners]]
        return np.asarray(np.bincount(owners, weights, len(nodes)), np.float64)


def _marks(rows: Numbers, columns: Numbers, shape: tuple[int, int]) -> csr_array:
    marks = csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
    marks.data[:] = 1
    return marks


def _commonest(has: csr_array, popularity: Numbers) -> csr_array:
    rows = np.repeat(np.arange(has.shape[0]), np.diff(has.indptr))
    order = np.argsort(rows * (popularity.max() + 1) - popularity[has.indices], kind="stable")
    kept = order[np.arange(len(rows)) - has.indptr[rows] < _MOST_TRAITS]
    return _marks(rows[kept], has.indices[kept].astype(np.int64), has.shape)


def _cells(matrix: csr_array, rows: Numbers, columns: Numbers) -> Floats:
    """As indexing would give, which for a few cells scans their whole rows."""
    matrix.sort_indices()
    width = matrix.shape[1]
    filled = np.repeat(np.arange(matrix.shape[0]) * width, np.diff(matrix.indptr)) + matrix.indices
    return np.append(matrix.data, 0.0)[places_or_end(filled, rows * width + columns)]
