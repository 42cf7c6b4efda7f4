"""The main window. It opens and leaves workspaces; what it shows of an open one is the `Desk`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMargins, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMenuBar

from memstudio.core.model.errors import InputError
from memstudio.core.model.progress import Progress
from memstudio.ui import theme
from memstudio.ui.actions import Action, Actions
from memstudio.ui.dialogs import files
from memstudio.ui.plain_text import one_line
from memstudio.ui.remembered import Remembered
from memstudio.ui.shell.lobby import Lobby
from memstudio.ui.shell.recents import other_workspaces
from memstudio.ui.tasks import Tasks

# The core takes longer to load than Qt does, so the first frame must not import it.
if TYPE_CHECKING:
    from memstudio.core.model.timeline import When
    from memstudio.core.workspace import Workspace
    from memstudio.ui.shell.desk import Desk
    from memstudio.ui.work import Opened
    from memstudio.ui.work.offers import Offer

_FRAME = QMargins(4, 28, 4, 4)
"""Room for the title bar and borders, whose size is not known until the window shows."""
_PATIENCE_MS = 30


@dataclass
class _Visit:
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
        self.remembered = Remembered()
        self.desk: Desk | None = None
        self.lobby: Lobby | None = None
        self._user = user
        self._visits: list[_Visit] = []
        self._next_step: Callable[[], object] | None = None
        self._settling = QTimer(self, interval=_PATIENCE_MS)
        self._settling.timeout.connect(self._proceed_if_settled)
        self._sweeping = QTimer(self, interval=_PATIENCE_MS)
        self._sweeping.timeout.connect(self._end_past_visits)
        self._apply_theme(self.remembered.get("theme", "system"))
        self.setAcceptDrops(True)
        self.setMinimumSize(1000, 600)
        if not self.remembered.restore_layout("window", self):
            self.resize(self.screen().availableSize().shrunkBy(_FRAME).boundedTo(QSize(1440, 860)))

    @property
    def tasks(self) -> Tasks:
        return self._visits[-1].tasks

    def open_workspace(
        self, path: Path, *, must_exist: bool = False, offer: Sequence[Path] = (), as_of: "When | None" = None
    ) -> None:
        self._once_settled(partial(self._open, path, must_exist, offer=offer, as_of=as_of))

    def open_demo(self) -> None:
        self._once_settled(self._open_demo)

    def offer(self, paths: Sequence[Path]) -> None:
        """Opens a workspace, previews the import of memory files, or validates a dataset."""

        def classify() -> "list[Offer]":
            from memstudio.ui.work import offers

            return offers.classify(paths)

        self.tasks.read(self, classify, self._receive)

    def shut_down(self) -> None:
        self._settling.stop()
        while self._visits:
            self._visits.pop().end()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._visits and self.tasks.unsaved:
            event.ignore()
            self._once_settled(self.close)
        else:
            self.remembered.save_layout("window", self)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dragged_paths(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := _dragged_paths(event):
            event.acceptProposedAction()
            self.offer(paths)

    def _open(
        self,
        path: Path,
        must_exist: bool,
        offer: Sequence[Path] = (),
        page: str = "review",
        as_of: "When | None" = None,
    ) -> None:
        retry = partial(self.open_workspace, path, must_exist=must_exist, as_of=as_of)
        lobby = self._enter_lobby(path.name, path, retry)
        load = partial(_load, self._visits[-1], path, self._user, must_exist, as_of)
        self.tasks.read(lobby, load, partial(self._show_desk, lobby, offer, page), lobby.show_error)

    def _open_demo(self) -> None:
        lobby = self._enter_lobby("the demo", None, self.open_demo)
        visit, user = self._visits[-1], self._user

        def load(progress: Progress) -> "Opened":
            from memstudio.core.demo import demo_workspace

            return _load(visit, demo_workspace(progress=progress), user, True)

        show = partial(self._show_desk, lobby, (), "review")
        lobby.jobs.watch(self.tasks.run_job(lobby, "Building the demo", load, show, lobby.show_error))

    def _enter_lobby(self, name: str, path: Path | None, retry: Callable[[], object]) -> Lobby:
        if self.desk:
            self.desk.leave()
        self._visits.append(_Visit())
        self._sweeping.start()
        self.desk = None
        self.lobby = lobby = Lobby(name, path, retry)
        lobby.table.add(*self._file_actions(path), self._quit_action())
        lobby.recents.chosen.connect(self._open_existing)
        self.tasks.failed.connect(lobby.banner.show_error)
        self.setCentralWidget(lobby)
        self.setWindowTitle("memstudio")
        self._show_menus(lobby.table, ["File"])
        return lobby

    def _show_desk(self, lobby: Lobby, offer: Sequence[Path], page: str, opened: "Opened") -> None:
        from memstudio.ui.shell.desk import Desk

        if lobby is not self.lobby:
            return
        path = opened.workspace.path
        self._apply_theme(opened.theme)
        self.lobby = None
        self.desk = desk = Desk(opened, self.tasks, self._file_actions(path), self._quit_action())
        desk.menus_changed.connect(partial(self._show_menus, desk.studio.actions))
        desk.workspace_chosen.connect(self._open_existing)
        desk.theme_chosen.connect(self._apply_theme)
        desk.user_changed.connect(partial(self._reopen_as_new_user, path))
        self.tasks.failed.connect(self._stay)
        self.setCentralWidget(desk)
        self.setWindowTitle(f"{one_line(path.name).replace('[*]', '[*][*]')} – memstudio")
        if past := self._visits[-1].past:
            desk.studio.stand_at(past)
        desk.show()
        desk.go_to(page)
        if offer:
            self.offer(offer)

    def _reopen_as_new_user(self, path: Path) -> None:
        assert self.desk
        self._user = None
        self._once_settled(partial(self._open, path, False, page=self.desk.page_id), cancel_jobs=False)

    def _open_existing(self, path: Path) -> None:
        self.open_workspace(path, must_exist=True)

    def _receive(self, offers: "list[Offer]") -> None:
        if workspaces := [offer.path for offer in offers if offer.kind == "workspace"]:
            self.open_workspace(workspaces[0], offer=[o.path for o in offers if o.kind != "workspace"])
        elif self.desk:
            self.desk.receive(offers)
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
                separated=place == 0,
            )
            for place, path in enumerate(other_workspaces(current))
        ]
        return [
            Action("file.new", "New workspace…", new, ("Ctrl+Shift+N",), group="File"),
            Action("file.open", "Open a workspace…", existing, ("Ctrl+O",), group="File"),
            Action("file.demo", "Open the demo", self.open_demo, group="File"),
            *recents,
        ]

    def _quit_action(self) -> Action:
        return Action("file.quit", "Quit", self.close, ("Ctrl+Q",), group="File", separated=True)

    def _show_menus(self, actions: Actions, groups: list[str]) -> None:
        bar = QMenuBar()
        actions.add_menus(bar, *groups)
        self.setMenuBar(bar)

    def _apply_theme(self, name: str) -> None:
        # Remembered as well as set, because the first frame comes before the settings can be read.
        self.remembered.set("theme", name)
        theme.apply("light" if name == "light" else "dark" if name == "dark" else "system")

    def _once_settled(self, step: Callable[[], object], cancel_jobs: bool = True) -> None:
        """Takes the step when every queued write is saved. One that fails calls the step off."""
        self._next_step = step
        if self._visits and cancel_jobs:
            for job in self.tasks.jobs:
                job.cancel()
        self._settling.start()
        self._proceed_if_settled()

    def _proceed_if_settled(self) -> None:
        if self._next_step and not (self.desk and (self.tasks.unsaved or self.tasks.jobs)):
            step = self._next_step
            self._stay()
            step()

    def _stay(self) -> None:
        self._next_step = None
        self._settling.stop()

    def _end_past_visits(self) -> None:
        for visit in [visit for visit in self._visits[:-1] if visit.tasks.idle]:
            self._visits.remove(visit)
            visit.end()
        if len(self._visits) <= 1:
            self._sweeping.stop()


def _load(
    visit: _Visit, path: Path, user: str | None, must_exist: bool, as_of: "When | None" = None
) -> "Opened":
    from memstudio.ui import work

    opened = work.open_workspace(path, user, must_exist)
    visit.workspace = opened.workspace
    visit.past = None if as_of is None else opened.workspace.as_of(as_of)
    return opened


def _dragged_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
