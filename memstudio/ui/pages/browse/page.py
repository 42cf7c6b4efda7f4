"""The Browse page."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout

from memstudio.ui.inspector import Inspector
from memstudio.ui.pages.page import Page
from memstudio.ui.studio import Studio


class BrowsePage(Page):
    id = "browse"
    entity_shown = Signal(str)

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.inspector = Inspector(studio)
        QHBoxLayout(self).addWidget(self.inspector)

    def refresh(self, from_elsewhere: bool) -> None:
        self.inspector.update()

    def show_entity(self, entity: str) -> None:
        self.inspector.show_entity(entity)
        self.entity_shown.emit(entity)
