"""Finding the keys at which an array holds given values, without scanning it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from memstudio.core.model.boundaries import NO_KEYS
from memstudio.core.model.ranges import spread
from memstudio.core.model.rows import Keys

_MOST_CHANGED = 2_000


class ColumnIndex:
    """The column is sorted once. The keys that have changed since are looked at one by one."""

    def __init__(self) -> None:
        self._sorted: tuple[NDArray[Any], NDArray[np.int32]] | None = None
        self._changed: Keys = NO_KEYS

    def note_changed(self, keys: Keys) -> None:
        """New keys count as changed."""
        if len(self._changed) + len(keys) > _MOST_CHANGED:
            self._sorted, self._changed = None, NO_KEYS
        else:
            self._changed = np.append(self._changed, keys)

    def find(self, column: NDArray[Any], values: Keys) -> Keys:
        """Ascending, and each once."""
        if self._sorted is None:
            order = np.argsort(column).astype(np.int32)
            self._sorted = column[order], order
        ordered, order = self._sorted
        wanted = np.unique(values).astype(ordered.dtype)  # or NumPy would convert the whole column
        _, places = spread(ordered.searchsorted(wanted), ordered.searchsorted(wanted, "right"))
        candidates = np.union1d(order[places], self._changed)
        return candidates.compress(np.isin(column[candidates], wanted))
