"""A layout that fills a row and then starts another, as words do."""

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtWidgets import QLayout, QLayoutItem, QWidget


class FlowLayout(QLayout):
    def __init__(self, parent: QWidget | None = None, spacing: int = 6) -> None:
        super().__init__(parent)
        self._items: list[QLayoutItem] = []
        self.setContentsMargins(0, 0, 0, 0)
        self.setSpacing(spacing)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def expandingDirections(self) -> Qt.Orientation:
        return Qt.Orientation(0)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return self._extent(width).height()

    def sizeHint(self) -> QSize:
        return self._extent(1_000_000)

    def minimumSize(self) -> QSize:
        return QSize(0, self.sizeHint().height())

    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect)
        for item, place in self._arrange(rect.marginsRemoved(self.contentsMargins())):
            item.setGeometry(place)

    def _extent(self, width: int) -> QSize:
        margins = self.contentsMargins()
        bounds = QRect(0, 0, 0, 0)
        for _, place in self._arrange(QRect(0, 0, width - margins.left() - margins.right(), 0)):
            bounds = bounds.united(place)
        return bounds.size().grownBy(margins)

    def _arrange(self, area: QRect) -> list[tuple[QLayoutItem, QRect]]:
        rows: list[list[tuple[QLayoutItem, int, QSize]]] = []
        x = 0
        for item in self._items:
            if item.isEmpty():
                continue
            size = item.sizeHint()
            size.setWidth(min(size.width(), area.width()))
            if not rows or x + size.width() > area.width():
                rows.append([])
                x = 0
            rows[-1].append((item, area.x() + x, size))
            x += size.width() + self.spacing()
        places, top = [], area.y()
        for row in rows:
            height = max(size.height() for _, _, size in row)
            for item, left, size in row:
                places.append((item, QRect(QPoint(left, top + (height - size.height()) // 2), size)))
            top += height + self.spacing()
        return places
