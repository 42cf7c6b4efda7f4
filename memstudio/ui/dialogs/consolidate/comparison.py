"""Two maps side by side, above the words that a step retires."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QListWidget, QWidget

from memstudio.ui.canvas import MapCanvas
from memstudio.ui.dialogs.consolidate.preview import Picture
from memstudio.ui.plain_text import one_line
from memstudio.ui.widgets.labels import Heading


class Comparison(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.before, self.after = MapCanvas(), MapCanvas()
        self._titles = Heading("Before"), Heading("After")
        self._lost_title = Heading()
        self.lost = QListWidget()
        self.lost.setWordWrap(True)
        self.lost.setFixedHeight(104)
        self.lost.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        for column, (canvas, name) in enumerate(((self.before, "before"), (self.after, "after"))):
            canvas.setAccessibleName(f"The map {name} consolidating")
            grid.addWidget(self._titles[column], 0, column)
            grid.addWidget(canvas, 1, column)
            grid.setColumnStretch(column, 1)
        grid.addWidget(self._lost_title, 2, 0, 1, 2)
        grid.addWidget(self.lost, 3, 0, 1, 2)
        grid.setRowStretch(1, 1)

    def show_pictures(self, before: Picture, after: Picture, scope: str) -> None:
        self._titles[0].setText(f"Before{scope}")
        for canvas, picture in ((self.before, before), (self.after, after)):
            canvas.set_graph(picture.graph)
            canvas.set_colouring(picture.colouring)
            canvas.set_visible_nodes(picture.visible)
            canvas.fit(range(len(picture.visible)))

    def show_losses(self, title: str, lines: Sequence[str]) -> None:
        self._lost_title.setText(title)
        self.lost.setAccessibleName(title)
        self.lost.clear()
        self.lost.addItems([one_line(line) for line in lines])

    def stop(self) -> None:
        """Waits for the threads that draw."""
        self.before.close()
        self.after.close()
