"""A file's text with its line numbers, and some of its lines marked."""

from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QEvent, QObject, QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QTextBlock, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from memstudio.ui import theme
from memstudio.ui.widgets.labels import paint_text

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop
_BAR_WIDTH = 3
_MOST_MARKS = 2000


@dataclass(frozen=True)
class NumberedText:
    text: str
    first: int
    last: int
    """Lines, counted from 1."""
    marked: tuple[int, int] | None


class SourceView(QPlainTextEdit):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.excerpt: NumberedText | None = None
        self._tone: theme.Tone = "danger"
        self._gutter = QWidget(self)
        self._gutter.installEventFilter(self)
        self.setAccessibleName(name)
        self.setReadOnly(True)
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.setFont(theme.font("mono"))
        self.updateRequest.connect(self._repaint_gutter)

    def show_excerpt(self, excerpt: NumberedText, tone: theme.Tone) -> None:
        self.excerpt, self._tone = excerpt, tone
        self.setPlainText(excerpt.text)
        self._place_gutter()
        if excerpt.marked and excerpt.first <= excerpt.marked[0] <= excerpt.last:
            number = excerpt.marked[0] - excerpt.first
            self.setTextCursor(QTextCursor(self.document().findBlockByNumber(number)))
            lead = self.viewport().height() // self.fontMetrics().lineSpacing() // 4
            above = self.document().findBlockByNumber(max(0, number - lead))
            self.verticalScrollBar().setValue(above.firstLineNumber())
            self.ensureCursorVisible()

    def highlight(self, words: list[str]) -> None:
        """Wherever they stand, in any case, until other text is shown."""
        marks: list[QTextEdit.ExtraSelection] = []
        for word in words:
            cursor = self.document().find(word)
            while not cursor.isNull() and len(marks) < _MOST_MARKS:
                marks.append(mark := QTextEdit.ExtraSelection())
                mark.cursor = cursor
                mark.format.setForeground(theme.colour("warning"))
                mark.format.setBackground(theme.soft("warning"))
                cursor = self.document().find(word, cursor)
        self.setExtraSelections(marks)

    def chosen_lines(self) -> tuple[int, int] | None:
        """The first and the last that are selected, or else marked."""
        if not self.excerpt or not (cursor := self.textCursor()).hasSelection():
            return self.excerpt.marked if self.excerpt else None
        ends = (cursor.selectionStart(), cursor.selectionEnd() - 1)
        first, last = (self.excerpt.first + self.document().findBlock(at).blockNumber() for at in ends)
        return first, last

    def show_nothing(self, reason: str = "") -> None:
        self.excerpt = None
        self.clear()
        self.setPlaceholderText(reason)
        self._place_gutter()

    def inputMethodQuery(self, query: Qt.InputMethodQuery, *argument: Any) -> Any:
        return None  # nothing is typed here, so the page's plain keys keep working

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_gutter()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            for _, rect, marked in self._lines_on_screen():
                if marked:
                    painter.fillRect(rect, theme.soft(self._tone))
        super().paintEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint and watched is self._gutter:
            self._paint_gutter()
            return True
        return super().eventFilter(watched, event)

    def _repaint_gutter(self) -> None:
        self._gutter.update()

    def _place_gutter(self) -> None:
        width = self.fontMetrics().horizontalAdvance(f"{self.excerpt.last}00") if self.excerpt else 0
        self.setViewportMargins(width, 0, 0, 0)
        text = self.viewport().geometry()
        self._gutter.setGeometry(text.left() - width, text.top(), width, text.height())

    def _paint_gutter(self) -> None:
        with QPainter(self._gutter) as painter:
            for number, rect, marked in self._lines_on_screen():
                place = QRect(0, rect.top(), self._gutter.width() - 2 * _BAR_WIDTH, rect.height())
                paint_text(painter, place, str(number), "mono", self._tone if marked else "muted", _RIGHT)
                if marked:
                    painter.fillRect(0, rect.top(), _BAR_WIDTH, rect.height(), theme.colour(self._tone))

    def _lines_on_screen(self) -> list[tuple[int, QRect, bool]]:
        """Each one's number, its place, and whether it is marked."""
        if not self.excerpt:
            return []
        start, end = self.excerpt.marked or (0, 0)
        lines = []
        block: QTextBlock = self.firstVisibleBlock()
        while block.isValid():
            rect = self.blockBoundingGeometry(block).translated(self.contentOffset()).toRect()
            if rect.top() > self.viewport().height():
                break
            number = self.excerpt.first + block.blockNumber()
            lines.append((number, rect, start <= number <= end))
            block = block.next()
        return lines
