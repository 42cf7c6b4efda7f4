"""A workspace's pages: building each on first use, going to one, and going back."""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, cast

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget

from memstudio.ui.actions import Action
from memstudio.ui.context import Context, MapRequest
from memstudio.ui.links.linking import Linking
from memstudio.ui.pages.page import Page, TabbedPage
from memstudio.ui.shell.navigation_history import NavigationHistory, Visit
from memstudio.ui.shell.welcome import Welcome

if TYPE_CHECKING:
    from memstudio.ui.pages.audit import AuditPage
    from memstudio.ui.pages.browse import BrowsePage
    from memstudio.ui.pages.map import MapPage


class _PageSpec(NamedTuple):
    title: str
    key: str
    class_name: str
    keywords: tuple[str, ...] = ()


PAGES = {
    "review": _PageSpec("Review", "Ctrl+1", "ReviewPage"),
    "browse": _PageSpec("Browse", "Ctrl+2", "BrowsePage"),
    "map": _PageSpec(
        "Map", "Ctrl+3", "MapPage", ("compartments", "walls", "leaks", "flow", "paths", "gravity")
    ),
    "datasets": _PageSpec("Datasets", "Ctrl+4", "DatasetsPage"),
    "audit": _PageSpec("Audit", "Ctrl+5", "AuditPage"),
}
ALL_PAGES = PAGES | {
    "team": _PageSpec("Team", "Ctrl+6", "TeamPage", ("members", "roles", "invite", "token", "denials"))
}
_FIRST_TABS = {"review": "queue", "browse": "entities"}
"""Their other tabs have actions of their own."""


class PageStack(QStackedWidget):
    shown = Signal()
    """The page that `page_id` names has been shown, or shown again."""
    workspace_chosen = Signal(object)

    def __init__(self, context: Context, linking: Linking) -> None:
        super().__init__()
        self._context, self._linking = context, linking
        self.page_id = ""
        self._pages: dict[str, Page] = {}
        self._welcome: Welcome | None = None
        self._is_empty = False
        self._navigation = NavigationHistory()
        context.actions.listing.connect(self.build_pages)
        context.entity_requested.connect(self.show_entity)
        context.page_requested.connect(self.go_to)
        context.map_requested.connect(self._hand_to_map)
        context.event_requested.connect(lambda seq: self._go_to_audit().show_event(seq))
        context.trace_requested.connect(lambda claim: self._go_to_audit().show_claim(claim))
        context.blast_requested.connect(lambda origin: self._go_to_audit().show_origin(origin))

    def page(self, page_id: str) -> Page:
        """Imported and built on first use, to keep the launch short."""
        if page_id not in self._pages:
            module = import_module(f"memstudio.ui.pages.{page_id}")
            page = self._pages[page_id] = getattr(module, ALL_PAGES[page_id].class_name)(self._context)
            self.addWidget(page)
            if page_id == "browse":
                page.entity_shown.connect(lambda entity: self._navigation.amend(Visit("browse", entity)))
        return self._pages[page_id]

    def go_to(self, page_id: str) -> None:
        if page_id != self.page_id:
            self._navigation.visit(Visit(page_id))
        self._show(Visit(page_id))

    def show_entity(self, entity: str) -> None:
        self._navigation.visit(Visit("browse", entity))
        self._show(Visit("browse", entity))

    def show_tab(self, page_id: str, tab: str) -> None:
        self.go_to(page_id)
        cast("TabbedPage", self.page(page_id)).show_tab(tab)

    def go_to_actions(self, scope: str) -> None:
        page, _, tab = scope.partition(".")
        if tab := tab or _FIRST_TABS.get(page, ""):
            self.show_tab(page, tab)
        else:
            self.go_to(page)

    def build_pages(self) -> None:
        """A page brings its actions with it."""
        for page in ALL_PAGES if self._context.rights.has("members") else PAGES:
            self.page(page)

    def set_empty(self, is_empty: bool) -> None:
        """A workspace that is empty has a welcome in place of the Review page."""
        was_empty, self._is_empty = self._is_empty, is_empty
        if self.page_id == "review" and was_empty != is_empty:
            self._show(Visit("review"))

    def page_actions(self) -> list[Action]:
        return [
            Action(
                f"view.{page}",
                f"Go to {entry.title}",
                partial(self.go_to, page),
                (entry.key,),
                group="View",
                keywords=entry.keywords,
            )
            for page, entry in ALL_PAGES.items()
        ]

    def step_actions(self) -> list[Action]:
        return [
            Action(
                f"view.{title.lower()}",
                title,
                partial(self._retrace, step),
                (key,),
                partial(self._navigation.can_move, step),
                group="View",
                separated=step < 0,
            )
            for title, key, step in (("Back", "Alt+Left", -1), ("Forward", "Alt+Right", 1))
        ]

    def _hand_to_map(self, request: MapRequest) -> None:
        self.go_to("map")
        cast("MapPage", self.page("map")).receive(request)

    def _go_to_audit(self) -> "AuditPage":
        self.go_to("audit")
        return cast("AuditPage", self.page("audit"))

    def _retrace(self, steps: int) -> None:
        self._show(self._navigation.move(steps))

    def _show(self, place: Visit) -> None:
        if place.page == "team" and not self._context.rights.has("members"):
            place = Visit("review")
        self.page_id = place.page
        welcoming = place.page == "review" and self._is_empty
        widget = self._build_welcome() if welcoming else self.page(place.page)
        self._context.actions.set_page(None if welcoming else place.page)
        self.setCurrentWidget(widget)
        widget.setFocus()
        self.shown.emit()
        if place.entity:
            cast("BrowsePage", widget).show_entity(place.entity)

    def _build_welcome(self) -> Welcome:
        if self._welcome is None:
            self._welcome = Welcome(self._context, self._linking)
            self._welcome.recents.chosen.connect(self.workspace_chosen)
            self.addWidget(self._welcome)
        return self._welcome
