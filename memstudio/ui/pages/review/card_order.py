"""The order of the cards by suspicion, which changes only ahead of the reviewer. Free of Qt."""

import numpy as np

from memstudio.core.model.screens import Keys


def in_order(keys: Keys, order: Keys) -> Keys:
    """Cards that the order does not know yet come last."""
    return np.concatenate([order[np.isin(order, keys)], keys[~np.isin(keys, order)]])


def reranked(reached: Keys, ranked: Keys) -> Keys:
    """The cards that the reviewer has `reached` keep their places."""
    return np.concatenate([reached, ranked[~np.isin(ranked, reached)]])
