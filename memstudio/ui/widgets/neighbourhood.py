"""A small picture of an entity and what it is linked to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRect, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from memstudio.ui import theme
from memstudio.ui.plain_text import one_line, tooltip
from memstudio.ui.widgets.labels import paint_text
from memstudio.ui.wording import number

_SHOWN = 8
_LINE = 16
_NODE, _HUB = 6, 10
_STEPS = {Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1, Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1}


@dataclass(frozen=True)
class Neighbour:
    """One relation, seen from the centre. Several with the same `id` share a node."""

    id: str
    name: str
    rel: str = ""
    outgoing: bool = True
    unreviewed: bool = False
    placeholder: bool = False


@dataclass(frozen=True)
class Spot:
    """Where a neighbour is drawn."""

    links: list[Neighbour]
    point: QPointF
    label: QRect


class Neighbourhood(QWidget):
    """Dashed edges are unreviewed, hollow nodes are placeholders. Arrow keys and Enter work too."""

    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.set_graph("", ())

    def set_graph(self, name: str, neighbours: Sequence[Neighbour], more: int = 0) -> None:
        """The first eight are drawn. `more` counts neighbours that the caller has left out."""
        nodes: dict[str, list[Neighbour]] = {}
        for neighbour in neighbours:
            nodes.setdefault(neighbour.id, []).append(neighbour)
        self._name, self._nodes = name, list(nodes.values())[:_SHOWN]
        self.more = more + len(nodes) - len(self._nodes)
        self._current: int | None = None
        self.setAccessibleName(f"Neighbourhood of {one_line(name)}" if name else "Neighbourhood")
        self.setAccessibleDescription(". ".join(one_line(self._describe(links)) for links in self._nodes))
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(240, 200 + (_LINE if self.more else 0) if self._nodes else 64)

    def spots(self) -> list[Spot]:
        """Clockwise from the top. Each label keeps to its own side and line, so none can overlap."""
        hub, count, width = self._hub(), len(self._nodes), self.width()
        metrics = QFontMetrics(theme.font("small"))
        # With an even number, turn the ring so that no node is on the axis and labels have half each.
        start = 0 if count % 2 else math.pi / max(count, 1)
        spots = []
        for index, links in enumerate(self._nodes):
            angle = start + 2 * math.pi * index / count
            across, up = math.sin(angle), math.cos(angle)
            point = hub + QPointF(across * min(width * 0.36, 120), -up * 74)
            if abs(across) < 0.01:
                left, right = 0, width
            else:
                inset = 4 if abs(up) > 0.7 else int(abs(across) * 30)
                left, right = (width // 2 + inset, width) if across > 0 else (0, width // 2 - inset)
            span = min(metrics.horizontalAdvance(one_line(links[0].name)) + 2, right - left)
            x = max(left, min(int(point.x() - span / 2), right - span))
            y = point.y() - _NODE - 2 - _LINE if up > -0.01 else point.y() + _NODE + 2
            spots.append(Spot(links, point, QRect(x, int(y), span, _LINE)))
        return spots

    def paintEvent(self, event: QPaintEvent) -> None:
        centred = Qt.AlignmentFlag.AlignCenter
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, spot in enumerate(self.spots()):
                current = index == self._current
                self._paint_spot(painter, spot, current)
                ink = "accent" if current else "muted" if spot.links[0].placeholder else "text"
                paint_text(painter, spot.label, spot.links[0].name, "small", ink, centred)
            painter.setPen(QPen(theme.colour("text"), 2) if self.hasFocus() else QPen(Qt.PenStyle.NoPen))
            painter.setBrush(theme.colour("accent"))
            painter.drawEllipse(self._hub(), _HUB, _HUB)
            note = f"+{number(self.more)} more" if self.more else "" if self._nodes else "No relations"
            paint_text(
                painter, QRect(0, self.height() - _LINE, self.width(), _LINE), note, "small", "muted", centred
            )

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            index = self._index_at(event.pos())
            text = "" if index is None else self._describe(self._nodes[index])
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().event(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self._index_at(event.position().toPoint()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self._index_at(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and index is not None:
            self.chosen.emit(self._nodes[index][0].id)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _STEPS and self._nodes:
            self._point_at(0 if self._current is None else (self._current + _STEPS[key]) % len(self._nodes))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._current is not None:
            self.chosen.emit(self._nodes[self._current][0].id)
        else:
            super().keyPressEvent(event)

    def _hub(self) -> QPointF:
        return QPointF(self.width() / 2, 100 if self._nodes else 26)

    def _point_at(self, index: int | None) -> None:
        if index != self._current:
            self._current = index
            self.setCursor(Qt.CursorShape.ArrowCursor if index is None else Qt.CursorShape.PointingHandCursor)
            self.update()

    def _index_at(self, place: QPoint) -> int | None:
        for index, spot in enumerate(self.spots()):
            if spot.label.contains(place) or QLineF(spot.point, QPointF(place)).length() < 2 * _NODE:
                return index
        return None

    def _describe(self, links: list[Neighbour]) -> str:
        lines = []
        for link in links:
            start, end = (self._name, link.name) if link.outgoing else (link.name, self._name)
            lines.append(f"{start} → {link.rel} → {end}" + (" (unreviewed)" if link.unreviewed else ""))
        if links[0].placeholder:
            lines.append("A placeholder: only relations mention it.")
        return "\n".join(lines)

    def _paint_spot(self, painter: QPainter, spot: Spot, current: bool) -> None:
        unreviewed = any(link.unreviewed for link in spot.links)
        ink = theme.colour("accent" if current else "ai" if unreviewed else "outline")
        unit = QLineF(self._hub(), spot.point).unitVector()
        along, across = QPointF(unit.dx(), unit.dy()), QPointF(-unit.dy(), unit.dx())
        near, far = self._hub() + along * (_HUB + 3), spot.point - along * (_NODE + 2)
        painter.setPen(QPen(ink, 1.2, Qt.PenStyle.DashLine if unreviewed else Qt.PenStyle.SolidLine))
        painter.drawLine(near, far)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink)
        for outgoing in {link.outgoing for link in spot.links}:
            tip, base = (far, far - along * 7) if outgoing else (near, near + along * 7)
            painter.drawPolygon([tip, base + across * 3.2, base - across * 3.2])
        fill = theme.colour("accent" if current else "muted")
        painter.setPen(QPen(fill, 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush if spot.links[0].placeholder else fill)
        painter.drawEllipse(spot.point, _NODE - 0.75, _NODE - 0.75)
