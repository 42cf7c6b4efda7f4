"""The page, which is a tab for each of an auditor's questions."""

from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from PySide6.QtWidgets import QStackedWidget, QVBoxLayout

from memstudio.core.model.tracing import Origin
from memstudio.ui.actions import Action
from memstudio.ui.pages.page import Page
from memstudio.ui.studio import Studio
from memstudio.ui.widgets.buttons import FilterChips


class _Tab(NamedTuple):
    title: str
    key: str
    class_name: str


_TABS = {
    "timeline": _Tab("Timeline", "T", "TimelineView"),
    "trace": _Tab("Trace", "R", "TraceView"),
    "blast": _Tab("Blast radius", "L", "BlastView"),
    "verify": _Tab("Verify", "V", "VerifyView"),
    "figures": _Tab("Figures", "F", "FiguresView"),
}


class AuditPage(Page):
    id = "audit"

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._views: dict[str, Any] = {}
        self.tabs = FilterChips({tab: each.title for tab, each in _TABS.items()}, "The auditor's questions")
        self._stack = QStackedWidget()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(10)
        layout.addWidget(self.tabs)
        layout.addWidget(self._stack, 1)
        self.tabs.chosen.connect(self.show_tab)
        for tab, (title, key, _) in _TABS.items():
            show = partial(self.show_tab, tab)
            studio.actions.add(
                Action(f"audit.show_{tab}", f"Show {title}", show, (key,), page=self.id, group="Audit")
            )

    def view(self, tab: str) -> Any:
        if tab not in self._views:
            module = import_module(f"memstudio.ui.pages.audit.{tab}")
            self._views[tab] = getattr(module, _TABS[tab].class_name)(self.studio)
            self._stack.addWidget(self._views[tab])
        return self._views[tab]

    def refresh(self, from_elsewhere: bool) -> None:
        for view in self._views.values():
            view.refresh()

    def show_tab(self, tab: str) -> None:
        self.tabs.set_current(tab)
        self._stack.setCurrentWidget(self.view(tab))
        self.setFocusProxy(self.view(tab))
        self.setFocus()

    def show_event(self, seq: int) -> None:
        self.show_tab("timeline")
        self.view("timeline").show_event(seq)

    def show_claim(self, claim: str) -> None:
        self.show_tab("trace")
        self.view("trace").show_claim(claim)

    def show_origin(self, origin: Origin) -> None:
        self.show_tab("blast")
        self.view("blast").show_origin(origin)
