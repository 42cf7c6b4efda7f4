"""One line of plain text in which the matches of a search stand out."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QTextLayout

from memstudio.ui import theme
from memstudio.ui.plain_text import one_line
from memstudio.ui.widgets.labels import qt_length

Spans = Sequence[tuple[int, int]]
_LEAD = 24


def from_first_match(text: str, spans: Spans) -> tuple[str, Spans]:
    """Cuts the start, so that a narrow line still reaches the match."""
    if not spans or spans[0][0] <= 2 * _LEAD:
        return text, spans
    cut = text.find(" ", spans[0][0] - _LEAD, spans[0][0]) + 1 or spans[0][0] - _LEAD
    return f"…{text[cut:]}", [(start - cut + 1, end - cut + 1) for start, end in spans]


def paint_matches(
    painter: QPainter, rect: QRect, text: str, spans: Spans, role: theme.Role = "body", colour: str = "text"
) -> None:
    """Like `paint_text`. `spans` count the characters of `text` before it is revealed."""
    font = theme.font(role)
    layout = QTextLayout(
        QFontMetrics(font).elidedText(one_line(text), Qt.TextElideMode.ElideRight, rect.width()), font
    )
    layout.beginLayout()
    line = layout.createLine()
    line.setNumColumns(qt_length(layout.text()))
    layout.endLayout()
    ranges = []
    for start, end in spans:
        marked = QTextLayout.FormatRange()
        marked.start = qt_length(one_line(text[:start]))
        marked.length = qt_length(one_line(text[:end])) - marked.start
        marked.format.setForeground(theme.colour("warning"))
        marked.format.setBackground(theme.soft("warning"))
        marked.format.setFontUnderline(True)
        ranges.append(marked)
    painter.setPen(theme.colour(colour))
    layout.draw(
        painter, QPointF(rect.left(), rect.top() + round((rect.height() - line.height()) / 2)), ranges
    )
