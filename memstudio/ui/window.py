"""The main window. It opens and leaves workspaces; what it shows of an open one is the `WorkspaceView`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMargins, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMenuBar, QMessageBox

from memstudio.core.model.errors import InputError
from memstudio.core.model.progress import Progress
from memstudio.ui import theme
from memstudio.ui.actions import Action, Actions
from memstudio.ui.dialogs import files
from memstudio.ui.plain_text import one_line
from memstudio.ui.saved_state import SavedState
from memstudio.ui.shell.loading_view import LoadingView
from memstudio.ui.shell.recent_workspaces import other_workspaces
from memstudio.ui.tasks import Tasks

# The core takes longer to load than Qt does, so the first frame must not import it.
if TYPE_CHECKING:
    from memstudio.core.features.audit.model import When
    from memstudio.core.model.results import Recovery
    from memstudio.core.workspace import Workspace
    from memstudio.ui.jobs import OpenedWorkspace
    from memstudio.ui.jobs.input_files import InputFile
    from memstudio.ui.shell.workspace_view import WorkspaceView

_FRAME = QMargins(4, 28, 4, 4)
"""Room for the title bar and borders, whose size is not known until the window shows."""
_PATIENCE_MS = 30


@dataclass
class _OpenAttempt:
    """One attempt at a workspace. It has tasks of its own, so that a busy file holds up no other."""

    tasks: Tasks = field(default_factory=Tasks)
    workspace: "Workspace | None" = None
    past: "Workspace | None" = None
    """Where the window is to stand at first, if not at the present."""

    def end(self) -> None:
        self.tasks.shutdown()
        if self.workspace:
            self.workspace.close()


class Window(QMainWindow):
    """Call `open_workspace` to give it something to show, and `shut_down` after it has closed."""

    def __init__(self, user: str | None = None) -> None:
        super().__init__()
        self.saved_state = SavedState()
        self.workspace_view: WorkspaceView | None = None
        self.loading_view: LoadingView | None = None
        self._user = user
        self._attempts: list[_OpenAttempt] = []
        self._next_step: Callable[[], object] | None = None
        self._settling = QTimer(self, interval=_PATIENCE_MS)
        self._settling.timeout.connect(self._proceed_if_settled)
        self._sweeping = QTimer(self, interval=_PATIENCE_MS)
        self._sweeping.timeout.connect(self._end_past_visits)
        self._apply_theme(self.saved_state.get("theme", "system"))
        self.setAcceptDrops(True)
        self.setMinimumSize(1000, 600)
        if not self.saved_state.restore_layout("window", self):
            self.resize(self.screen().availableSize().shrunkBy(_FRAME).boundedTo(QSize(1440, 860)))

    @property
    def tasks(self) -> Tasks:
        return self._attempts[-1].tasks

    def open_workspace(
        self,
        path: Path,
        *,
        must_exist: bool = False,
        dropped: Sequence[Path] = (),
        as_of: "When | None" = None,
    ) -> None:
        self._once_settled(partial(self._open, path, must_exist, dropped=dropped, as_of=as_of))

    def open_demo(self) -> None:
        self._once_settled(self._open_demo)

    def open_files(self, paths: Sequence[Path]) -> None:
        """Opens a workspace, previews the import of memory files, or validates a dataset."""

        def classify() -> "list[InputFile]":
            from memstudio.ui.jobs import input_files

            return input_files.classify(paths)

        self.tasks.read(self, classify, self._receive)

    def leave_workspace(self, path: Path) -> None:
        """For as long as its file is being replaced."""
        self._show_loading_view(path.name, path, partial(self._open_existing, path)).stop_waiting()

    def shut_down(self) -> None:
        self._settling.stop()
        while self._attempts:
            self._attempts.pop().end()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._attempts and self.tasks.unsaved:
            event.ignore()
            self._once_settled(self.close)
        else:
            self.saved_state.save_layout("window", self)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dragged_paths(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := _dragged_paths(event):
            event.acceptProposedAction()
            self.open_files(paths)

    def _open(
        self,
        path: Path,
        must_exist: bool,
        dropped: Sequence[Path] = (),
        page: str = "review",
        as_of: "When | None" = None,
    ) -> None:
        retry = partial(self.open_workspace, path, must_exist=must_exist, as_of=as_of)
        loading = self._show_loading_view(path.name, path, retry)
        load = partial(_load, self._attempts[-1], path, self._user, must_exist, as_of)
        # Python loads one module at a time, so the views load after the core, while DuckDB counts.
        self.tasks.read(loading, partial(import_module, "memstudio.ui.jobs"), _load_views)
        self.tasks.read(
            loading, load, partial(self._show_workspace, loading, dropped, page), loading.show_error
        )

    def _open_demo(self) -> None:
        loading = self._show_loading_view("the demo", None, self.open_demo)
        attempt, user = self._attempts[-1], self._user

        def load(progress: Progress) -> "OpenedWorkspace":
            from memstudio.core.demo import demo_workspace

            return _load(attempt, demo_workspace(progress=progress), user, True)

        show = partial(self._show_workspace, loading, (), "review")
        loading.jobs.watch(self.tasks.run_job(loading, "Building the demo", load, show, loading.show_error))

    def _ask_to_restore(self, path: Path, backup: Path) -> None:
        question = QMessageBox(self)
        question.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        question.setTextFormat(Qt.TextFormat.PlainText)
        question.setWindowTitle("Restore a backup")
        question.setText(
            f"Replace {one_line(path.name)} by the backup {one_line(backup.name)}?\n\nChanges made since the "
            f"backup leave the workspace. The present file is kept in the folder {one_line(path.name)}.kept."
        )
        restore = question.addButton("Restore", QMessageBox.ButtonRole.AcceptRole)
        question.setDefaultButton(question.addButton(QMessageBox.StandardButton.Cancel))
        restore.clicked.connect(lambda: self._once_settled(partial(self._recover, path, backup)))
        question.open()

    def _recover(self, path: Path, backup: Path | None) -> None:
        """From the backup, or else with what is left."""
        loading = self._show_loading_view(path.name, path, partial(self._open_existing, path))
        attempt, user = self._attempts[-1], self._user

        def work(progress: Progress) -> "tuple[Recovery | None, OpenedWorkspace]":
            from memstudio.core.workspace import Workspace

            with Workspace(path, user=user) as workspace:
                if backup:
                    done: Recovery | None = workspace.snapshots.restore_backup(backup, progress=progress)
                else:
                    done = workspace.snapshots.recover(progress=progress)
            return done, _load(attempt, path, user, True)

        def show(result: "tuple[Recovery | None, OpenedWorkspace]") -> None:
            done, opened = result
            self._show_workspace(loading, (), "review", opened)
            if done and self.workspace_view:
                self.workspace_view.context.notice.emit(done.summary())

        title = "Restoring the backup" if backup else "Recovering"
        failed = partial(loading.show_error, title="The backup was not restored" if backup else "")
        loading.stop_waiting()
        loading.jobs.watch(self.tasks.run_job(loading, title, work, show, failed))

    def _show_loading_view(self, name: str, path: Path | None, retry: Callable[[], object]) -> LoadingView:
        if self.workspace_view:
            self.workspace_view.leave()
        self._attempts.append(_OpenAttempt())
        self._sweeping.start()
        self.workspace_view = None
        self.loading_view = loading = LoadingView(name, path, retry)
        loading.table.add(*self._file_actions(path), self._quit_action())
        if path:
            loading.recover.clicked.connect(lambda: self._recover(path, None))
        loading.recents.chosen.connect(self._open_existing)
        self.tasks.failed.connect(loading.banner.show_error)
        self.setCentralWidget(loading)
        self.setWindowTitle("memstudio")
        self._show_menus(loading.table, ["File"])
        return loading

    def _show_workspace(
        self, loading: LoadingView, dropped: Sequence[Path], page: str, opened: "OpenedWorkspace"
    ) -> None:
        from memstudio.ui.shell.workspace_view import WorkspaceView

        if loading is not self.loading_view:
            return
        path = opened.workspace.path
        self._apply_theme(opened.theme)
        self.loading_view = None
        self.workspace_view = view = WorkspaceView(
            opened, self.tasks, self._file_actions(path), self._quit_action()
        )
        view.menus_changed.connect(partial(self._show_menus, view.context.actions))
        view.workspace_chosen.connect(self._open_existing)
        view.theme_chosen.connect(self._apply_theme)
        view.user_changed.connect(partial(self._reopen_as_new_user, path))
        view.reopening_wanted.connect(partial(self._reopen, path))
        view.invitation_wanted.connect(self._join_team)
        self.tasks.failed.connect(self._stay)
        self.setCentralWidget(view)
        self.setWindowTitle(f"{one_line(path.name).replace('[*]', '[*][*]')} – memstudio")
        if past := self._attempts[-1].past:
            view.context.stand_at(past)
        view.show()
        view.go_to(page)
        if dropped:
            self.open_files(dropped)

    def _reopen_as_new_user(self, path: Path) -> None:
        self._user = None
        self._reopen(path)

    def _join_team(self, replace: bool = False) -> None:
        from memstudio.ui.team.join_dialog import JoinDialog

        context = self.workspace_view.context if self.workspace_view else None
        current = context.present.path if context and context.rights.member else None
        JoinDialog(self, self, current, replace=replace).open()

    def _reopen(self, path: Path) -> None:
        assert self.workspace_view
        self._once_settled(
            partial(self._open, path, False, page=self.workspace_view.page_id), cancel_jobs=False
        )

    def _open_existing(self, path: Path) -> None:
        self.open_workspace(path, must_exist=True)

    def _receive(self, inputs: "list[InputFile]") -> None:
        if workspaces := [each.path for each in inputs if each.kind == "workspace"]:
            self.open_workspace(
                workspaces[0], dropped=[each.path for each in inputs if each.kind != "workspace"]
            )
        elif self.workspace_view:
            self.workspace_view.receive(inputs)
        else:
            self.tasks.failed.emit(InputError("Open a workspace first, to have somewhere to import into."))

    def _file_actions(self, current: Path | None) -> list[Action]:
        new = partial(files.choose_new_workspace, self, self.open_workspace)
        existing = partial(files.choose_workspace, self, self._open_existing)
        recents = [
            Action(
                f"file.recent.{place}",
                f"Recent: {path.name} ({path.parent.name or path.parent})",
                partial(self._open_existing, path),
                group="File",
                submenu="Open recent",
            )
            for place, path in enumerate(other_workspaces(current))
        ]
        restoring = []
        if current:
            choose = partial(files.choose_backup_to_restore, self, partial(self._ask_to_restore, current))
            restoring.append(
                Action("file.restore", "Restore a backup…", choose, group="File", submenu="Check and repair")
            )
        return [
            Action("file.new", "New workspace…", new, ("Ctrl+Shift+N",), group="File"),
            Action("file.open", "Open a workspace…", existing, ("Ctrl+O",), group="File"),
            Action("file.demo", "Open the demo", self.open_demo, group="File"),
            Action(
                "file.join", "Join a team…", self._join_team, group="File", keywords=("invitation", "token")
            ),
            *recents,
            *restoring,
        ]

    def _quit_action(self) -> Action:
        return Action("file.quit", "Quit", self.close, ("Ctrl+Q",), group="File", separated=True)

    def _show_menus(self, actions: Actions, groups: list[str]) -> None:
        bar = QMenuBar()
        actions.add_menus(bar, *groups)
        self.setMenuBar(bar)

    def _apply_theme(self, name: str) -> None:
        # Remembered as well as set, because the first frame comes before the settings can be read.
        self.saved_state.set("theme", name)
        theme.apply("light" if name == "light" else "dark" if name == "dark" else "system")

    def _once_settled(self, step: Callable[[], object], cancel_jobs: bool = True) -> None:
        """Takes the step when every queued write is saved. One that fails calls the step off."""
        self._next_step = step
        if self._attempts and cancel_jobs:
            for job in self.tasks.jobs:
                job.cancel()
        self._settling.start()
        self._proceed_if_settled()

    def _proceed_if_settled(self) -> None:
        if self._next_step and not (self.workspace_view and (self.tasks.unsaved or self.tasks.jobs)):
            step = self._next_step
            self._stay()
            step()

    def _stay(self) -> None:
        self._next_step = None
        self._settling.stop()

    def _end_past_visits(self) -> None:
        for attempt in [attempt for attempt in self._attempts[:-1] if attempt.tasks.idle]:
            self._attempts.remove(attempt)
            attempt.end()
        if len(self._attempts) <= 1:
            self._sweeping.stop()


def _load_views(_core: object) -> None:
    for name in ("shell.workspace_view", "pages.review"):
        import_module(f"memstudio.ui.{name}")


def _load(
    attempt: _OpenAttempt, path: Path, user: str | None, must_exist: bool, as_of: "When | None" = None
) -> "OpenedWorkspace":
    from memstudio.ui import jobs

    opened = jobs.open_workspace(path, user, must_exist)
    attempt.workspace = opened.workspace
    attempt.past = None if as_of is None else opened.workspace.as_of(as_of)
    return opened


def _dragged_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
