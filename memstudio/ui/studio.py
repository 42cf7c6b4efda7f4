"""What every page and dialog is handed: the open workspace, and the window's shared services."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeVar

from PySide6.QtCore import QObject, Signal
from shiboken6 import isValid

from memstudio.core.model.results import Change
from memstudio.core.workspace import Workspace
from memstudio.core.workspace.lookups import Lookups
from memstudio.ui.actions import Actions
from memstudio.ui.remembered import Remembered
from memstudio.ui.tasks import Job, Tasks
from memstudio.ui.work import in_own_workspace

T = TypeVar("T")
MapIntent = Literal["show", "new_compartment", "add", "remove"]


@dataclass(frozen=True)
class MapRequest:
    """What another page asks of the map. A change to the walls becomes a draft there."""

    entities: Callable[[], list[int]] | None
    """Gives their keys. Call it inside a task."""
    intent: MapIntent
    compartment: str | None = None
    """Its name."""


class Studio(QObject):
    """One for each open workspace. Call `workspace` and `lookups` only inside a task.

    `seen` and `seen_lookups` are the same two as `agent` sees them, or as they are when that is None.
    """

    changed = Signal(bool)
    """The workspace has new events; true if they came from elsewhere than `write`: undo, a job, a process."""
    saved = Signal(object)
    """A `Change` made through `write` is durable. The window offers to undo it."""
    entity_requested = Signal(str)
    """A name was followed: the window shows the entity with that id in Browse."""
    page_requested = Signal(str)
    import_requested = Signal(object)
    """A list of paths: the window previews their import."""
    notice = Signal(str)
    """A sentence for the window to show briefly."""
    refused = Signal()
    """A decision was turned down. The window takes away its news of the one before, which would mislead."""
    viewer_changed = Signal()
    """`agent` is another: drop whatever was read through `seen`. `changed` follows."""
    map_requested = Signal(object)
    """A `MapRequest`: the window goes to the map and hands it over."""
    drafted = Signal(bool)
    """Whether the map holds a draft that has not been applied."""

    def __init__(self, workspace: Workspace, tasks: Tasks, actions: Actions, remembered: Remembered) -> None:
        super().__init__()
        self.workspace = workspace
        self.lookups = Lookups(workspace)
        self.tasks = tasks
        self.actions = actions
        self.remembered = remembered
        self.agent: str | None = None
        self.seen, self.seen_lookups = self.workspace, self.lookups

    def can_edit(self) -> bool:
        """Whether a page that shows `seen` may offer changes."""
        return self.agent is None

    def view_as(self, agent: str | None) -> None:
        """`agent` is `agent:NAME`, or None for the curator."""
        if agent != self.agent:
            self.seen = self.workspace if agent is None else self.workspace.view_as(agent)
            self.agent, self.seen_lookups = agent, Lookups(self.seen)
            self.viewer_changed.emit()
            self.changed.emit(True)

    def write(
        self,
        owner: QObject,
        change: Callable[[], Change],
        on_done: Callable[[Change], None] | None = None,
        on_error: Callable[[Exception], None] | None = None,
    ) -> None:
        """Queues a write. The window hears of it even if `owner` is gone by then."""

        def done(result: Change) -> None:
            if on_done and isValid(owner):
                on_done(result)
            self.saved.emit(result)
            if result.seq:
                self.changed.emit(False)

        def failed(error: Exception) -> None:
            if on_error and isValid(owner):
                on_error(error)
            else:
                self.tasks.failed.emit(error)

        self.tasks.write(self, change, done, failed)

    def run(
        self,
        owner: QObject,
        title: str,
        work: Callable[..., T],
        on_done: Callable[[T], object],
        on_error: Callable[[Exception], object],
        *,
        large: bool,
    ) -> Job:
        """Runs `work(workspace, progress=...)` as a job. If `large`, in a process, so `work` must pickle."""
        if large:
            in_child = partial(in_own_workspace, self.workspace.path, self.workspace.user, work)
            return self.tasks.run_process(owner, title, in_child, (), on_done, on_error)
        return self.tasks.run_job(
            owner, title, lambda progress: work(self.workspace, progress=progress), on_done, on_error
        )
