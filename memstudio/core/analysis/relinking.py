"""What moving or adding relations lets past the walls."""

from collections.abc import Iterable

import numpy as np

from memstudio.core.model.actors import is_agent
from memstudio.core.model.boundaries import Boundaries
from memstudio.core.model.flow_arrays import FlowRule, own_settings
from memstudio.core.model.flow_results import OUTSIDE, ReaderImpact
from memstudio.core.model.health import RelationImpact

Ends = tuple[int, int]


def assess_moves(boundaries: Boundaries, moves: Iterable[tuple[int, Ends | None, Ends]]) -> RelationImpact:
    """Each move is a relation's key with its ends before, if it existed, and after.

    A placeholder holds no data, so a connection counts as opened if it now carries data across a wall.
    """
    relations, old, new = zip(*sorted(moves), strict=True)
    existed = np.array([ends is not None for ends in old])
    ends = np.array([[before or after for before, after in zip(old, new, strict=True)], new], np.int64)
    keys, nodes = np.unique(ends, return_inverse=True)
    before, after = nodes.reshape(ends.shape).transpose(0, 2, 1)
    rule = FlowRule(keys, boundaries)
    allowed = np.stack(own_settings(np.array(relations, np.int64), boundaries))
    was = (np.stack(rule.both_ways(*before)) & allowed).any(axis=0) & existed
    now = (np.stack(rule.both_ways(*after)) & allowed).any(axis=0)
    homes = boundaries.holding(keys)
    crosses = np.array([homes[start] != homes[end] for start, end in after.T])
    readers = []
    for reader in [OUTSIDE, *sorted(filter(is_agent, boundaries.actors))]:
        readable = rule.readable_from(boundaries.actors.get(reader, ()))
        saw, sees = readable[before].all(axis=0), readable[after].all(axis=0)
        gains, loses = int(np.sum(sees & ~saw)), int(np.sum(saw & ~sees))
        if gains or loses:
            readers.append(ReaderImpact(reader, gains, loses, 0, []))
    return RelationImpact(int(np.sum(now & crosses)), int(np.sum(was & ~now)), readers)
