"""What every page and dialog is handed: the open workspace, and the window's shared services."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from memstudio.core.features.in_use.model import Use
from memstudio.core.lookups import Lookups, Overview, work_at
from memstudio.core.model.results import Change, Moment
from memstudio.core.workspace import Workspace
from memstudio.ui import clock
from memstudio.ui.actions import Actions
from memstudio.ui.jobs import in_own_workspace
from memstudio.ui.rights import Right, Rights
from memstudio.ui.saved_state import SavedState
from memstudio.ui.tasks import Job, Tasks

if TYPE_CHECKING:
    from memstudio.core.features.audit.model import When

T = TypeVar("T")
MapIntent = Literal["show", "add", "remove"]


@dataclass(frozen=True)
class MapRequest:
    """What another page asks of the map. A change to the walls becomes a draft there."""

    entities: Callable[[], list[int]] | None
    """Gives their keys. Call it inside a task."""
    intent: MapIntent
    compartment: str | None = None
    """Its name."""


class Context(QObject):
    """One for each open workspace. Call `workspace` and `lookups` only inside a task.

    Those two stand at `moment`, and refuse every write unless that is None. `present` and
    `present_lookups` always stand at the present. `seen` and `seen_lookups` are `workspace` and `lookups`
    as `agent` sees them, or as they are when that is None.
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
    link_requested = Signal(object)
    """A list of paths: the window says what linking does to them, asks for the mode, and links them."""
    notice = Signal(str)
    """A sentence for the window to show briefly."""
    refused = Signal()
    """A decision was turned down. The window takes away its news of the one before, which would mislead."""
    viewer_changed = Signal()
    """`agent` is another: drop whatever was read through `seen`. `changed` follows."""
    moment_changed = Signal()
    """`moment` is another, and so is `workspace`. `changed` follows."""
    project_changed = Signal()
    """`project` is another. `changed` follows."""
    trace_requested = Signal(str)
    """The window shows the lineage of the claim with that id."""
    blast_requested = Signal(object)
    """The window shows the blast radius of that `Origin`."""
    event_requested = Signal(int)
    """The window opens that event on the timeline."""
    map_requested = Signal(object)
    """A `MapRequest`: the window goes to the map and hands it over."""
    drafted = Signal(bool)
    """Whether the map holds a draft that has not been applied."""
    overview_changed = Signal()
    use_changed = Signal()
    """`has` gives other answers."""
    rights_changed = Signal()
    """`rights` are others, and with them what `can_write` and `can_edit` say. `changed` follows."""

    def __init__(self, workspace: Workspace, tasks: Tasks, actions: Actions, saved_state: SavedState) -> None:
        super().__init__()
        self.workspace = self.present = workspace
        self.lookups = self.present_lookups = Lookups(workspace)
        self.tasks = tasks
        self.actions = actions
        self.saved_state = saved_state
        self.agent: str | None = None
        self.project: str | None = None
        self.overview: Overview | None = None
        self.seen, self.seen_lookups = self.workspace, self.lookups
        clock.stand_at(None)

    @property
    def moment(self) -> Moment | None:
        """Where in the history the window stands. None for the present."""
        return self.workspace.moment

    def has(self, use: Use) -> bool:
        """Whether the workspace has what a control is for. It reads nothing."""
        return use in self.actions.in_use

    def set_overview(self, overview: Overview) -> None:
        self.overview = overview
        self.set_in_use(overview.in_use)
        self.overview_changed.emit()

    def set_in_use(self, in_use: frozenset[Use]) -> None:
        if in_use != self.actions.in_use:
            self.actions.in_use = in_use
            self.use_changed.emit()

    def show_with(self, use: Use, *widgets: QWidget) -> None:
        """Keeps the widgets hidden whenever the workspace lacks that."""

        def follow() -> None:
            for widget in filter(isValid, widgets):
                # Showing a widget that has no parent yet would make a window of it.
                if widget.parent() or not self.has(use):
                    widget.setVisible(self.has(use))

        self.use_changed.connect(follow)
        follow()

    def is_present(self) -> bool:
        return self.moment is None

    def is_own_view(self) -> bool:
        """Neither the past nor an agent's."""
        return self.agent is None and self.is_present()

    def can_write(self, right: Right = "decide") -> bool:
        """Whether a page that shows `workspace` may offer that kind of change."""
        return self.is_present() and self.rights.allows(right)

    def can_edit(self, right: Right = "decide") -> bool:
        """Whether a page that shows `seen` may offer that kind of change."""
        return self.agent is None and self.can_write(right)

    @property
    def rights(self) -> Rights:
        return self.actions.rights

    def set_rights(self, rights: Rights) -> None:
        if rights != self.rights:
            self.actions.rights = rights
            self.rights_changed.emit()
            self.changed.emit(True)

    def offer_with(self, right: Right, *widgets: QWidget) -> None:
        """Hides the widgets from a member without that right, and disables them while the team is away."""

        def follow() -> None:
            for widget in filter(isValid, widgets):
                widget.setEnabled(self.rights.allows(right))
                if widget.parent() or not self.rights.has(right):
                    widget.setVisible(self.rights.has(right))

        self.rights_changed.connect(follow)
        follow()

    def view_as(self, agent: str | None) -> None:
        """`agent` is `agent:NAME`, or None for the curator."""
        if agent != self.agent:
            self._see_as(agent)
            self.viewer_changed.emit()
            self.changed.emit(True)

    def choose_project(self, project: str | None) -> None:
        """By name, or None for all."""
        if project != self.project:
            self.project = project
            self.project_changed.emit()
            self.changed.emit(True)

    def travel_to(self, when: When | None, on_error: Callable[[Exception], object] | None = None) -> None:
        """Puts the window at that event or time, or for None at the present, once queued writes are saved."""
        present = self.present

        def find() -> Workspace:
            return present if when is None else present.as_of(when)

        self.tasks.read(self, find, self.stand_at, on_error, channel="travel")

    def stand_at(self, workspace: Workspace) -> None:
        """`workspace` is `present`, or what its `as_of` gave."""
        if workspace.moment != self.moment:
            self.workspace, self.lookups = workspace, Lookups(workspace)
            self._see_as(self.agent)
            clock.stand_at(workspace.moment.at if workspace.moment else None)
            self.moment_changed.emit()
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
        in_present: bool = False,
    ) -> Job:
        """Runs `work(workspace, progress=...)` as a job. If `large`, in a process, so `work` must pickle.

        With `in_present` it is given `present`, even while the window shows the past.
        """
        workspace = self.present if in_present else self.workspace
        if large:
            carried = partial(work_at, workspace.moment, work) if workspace.moment else work
            in_child = partial(in_own_workspace, workspace.path, workspace.user, carried)
            return self.tasks.run_process(owner, title, in_child, (), on_done, on_error)
        return self.tasks.run_job(
            owner, title, lambda progress: work(workspace, progress=progress), on_done, on_error
        )

    def _see_as(self, agent: str | None) -> None:
        self.seen = self.workspace if agent is None else self.workspace.view_as(agent)
        self.agent, self.seen_lookups = agent, Lookups(self.seen)
