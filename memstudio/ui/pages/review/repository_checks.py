"""Checks the claims against their repositories in the background: after a sync, and as commits arrive."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from memstudio.core.model.errors import CancelledError
from memstudio.ui.context import Context
from memstudio.ui.jobs.review import check_repositories
from memstudio.ui.pages.review.repeated_job import RepeatedJob

if TYPE_CHECKING:
    from memstudio.core.features.checks.model import CheckSummary

_AFTER_A_CHANGE = 600
_BETWEEN_LOOKS = 10_000
"""Milliseconds. A commit makes no event, and a check is quick while nothing has changed."""


class RepositoryChecks(QObject):
    flags_changed = Signal()
    noted = Signal(str)
    """What could not be checked, and why."""

    def __init__(self, context: Context, view: QWidget) -> None:
        super().__init__(view)
        self._job = RepeatedJob(context, view, "Checking against the repository", lambda: check_repositories)
        self._job.is_light = True
        self._job.found.connect(self._adopt)
        self._job.failed.connect(self._fail)
        self._next_look = QTimer(self, singleShot=True, interval=_BETWEEN_LOOKS)
        self._next_look.timeout.connect(self._job.ask)

    def ask(self) -> None:
        self._job.ask(_AFTER_A_CHANGE)

    def _adopt(self, summary: CheckSummary | None) -> None:
        self.noted.emit("\n".join(summary.notes) if summary else "")
        if summary and summary.repositories:
            self._next_look.start()
        if summary and summary.is_different:
            self.flags_changed.emit()

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, CancelledError):
            self.noted.emit(f"The repository was not checked. {error}")
            self._next_look.start()
