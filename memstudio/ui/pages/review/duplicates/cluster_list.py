"""The clusters as cards, largest first."""

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from memstudio.core.model.clusters import Cluster
from memstudio.core.model.sentences import counted
from memstudio.ui.pages.review.painted_rows import PaintedCards
from memstudio.ui.widgets.badges import Tag, paint_badges
from memstudio.ui.widgets.labels import paint_text
from memstudio.ui.wording import dotted


class ClusterList(PaintedCards[Cluster]):
    def __init__(self) -> None:
        super().__init__("Clusters of duplicates", height=58)

    def describe(self, position: int) -> str:
        cluster = self.items[position]
        return ", ".join([cluster.text, _summary(cluster), *(tag.text for tag in _tags(cluster))])

    def paint_row(self, painter: QPainter, rect: QRect, position: int) -> None:
        cluster = self.items[position]
        line = self.paint_card(painter, rect, position, cluster.text).translated(0, 22)
        line.setLeft(paint_badges(painter, line, _tags(cluster)[:1]))
        paint_text(painter, line, _summary(cluster), "small", "muted")


def _summary(cluster: Cluster) -> str:
    if cluster.is_family:
        return f"On {counted(cluster.size, 'entity')}"
    return dotted(counted(cluster.size, "claim"), cluster.wordings[0].entity_name)


def _tags(cluster: Cluster) -> list[Tag]:
    known = [("quarantined", Tag("Quarantined before", "danger")), ("approved", Tag("Known", "good"))]
    return [tag for approval, tag in known if any(each.approval == approval for each in cluster.decided)]
