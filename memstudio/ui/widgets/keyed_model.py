"""A Qt model of any length that holds only keys, and fetches the rows on screen in the background."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Generic, TypeVar

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, QTimer, Signal

from memstudio.core.model.rows import Keys
from memstudio.ui.tasks import Tasks

Row = TypeVar("Row")
Index = QModelIndex | QPersistentModelIndex
NO_KEYS: Keys = np.empty(0, np.int64)

_ROOT = QModelIndex()
_BLOCK = 64
_BLOCKS_PER_READ = 3
_ROWS_KEPT = 5000


class KeyedModel(QAbstractTableModel, Generic[Row]):
    """`fetch(keys)` runs on the database thread and returns {key: row}; a key may have no row.

    It has one column and no data: paint from `row_at`, or subclass. At most one read is under way, so
    dragging the scroll bar never holds up a write.
    """

    failed = Signal(object)
    """Rows could not be read. They are tried again after `set_keys` or `reload`."""
    arrived = Signal(list)
    """The keys whose rows have just been read. `dataChanged` follows."""

    def __init__(
        self,
        tasks: Tasks,
        fetch: Callable[[list[int]], Mapping[int, Row]],
        parent: QObject | None = None,
        block: int = _BLOCK,
    ) -> None:
        super().__init__(parent)
        self.keys = NO_KEYS
        self._tasks, self._fetch, self._block = tasks, fetch, block
        self._rows: dict[int, Row] = {}
        self._fresh: set[int] = set()
        self._wanted_blocks: dict[int, None] = {}
        self._reading = self._is_overtaken = False

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.keys)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else 1

    def data(self, index: Index, role: int = 0) -> object:
        return None

    def set_keys(self, keys: Keys, rows: Mapping[int, Row] | None = None) -> None:
        """Resets the model unless the keys are the same. `rows` are any that were read with the keys."""
        self._expire()
        self._keep(rows or {})
        if np.array_equal(keys, self.keys):
            self._announce()
        else:
            self.beginResetModel()
            self.keys = keys
            self.endResetModel()

    def rearrange(self, keys: Keys) -> None:
        """Like `set_keys`, for when keys came or went but the rows that were read still hold."""
        self.beginResetModel()
        self.keys = keys
        self.endResetModel()

    def reload(self) -> None:
        """Reads the rows on screen again. The old ones show until then."""
        # A read that is under way is kept. While agents write, none would ever arrive if each were dropped.
        self._is_overtaken = self._reading
        self._fresh.clear()
        self._announce()

    def forget(self) -> None:
        """Empties it, so that no row that was read can show again."""
        self._rows.clear()
        self.set_keys(NO_KEYS)

    def discard(self, keys: Iterable[int]) -> None:
        """Their rows are too wrong to show until they have been read again."""
        for key in keys:
            self._rows.pop(key, None)
            self._fresh.discard(key)

    def key_at(self, position: int) -> int:
        return int(self.keys[position])

    def position_of(self, key: int) -> int | None:
        found = np.flatnonzero(self.keys == key)
        return int(found[0]) if len(found) else None

    def row_at(self, position: int) -> Row | None:
        """None until it has been fetched, which `dataChanged` announces."""
        key = self.key_at(position)
        if key not in self._fresh:
            if not self._wanted_blocks:
                QTimer.singleShot(0, self, self._read)
            self._wanted_blocks.pop(position // self._block, None)
            self._wanted_blocks[position // self._block] = None
        return self._rows.get(key)

    def _read(self) -> None:
        if self._reading:
            return
        # What was asked for earlier has scrolled away, or will be asked for again when it is painted.
        blocks = [*self._wanted_blocks][-_BLOCKS_PER_READ:]
        self._wanted_blocks.clear()
        nearby = (key for block in blocks for key in self.keys[block * self._block :][: self._block].tolist())
        if keys := [key for key in nearby if key not in self._fresh]:
            self._reading = True
            done, failed = partial(self._arrive, keys), partial(self._fail, keys)
            self._tasks.read(self, partial(self._fetch, keys), done, failed, channel="rows")

    def _arrive(self, keys: list[int], rows: Mapping[int, Row]) -> None:
        self._reading = False
        self._keep(rows)
        self._fresh.update(keys)
        if self._is_overtaken:
            self._is_overtaken = False
            self._fresh.clear()
        self.arrived.emit([*rows])
        self._announce()
        self._read()

    def _fail(self, keys: list[int], error: Exception) -> None:
        self._arrive(keys, {})
        self.failed.emit(error)

    def _keep(self, rows: Mapping[int, Row]) -> None:
        for key, row in rows.items():
            self._rows.pop(key, None)
            self._rows[key] = row
        self._fresh.update(rows)
        for key in [*self._rows][:-_ROWS_KEPT]:
            del self._rows[key]
            self._fresh.discard(key)

    def _expire(self) -> None:
        self._tasks.drop(self, "rows")
        self._reading = self._is_overtaken = False
        self._fresh.clear()
        self._wanted_blocks.clear()

    def _announce(self) -> None:
        if len(self.keys):
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.keys) - 1, self.columnCount() - 1))
