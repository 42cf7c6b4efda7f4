"""A list of cards, each a title over a remark."""

from collections.abc import Sequence

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from memstudio.ui import theme
from memstudio.ui.pages.review.duplicates.rows import PaintedRows
from memstudio.ui.widgets.labels import paint_text
from memstudio.ui.widgets.panels import paint_box

_HEIGHT = 56


class TitledRows(PaintedRows[tuple[str, str]]):
    def __init__(self, name: str) -> None:
        super().__init__(name, gap=7)

    def sync(self, rows: Sequence[tuple[str, str]], position: int) -> None:
        scrolled = self.verticalScrollBar().value()
        self.set_items(rows, _HEIGHT)
        self.verticalScrollBar().setValue(scrolled)
        self.set_position(position)

    def describe(self, position: int) -> str:
        return ", ".join(self.items[position])

    def paint_row(self, painter: QPainter, rect: QRect, position: int) -> None:
        (title, remark), current = self.items[position], position == self.position
        fill = theme.colour("card" if current and theme.is_dark() else "panel")
        paint_box(painter, rect, fill, theme.colour("accent") if current else None)
        line = QRect(rect.left() + 14, rect.top() + 8, rect.width() - 28, 20)
        paint_text(painter, line, title, "strong")
        paint_text(painter, line.translated(0, 21), remark, "small", "muted")
