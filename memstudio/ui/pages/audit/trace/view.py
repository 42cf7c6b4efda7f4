"""A claim's steps, in order."""

from functools import partial

from memstudio.core.model.tracing import Lineage
from memstudio.ui.studio import Studio
from memstudio.ui.widgets.text_table import TextTable


class TraceView(TextTable):
    def __init__(self, studio: Studio) -> None:
        super().__init__("Steps", {"Step": 0})
        self._studio, self._claim = studio, ""

    def show_claim(self, claim: str) -> None:
        self._claim = claim
        self.refresh()

    def refresh(self) -> None:
        if self._claim:
            self._studio.tasks.read(
                self, partial(self._studio.workspace.audit.trace, self._claim), self._show
            )

    def _show(self, lineage: Lineage) -> None:
        self.set_rows([[step.title] for step in lineage.steps])
