"""The chips and menus above the queue. What they are set to is remembered."""

from dataclasses import replace

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from memstudio.core.model.actors import short_name
from memstudio.core.model.filters import ANY_FLAG, CODE_FLAG, ClaimFilter, ReviewOrder
from memstudio.core.model.flags import FLAGS
from memstudio.core.model.strings import counted, quoted
from memstudio.core.model.vocabulary import ReviewState
from memstudio.ui.context import Context
from memstudio.ui.pages.review.controls import COMPACT, action_button
from memstudio.ui.plain_text import one_line
from memstudio.ui.widgets.buttons import Button, FilterChips
from memstudio.ui.widgets.key_caps import show_key
from memstudio.ui.widgets.layouts import STRETCH, hbox, vbox
from memstudio.ui.wording import dotted

VIEWS = {
    "unreviewed": "Waiting",
    "flagged": "Flagged",
    "approved": "Approved",
    "quarantined": "Quarantined",
    "stale": "Stale",
    "expired": "Expired",
    "recheck": "Look again",
    "diary": "Diary",
}
ORDERS = {"oldest": "Oldest first", "newest": "Newest first", "suspicion": "Most suspicious first"}
_KINDS = {
    "": "All kinds",
    "entity": "Entities",
    "observation": "Observations",
    "relation": "Relations",
    "edit": "Edits",
    "deletion": "Deletions",
}
_STATES: dict[str, ReviewState | None] = {
    "approved": "approved",
    "quarantined": "quarantined",
    "stale": None,
    "expired": "expired",
    "recheck": "approved",
}
_FLAGS = {"flagged": ANY_FLAG, "stale": "stale_evidence", "recheck": CODE_FLAG, "diary": "diary"}
_OF_ONE_FLAG = ("stale", "recheck", "diary")
_TYPING_PAUSE = 250
_FLAG_TITLES = {"": "Flagged or not", **{name: flag.title for name, flag in FLAGS.items()}}
_KEY = "review/filters"


def describe(where: ClaimFilter) -> str:
    """Its conditions, in words."""
    return dotted(
        VIEWS[where.state] if where.state else "In any state",
        _KINDS[where.kind] if where.kind else "",
        f"with {quoted(where.words)}" if where.words else "",
        f"by {where.author}" if where.author else "",
        _FLAG_TITLES.get(where.flag, "Flagged") if where.flag else "",
        f"in {where.project}" if where.project else "",
        "" if where.imported is None else f"imported in event {where.imported:,}",
        "" if where.entities is None else f"about {counted(len(where.entities), 'entity')}",
        "" if where.ids is None else counted(len(where.ids), "chosen claim"),
    )


