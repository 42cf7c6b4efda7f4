"""The foot of a comparison from now to a snapshot: what restoring exposes, and the button that does it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout

from memstudio.core.model.flow_results import Impact
from memstudio.core.model.results import Change
from memstudio.ui.studio import Studio
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.impact import ImpactList, confirm_exposure
from memstudio.ui.widgets.panels import Panel, scrolling
from memstudio.ui.work import snapshots as snapshot_work
from memstudio.ui.work.snapshots import Compared

_HEIGHT = 92


class RestoreBar(Panel):
    failed = Signal(object)
    restored = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__("card", padding=12)
        self._studio = studio
        self._plan: tuple[Path, Compared, bool] | None = None
        self.impact = ImpactList("If you restore it")
        self.button = Button("Restore", self.restore, "primary", "Shift+T")
        area = scrolling(self.impact, "What restoring does")
        area.setFixedHeight(_HEIGHT)
        row = QHBoxLayout()
        row.setSpacing(12)
        row.addWidget(area, 1)
        row.addWidget(self.button, alignment=Qt.AlignmentFlag.AlignBottom)
        self.body.addLayout(row)
        self.hide()

    def offer(self, path: Path, compared: Compared, large: bool) -> None:
        trial = compared.trial
        if trial is None or not trial.changed:
            self.withdraw()
            return
        self._plan = path, compared, large
        lines = [("The changes above are made as one step, which you can undo.", "text")]
        if trial.impact is None:
            lines.append(("No compartment's wall moves.", "good"))
        self.impact.show_impact(trial.impact, lines)
        self.show()

    def withdraw(self) -> None:
        self._plan = None
        self.hide()

    def can_restore(self) -> bool:
        return self._plan is not None and self.button.isEnabled()

    def restore(self) -> None:
        if self._plan and self.can_restore():
            path, compared, large = self._plan
            self._confirm(path, compared.seq, large, compared.trial.impact if compared.trial else None)

    def _confirm(self, path: Path, seq: int, large: bool, impact: Impact | None) -> None:
        proceed = partial(self._start, path, seq, large, impact)
        confirm_exposure(self, "Restore this snapshot?", impact, proceed, "Restore")

    def _start(self, path: Path, seq: int, large: bool, agreed: Impact | None) -> None:
        self.button.setEnabled(False)
        work = partial(snapshot_work.restore, path=path, seq=seq, agreed=agreed)
        done = partial(self._finish, path, seq, large)
        self._studio.run(self, "Restoring the snapshot", work, done, self._fail, large=large, in_present=True)

    def _finish(self, path: Path, seq: int, large: bool, change: Change) -> None:
        self.button.setEnabled(True)
        if change.seq is None and change.impact and change.impact.widens:
            self._confirm(path, seq, large, change.impact)  # a wall has moved since the preview
            return
        self.withdraw()
        self._studio.saved.emit(change)
        self._studio.changed.emit(True)
        self.restored.emit()

    def _fail(self, error: Exception) -> None:
        self.button.setEnabled(True)
        self.failed.emit(error)
