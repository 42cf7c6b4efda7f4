"""The snapshots and their schedule on the left, and a comparison on the right."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QHBoxLayout, QLineEdit, QStackedWidget, QWidget

from memstudio.core.model.errors import CancelledError
from memstudio.core.model.results import Head
from memstudio.core.model.settings import SNAPSHOT_PERIODS
from memstudio.core.model.state import Snapshot
from memstudio.core.model.strings import counted
from memstudio.ui.actions import Action
from memstudio.ui.context import Context
from memstudio.ui.dialogs.files import choose_backup
from memstudio.ui.jobs import snapshots as snapshot_jobs
from memstudio.ui.jobs.input_files import InputFile
from memstudio.ui.jobs.snapshots import SnapshotListing
from memstudio.ui.pages.datasets.exporting.inputs import NoWheelComboBox
from memstudio.ui.pages.datasets.snapshots.comparison import SnapshotComparison
from memstudio.ui.pages.datasets.snapshots.sides import NOW, side_of_file, side_of_snapshot
from memstudio.ui.pages.datasets.snapshots.snapshot_list import SnapshotList
from memstudio.ui.plain_text import tooltip
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.key_caps import KeyCap, show_key
from memstudio.ui.widgets.labels import ElidingLabel, Heading, Label
from memstudio.ui.widgets.layouts import STRETCH, hbox, vbox
from memstudio.ui.widgets.notices import Banner, EmptyState, ErrorLabel
from memstudio.ui.widgets.panels import Panel
from memstudio.ui.wording import number

_HINTS = {
    False: "No snapshot is taken unless you ask.",
    True: "If anything has changed, while this window or an agent's server runs. Your own are never deleted.",
}


class ScheduleForm(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._saved: tuple[str, int] | None = None
        self.every = NoWheelComboBox()
        self.every.setAccessibleName("Take a scheduled snapshot")
        for period, length in SNAPSHOT_PERIODS.items():
            self.every.addItem(f"Every {period}" if length else "Never", period)
        self.every.activated.connect(lambda: self._save("snapshots.every", self.every.currentData()))
        self.keep = QLineEdit()
        self.keep.setAccessibleName("Scheduled snapshots to keep")
        self.keep.setFixedWidth(60)
        self.keep.editingFinished.connect(self._save_keep)
        self.note = ErrorLabel(role="small", colour="muted")
        self.note.withdrawn.connect(self._explain)
        row = hbox(None, (self.every, 1), Label("Keep the last"), self.keep, spacing=8)
        vbox(
            self, hbox(None, Heading("Schedule"), KeyCap("P"), STRETCH), row, self.note, margins=(0, 6, 0, 0)
        )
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
        change = partial(self._context.present.settings.set, key, value)
        self._context.write(self, change, lambda _: self._explain(), self._refuse)

    def _explain(self) -> None:
        self.note.setText(_HINTS[SNAPSHOT_PERIODS[self.every.currentData()] is not None])
        self.note.set_colour("muted")

    def _refuse(self, error: Exception) -> None:
        if self._saved:
            self.every.setCurrentIndex(self.every.findData(self._saved[0]))
            self.keep.setText(str(self._saved[1]))
        self.note.set_error(error, str(error).replace("snapshots.keep", "The number to keep"))
        self.note.set_colour("danger")


class SnapshotsView(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._is_large = False
        self._just_taken: Path | None = None
        self.banner = Banner()
        self.label = QLineEdit(placeholderText="Label (optional)")
        show_key(self.label, "L")
        self.label.setAccessibleName("Label of the next snapshot")
        self.take_button = Button("Take snapshot", self.take, "primary", "N")
        self.snapshots = SnapshotList()
        self.head = ElidingLabel(role="mono", colour="muted")
        self.schedule = ScheduleForm(context)
        self.comparison = SnapshotComparison(context)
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
        self.schedule.setEnabled(self._context.can_write("admin"))
        self.comparison.restoring.setEnabled(self._context.can_write("restore"))
        if self.isVisible():
            read = partial(snapshot_jobs.read_listing, self._context.present)
            failed = partial(self._fail, self.refresh)
            self._context.tasks.read(self, read, self._show_listing, failed, channel="listing")

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()  # files come and go without any event

    def receive(self, inputs: Sequence[InputFile]) -> None:
        """One snapshot is previewed for restoring; two, or two exports, are compared with each other."""
        self.comparison.compare(*[NOW, *map(side_of_file, inputs)][-2:])

    def take(self) -> None:
        if not self.take_button.isEnabled():
            return
        self.banner.hide()
        work = partial(snapshot_jobs.create, label=self.label.text().strip())
        failed = partial(self._fail, self.take)
        job = self._context.run(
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
            self._context.notice.emit("Copied the head. Keep it elsewhere, for memstudio audit verify --head")

    def choose_backup(self) -> None:
        name = f"{self._context.present.path.stem}-{datetime.now().astimezone():%Y-%m-%d-%H%M}.memdb"
        choose_backup(self, name, self.back_up)

    def back_up(self, out: Path) -> None:
        def done(head: Head) -> None:
            self._context.notice.emit(f"Backed up {counted(head.seq, 'event')} to {out.name}")

        self.banner.hide()
        work, failed = partial(snapshot_jobs.back_up, out=out), partial(self._fail, self.choose_backup)
        self._context.run(self, "Backing up", work, done, failed, large=self._is_large, in_present=True)

    def _lay_out(self) -> None:
        backup = Button("Back up…", self.choose_backup, key="B")
        backup.setToolTip("Copy the whole workspace, with its history, to a new file.")
        self._listing = QWidget()
        self._listing.setFocusProxy(self.snapshots)
        listing = vbox(self._listing, (self.snapshots, 1))
        copy = Button("Copy head", self.copy_head, "quiet", "C")
        listing.addLayout(_row(self.head, copy, Button("Restore…", self.preview_restoring, key="T")))
        purpose = "A snapshot saves every claim, approval and compartment, to compare with or go back to."
        self._none = EmptyState("camera", "No snapshots yet", purpose)
        self._stack.addWidget(self._none)
        self._stack.addWidget(self._listing)
        left = Panel(padding=16, spacing=10)
        left.setFixedWidth(380)
        left.body.addLayout(_row(Label("Snapshots", "heading"), backup))
        taking = QWidget()
        hbox(taking, (self.label, 1), self.take_button, spacing=8)
        left.body.addWidget(taking)
        self._context.offer_with("export", taking, backup)
        left.body.addWidget(self._stack, 1)
        left.body.addWidget(self.schedule)
        restore = Button("Restore a backup…", lambda: self._context.actions.trigger("file.restore"), "quiet")
        left.body.addWidget(restore)
        self._context.offer_with("record", restore)
        row = hbox(None, left, (self.comparison, 1), spacing=12)
        vbox(self, self.banner, (row, 1))

    def _add_actions(self) -> None:
        def add(
            name: str, title: str, handler: Callable[[], object], key: str, when: Callable[[], object] | None
        ) -> None:
            def enabled() -> bool:
                return self.isVisible() and (when is None or bool(when()))

            self._context.actions.add(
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

    def _show_listing(self, listing: SnapshotListing) -> None:
        self._is_large = listing.is_large
        self.snapshots.show_snapshots(listing.snapshots)
        if listing.snapshots and self._stack.hasFocus():
            self._stack.setCurrentWidget(self._listing)
            self.snapshots.setFocus()
        self._stack.setCurrentWidget(self._listing if listing.snapshots else self._none)
        self.setFocusProxy(self.snapshots if listing.snapshots else self._stack)
        self.schedule.show_schedule(listing.every, listing.keep)
        self.comparison.show_listing(listing)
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
        self._context.notice.emit(f"Took a snapshot of event {number(snapshot.head.seq)}")
        self.refresh()

    def _fail(self, again: Callable[[], object], error: Exception) -> None:
        if isinstance(error, CancelledError):
            self._context.notice.emit(str(error))
        else:
            self.banner.show_error(error, "Try again", again)


def _row(wide: QWidget, *others: QWidget) -> QHBoxLayout:
    return hbox(None, (wide, 1), *others, spacing=8)
