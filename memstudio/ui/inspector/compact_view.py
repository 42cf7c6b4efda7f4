"""The compact inspector: what a reviewer needs beside a claim."""

from PySide6.QtWidgets import QWidget

from memstudio.core.model.results import Dossier
from memstudio.core.model.strings import shortened
from memstudio.ui.context import Context
from memstudio.ui.inspector.phrases import source_text
from memstudio.ui.inspector.sections import History, Lines, NeighbourSection
from memstudio.ui.widgets.layouts import vbox
from memstudio.ui.wording import number

_LINES = 4
_LONGEST = 160


class CompactView(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.neighbours = NeighbourSection(context)
        self.approved = Lines("Already approved")
        self.source = Lines("Source")
        self.history = History(context)
        self.sections = vbox(self, self.neighbours, self.approved, self.source, self.history, spacing=22)
        self.sections.addStretch()

    def set_dossier(self, dossier: Dossier) -> None:
        self.neighbours.set_dossier(dossier)
        self.approved.set_lines(_approved_lines(dossier))
        source = source_text(dossier.entity.source)
        self.source.set_lines([(source, "")] if source else [])
        self.history.set_entries(dossier.history[:_LINES])


def _approved_lines(dossier: Dossier) -> list[tuple[str, str]]:
    approved = [c for c in (*dossier.observations, *dossier.relations) if c.approval == "approved"]
    lines = [(shortened(claim.text, _LONGEST), "") for claim in approved[:_LINES]]
    is_whole = len(dossier.observations) + len(dossier.relations) == (
        dossier.total_observations + dossier.total_relations
    )
    if rest := len(approved) - len(lines):
        lines.append(("", f"and {'' if is_whole else 'at least '}{number(rest)} more"))
    return lines or [("", "Nothing yet" if is_whole else "None of its first claims")]
