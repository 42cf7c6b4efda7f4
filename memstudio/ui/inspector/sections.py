"""Read-only parts of the inspector. They reuse their labels, so moving between entities is quick."""

from collections.abc import Sequence

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from memstudio.core.model.results import Dossier, HistoryEntry
from memstudio.ui.inspector.phrases import byline, neighbours_of
from memstudio.ui.studio import Studio
from memstudio.ui.widgets.labels import ElidingLabel, Heading, WrappingLabel
from memstudio.ui.widgets.neighbourhood import Neighbourhood


def column(parent: QWidget | None, spacing: int, *widgets: QWidget) -> QVBoxLayout:
    layout = QVBoxLayout() if parent is None else QVBoxLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for widget in widgets:
        layout.addWidget(widget)
    return layout


class Section(QWidget):
    """A heading, with `links` at its right, above `body`."""

    def __init__(self, title: str, *links: QWidget, spacing: int = 6) -> None:
        super().__init__()
        self.heading = Heading(title)
        top = QHBoxLayout()
        top.setSpacing(12)
        top.addWidget(self.heading, 1)
        for link in links:
            top.addWidget(link)
        self.body = column(self, spacing)
        self.body.addLayout(top)


class Lines(Section):
    """Short paragraphs, each with an optional remark below. It hides when it has none."""

    def __init__(self, title: str, *links: QWidget) -> None:
        super().__init__(title, *links)
        self.lines: list[tuple[str, str]] = []
        self._labels: list[tuple[QWidget, WrappingLabel, ElidingLabel]] = []

    def set_lines(self, lines: Sequence[tuple[str, str]]) -> None:
        self.lines = list(lines)
        while len(self._labels) < len(lines):
            holder, label, aside = QWidget(), WrappingLabel(), ElidingLabel("", "small", "muted")
            column(holder, 1, label, aside)
            self.body.addWidget(holder)
            self._labels.append((holder, label, aside))
        for (_, label, aside), (text, remark) in zip(self._labels, lines, strict=False):
            label.setText(text)
            label.setVisible(bool(text))
            aside.setText(remark)
            aside.setVisible(bool(remark))
        for place, (holder, _, _) in enumerate(self._labels):
            holder.setVisible(place < len(lines))
        self.setVisible(bool(lines))


def history_lines(history: Sequence[HistoryEntry]) -> list[tuple[str, str]]:
    return [(entry.description, byline(entry)) for entry in history]


class Surroundings(Section):
    def __init__(self, studio: Studio) -> None:
        super().__init__("Neighbourhood", spacing=2)
        self.graph = Neighbourhood()
        self.graph.chosen.connect(studio.entity_requested)
        self.body.addWidget(self.graph)

    def set_dossier(self, dossier: Dossier) -> None:
        self.graph.set_graph(dossier.entity.name, *neighbours_of(dossier))
