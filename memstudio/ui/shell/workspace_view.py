"""An open workspace: the bars, notices and actions around its pages."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from memstudio.core.lookups import Overview
from memstudio.core.model.actors import short_name
from memstudio.core.model.errors import BusyError
from memstudio.core.model.results import Change
from memstudio.ui.actions import Action
from memstudio.ui.context import Context
from memstudio.ui.jobs import OpenedWorkspace, is_large
from memstudio.ui.jobs.input_files import InputFile
from memstudio.ui.key_list import KeyList
from memstudio.ui.pages.page import Page
from memstudio.ui.palette import Match, Palette
from memstudio.ui.rights import Rights
from memstudio.ui.saved_state import SavedState
from memstudio.ui.search_indexer import indexer_of
from memstudio.ui.shell.bars import StatusLine, TopBar
from memstudio.ui.shell.change_watcher import ChangeWatcher
from memstudio.ui.shell.consolidation_hint import ConsolidationHint
from memstudio.ui.shell.history_actions import HistoryActions
from memstudio.ui.shell.importing import ImportActions
from memstudio.ui.shell.link_actions import LinkActions
from memstudio.ui.shell.page_stack import ALL_PAGES, PageStack
from memstudio.ui.shell.palette_search import find_matches
from memstudio.ui.shell.places import tab_actions
from memstudio.ui.shell.project_switcher import ProjectSwitcher
from memstudio.ui.shell.snapshot_schedule import SnapshotSchedule
from memstudio.ui.shell.time_travel import TimeAwareActions, TimeTravelBar
from memstudio.ui.shell.undo import UndoActions
from memstudio.ui.shell.view_as import SEEN_PAGES, ViewAsBar
from memstudio.ui.tasks import Tasks
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.notices import Banner, ErrorLabel, Toast
from memstudio.ui.widgets.side_bar import SideBar

if TYPE_CHECKING:
    from memstudio.ui.pages.datasets import DatasetsPage
    from memstudio.ui.pages.review import ReviewPage
    from memstudio.ui.team.standing import TeamStanding


_MENUS = ("File", "Edit", "View", "Help")
_MOUSE_STEPS = {Qt.MouseButton.BackButton: "view.back", Qt.MouseButton.ForwardButton: "view.forward"}


class WorkspaceView(QWidget):
    """`first` and `last` are the window's own actions, which begin and end the File menu."""

    menus_changed = Signal(list)
    workspace_chosen = Signal(object)
    theme_chosen = Signal(str)
    user_changed = Signal()
    reopening_wanted = Signal()
    invitation_wanted = Signal(bool)
    """True to start again from the team's history."""

    def __init__(self, opened: OpenedWorkspace, tasks: Tasks, first: Sequence[Action], last: Action) -> None:
        super().__init__()
        self._actions = TimeAwareActions(self)
        self.context = context = Context(opened.workspace, tasks, self._actions, SavedState())
        context.set_overview(opened.overview)
        self._actions.rights = Rights(opened.overview.is_shared, opened.overview.member)
        self.standing: TeamStanding | None = None
        self._busy_message: str | None = None
        self.banner = Banner()
        self._content = QWidget()
        self.status_line = StatusLine(context)
        self.toast = Toast(self.status_line.label)  # where it covers no claim and no control
        self.finder = Palette(self._content, context.actions, self._find_entities)
        self._watcher = ChangeWatcher(self, context, opened.overview.status.head.seq)

        context.actions.add(*first)
        self._schedule = SnapshotSchedule(context, self.banner)
        self.linking = LinkActions(context, self.banner)
        self.stack = PageStack(context, self.linking)
        self._imports = ImportActions(context, self.banner)
        export = partial(self.stack.show_tab, "datasets", "export")
        context.actions.add(Action("file.export", "Export…", export, ("Ctrl+E",), group="File"))
        self._history_actions = HistoryActions(context, self.banner)
        self._undo = UndoActions(context, self._watcher, self.toast)
        context.actions.add(last, *self._build_actions())
        self.consolidation_hint = ConsolidationHint(context)
        self.side_bar = self._build_side_bar()
        self.view_as_bar = ViewAsBar(context)
        self.time_travel = TimeTravelBar(context, self._watcher)
        self.projects = ProjectSwitcher(context)
        self.top_bar = TopBar(
            context.actions, self.projects, self.time_travel.button, self.view_as_bar.button
        )
        self._lay_out()

        self.stack.shown.connect(self._follow_page)
        self.stack.workspace_chosen.connect(self.workspace_chosen)
        self._watcher.overview_read.connect(self._show_overview)
        self._imports.imported.connect(self._land_on_review)
        self.linking.linked.connect(self._land_on_link)
        self.finder.entity_chosen.connect(self.show_entity)
        self.finder.page_wanted.connect(self.stack.go_to_actions)
        self.finder.refused.connect(context.notice)
        context.viewer_changed.connect(self._clear_notices)
        context.moment_changed.connect(self._follow_moment)
        context.notice.connect(self.toast.show_message)
        context.refused.connect(self.toast.hide)
        context.saved.connect(self._withdraw_busy_error)
        context.actions.denied.connect(context.notice)
        context.rights_changed.connect(self._follow_rights)
        context.rights_changed.connect(self._withdraw_role_refusals)
        context.saved.connect(self._withdraw_role_refusals)  # a role may go and return between two looks
        tasks.failed.connect(self._show_error)
        self._follow_rights()
        self._show_overview(opened.overview)

    @property
    def page_id(self) -> str:
        return self.stack.page_id

    def page(self, page_id: str) -> Page:
        return self.stack.page(page_id)

    def go_to(self, page_id: str) -> None:
        self.stack.go_to(page_id)

    def show_entity(self, entity: str) -> None:
        self.stack.show_entity(entity)

    def receive(self, inputs: Sequence[InputFile]) -> None:
        """One dataset goes to be validated; anything else, to be imported."""
        if [input_file.kind for input_file in inputs] == ["dataset"]:
            self.go_to("datasets")
            cast("DatasetsPage", self.page("datasets")).validate(inputs[0].path)
        elif self.context.is_present() or {each.kind for each in inputs} <= {"case file", "snapshot"}:
            self._imports.open_inputs(inputs)
        else:
            leave = partial(self._return_to_import, inputs)
            self.banner.show_error(
                "Nothing can be imported into the past.", "Import it now", leave, "warning"
            )

    def leave(self) -> None:
        self._watcher.stop()
        if self.standing:
            self.standing.stop()
        self.linking.sync.stop()
        self.context.tasks.write(self, self.context.present.close)
        self.hide()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if action := _MOUSE_STEPS.get(event.button()):
            self.context.actions.trigger(action)

    def _build_actions(self) -> list[Action]:
        jobs = self.status_line.jobs
        return [
            Action(
                "edit.cancel",
                "Cancel the running job",
                jobs.cancel,
                ("Ctrl+.",),
                jobs.is_busy,
                group="Edit",
                in_menu=False,
            ),
            Action(
                "edit.settings",
                "Settings…",
                self._open_settings,
                ("Ctrl+,",),
                group="Edit",
                separated=True,
                keywords=("theme", "dark", "light", "preferences"),
            ),
            *self.stack.page_actions(),
            *tab_actions(self.context.actions, self.stack.show_tab),
            Action("view.agents", "Agents…", self._list_agents, ("Ctrl+G",), group="View"),
            *self.stack.step_actions(),
            Action(
                "view.palette",
                "Search or run a command",
                self.finder.open,
                ("Ctrl+K",),
                group="View",
                separated=True,
                in_palette=False,
            ),
            Action("help.keys", "Keyboard shortcuts", self._list_keys, ("?", "F1"), group="Help"),
        ]

    def _build_side_bar(self) -> SideBar:
        side_bar = SideBar()
        side_bar.set_workspace(self.context.workspace.path)
        for page, entry in ALL_PAGES.items():
            side_bar.add_page(page, entry.title, entry.key)
        side_bar.page_chosen.connect(self.go_to)
        side_bar.agent_chosen.connect(lambda name: self._list_agents(name and f"agent:{name}"))
        self._settings_button = Button("Settings", self._open_settings, "quiet")
        keys = Button("Keys", self._list_keys, "quiet", "?")
        for button in (self.consolidation_hint, self.linking.button, keys, self._settings_button):
            side_bar.footer.addWidget(button, alignment=Qt.AlignmentFlag.AlignLeft)
        return side_bar

    def _lay_out(self) -> None:
        self._column = column = QVBoxLayout(self._content)
        column.setContentsMargins(16, 12, 16, 0)
        column.setSpacing(0)
        above = QVBoxLayout()
        above.setContentsMargins(0, 0, 0, 12)
        above.setSpacing(8)
        above.addWidget(self.top_bar)
        above.addWidget(self.time_travel)
        above.addWidget(self.view_as_bar)
        above.addWidget(self.banner)
        column.addLayout(above)
        column.addWidget(self.stack, 1)
        column.addWidget(self.linking.pending)
        column.addWidget(self.status_line)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.side_bar)
        layout.addWidget(self._content, 1)

    def _follow_page(self) -> None:
        page, actions = self.page_id, self.context.actions
        self.side_bar.set_current(page)
        self.top_bar.refresh()
        self.time_travel.offer(page == "audit")
        self.view_as_bar.show_page(page, ALL_PAGES[page].title)
        self._clear_notices()
        own = (a.group for a in actions if a.page == actions.page and a.group and a.group not in _MENUS)
        self.menus_changed.emit([*_MENUS[:-1], *dict.fromkeys(own), _MENUS[-1]])

    def _follow_moment(self) -> None:
        self._actions.is_past = not self.context.is_present()
        self._settings_button.setEnabled(self.context.is_present())
        self.toast.hide()  # it may offer to undo

    def _follow_rights(self) -> None:
        has_team_page = self.context.rights.has("members")
        self.side_bar.entries["team"].setVisible(has_team_page)
        self.toast.button.hide()  # it may offer to undo
        if self.page_id == "team" and not has_team_page:
            self.go_to("review")

    def _follow_team(self, overview: Overview) -> None:
        from memstudio.ui.team.standing import TeamStanding

        self.standing = standing = TeamStanding(self, self.context)
        self.status_line.row.addWidget(standing.sign)
        self._column.insertWidget(self._column.indexOf(self.status_line), standing.strip)
        standing.follower.in_step.connect(self._watcher.look)
        standing.follower.files_written.connect(self.linking.sync.read)
        standing.invitation_wanted.connect(self.invitation_wanted)
        standing.reopening_wanted.connect(self.reopening_wanted)
        self.context.set_rights(Rights(True, overview.member))

    def _return_to_import(self, inputs: Sequence[InputFile]) -> None:
        self.context.stand_at(self.context.present)
        self._imports.open_inputs(inputs)

    def _show_error(self, error: Exception) -> None:
        self.banner.show_error(error)
        self._busy_message = str(error) if isinstance(error, BusyError) else None

    def _withdraw_busy_error(self) -> None:
        """After a save, "Nothing was changed" would seem to speak of that."""
        if self.banner.label.text() == self._busy_message:
            self.banner.hide()

    def _withdraw_role_refusals(self) -> None:
        """From every page and dialog."""
        if (rights := self.context.rights).member:
            for label in self.window().findChildren(ErrorLabel):
                if label.refusal and rights.outdates(label.refusal):
                    label.withdraw()

    def _clear_notices(self) -> None:
        """They may name what the agent does not see."""
        if self.context.agent and self.page_id in SEEN_PAGES:
            self.toast.hide()
            self.banner.hide()

    def _show_overview(self, overview: Overview) -> None:
        self.context.set_overview(overview)
        if overview.is_shared and not self.standing:
            self._follow_team(overview)
        status, path = overview.status, self.context.workspace.path
        self.side_bar.set_count("review", status.unreviewed)
        # The one author of linked files is no agent that anyone watches at work.
        watched = overview.agents if self.context.has("agents") or not self.context.has("links") else []
        self.side_bar.set_agents([(short_name(a.name), a.last_wrote) for a in watched if a.last_wrote])
        self.status_line.set_status(status, overview.is_read_only)
        self._undo.show_overview(overview)
        self._history_actions.show_overview(overview)
        self._schedule.is_large = is_large(status)
        self.consolidation_hint.show_overview(overview)
        self.view_as_bar.show_overview(overview)
        self.projects.show_overview(overview)
        if status.head.seq and self.context.saved_state.recent_workspaces()[:1] != [path]:
            self.context.saved_state.add_recent(path)
        is_alone_now = self.context.is_present() and not overview.member
        self.stack.set_empty(is_alone_now and not (status.entities or status.placeholders))

    def _land_on_review(self, change: Change) -> None:
        self._undo.announce(change)
        self._show_arrivals(change)

    def _land_on_link(self, change: Change) -> None:
        """Undo is not offered: the way back is to unlink."""
        self.toast.show_message(change.description)
        self._show_arrivals(change)

    def _show_arrivals(self, change: Change) -> None:
        self._watcher.catch_up(change.seq)
        self.go_to("review")
        if change.seq:
            self.context.choose_project(None)
            cast("ReviewPage", self.page("review")).filters.show_pending()

    def _find_entities(self, query: str, deliver: Callable[[Sequence[Match]], None]) -> None:
        indexer = indexer_of(self.context)

        def found(answer: tuple[list[Match], bool]) -> None:
            matches, is_ranked = answer
            if not is_ranked:
                indexer.notice_backlog()
            deliver(matches)

        def failed(error: Exception) -> None:
            self.banner.show_error(error)
            deliver([])  # an Enter may be waiting for the answer

        search = partial(find_matches, self.context.seen, query, indexer.words is not None)
        self.context.tasks.read(self, search, found, failed, channel="palette")

    def _list_keys(self) -> None:
        self.stack.build_pages()
        KeyList(self, self.context.actions).open()

    def _list_agents(self, current: str = "") -> None:
        from memstudio.ui.dialogs.agents import AgentList

        assert self.context.overview
        dialog = AgentList(self, self.context, self.context.overview, current)
        dialog.review_requested.connect(self._review_agent)
        dialog.view_requested.connect(self._view_as)
        self._watcher.overview_read.connect(dialog.show_overview)
        dialog.open()

    def _review_agent(self, agent: str) -> None:
        self.go_to("review")
        cast("ReviewPage", self.page("review")).filters.choose_author(agent)

    def _view_as(self, agent: str) -> None:
        self.context.view_as(agent)
        if self.page_id not in SEEN_PAGES:
            self.go_to("browse")

    def _open_settings(self) -> None:
        from memstudio.ui.dialogs.settings import SettingsDialog

        dialog = SettingsDialog(self, self.context)
        dialog.theme_chosen.connect(self.theme_chosen)
        dialog.user_changed.connect(self.user_changed)
        dialog.open()
