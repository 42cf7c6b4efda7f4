"""One order from two, by reciprocal rank: scores of words and of meaning share no scale."""

from collections import defaultdict

Groups = dict[int, list[int]]
"""Entities, best first, each with its best claims."""

DEPTH = 100
"""So many entities of each order are weighed, unless more are asked for."""
MATCHES_SHOWN = 3

_DAMPING = 10
_LOOSE_WEIGHT = 0.5


def fuse(by_words: Groups, by_meaning: Groups, *, loosely: bool) -> Groups:
    """Words that match only in part or with typos count for less than meaning. A tie goes to the words."""
    scores: dict[int, float] = defaultdict(float)
    for groups, weight in ((by_words, _LOOSE_WEIGHT if loosely else 1.0), (by_meaning, 1.0)):
        for rank, entity in enumerate(groups, 1):
            scores[entity] += weight / (_DAMPING + rank)
    first, second = (by_meaning, by_words) if loosely else (by_words, by_meaning)
    return {
        entity: [*dict.fromkeys([*first.get(entity, ()), *second.get(entity, ())])][:MATCHES_SHOWN]
        for entity in sorted(scores, key=lambda entity: -scores[entity])
    }
