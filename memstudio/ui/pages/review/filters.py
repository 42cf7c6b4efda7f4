"""The chips and menus above the queue. What they are set to is remembered."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QWidget

from memstudio.core.model.actors import short_name
from memstudio.core.model.filters import ANY_FLAG, ClaimFilter, ReviewOrder
from memstudio.core.model.vocabulary import ReviewState
from memstudio.ui.plain_text import one_line
from memstudio.ui.remembered import Remembered
from memstudio.ui.widgets.buttons import FilterChips

VIEWS = {
    "unreviewed": "Pending",
    "flagged": "Flagged",
    "approved": "Approved",
    "quarantined": "Quarantined",
    "stale": "Stale",
    "expired": "Expired",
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
}
_FLAGS = {"flagged": ANY_FLAG, "stale": "stale_evidence"}
_KEY = "review/filters"


class FilterBar(QWidget):
    changed = Signal()

    def __init__(self, remembered: Remembered) -> None:
        super().__init__()
        self._remembered = remembered
        saved: dict[str, object] = remembered.get(_KEY, {})
        view, author = str(saved.get("view")), saved.get("author")
        self.chips = FilterChips(VIEWS, "Which claims")
        self.chips.set_current(view if view in VIEWS else "unreviewed")
        self.chips.chosen.connect(self._announce)
        self.orders = self._menu("Order", ORDERS, saved.get("order"))
        self.kinds = self._menu("Kind", _KINDS, saved.get("kind"))
        self.authors = self._menu("Author", {"": "All authors"}, "")
        if author and isinstance(author, str):
            self.set_authors([author])
            self.authors.setCurrentIndex(1)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(6)
        row.addWidget(self.chips, 1, Qt.AlignmentFlag.AlignVCenter)
        for menu, width in ((self.authors, 130), (self.kinds, 130), (self.orders, 180)):
            menu.setFixedWidth(width)
            row.addWidget(menu)

    @property
    def view(self) -> str:
        return self.chips.current

    @property
    def order(self) -> ReviewOrder:
        order: ReviewOrder = self.orders.currentData()
        return order

    @property
    def where(self) -> ClaimFilter:
        return ClaimFilter(
            state=_STATES.get(self.view, "unreviewed"),
            flag=_FLAGS.get(self.view),
            kind=self.kinds.currentData() or None,
            author=self.authors.currentData() or None,
        )

    @property
    def narrowed(self) -> bool:
        return bool(self.kinds.currentData() or self.authors.currentData())

    def choose_view(self, view: str) -> None:
        self.chips.set_current(view)
        self._announce()

    def choose_order(self, order: str) -> None:
        self.orders.setCurrentIndex(self.orders.findData(order))
        self._announce()

    def choose_author(self, author: str) -> None:
        """All that waits from them."""
        self.set_authors([author])
        self.authors.setCurrentIndex(self.authors.findData(author))
        self.kinds.setCurrentIndex(0)
        self.choose_view("unreviewed")

    def widen(self) -> None:
        self.kinds.setCurrentIndex(0)
        self.authors.setCurrentIndex(0)
        self._announce()

    def set_authors(self, authors: list[str]) -> None:
        """Only adds, so that an open menu does not shift."""
        for author in authors:
            if self.authors.findData(author) < 0:
                title = short_name(author) if author.startswith("agent:") else author
                self.authors.addItem(one_line(title, 80), author)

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

    def _announce(self) -> None:
        where = self.where
        self._remembered.set(
            _KEY, {"view": self.view, "order": self.order, "kind": where.kind, "author": where.author}
        )
        self.changed.emit()
