"""Pills that state something in a word and a colour, as widgets and for delegates."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from memstudio.ui import theme
from memstudio.ui.plain_text import one_line, tooltip
from memstudio.ui.widgets.flow_layout import FlowLayout
from memstudio.ui.widgets.labels import paint_text
from memstudio.ui.widgets.panels import clear_layout, paint_box

BADGE_HEIGHT = 20
_MAX_WIDTH = 220
_PADDING = 8
_GAP = 6


class Tag(NamedTuple):
    """What a badge says."""

    text: str
    tone: theme.Tone = "neutral"
    hint: str = ""


AI_SUGGESTED = Tag("AI-suggested", "ai", "An agent inferred this, and nobody has approved it.")
APPROVAL_TAGS = {
    "unreviewed": Tag("Unreviewed", "warning"),
    "approved": Tag("Approved", "good"),
    "quarantined": Tag("Quarantined", "danger"),
}


def state_tags(approval: str, ai_suggested: bool = False) -> list[Tag]:
    return [APPROVAL_TAGS[approval], *([AI_SUGGESTED] if ai_suggested else [])]


def badge_size(text: str) -> QSize:
    return QSize(min(_text_width(text) + 2 * _PADDING, _MAX_WIDTH), BADGE_HEIGHT)


@lru_cache(maxsize=1024)
def _text_width(text: str) -> int:
    return QFontMetrics(theme.font("caption")).horizontalAdvance(one_line(text))


def paint_badge(painter: QPainter, corner: QPoint, tag: Tag, max_width: int = _MAX_WIDTH) -> QRect:
    """Draw a badge from its top left corner, and return the space that it took."""
    rect = QRect(corner, badge_size(tag.text).boundedTo(QSize(max_width, BADGE_HEIGHT)))
    paint_box(painter, rect, theme.soft(tag.tone), radius=BADGE_HEIGHT / 2)
    painter.save()
    inside = rect.adjusted(_PADDING - 2, 0, 2 - _PADDING, 0)
    paint_text(painter, inside, tag.text, "caption", tag.tone, Qt.AlignmentFlag.AlignCenter)
    painter.restore()
    return rect


def paint_badges(painter: QPainter, rect: QRect, tags: Iterable[Tag]) -> int:
    """Draw as many as fit in a row, centred on the height of `rect`. Returns the x after the last."""
    x, top = rect.left(), rect.top() + (rect.height() - BADGE_HEIGHT) // 2
    for tag in tags:
        room = rect.right() + 1 - x
        if room < min(40, badge_size(tag.text).width()):
            break
        x += paint_badge(painter, QPoint(x, top), tag, room).width() + _GAP
    return x


class Badge(QWidget):
    def __init__(self, tag: Tag) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.set_tag(tag)

    def set_tag(self, tag: Tag) -> None:
        self.tag = tag
        self.setAccessibleName(one_line(tag.text))
        self.setToolTip(tooltip(tag.hint or (tag.text if self.sizeHint().width() == _MAX_WIDTH else "")))
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return badge_size(self.tag.text)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(120, BADGE_HEIGHT))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_badge(painter, QPoint(), self.tag, self.width())


class BadgeRow(QWidget):
    """Badges that wrap onto further lines."""

    def __init__(self, tags: Iterable[Tag] = ()) -> None:
        super().__init__()
        self._flow = FlowLayout(self, _GAP)
        self.set_tags(tags)

    def set_tags(self, tags: Iterable[Tag]) -> None:
        self.tags = list(tags)
        clear_layout(self._flow)
        for tag in self.tags:
            self._flow.addWidget(Badge(tag))
