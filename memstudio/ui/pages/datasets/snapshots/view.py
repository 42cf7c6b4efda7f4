"""The snapshots and their schedule on the left, and a comparison on the right."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QHBoxLayout, QLineEdit, QStackedWidget, QVBoxLayout, QWidget

from memstudio.core.model.errors import CancelledError
from memstudio.core.model.results import Head
from memstudio.core.model.sentences import counted
from memstudio.core.model.state import Snapshot
from memstudio.ui.actions import Action
from memstudio.ui.dialogs.files import choose_backup
from memstudio.ui.pages.datasets.snapshots.comparison import Comparison
from memstudio.ui.pages.datasets.snapshots.schedule_form import ScheduleForm
from memstudio.ui.pages.datasets.snapshots.sides import NOW, side_of_offer, side_of_snapshot
from memstudio.ui.pages.datasets.snapshots.snapshot_list import SnapshotList
from memstudio.ui.plain_text import tooltip
from memstudio.ui.studio import Studio
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.labels import ElidingLabel, Label
from memstudio.ui.widgets.notices import Banner, EmptyState
from memstudio.ui.widgets.panels import Panel
from memstudio.ui.wording import number
from memstudio.ui.work import snapshots as snapshot_work
from memstudio.ui.work.offers import Offer
from memstudio.ui.work.snapshots import Shelf


class SnapshotsView(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self._is_large = False
        self._just_taken: Path | None = None
        self.banner = Banner()
        self.label = QLineEdit(placeholderText="Label, if you like (L)")
        self.label.setAccessibleName("Label of the next snapshot")
        self.take_button = Button("Take snapshot", self.take, "primary", "N")
        self.snapshots = SnapshotList()
        self.head = ElidingLabel(role="mono", colour="muted")
        self.schedule = ScheduleForm(studio)
        self.comparison = Comparison(studio)
        self._stack = QStackedWidget()
        self._lay_out()
        self._add_actions()
        self.label.returnPressed.connect(self.take)
        self.snapshots.chosen.connect(partial(self._compare_with_now, even_if_large=False))
        self.snapshots.clicked.connect(self._compare_if_left_out)
        self.snapshots.activated.connect(lambda: self._compare_with_now(even_if_large=True))
        self.comparison.sides_changed.connect(self._follow_comparison)
        self.setFocusProxy(self._stack)

    def refresh(self) -> None:
        """Here "now" is always the present. While the window shows the past, nothing can be changed."""
        for changing in (self.schedule, self.comparison.restoring):
            changing.setEnabled(self._studio.is_present())
        if self.isVisible():
            read = partial(snapshot_work.read_shelf, self._studio.present)
            failed = partial(self._fail, self.refresh)
            self._studio.tasks.read(self, read, self._show_shelf, failed, channel="shelf")

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()  # files come and go without any event

    def receive(self, offers: Sequence[Offer]) -> None:
        """One snapshot is previewed for restoring; two, or two exports, are compared with each other."""
        self.comparison.compare(*[NOW, *map(side_of_offer, offers)][-2:])

    def take(self) -> None:
        if not self.take_button.isEnabled():
            return
        self.banner.hide()
        work = partial(snapshot_work.create, label=self.label.text().strip())
        failed = partial(self._fail, self.take)
        job = self._studio.run(
            self, "Taking a snapshot", work, self._show_taken, failed, large=self._is_large, in_present=True
        )
        self.take_button.setEnabled(False)
        job.ended.connect(partial(self.take_button.setEnabled, True))

    def preview_restoring(self) -> None:
        if snapshot := self.snapshots.current:
            self.comparison.compare(NOW, side_of_snapshot(snapshot))

    def copy_head(self) -> None:
        if snapshot := self.snapshots.current:
            QApplication.clipboard().setText(snapshot.head.hash)
            self._studio.notice.emit("Copied the head. Keep it elsewhere, for memstudio audit verify --head")

    def choose_backup(self) -> None:
        name = f"{self._studio.present.path.stem}-{datetime.now().astimezone():%Y-%m-%d-%H%M}.memdb"
        choose_backup(self, name, self.back_up)

    def back_up(self, out: Path) -> None:
        def done(head: Head) -> None:
            self._studio.notice.emit(f"Backed up {counted(head.seq, 'event')} to {out.name}")

        self.banner.hide()
        work, failed = partial(snapshot_work.back_up, out=out), partial(self._fail, self.choose_backup)
        self._studio.run(self, "Backing up", work, done, failed, large=self._is_large, in_present=True)

    def _lay_out(self) -> None:
        backup = Button("Back up…", self.choose_backup, key="B")
        backup.setToolTip("Copy the whole workspace, with its history, to a new file.")
        self._listing = QWidget()
        self._listing.setFocusProxy(self.snapshots)
        listing = QVBoxLayout(self._listing)
        listing.setContentsMargins(0, 0, 0, 0)
        listing.addWidget(self.snapshots, 1)
        copy = Button("Copy head", self.copy_head, "quiet", "C")
        listing.addLayout(_row(self.head, copy, Button("Restore…", self.preview_restoring, key="T")))
        purpose = "A snapshot saves every claim, approval and compartment, to compare with or go back to."
        self._none = EmptyState("camera", "No snapshots yet", purpose)
        self._stack.addWidget(self._none)
        self._stack.addWidget(self._listing)
        left = Panel(padding=16, spacing=10)
        left.setFixedWidth(380)
        left.body.addLayout(_row(Label("Snapshots", "heading"), backup))
        left.body.addLayout(_row(self.label, self.take_button))
        left.body.addWidget(self._stack, 1)
        left.body.addWidget(self.schedule)
        row = QHBoxLayout()
        row.setSpacing(12)
        row.addWidget(left)
        row.addWidget(self.comparison, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.banner)
        column.addLayout(row, 1)

    def _add_actions(self) -> None:
        def add(
            name: str, title: str, handler: Callable[[], object], key: str, when: Callable[[], object] | None
        ) -> None:
            def enabled() -> bool:
                return self.isVisible() and (when is None or bool(when()))

            self._studio.actions.add(
                Action(f"snapshots.{name}", title, handler, (key,), enabled, "datasets", "Datasets")
            )

        pane, is_chosen = self.comparison, lambda: self.snapshots.current
        add("take", "Take a snapshot", self.take, "N", self.take_button.isEnabled)
        add("label", "Label the next snapshot", self.label.setFocus, "L", None)
        add("head", "Copy the snapshot's head", self.copy_head, "C", is_chosen)
        add("compare", "Compare the two states", pane.start, "D", lambda: pane.old != pane.new)
        add("swap", "Swap the two states", pane.swap, "X", lambda: pane.old != pane.new)
        add("file", "Compare a file…", pane.old_box.choose_file, "O", None)
        add("preview", "Preview restoring the snapshot", self.preview_restoring, "T", is_chosen)
        add("restore", "Restore as previewed", pane.restoring.restore, "Shift+T", pane.restoring.can_restore)
        add("schedule", "Schedule snapshots", self.schedule.setFocus, "P", None)
        add("backup", "Back up the workspace…", self.choose_backup, "B", None)

    def _show_shelf(self, shelf: Shelf) -> None:
        self._is_large = shelf.is_large
        self.snapshots.show_snapshots(shelf.snapshots)
        if shelf.snapshots and self._stack.hasFocus():
            self._stack.setCurrentWidget(self._listing)
            self.snapshots.setFocus()
        self._stack.setCurrentWidget(self._listing if shelf.snapshots else self._none)
        self.setFocusProxy(self.snapshots if shelf.snapshots else self._stack)
        self.schedule.show_schedule(shelf.every, shelf.keep)
        self.comparison.show_shelf(shelf)
        taken, self._just_taken = self._just_taken, None
        self.snapshots.select(taken)
        if taken or self.comparison.old == self.comparison.new:
            self._compare_with_now(even_if_large=False)
        self._show_head()

    def _compare_with_now(self, even_if_large: bool) -> None:
        if snapshot := self.snapshots.current:
            self.comparison.compare(side_of_snapshot(snapshot), NOW, even_if_large=even_if_large)

    def _compare_if_left_out(self) -> None:
        """The current snapshot stays current while files from elsewhere are compared."""
        snapshot = self.snapshots.current
        if snapshot and snapshot.path not in (self.comparison.old.path, self.comparison.new.path):
            self._compare_with_now(even_if_large=False)

    def _follow_comparison(self) -> None:
        self.snapshots.select(self.comparison.old.path or self.comparison.new.path)
        self._show_head()

    def _show_head(self) -> None:
        if snapshot := self.snapshots.current:
            self.head.setText(snapshot.head.hash)
            self.head.setToolTip(tooltip(f"The head: the hash of the history so far\n{snapshot.head.hash}"))

    def _show_taken(self, snapshot: Snapshot) -> None:
        self._just_taken = snapshot.path
        self.label.clear()
        if self.label.hasFocus():
            self.setFocus()
        self._studio.notice.emit(f"Took a snapshot of event {number(snapshot.head.seq)}")
        self.refresh()

    def _fail(self, again: Callable[[], object], error: Exception) -> None:
        if isinstance(error, CancelledError):
            self._studio.notice.emit(str(error))
        else:
            self.banner.show_error(error, "Try again", again)


def _row(wide: QWidget, *others: QWidget) -> QHBoxLayout:
    row = QHBoxLayout()
    row.setSpacing(8)
    row.addWidget(wide, 1)
    for widget in others:
        row.addWidget(widget)
    return row
