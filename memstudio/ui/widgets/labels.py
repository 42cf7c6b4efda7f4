"""Labels that show exactly the text they are given. `role` is of the type scale, `colour` of the table."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRect, QSize, Qt
from PySide6.QtGui import (
    QContextMenuEvent,
    QFont,
    QHelpEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QTextLayout,
    QTextOption,
)
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QSizePolicy, QToolTip

from memstudio.ui import theme
from memstudio.ui.plain_text import MARK, one_line, reveal, tooltip
from memstudio.ui.widgets.menus import passing_menu

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_SINGLE_LINE = int(Qt.TextFlag.TextSingleLine)
"""As a number, since joining two kinds of flag takes as long as drawing the text."""
_LEADING = 3
_WRAP_LIMIT = 10_000


def qt_length(text: str) -> int:
    """Qt counts in UTF-16 units, of which an emoji has two."""
    return len(text.encode("utf-16-le")) // 2


def paint_text(
    painter: QPainter,
    rect: QRect,
    text: str,
    role: theme.Role = "body",
    colour: str = "text",
    align: Qt.AlignmentFlag = _LEFT,
) -> None:
    """Draw one revealed, elided line: for delegates. It leaves the painter's font and pen changed."""
    painter.setFont(theme.font(role))
    painter.setPen(theme.colour(colour))
    if text:
        line = painter.fontMetrics().elidedText(one_line(text), Qt.TextElideMode.ElideRight, rect.width())
        painter.drawText(rect, int(align) | _SINGLE_LINE, line)


class Label(QLabel):
    """Short text. `colour` is "text", "muted" or a tone. `original` is the text as it was given."""

    def __init__(self, text: str = "", role: theme.Role = "body", colour: str = "text") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setFont(theme.font(role))
        self.setProperty("colour", colour)
        self.setText(text)

    def setText(self, text: str) -> None:
        self.original = text
        super().setText(self._prepare(text))

    def set_colour(self, colour: str) -> None:
        self.setProperty("colour", colour)
        self.style().polish(self)
        self.update()

    def _prepare(self, text: str) -> str:
        return one_line(text)


class ElidingLabel(Label):
    """One line that shrinks with an ellipsis, and then shows the whole text as its tooltip."""

    elide = Qt.TextElideMode.ElideRight

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def shown_text(self) -> str:
        if self.fontMetrics().horizontalAdvance(self.text()) <= self.contentsRect().width():
            return self.text()
        return self.fontMetrics().elidedText(self.text(), self.elide, self.contentsRect().width())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and not self.toolTip() and self.shown_text() != self.text():
            QToolTip.showText(event.globalPos(), tooltip(self.original), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(theme.colour(self.property("colour")))
            painter.drawText(self.contentsRect(), self.alignment(), self.shown_text())


class Heading(ElidingLabel):
    """The small capitals above a section."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text, "caption", "muted")

    def _prepare(self, text: str) -> str:
        return one_line(text).upper()


class WrappingLabel(Label):
    """A paragraph. It breaks long words too, never widens its layout, and offers Copy on a right click."""

    def __init__(self, text: str = "", role: theme.Role = "body", colour: str = "text") -> None:
        self._heights: dict[int, int] = {}
        super().__init__(text, role, colour)
        self.setWordWrap(True)

    def setText(self, text: str) -> None:
        self._heights.clear()
        super().setText(text)

    def setFont(self, font: QFont | str | Sequence[str]) -> None:
        self._heights.clear()
        super().setFont(font)

    def heightForWidth(self, width: int) -> int:
        margins = self.contentsMargins()
        inside = width - margins.left() - margins.right()
        if inside not in self._heights:  # layouts ask again and again
            self._heights[inside] = math.ceil(self._lay_out(inside).boundingRect().height())
        return self._heights[inside] + margins.top() + margins.bottom()

    def sizeHint(self) -> QSize:
        width = min(self.fontMetrics().horizontalAdvance(self.text()[:200]) + 2, 420)
        return QSize(width, self.heightForWidth(width))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        rect = self.contentsRect()
        layout = self._lay_out(rect.width())
        spare = max(0, rect.height() - layout.boundingRect().height())
        top = rect.top() + (spare // 2 if self.alignment() & Qt.AlignmentFlag.AlignVCenter else 0)
        with QPainter(self) as painter:
            painter.setPen(theme.colour(self.property("colour")))
            layout.draw(painter, QPointF(rect.left(), top), self.highlights())

    def highlights(self) -> list[QTextLayout.FormatRange]:
        return _highlight_marks(self.text())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = passing_menu(self)
        menu.addAction("Copy", lambda: QApplication.clipboard().setText(self.original))
        menu.popup(event.globalPos())

    def _prepare(self, text: str) -> str:
        rest = len(text) - _WRAP_LIMIT
        return reveal(text[:_WRAP_LIMIT]) + (f"… ({rest:,} more characters)" if rest > 0 else "")

    def _lay_out(self, width: int) -> QTextLayout:
        option = QTextOption(self.alignment() & Qt.AlignmentFlag.AlignHorizontal_Mask)
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout = QTextLayout(self.text().replace("\n", "\u2028"), self.font())
        layout.setTextOption(option)
        layout.setCacheEnabled(True)
        layout.beginLayout()
        top = 0.0
        while (line := layout.createLine()).isValid():
            line.setLineWidth(max(width, 20))
            line.setPosition(QPointF(0, top))
            top += math.ceil(line.height()) + _LEADING
        layout.endLayout()
        return layout


def _highlight_marks(text: str) -> list[QTextLayout.FormatRange]:
    ranges = []
    position = end = 0
    for mark in MARK.finditer(text):
        position += qt_length(text[end : mark.start()])
        highlight = QTextLayout.FormatRange()
        highlight.start, highlight.length = position, len(mark[0])
        highlight.format.setForeground(theme.colour("danger"))
        highlight.format.setBackground(theme.soft("danger"))
        ranges.append(highlight)
        position, end = position + len(mark[0]), mark.end()
    return ranges


class PaintedButton(QAbstractButton):
    """The base of buttons that draw themselves. Tab reaches them; Space and Enter press them."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


class Link(PaintedButton):
    """A name that leads somewhere. Connect to `clicked`. It elides when space is short."""

    elide = Qt.TextElideMode.ElideRight

    def __init__(self, text: str = "", role: theme.Role = "body") -> None:
        super().__init__()
        self._role = role
        self.setFont(theme.font(role))
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.setText(text)

    def setText(self, text: str) -> None:
        self._text = text
        self.setAccessibleName(one_line(text))
        self.setToolTip(tooltip(text))
        self.updateGeometry()
        self.update()

    def text(self) -> str:
        return self._text

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(one_line(self._text)) + 2, metrics.height() + 2)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(24, 100))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.hasFocus():
                painter.fillRect(self.rect(), theme.soft("accent"))
            text = self.fontMetrics().elidedText(one_line(self._text), self.elide, self.width())
            paint_text(painter, self.rect(), text, self._role, "accent" if self.isEnabled() else "muted")
            if self.hasFocus() or (self.underMouse() and self.isEnabled()):
                painter.drawLine(self.rect().bottomLeft(), self.rect().bottomRight())