class QueueFilterBar(QWidget):
    """`batch` and `orders` do not fit in its row: the page places them."""

    changed = Signal()
    entered = Signal()
    """The words are typed, and the keyboard can go back to the list."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._saved_state = context, context.saved_state
        saved: dict[str, object] = self._saved_state.get(_KEY, {})
        view, author = str(saved.get("view")), saved.get("author")
        self.chips = FilterChips(VIEWS, "Which claims")
        self.chips.set_current(view if view in VIEWS else "unreviewed")
        self.chips.chosen.connect(self.choose_view)
        self._batch: ClaimFilter | None = None
        """A group or saved filter that says more than the menus can."""
        self.batch = Button("", self.widen, "quiet")
        self.batch.setToolTip("Clear the filters (0)")
        self.batch.hide()
        self.flags = self._menu("Flag", _FLAG_TITLES, saved.get("flag"))
        self.orders = self._menu("Order", ORDERS, saved.get("order"))
        self.kinds = self._menu("Kind", _KINDS, saved.get("kind"))
        self.authors = self._menu("Author", {"": "All authors"}, "")
        self.words = QLineEdit(placeholderText="Filter by words")
        show_key(self.words, "/")
        self.words.setAccessibleName("Filter by words")
        self.words.setFixedWidth(190)
        self.words.setStyleSheet("QLineEdit { min-height: 24px; padding-top: 0; padding-bottom: 0 }")
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE)
        self._typing.timeout.connect(self._announce)
        self.words.textEdited.connect(lambda: self._typing.start())
        self.words.returnPressed.connect(self._enter)
        self.together = action_button(context.actions, "select_all", "Decide together", "Ctrl+A", "quiet")
        self.together.hide()
        self._menus = QWidget()
        hbox(self._menus, self.flags, self.authors, self.kinds, STRETCH, spacing=6)
        self.authors.currentIndexChanged.connect(self._offer_authors)
        self.set_authors([author] if author and isinstance(author, str) else [])
        self.authors.setCurrentIndex(self.authors.count() - 1)
        self.more = Button("More filters", lambda: self._menus.setVisible(self._menus.isHidden()), "quiet")
        for button in (self.together, self.more):
            button.setStyleSheet(COMPACT)
        row = hbox(None, self.words, spacing=8)
        row.addWidget(self.chips, 1, Qt.AlignmentFlag.AlignVCenter)
        row.addWidget(self.together)
        row.addWidget(self.more)
        vbox(self, row, self._menus, spacing=6)
        self._menus.setVisible(self.narrowed)
        self.flags.setEnabled(self.view not in _OF_ONE_FLAG)
        self.show_counts({})

    @property
    def view(self) -> str:
        return self.chips.current

    @property
    def order(self) -> ReviewOrder:
        order: ReviewOrder = self.orders.currentData()
        return order

    @property
    def where(self) -> ClaimFilter:
        any_state = self._batch is not None and self._batch.state is None
        return replace(
            self._in_project(self._batch or ClaimFilter()),
            state=None if any_state else _STATES.get(self.view, "unreviewed"),
            flag=self._flag(),
            kind=self.kinds.currentData() or None,
            author=self.authors.currentData() or None,
            words=self.words.text().strip() or None,
        )

    @property
    def chosen_flag(self) -> str | None:
        """The one that was asked for apart from the chips, whose counts therefore follow it."""
        return self.flags.currentData() or (self._batch.flag if self._batch else None)

    @property
    def narrowed(self) -> bool:
        return bool(self._batch or self.words.text().strip()) or self._uses_menus

    @property
    def _uses_menus(self) -> bool:
        return any(menu.currentData() for menu in (self.kinds, self.authors, self.flags))

    def show_counts(self, counts: dict[str, int]) -> None:
        """The rare views have no chip until they are known to hold something."""
        self.chips.set_counts(dict.fromkeys(_OF_ONE_FLAG, 0) | counts)

    def type_words(self) -> None:
        self.words.setFocus()
        self.words.selectAll()

    def clear_words(self) -> None:
        if self.words.text():
            self.words.clear()
            self._announce()

    def pick_flag(self) -> None:
        self._menus.show()
        QTimer.singleShot(0, self, self.flags.showPopup)  # once it has its place

    def choose_view(self, view: str) -> None:
        if self._batch:
            self._batch = replace(self._batch, state="unreviewed")  # The chips choose the state again.
        self.chips.set_current(view)
        self._announce()

    def choose_filter(self, where: ClaimFilter, title: str = "") -> None:
        self.set_authors([where.author] if where.author else [])
        for menu, value in ((self.authors, where.author), (self.kinds, where.kind), (self.flags, where.flag)):
            menu.setCurrentIndex(max(menu.findData(value or ""), 0))
        view: str = where.state or "unreviewed"
        if where.state is None and where.flag == "stale_evidence":
            view = "stale"
            self.flags.setCurrentIndex(0)
        elif view == "unreviewed" and where.flag:
            view = "flagged"
        self.chips.set_current(view)
        self.words.setText(where.words or "")
        self._batch = None
        if self.where != self._in_project(where):
            self._batch = replace(where, flag=None if self._flag() else where.flag)
        self.batch.setText(f"Only {one_line(title, 22)}  ×")
        self._announce()

    def choose_order(self, order: str) -> None:
        self.orders.setCurrentIndex(self.orders.findData(order))
        self._announce()

    def choose_author(self, author: str) -> None:
        """All that waits from them."""
        self.choose_filter(ClaimFilter(author=author))

    def show_pending(self) -> None:
        """All that waits. A filter left from earlier, even from another workspace, would hide an import."""
        if self.narrowed or self.view != "unreviewed":
            self.choose_filter(ClaimFilter())

    def widen(self) -> None:
        self._batch = None
        self.words.clear()
        for menu in (self.kinds, self.authors, self.flags):
            menu.setCurrentIndex(0)
        self._announce()

    def set_authors(self, authors: list[str]) -> None:
        """Only adds, so that an open menu does not shift."""
        for author in authors:
            if self.authors.findData(author) < 0:
                title = short_name(author) if author.startswith("agent:") else author
                self.authors.addItem(one_line(title, 80), author)
        self._offer_authors()

    def _offer_authors(self) -> None:
        """Only with two to choose from, or while one is chosen."""
        self.authors.setVisible(self.authors.count() > 2 or self.authors.currentIndex() > 0)

    def _in_project(self, where: ClaimFilter) -> ClaimFilter:
        return replace(where, project=self._context.project or where.project)

    def _flag(self) -> str | None:
        if self.view in _OF_ONE_FLAG:
            return _FLAGS[self.view]
        return (
            self.flags.currentData() or _FLAGS.get(self.view) or (self._batch.flag if self._batch else None)
        )

    def _menu(self, name: str, titles: dict[str, str], current: object) -> QComboBox:
        menu = QComboBox()
        menu.setAccessibleName(name)
        # A click must not take the keys away from the queue.
        menu.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for key, title in titles.items():
            menu.addItem(title, key)
        menu.setCurrentIndex(max(menu.findData(str(current)), 0))
        menu.activated.connect(self._announce)
        return menu

    def _enter(self) -> None:
        if self._typing.isActive():
            self._announce()
        self.entered.emit()

    def _announce(self) -> None:
        self._typing.stop()
        if self._uses_menus:
            self._menus.show()
        where = self.where
        menus = {"order": self.order, "kind": where.kind, "author": where.author}
        self._saved_state.set(_KEY, {"view": self.view, "flag": self.flags.currentData(), **menus})
        self.batch.setVisible(self._batch is not None)
        self.flags.setEnabled(self.view not in _OF_ONE_FLAG)
        self.changed.emit()
