"""The claims that rest on an origin."""

from functools import partial

from memstudio.core.model.tracing import BlastRadius, Origin
from memstudio.ui.studio import Studio
from memstudio.ui.widgets.text_table import TextTable


class BlastView(TextTable):
    def __init__(self, studio: Studio) -> None:
        super().__init__("Blast radius", {"Claim": 0, "Why": 0})
        self._studio = studio
        self._origin: Origin | None = None

    def show_origin(self, origin: Origin) -> None:
        self._origin = origin
        self.refresh()

    def refresh(self) -> None:
        if self._origin:
            read = partial(self._studio.workspace.audit.blast_radius, self._origin)
            self._studio.tasks.read(self, read, self._show)

    def _show(self, radius: BlastRadius) -> None:
        self.set_rows([[each.claim.text, each.why] for each in radius.claims])
