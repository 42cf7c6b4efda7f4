"""The inspector's frame."""

from memstudio.core.model.results import Dossier
from memstudio.ui.inspector.digest import Digest
from memstudio.ui.studio import Studio
from memstudio.ui.widgets.panels import Panel, scrolling


class Inspector(Panel):
    def __init__(self, studio: Studio, compact: bool = False) -> None:
        super().__init__(padding=0)
        self._studio = studio
        self.dossier: Dossier | None = None
        self.view = Digest(studio)
        self.view.setContentsMargins(18, 16, 18, 16)
        self.body.addWidget(scrolling(self.view, "Inspector"))
        self.show_dossier(None)

    def show_entity(self, entity: str | None) -> None:
        if entity is None:
            self.show_dossier(None)
        else:
            get = self._studio.workspace.entities.get
            self._studio.tasks.read(self, lambda: get(entity, limit=20), self.show_dossier, channel="dossier")

    def show_dossier(self, dossier: Dossier | None) -> None:
        self.dossier = dossier
        if dossier:
            self.view.set_dossier(dossier)
        self.view.setVisible(dossier is not None)
