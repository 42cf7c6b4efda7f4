"""A read-only table of words and badges, quick with many thousands of rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTableView, QWidget

from memstudio.core.model.rows import Keys
from memstudio.ui import theme
from memstudio.ui.plain_text import one_line, tooltip
from memstudio.ui.widgets.badges import Tag, paint_badges
from memstudio.ui.widgets.keyed_model import Index
from memstudio.ui.widgets.labels import WrappingLabel, paint_text
from memstudio.ui.widgets.layouts import vbox
from memstudio.ui.wording import dotted

_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_DETAIL_LIMIT = 400
_TITLE_PADDING = 22


class LinkText(str):
    """A cell that leads somewhere."""


class TwoLines(str):
    """A cell whose second line explains its first. Its table needs `set_two_lines`."""

    lines: tuple[str, str]

    def __new__(cls, first: str, second: str) -> "TwoLines":
        cell = super().__new__(cls, dotted(first, second))
        cell.lines = first, second
        return cell


Cell = str | list[Tag]


class TextTable(QWidget):
    """`columns` gives each title its width; those of width 0 share what is left.

    The row that is chosen is spelled out beneath the table, since cells are cut to one line.
    """

    followed = Signal(int)
    """The row whose link was clicked, or on which Enter was pressed."""

    def __init__(self, name: str, columns: dict[str, int]) -> None:
        super().__init__()
        self._model = _Rows(list(columns))
        self.view = view = QTableView()
        view.setAccessibleName(name)
        view.setModel(self._model)
        view.setItemDelegate(_CellDelegate(view))
        view.setShowGrid(False)
        view.setTabKeyNavigation(False)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        view.verticalHeader().hide()
        view.verticalHeader().setDefaultSectionSize(30)
        header = view.horizontalHeader()
        header.setHighlightSections(False)
        for column, (title, width) in enumerate(columns.items()):
            if width:
                header.resizeSection(column, max(width, _title_width(title)))
            else:
                header.setSectionResizeMode(column, header.ResizeMode.Stretch)
        view.selectionModel().selectionChanged.connect(self._spell_out)
        view.clicked.connect(self._click)
        view.activated.connect(lambda index: self.followed.emit(index.row()))
        self.detail = WrappingLabel(role="small", colour="muted")
        self.detail.setContentsMargins(10, 0, 10, 0)
        vbox(self, (view, 1), self.detail)
        self.detail.hide()
        self.setFocusProxy(view)
        self._ids: Sequence[str] | Keys = ()

    @property
    def rows(self) -> Sequence[Sequence[Cell]]:
        return self._model.rows

    def set_two_lines(self) -> None:
        """For one column of `TwoLines`, which needs no title."""
        self.view.verticalHeader().setDefaultSectionSize(48)
        self.view.horizontalHeader().hide()

    def set_rows(self, rows: Sequence[Sequence[Cell]]) -> None:
        self._model.beginResetModel()
        self._model.rows = rows
        self._model.endResetModel()
        self._ids = ()
        self.detail.hide()

    def update_rows(self, rows: Sequence[Sequence[Cell]], ids: Sequence[str] | Keys) -> None:
        """For a later reading of the same list. The chosen row is found again by its id."""
        place, bar = self.view.currentIndex().row(), self.view.verticalScrollBar()
        chosen, top = self._ids[place] if 0 <= place < len(self._ids) else None, bar.value()
        self.set_rows(rows)
        self._ids = ids
        if chosen is not None and len(ids) and len(found := np.flatnonzero(np.asarray(ids) == chosen)):
            self.view.selectRow(int(found[0]))
            bar.setValue(top)

    def _click(self, index: QModelIndex) -> None:
        if isinstance(self.rows[index.row()][index.column()], LinkText):
            self.followed.emit(index.row())

    def _spell_out(self) -> None:
        chosen = self.view.selectionModel().selectedRows()
        cells = self.rows[chosen[0].row()] if chosen else ()
        words = [one_line(cell, _DETAIL_LIMIT) for cell in cells if isinstance(cell, str) and cell]
        self.detail.setText(dotted(*words))
        self.detail.setVisible(bool(words))


def _title_width(title: str) -> int:
    """What the stylesheet's header needs for it, which depends on the system's font."""
    font = theme.font("small")
    font.setWeight(QFont.Weight.DemiBold)
    return QFontMetrics(font).horizontalAdvance(title) + _TITLE_PADDING


class _Rows(QAbstractTableModel):
    def __init__(self, titles: list[str]) -> None:
        super().__init__()
        self._titles = titles
        self.rows: Sequence[Sequence[Cell]] = ()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        shown = orientation == Qt.Orientation.Horizontal and role == _Role.DisplayRole
        return self._titles[section] if shown else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role not in (_Role.AccessibleTextRole, _Role.ToolTipRole):
            return None
        cell = self.rows[index.row()][index.column()]
        text = str(cell) if isinstance(cell, str) else ", ".join(tag.text for tag in cell)
        return tooltip(text) if role == _Role.ToolTipRole else one_line(text)


class _CellDelegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        model = index.model()
        assert isinstance(model, _Rows)
        cell, rect = model.rows[index.row()][index.column()], option.rect.adjusted(10, 0, -6, 0)
        painter.save()
        if isinstance(cell, TwoLines):
            half = rect.height() // 2
            paint_text(painter, rect.adjusted(0, 4, 0, -half), cell.lines[0])
            paint_text(painter, rect.adjusted(0, half, 0, -4), cell.lines[1], "small", "muted")
        elif isinstance(cell, str):
            paint_text(painter, rect, str(cell), colour="accent" if isinstance(cell, LinkText) else "text")
        else:
            paint_badges(painter, rect, cell)
        painter.restore()
