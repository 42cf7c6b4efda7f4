"""The groups on the left and the current one on the right, or else a spot check."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal, cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QStackedWidget, QWidget

from memstudio.core.features.batches.model import Group, Grouping
from memstudio.core.model.strings import counted
from memstudio.ui.actions import Action
from memstudio.ui.context import Context
from memstudio.ui.jobs.review import count_filters, find_groups
from memstudio.ui.pages.review.batches.group_panel import GroupPanel
from memstudio.ui.pages.review.batches.spot_check import SpotCheckPanel
from memstudio.ui.pages.review.filters import QueueFilterBar
from memstudio.ui.pages.review.forms import ReasonForm
from memstudio.ui.pages.review.painted_rows import TitledRows
from memstudio.ui.pages.review.repeated_job import RepeatedJob
from memstudio.ui.pages.review.saved_filters import SaveFilterDialog
from memstudio.ui.pages.review.tab_actions import TabActions, queue_button
from memstudio.ui.saved_state import SavedState
from memstudio.ui.widgets.buttons import FilterChips
from memstudio.ui.widgets.labels import ElidingLabel
from memstudio.ui.widgets.layouts import hbox, vbox
from memstudio.ui.widgets.notices import Banner, EmptyState

_WAYS = {
    "agent": "By agent",
    "import": "By import",
    "flag": "By flag",
    "cluster": "By cluster",
    "filters": "Filters",
}
_PURPOSE = "Waiting claims are grouped here, to be decided whole or after a check of a random sample."
_PRESENT = "The Queue's filter"
_Verb = Literal["approve", "quarantine"]


class _BatchReasonDialog(QDialog):
    """`_BatchReasonDialog(...).open()`. `quarantine` is given the reason, which may be empty."""

    def __init__(
        self,
        parent: QWidget,
        saved_state: SavedState,
        title: str,
        claims: int,
        quarantine: Callable[[str], None],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Quarantine a batch")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.form = form = ReasonForm(saved_state)
        vbox(self, ElidingLabel(title, "heading"), form, spacing=10, margins=(24, 20, 24, 16))
        self.setFixedWidth(560)
        form.confirmed.connect(self.accept)
        form.cancelled.connect(self.reject)
        self.accepted.connect(lambda: quarantine(form.take_reason()))
        form.open(f"Quarantine {counted(claims, 'claim')}")


class BatchesView(QWidget):
    count_changed = Signal(int)
    """How many groups are listed."""

    def __init__(self, context: Context, filters: QueueFilterBar) -> None:
        super().__init__()
        self._context, self._filters = context, filters
        self.groups: list[Group] = []
        self._position = 0
        self._is_saving = False
        self.ways = FilterChips(_WAYS, "How to group")
        self.list, self.banner = TitledRows("Groups"), Banner()
        self.empty = EmptyState("stack", "Counting…", _PURPOSE, queue_button(context.actions))
        self.check = SpotCheckPanel(context)
        self._keys = self._make_actions()
        self.check.lay_out(self._keys)
        self.panel = GroupPanel(context, self._keys)
        self._overview, self._stack, self._right = QWidget(), QStackedWidget(), QStackedWidget()
        self._grouping = RepeatedJob(context, self._overview, "Grouping claims", self._work)
        self._lay_out()
        self.setFocusProxy(self.list)
        self._grouping.found.connect(self._adopt)
        self._grouping.failed.connect(self._show_failure)
        self.check.changed.connect(self._keys.sync_buttons)
        self.check.failed.connect(self._show_refusal)
        self.ways.chosen.connect(self._group_by)
        self.list.chosen.connect(self._move_to)
        filters.changed.connect(self._grouping.ask)
        context.project_changed.connect(self._start_over)
        context.moment_changed.connect(self._start_over)
        self._start_over()

    @property
    def current(self) -> Group | None:
        """None during a spot check."""
        return self.groups[self._position] if self.groups and not self.check.group else None

    def actions(self) -> list[Action]:  # type: ignore[override]
        return list(self._keys.table.values())

    def refresh(self) -> None:
        self._grouping.ask()
        if self.isVisible():
            self.check.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._grouping.resume()
        self.check.refresh()

    def _make_actions(self) -> TabActions:
        keys, check, is_present = (
            TabActions("batches", self._context.actions),
            self.check,
            self._context.is_present,
        )

        def listing() -> bool:
            return check.group is None

        def has_one() -> bool:
            return self.current is not None

        def waits() -> bool:
            group = self.current
            return bool(group and group.claims and group.where.state == "unreviewed") and is_present()

        def can_decide_all() -> bool:
            return not self._is_saving and (waits() or (check.rest is not None and is_present()))

        def on_a_claim() -> bool:
            return check.claim is not None and is_present()

        verbs: dict[_Verb, str] = {"approve": "A", "quarantine": "X"}
        for verb, key in verbs.items():
            whole, one = partial(self._decide_all, verb), partial(self._decide_one, verb)
            keys.add(
                f"{verb}_all", f"{verb.title()} the group, or its rest", whole, can_decide_all, f"Shift+{key}"
            )
            keys.add(verb, f"{verb.title()} this claim of the sample", one, on_a_claim, key)
        keys.add("open", "Open the group in the Queue", self._open, has_one, "O", "Return", "Enter")
        keys.add("check", "Spot-check the group", lambda: self._show_check(self.current), waits, "S")
        keys.add("skip", "Skip this claim of the sample", check.skip, on_a_claim, "Space")
        keys.add("enlarge", "Draw a larger sample", check.enlarge, check.can_enlarge, "M")
        keys.add(
            "back", "Leave the spot check", partial(self._show_check, None), lambda: not listing(), "Esc"
        )
        keys.add("save", "Save as a filter…", self._save, lambda: has_one() and is_present(), "Ctrl+S")
        keys.add(
            "delete",
            "Delete the saved filter",
            self._delete,
            lambda: self._is_saved() and is_present(),
            "Del",
        )
        keys.add("next", "Next group", lambda: self._move_to(self._position + 1), has_one, "J", "Down")
        keys.add("previous", "Previous group", lambda: self._move_to(self._position - 1), has_one, "K", "Up")
        for place, (way, title) in enumerate(_WAYS.items(), 1):
            keys.add(
                way,
                f"Batches {title.lower()}" if way != "filters" else "Saved filters",
                partial(self._group_by, way),
                listing,
                str(place),
            )
        return keys

    def _lay_out(self) -> None:
        self._right.addWidget(self.empty)
        self._right.addWidget(self.panel)
        row = hbox(None, self.list, (self._right, 1), spacing=12)
        vbox(self._overview, self.ways, (row, 1), spacing=8)
        self._stack.addWidget(self._overview)
        self._stack.addWidget(self.check)
        vbox(self, self.banner, (self._stack, 1))

    def _work(self) -> Callable[..., list[Group]]:
        if self.ways.current == "filters":
            return partial(count_filters, Group(_PRESENT, 0, self._filters.where))
        return partial(find_groups, cast(Grouping, self.ways.current), self._context.project)

    def _is_saved(self) -> bool:
        return self.ways.current == "filters" and self._position > 0 and self.current is not None

    def _group_by(self, way: str) -> None:
        self.ways.set_current(way)
        self.banner.hide()
        self._start_over()

    def _start_over(self) -> None:
        self.groups, self._position = [], 0
        self.empty.title.setText("Counting…")
        self._grouping.is_light = self.ways.current in ("agent", "import")
        self._grouping.abandon()
        self._grouping.ask()
        self._show_check(None)

    def _adopt(self, groups: list[Group]) -> None:
        title = self.groups[self._position].title if self.groups else None
        self.groups = groups
        self.count_changed.emit(len(groups))
        self.empty.title.setText("No waiting claims form such a group")
        self._move_to(
            next((at for at, each in enumerate(groups) if each.title == title), self._position), True
        )

    def _move_to(self, position: int, by_itself: bool = False) -> None:
        self._position = max(0, min(position, len(self.groups) - 1))
        self._sync(by_itself)

    def _open(self) -> None:
        if group := self.current:
            self._filters.choose_filter(replace(group.where, until=None), group.title)

    def _save(self) -> None:
        if group := self.current:
            SaveFilterDialog(self, self._context, group.where).open()

    def _delete(self) -> None:
        if group := self.current:
            delete = partial(self._context.workspace.batches.delete_filter, group.title)
            self._context.write(self, delete, on_error=self._show_refusal)

    def _show_check(self, group: Group | None) -> None:
        self.check.start(group)
        self._stack.setCurrentWidget(self.check if group else self._overview)
        self.setFocusProxy(self.check if group else self.list)
        if self.isVisible():
            self.setFocus()
        self._grouping.resume()
        self._sync()

    def _decide_one(self, verb: _Verb) -> None:
        self.banner.hide()
        self.check.decide(getattr(self._context.workspace.review, verb))

    def _decide_all(self, verb: _Verb) -> None:
        group = self.panel.seen_group if self.current else self.check.rest if self.check.is_seen else None
        if group is None:
            return
        write = partial(self._write_all, verb, group)
        if verb == "quarantine":
            _BatchReasonDialog(self, self._context.saved_state, group.title, group.claims, write).open()
        else:
            write("")

    def _write_all(self, verb: _Verb, group: Group, reason: str) -> None:
        def end(outcome: object) -> None:
            self._is_saving = False
            if isinstance(outcome, Exception):
                self._show_refusal(outcome)
            else:
                # The groups overlap, so none of their counts holds.
                self.groups = []
                self.empty.title.setText("Counting…")
                self._grouping.abandon()
                self._grouping.ask()
            self._sync()

        self._is_saving = True
        self.banner.hide()
        review = self._context.workspace.review
        decide = partial(review.approve, except_flagged=True) if verb == "approve" else review.quarantine
        self._context.write(self, partial(decide, group.where, reason=reason), end, end)
        self._sync()

    def _show_failure(self, error: Exception) -> None:
        self.empty.title.setText("The count did not finish")
        self.banner.show_error(error, "Count again", self._grouping.ask, key="F5")

    def _show_refusal(self, error: Exception) -> None:
        self._context.refused.emit()
        self.banner.show_error(error, tone="warning")

    def _sync(self, by_itself: bool = False) -> None:
        self.list.sync(
            [(group.title, counted(group.claims, "claim")) for group in self.groups], self._position
        )
        self.list.setFixedWidth(
            290 if self.groups else 0
        )  # not hidden, because it holds the keyboard's focus
        self._right.setCurrentWidget(self.panel if self.groups else self.empty)
        self.panel.show_group(self.current, self._is_saved(), by_itself)
        self._keys.sync_buttons()
