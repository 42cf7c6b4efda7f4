"""The page, which is a tab for each way of reviewing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget

from memstudio.core.model.records import Claim
from memstudio.ui.actions import Action
from memstudio.ui.context import Context
from memstudio.ui.jobs.review import count_tabs
from memstudio.ui.pages.page import Page
from memstudio.ui.pages.review.keys import review_actions
from memstudio.ui.pages.review.queue_view import QueueView
from memstudio.ui.pages.review.repeated_job import RepeatedJob
from memstudio.ui.widgets.layouts import STRETCH, hbox, vbox
from memstudio.ui.widgets.tab_bar import TabBar

if TYPE_CHECKING:
    from memstudio.ui.pages.review.batches import BatchesView
    from memstudio.ui.pages.review.contradictions import ContradictionsView
    from memstudio.ui.pages.review.duplicates import DuplicatesView
    from memstudio.ui.pages.review.merging import MergeView

    Tab = DuplicatesView | ContradictionsView | MergeView | BatchesView

_TABS = {
    "queue": "Queue",
    "duplicates": "Duplicates",
    "contradictions": "Contradictions",
    "merge": "Merge",
    "batches": "Batches",
}
_PAUSE = 2_500
"""Milliseconds without a decision, after which the hidden tabs are counted."""
_BETWEEN_COUNTS = 15_000
"""Milliseconds between counts while agents write."""


class ReviewPage(Page):
    """Every tab but the Queue is built when first shown, and is a page of its own to the table of actions."""

    id = "review"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.tab = "queue"
        self.tab_bar = TabBar(_TABS, "Ways to review")
        self.queue_view = view = QueueView(context)
        context.actions.add(*review_actions(view))
        self.loader, self.queue, self.filters = view.loader, view.queue, view.filters
        self.cards, self.card = view.cards, view.card
        self.views: dict[str, Tab] = {}
        self._tab_counter = RepeatedJob(context, self, "", self._count_hidden)
        self._tab_counter.is_light = True
        self._tab_counter.ask(_PAUSE)
        self._stale = self._is_counted = False
        self._stack = QStackedWidget()
        self._stack.addWidget(view)
        top = hbox(None, self.tab_bar, STRETCH, view.tools)
        self.tab_bar.setFixedHeight(view.tools.sizeHint().height())
        vbox(self, top, (self._stack, 1), spacing=8)
        self.setFocusProxy(view)
        self.tab_bar.tabs["queue"].setChecked(True)
        self.tab_bar.chosen.connect(self.show_tab)
        view.counted.connect(self.tab_bar.tabs["queue"].set_count)
        self._tab_counter.found.connect(self._show_counts)
        context.moment_changed.connect(self._forget_counts)
        context.project_changed.connect(self._forget_counts)
        context.actions.listing.connect(self._mount_all)
        view.pair_requested.connect(self._show_pair)
        self.filters.changed.connect(partial(self.show_tab, "queue"))
        for place, (tab, title) in enumerate(_TABS.items(), 1):
            show, keys = partial(self.show_tab, tab), (f"Alt+{place}",)
            context.actions.add(
                Action(f"review.tab_{tab}", f"Review {title.lower()}", show, keys, group="View")
            )

    def refresh(self, from_elsewhere: bool) -> None:
        if not from_elsewhere:
            self._tab_counter.postpone(_PAUSE)
        else:
            self._tab_counter.ask(_BETWEEN_COUNTS if self._is_counted else _PAUSE)
        if self.tab != "queue":
            count, show = self.loader.waiting_counter(), self.tab_bar.tabs["queue"].set_count
            self.context.tasks.read(self, count, show, lambda _: show(None), channel="waiting")
        self.queue_view.refresh(from_elsewhere)
        for view in self.views.values():
            view.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._tab_counter.resume()

    def hasHeightForWidth(self) -> bool:
        return False

    def setFocus(self, *reason: Any) -> None:
        """The window hands a page the keyboard this way, having just chosen the keys of the Queue."""
        if self.tab != "queue":
            self.context.actions.set_page(self._scope(self.tab))
        super().setFocus(*reason)

    def show_tab(self, tab: str) -> None:
        if tab == self.tab and self.isVisible():
            return
        view = self.queue_view if tab == "queue" else self.views.get(tab) or self._mount(tab)
        self.tab = tab
        self.tab_bar.tabs[tab].setChecked(True)
        self._stack.setCurrentWidget(view)
        self.queue_view.tools.setVisible(tab == "queue")
        self.setFocusProxy(view)
        self.context.page_requested.emit(self.id)  # for the tab's keys and its menu

    def _show_pair(self, claim: Claim) -> None:
        self.show_tab("contradictions")
        cast("ContradictionsView", self.views["contradictions"]).seek(claim)

    def _count_hidden(self) -> Callable[..., dict[str, int]]:
        batches = cast("BatchesView | None", self.views.get("batches"))
        regrouped = "batches" if batches and batches.ways.current != "agent" else None
        hidden = [tab for tab in _TABS if tab not in (self.tab, regrouped)]
        return partial(count_tabs, hidden, self.context.project)

    def _show_counts(self, counts: dict[str, int]) -> None:
        self._is_counted = True
        for tab in counts.keys() - {self.tab}:  # The one that shows counts for itself.
            self.tab_bar.tabs[tab].set_count(counts[tab])

    def _forget_counts(self) -> None:
        self._tab_counter.abandon()
        self._is_counted = False
        for tab in _TABS.keys() - {"queue"}:
            self.tab_bar.tabs[tab].set_count(None)

    def _mount_all(self) -> None:
        for tab in _TABS:
            if tab != "queue" and tab not in self.views:
                self._mount(tab)

    def _mount(self, tab: str) -> "Tab":
        view = self.views[tab] = self._build(tab)
        view.count_changed.connect(self.tab_bar.tabs[tab].set_count)
        self._stack.addWidget(view)
        scope, group = self._scope(tab), _TABS[tab]
        self.context.actions.add(*(replace(action, page=scope, group=group) for action in view.actions()))
        return view

    def _build(self, tab: str) -> "Tab":
        if tab == "duplicates":
            from memstudio.ui.pages.review.duplicates import DuplicatesView

            return DuplicatesView(self.context)
        if tab == "contradictions":
            from memstudio.ui.pages.review.contradictions import ContradictionsView

            return ContradictionsView(self.context)
        if tab == "batches":
            from memstudio.ui.pages.review.batches import BatchesView

            return BatchesView(self.context, self.filters)
        from memstudio.ui.pages.review.merging import MergeView

        return MergeView(self.context)

    def _scope(self, tab: str) -> str:
        return f"{self.id}.{tab}"
