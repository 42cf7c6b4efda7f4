"""What else connects a relation's ends, and how often such a connection comes with that verb."""

import numpy as np
from scipy.sparse import csr_array

from memstudio.core.features.suspicion.regression import Floats, Numbers
from memstudio.core.features.suspicion.relation_arrays import Links, places_or_end
from memstudio.core.model.ranges import spread

_MOST_EXAMPLES = 20_000
_MOST_FIRST_STEPS = 128
_MOST_VERBS_OF_A_PAIR = 6


class OtherPaths:
    def __init__(self, graph: Links, both_ways: Links, nodes: int, verbs: int) -> None:
        self._nodes, self._verbs = nodes, verbs
        pairs = both_ways.sources * nodes + both_ways.targets
        order = np.argsort(pairs, kind="stable")
        self._pairs, self._steps = pairs[order], both_ways.only(order)
        self._degrees = np.bincount(both_ways.sources, minlength=nodes)
        self._starts = np.cumsum(self._degrees) - self._degrees

        arrivals = csr_array((np.ones(len(pairs)), (both_ways.targets, both_ways.verbs)), (nodes, verbs))
        self._meetings = (arrivals.T @ arrivals).toarray().ravel()
        self._uses = np.bincount(both_ways.verbs, minlength=verbs)

        stride = len(graph.keys) // _MOST_EXAMPLES + 1
        examples = graph.only(slice(None, None, stride))
        owners, shapes, _ = self._two_steps(examples)
        self._rules, counts = np.unique(examples.verbs[owners] * verbs**2 + shapes, return_counts=True)
        self._support = np.append(counts * stride, 0)
        owners, others = self._between(examples.sources, examples.targets)
        self._alongside = stride * np.bincount(examples.verbs[owners] * verbs + others, minlength=verbs**2)

    def measure(self, links: Links) -> dict[str, Floats]:
        count = len(links.keys)
        owners, shapes, middles = self._two_steps(links)
        support = self._support[places_or_end(self._rules, links.verbs[owners] * self._verbs**2 + shapes)]
        confidence = np.minimum(support / (self._meetings[shapes] + 10), 1)
        linked, others = self._between(links.sources, links.targets)
        alongside = self._alongside[links.verbs[linked] * self._verbs + others] / (self._uses[others] + 3)
        return {
            "paths": np.log1p(np.bincount(owners, minlength=count)),
            "narrow_paths": np.sqrt(np.bincount(owners, 1 / self._degrees[middles], count)),
            "best_path": _best(owners, confidence, count),
            "all_paths": np.log1p(np.bincount(owners, confidence, count)),
            "direct": np.log1p(np.bincount(linked, minlength=count)),
            "best_direct": _best(linked, np.minimum(alongside, 1), count),
        }

    def _between(self, sources: Numbers, targets: Numbers) -> tuple[Numbers, Numbers]:
        """Each step from a source to its target: which pair it joins, and its verb."""
        pairs = sources * self._nodes + targets
        starts, stops = np.searchsorted(self._pairs, pairs), np.searchsorted(self._pairs, pairs, "right")
        owners, places = spread(starts, np.minimum(stops, starts + _MOST_VERBS_OF_A_PAIR))
        return owners, self._steps.verbs[places]

    def _two_steps(self, links: Links) -> tuple[Numbers, Numbers, Numbers]:
        """Each shared neighbour: whose it is, the two verbs that lead to it as one number, and the node."""
        flipped = self._degrees[links.sources] > self._degrees[links.targets]
        near = np.where(flipped, links.targets, links.sources)
        far = np.where(flipped, links.sources, links.targets)
        starts = self._starts[near]
        owners, places = spread(starts, starts + np.minimum(self._degrees[near], _MOST_FIRST_STEPS))
        met, far_verbs = self._between(far[owners], self._steps.targets[places])
        owners, places = owners[met], places[met]
        near_verbs = self._steps.verbs[places]
        shapes = np.where(
            flipped[owners], far_verbs * self._verbs + near_verbs, near_verbs * self._verbs + far_verbs
        )
        return owners, shapes, self._steps.targets[places]


def _best(owners: Numbers, values: Floats, count: int) -> Floats:
    best = np.zeros(count)
    np.maximum.at(best, owners, values)
    return best
