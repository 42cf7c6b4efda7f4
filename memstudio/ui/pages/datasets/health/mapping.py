"""Giving many words their standard equivalents at once."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QVBoxLayout, QWidget

from memstudio.core.model.equivalents import split_word
from memstudio.core.model.health import HealthReport
from memstudio.core.model.sentences import counted
from memstudio.ui.dialogs.aliases import AliasTable
from memstudio.ui.studio import Studio
from memstudio.ui.widgets.buttons import Button, bind_ctrl_enter
from memstudio.ui.widgets.labels import ElidingLabel, Label
from memstudio.ui.widgets.notices import Banner

_TITLE = "Map words to the standard"


class MappingDialog(QDialog):
    def __init__(self, parent: QWidget, studio: Studio) -> None:
        super().__init__(parent.window())
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(_TITLE)
        self._studio = studio
        self._findings: dict[str, str] = {}
        """The id of the finding for each setting."""
        self.table, self.banner = AliasTable(), Banner()
        self.table.choice.activated.connect(self._count)
        self.apply_button = Button("", self._apply, "primary", "Ctrl+Enter")
        bind_ctrl_enter(self, self.apply_button)
        buttons = QHBoxLayout()
        buttons.setSpacing(8)
        buttons.addWidget(ElidingLabel("Select several words to map them together.", "small", "muted"), 1)
        buttons.addWidget(Button("Cancel", self.reject, key="Esc"))
        buttons.addWidget(self.apply_button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(22, 18, 22, 18)
        layout.addWidget(Label(_TITLE, "heading"))
        layout.addWidget(self.table, 1)
        layout.addWidget(self.banner)
        layout.addLayout(buttons)
        self.resize(720, 600)
        self._count()
        check = partial(studio.workspace.health.check, "ontology", limit=0)
        studio.tasks.read(self, check, self._fill, self.banner.show_error)

    def _fill(self, report: HealthReport) -> None:
        words = []
        for finding in report.checks[0].findings:
            kind, word = split_word(finding.id)
            self._findings[kind.setting + word] = finding.id
            words.append((kind.setting, word, finding.suggestion))
        self.table.suggest(words)
        self._count()

    def _chosen(self) -> dict[str, str | None]:
        return {self._findings[key]: str(value) for key, value in self.table.values.items() if value}

    def _count(self) -> None:
        count = len(self._chosen())
        self.apply_button.setText(f"Map {counted(count, 'word')}")
        self.apply_button.setEnabled(bool(count))

    def _apply(self) -> None:
        self.apply_button.setEnabled(False)
        change = partial(self._studio.workspace.health.fix, "ontology", self._chosen())
        self._studio.write(self, change, lambda _: self.accept(), self._show_refusal)

    def _show_refusal(self, error: Exception) -> None:
        self.banner.show_error(error)
        self._count()
