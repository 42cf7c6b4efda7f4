"""Keeps the snapshot schedule for as long as the workspace is open, whichever page shows."""

from PySide6.QtCore import QObject, QTimer

from memstudio.core.features.snapshots.schedule import BETWEEN_LOOKS, FIRST_LOOK
from memstudio.core.model.errors import CancelledError
from memstudio.ui.context import Context
from memstudio.ui.jobs import take_snapshot_if_due
from memstudio.ui.widgets.notices import Banner


class SnapshotSchedule(QObject):
    """A failure is shown once, and not again until a look has gone well."""

    def __init__(self, context: Context, banner: Banner) -> None:
        super().__init__(banner)
        self._context, self._banner = context, banner
        self.is_large = False
        self._is_looking = self._has_failed = False
        self.timer = QTimer(self, singleShot=True)
        self.timer.timeout.connect(self.look)
        self.timer.start(int(FIRST_LOOK * 1000))

    def look(self) -> None:
        if not self._is_looking:
            self._is_looking = True
            workspace = self._context.present
            self._context.tasks.read(self, lambda: workspace.snapshots.is_due(), self._take, self._fail)

    def _take(self, is_due: bool) -> None:
        if is_due:
            title, work = "Taking a scheduled snapshot", take_snapshot_if_due
            self._context.run(
                self, title, work, self._finish, self._fail, large=self.is_large, in_present=True
            )
        else:
            self._finish(False)

    def _finish(self, was_taken: bool) -> None:
        self._has_failed = False
        self._rest()
        if was_taken:
            self._context.changed.emit(True)

    def _fail(self, error: Exception) -> None:
        self._rest()
        if not (self._has_failed or isinstance(error, CancelledError)):
            self._has_failed = True
            self._banner.show_error(f"The scheduled snapshot failed. {error}", "Try again", self._try_again)

    def _try_again(self) -> None:
        self._has_failed = False
        self.look()

    def _rest(self) -> None:
        self._is_looking = False
        self.timer.start(int(BETWEEN_LOOKS * 1000))
