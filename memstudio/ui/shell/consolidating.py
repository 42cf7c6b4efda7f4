"""The way into consolidation from any page, and the suggestion of it."""

from memstudio.core.model.consolidation import THRESHOLD, advise
from memstudio.core.model.screens import Overview
from memstudio.ui.actions import Action
from memstudio.ui.studio import Studio
from memstudio.ui.widgets.buttons import Button


class ConsolidationHint(Button):
    """Shown once the entities are more than the setting allows."""

    def __init__(self, studio: Studio) -> None:
        super().__init__("Consolidate now", self._open, "quiet")
        self._studio = studio
        self._entities = 0
        keys = ("Ctrl+Shift+M",)
        studio.actions.add(
            Action(
                "edit.consolidate", "Consolidate memory…", self._open, keys, studio.is_present, group="Edit"
            )
        )
        self.hide()

    def show_overview(self, overview: Overview) -> None:
        self._entities, workspace = overview.status.entities, self._studio.workspace
        self._studio.tasks.read(self, lambda: workspace.settings.get(THRESHOLD), self._show, channel="most")

    def _show(self, most: object) -> None:
        advice = advise(self._entities, most)
        self.setToolTip(advice)
        self.setAccessibleDescription(advice)
        self.setVisible(bool(advice) and self._studio.is_present())

    def _open(self) -> None:
        from memstudio.ui.dialogs.consolidate import ConsolidateDialog

        ConsolidateDialog(self.window(), self._studio, self._entities).open()
