"""The suggested pairs, each as a card."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from memstudio.core.model.merging import Likeness, MergeSuggestion
from memstudio.ui import theme
from memstudio.ui.plain_text import one_line
from memstudio.ui.widgets.badges import Tag, paint_badges
from memstudio.ui.widgets.keyed_model import Index
from memstudio.ui.widgets.labels import paint_text
from memstudio.ui.widgets.panels import paint_box

_ROOT = QModelIndex()
_HEIGHT, _GAP, _LINE = 84, 6, 20
_TAGS: dict[Likeness, Tag] = {
    "name": Tag("Same name", "ai"),
    "alias": Tag("Alias", "ai"),
    "spelling": Tag("Spelling", "ai"),
    "placeholder": Tag("Placeholder", "warning"),
    "plural": Tag("Plural"),
    "typo": Tag("Typo"),
    "acronym": Tag("Acronym"),
}


class SuggestionList(QListView):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Entities that look alike")
        self._pairs = _Pairs()
        self.setModel(self._pairs)
        self.setItemDelegate(_Card(self))
        self.setUniformItemSizes(True)
        self.setProperty("variant", "bare")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def suggestions(self) -> Sequence[MergeSuggestion]:
        return self._pairs.suggestions

    @property
    def current(self) -> MergeSuggestion | None:
        row = self.currentIndex().row()
        return self.suggestions[row] if row >= 0 else None

    def set_suggestions(self, suggestions: Sequence[MergeSuggestion]) -> None:
        """The cursor stays on its pair, or in its place if that has gone."""
        was, row = self.current, max(self.currentIndex().row(), 0)
        self._pairs.beginResetModel()
        self._pairs.suggestions = suggestions
        self._pairs.endResetModel()
        pair = was and {was.keep, was.other}
        self._go_to(next((at for at, each in enumerate(suggestions) if {each.keep, each.other} == pair), row))

    def step(self, by: int) -> None:
        self._go_to(self.currentIndex().row() + by)

    def _go_to(self, row: int) -> None:
        self.setCurrentIndex(self._pairs.index(max(0, min(row, len(self.suggestions) - 1))))


class _Pairs(QAbstractListModel):
    suggestions: Sequence[MergeSuggestion] = ()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.suggestions)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        pair = self.suggestions[index.row()]
        return one_line(f"{pair.keep_name} and {pair.other_name}. {pair.reasons[0]}")


class _Card(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, _HEIGHT + _GAP)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model = index.model()
        assert isinstance(model, _Pairs)
        pair, box = model.suggestions[index.row()], option.rect.adjusted(0, 0, 0, -_GAP)
        is_current = bool(option.state & QStyle.StateFlag.State_Selected)
        outline = theme.colour("accent") if is_current else None
        paint_box(painter, box, theme.colour("card" if is_current else "panel"), outline)
        line = QRect(box.left() + 14, box.top() + 9, box.width() - 28, _LINE)
        painter.save()
        paint_text(painter, line, pair.keep_name, "strong")
        paint_text(painter, line.translated(0, _LINE), f"and {pair.other_name}", colour="muted")
        paint_badges(painter, line.translated(0, 2 * _LINE + 5), [_TAGS[pair.likeness]])
        painter.restore()
