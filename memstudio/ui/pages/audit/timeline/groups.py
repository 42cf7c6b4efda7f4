"""The colour of each group of events, which the chart, its legend and the list share."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from memstudio.ui import theme

GROUP_COLOURS = {
    "imports": "blue",
    "proposals": "violet",
    "decisions": "green",
    "edits": "amber",
    "boundaries": "cyan",
    "exports": "lime",
    "refusals": "danger",
    "reversals": "pink",
    "erasures": "orange",
    "settings": "grey",
}


def paint_dot(painter: QPainter, centre: QPointF, group: str) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(GROUP_COLOURS.get(group, "grey")))
    painter.drawEllipse(centre, 4, 4)
