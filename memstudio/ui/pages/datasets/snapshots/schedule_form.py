"""How often a snapshot is taken, and how many are kept. Each change is saved at once."""

from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from memstudio.core.model.settings import SNAPSHOT_PERIODS
from memstudio.ui.pages.datasets.export.inputs import SteadyBox
from memstudio.ui.studio import Studio
from memstudio.ui.widgets.labels import Heading, Label, WrappingLabel

_HINTS = {
    False: "No snapshot is taken unless you ask.",
    True: "If anything has changed, while this window or an agent's server runs. Your own are never deleted.",
}


class ScheduleForm(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self._saved: tuple[str, int] | None = None
        self.every = SteadyBox()
        self.every.setAccessibleName("Take a scheduled snapshot")
        for period, length in SNAPSHOT_PERIODS.items():
            self.every.addItem(f"Every {period}" if length else "Never", period)
        self.every.activated.connect(lambda: self._save("snapshots.every", self.every.currentData()))
        self.keep = QLineEdit()
        self.keep.setAccessibleName("Scheduled snapshots to keep")
        self.keep.setFixedWidth(60)
        self.keep.editingFinished.connect(self._save_keep)
        self.note = WrappingLabel(role="small", colour="muted")
        row = QHBoxLayout()
        row.setSpacing(8)
        row.addWidget(self.every, 1)
        row.addWidget(Label("Keep the last"))
        row.addWidget(self.keep)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 6, 0, 0)
        column.addWidget(Heading("Schedule  ·  P"))
        column.addLayout(row)
        column.addWidget(self.note)
        self.setFocusProxy(self.every)

    def show_schedule(self, every: str, keep: int) -> None:
        self.every.setCurrentIndex(self.every.findData(every))
        if (every, keep) != self._saved:
            self._saved = every, keep
            if not self.keep.isModified():
                self.keep.setText(str(keep))
            self._explain()

    def _save_keep(self) -> None:
        if self.keep.isModified():
            self.keep.setModified(False)
            self._save("snapshots.keep", self.keep.text())

    def _save(self, key: str, value: str) -> None:
        change = partial(self._studio.present.settings.set, key, value)
        self._studio.write(self, change, lambda _: self._explain(), self._refuse)

    def _explain(self) -> None:
        self.note.setText(_HINTS[SNAPSHOT_PERIODS[self.every.currentData()] is not None])
        self.note.set_colour("muted")

    def _refuse(self, error: Exception) -> None:
        if self._saved:
            self.every.setCurrentIndex(self.every.findData(self._saved[0]))
            self.keep.setText(str(self._saved[1]))
        self.note.setText(str(error).replace("snapshots.keep", "The number to keep"))
        self.note.set_colour("danger")
