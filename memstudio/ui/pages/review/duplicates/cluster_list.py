"""The clusters as cards, largest first."""

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from memstudio.core.model.clusters import Cluster
from memstudio.core.model.sentences import counted
from memstudio.ui import theme
from memstudio.ui.pages.review.duplicates.rows import PaintedRows
from memstudio.ui.widgets.badges import Tag, paint_badges
from memstudio.ui.widgets.labels import paint_text
from memstudio.ui.widgets.panels import paint_box
from memstudio.ui.wording import dotted

_HEIGHT = 58


class ClusterList(PaintedRows[Cluster]):
    def __init__(self) -> None:
        super().__init__("Clusters of duplicates", gap=7)

    def sync(self, clusters: list[Cluster], position: int) -> None:
        scrolled = self.verticalScrollBar().value()
        self.set_items(clusters, _HEIGHT)
        self.verticalScrollBar().setValue(scrolled)
        self.set_position(position)

    def describe(self, position: int) -> str:
        cluster = self.items[position]
        return ", ".join([cluster.text, _summary(cluster), *(tag.text for tag in _tags(cluster))])

    def paint_row(self, painter: QPainter, rect: QRect, position: int) -> None:
        cluster, current = self.items[position], position == self.position
        fill = theme.colour("card" if current and theme.is_dark() else "panel")
        paint_box(painter, rect, fill, theme.colour("accent") if current else None)
        line = QRect(rect.left() + 14, rect.top() + 8, rect.width() - 28, 20)
        paint_text(painter, line, cluster.text, "strong")
        line.translate(0, 22)
        line.setLeft(paint_badges(painter, line, _tags(cluster)[:1]))
        paint_text(painter, line, _summary(cluster), "small", "muted")


def _summary(cluster: Cluster) -> str:
    if cluster.is_family:
        return f"On {counted(cluster.size, 'entity')}"
    return dotted(counted(cluster.size, "claim"), cluster.wordings[0].entity_name)


def _tags(cluster: Cluster) -> list[Tag]:
    known = [("quarantined", Tag("Quarantined before", "danger")), ("approved", Tag("Known", "good"))]
    return [tag for approval, tag in known if any(each.approval == approval for each in cluster.decided)]
