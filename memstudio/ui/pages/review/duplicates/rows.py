"""A list of painted rows of one height, which costs the same for ten rows or ten thousand."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import QAbstractListModel, QItemSelectionModel, QModelIndex, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView

from memstudio.ui.plain_text import one_line, tooltip
from memstudio.ui.widgets.keyed_model import Index

T = TypeVar("T")
_ROOT = QModelIndex()


class _Spoken(QAbstractListModel):
    def __init__(self, view: "PaintedRows[T]") -> None:
        super().__init__(view)
        self._view = view

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._view.items)

    def data(self, index: Index, role: int = 0) -> str | None:
        if role not in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole):
            return None
        words = self._view.describe(index.row())
        return tooltip(words) if role == Qt.ItemDataRole.ToolTipRole else one_line(words)


class PaintedRows(QTableView, Generic[T]):
    """Its owner holds the cursor. This draws it, and reports clicks and jumps."""

    chosen = Signal(int)

    def __init__(self, name: str, gap: int) -> None:
        super().__init__()
        self.items: Sequence[T] = ()
        self.position = 0
        self._gap = gap
        self._model = _Spoken(self)
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("QTableView { background: transparent; border: none; }")
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setAutoScroll(False)
        self.verticalScrollBar().setSingleStep(24)
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()

    def describe(self, position: int) -> str:
        raise NotImplementedError

    def paint_row(self, painter: QPainter, rect: QRect, position: int) -> None:
        raise NotImplementedError

    def set_items(self, items: Sequence[T], height: int) -> None:
        self._model.beginResetModel()
        self.items = tuple(items)
        self._model.endResetModel()
        self.set_row_height(height)

    def set_row_height(self, height: int) -> None:
        self.verticalHeader().setDefaultSectionSize(height + self._gap)
        self.updateGeometries()

    def set_position(self, position: int) -> None:
        self.position = position
        for place in (min(position + 1, len(self.items) - 1), position):
            self.scrollTo(self._model.index(place))
        current = self._model.index(position)
        self.selectionModel().setCurrentIndex(current, QItemSelectionModel.SelectionFlag.NoUpdate)
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        scrolled, step = self.verticalScrollBar().value(), self.verticalHeader().defaultSectionSize()
        width = self.viewport().width() - 4 * self.verticalScrollBar().isVisible()
        first, last = ((scrolled + y) // step for y in (event.rect().top(), event.rect().bottom()))
        with QPainter(self.viewport()) as painter:
            for position in range(first, min(last + 1, len(self.items))):
                self.paint_row(
                    painter, QRect(0, position * step - scrolled, width, step - self._gap), position
                )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (position := self.rowAt(round(event.position().y()))) >= 0:
            self.chosen.emit(position)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        last = len(self.items) - 1
        screen = max(1, self.viewport().height() // self.verticalHeader().defaultSectionSize())
        jumps: dict[int, int] = {
            Qt.Key.Key_Home: 0,
            Qt.Key.Key_End: last,
            Qt.Key.Key_PageUp: max(self.position - screen, 0),
            Qt.Key.Key_PageDown: min(self.position + screen, last),
        }
        if self.items and event.key() in jumps:
            self.chosen.emit(jumps[event.key()])
        else:
            event.ignore()
