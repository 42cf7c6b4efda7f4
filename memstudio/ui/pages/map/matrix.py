"""Flow from each compartment to each other, as a table."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QFontMetrics, QHideEvent, QPainter, QShowEvent
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView, QWidget

from memstudio.core.model.flow_results import FlowMatrix, MatrixCell
from memstudio.core.model.strings import counted
from memstudio.ui import theme
from memstudio.ui.pages.map.bridge_list import BridgeList
from memstudio.ui.pages.map.controls import stack
from memstudio.ui.pages.map.draft_preview import mask_of
from memstudio.ui.pages.map.state import MapState
from memstudio.ui.pages.map.view_options import ViewOptions
from memstudio.ui.plain_text import one_line, tooltip
from memstudio.ui.widgets.keyed_model import Index
from memstudio.ui.widgets.labels import WrappingLabel, paint_text
from memstudio.ui.widgets.panels import paint_box
from memstudio.ui.wording import number

_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_WIDE_CELL = 98
_ROWS_SHOWN = 7
_MARKS = {"Within": "In", "Flows": "Yes", "Overlap": "Part", "Blocked": "No"}
_KEY = "From each row to each column, with the number of connections. Choose a cell to list its bridges."


class Matrix(QWidget):
    def __init__(self, state: MapState, options: ViewOptions) -> None:
        super().__init__()
        self._state, self._options = state, options
        self.model = _Cells()
        self.summary = WrappingLabel(_KEY, colour="muted")
        self.summary.setContentsMargins(10, 6, 10, 2)
        self.view = view = QTableView()
        view.setAccessibleName("Flow between compartments")
        view.setModel(self.model)
        view.setItemDelegate(_CellDelegate(view))
        view.setShowGrid(False)
        view.setTabKeyNavigation(False)
        view.setCornerButtonEnabled(False)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        columns, rows = view.horizontalHeader(), view.verticalHeader()
        columns.setMinimumSectionSize(72)
        columns.setTextElideMode(Qt.TextElideMode.ElideRight)
        columns.setStyleSheet("QHeaderView::section { padding-left: 4px; padding-right: 0; }")
        columns.setSectionResizeMode(columns.ResizeMode.Stretch)
        rows.setDefaultSectionSize(26)
        rows.setSectionResizeMode(rows.ResizeMode.Fixed)
        rows.setStyleSheet("QHeaderView::section { border: none; padding-top: 0; padding-bottom: 0; }")
        for header in (columns, rows):
            header.setHighlightSections(False)
        self.bridges = BridgeList(state)
        stack(self, self.summary, view, self.bridges, spacing=0).setStretch(2, 1)
        self.setFocusProxy(view)
        view.selectionModel().selectionChanged.connect(self._highlight)
        state.redrawn.connect(self._read)
        state.context.viewer_changed.connect(self._clear)

    def showEvent(self, event: QShowEvent) -> None:
        self._read()

    def hideEvent(self, event: QHideEvent) -> None:
        self.view.clearSelection()

    def _clear(self) -> None:
        """Its headings may name what the next viewer does not see."""
        self._state.context.tasks.drop(self, "matrix")
        self._show(FlowMatrix([], []))

    def _read(self) -> None:
        if (preview := self._state.preview) and self.isVisible():
            self._state.context.tasks.read(self, preview.field.matrix, self._show, channel="matrix")

    def _show(self, matrix: FlowMatrix) -> None:
        held = [(index.row(), index.column()) for index in self.view.selectedIndexes()]
        is_alike = matrix.names == self.model.matrix.names
        self.model.beginResetModel()
        self.model.matrix = matrix
        self.model.endResetModel()
        self.view.setFixedHeight(min(len(matrix.names), _ROWS_SHOWN) * 26 + 50)
        if held and is_alike:
            self.view.setCurrentIndex(self.model.index(*held[0]))
        self._highlight()

    def _highlight(self) -> None:
        preview, chosen = self._state.preview, self.view.selectedIndexes()
        if preview and chosen and len(preview.members) + 1 == self.model.rowCount():
            groups, cell = [*preview.members.values(), preview.outsiders()], chosen[0]
            self._options.highlight(mask_of(preview.network, groups[cell.row()], groups[cell.column()]))
            self.summary.setText(self.model.sentence(cell))
            if (row := cell.row()) != (column := cell.column()):
                names = self.model.matrix.names
                self.bridges.list_between(preview, groups[row], groups[column], (names[row], names[column]))
            else:
                self.bridges.clear()
        else:
            self.bridges.clear()
            self._options.highlight(None)
            self.summary.setText(_KEY)


class _Cells(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.matrix = FlowMatrix([], [])

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.matrix.names)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return self.rowCount(parent)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if section >= self.rowCount():
            return None
        if role != _Role.DisplayRole:
            return tooltip(self.matrix.names[section]) if role == _Role.ToolTipRole else None
        name = one_line(self.matrix.names[section], 18)
        return name if orientation == Qt.Orientation.Horizontal else f"{name} →"

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.AccessibleTextRole:
            return one_line(self.sentence(index))
        return tooltip(self.sentence(index)) if role == _Role.ToolTipRole else None

    def cell(self, index: Index) -> MatrixCell:
        return self.matrix.cells[index.row()][index.column()]

    def sentence(self, index: Index) -> str:
        names, cell = self.matrix.names, self.cell(index)
        but = ", except through shared members" if cell.carrying and not cell.allowed else ""
        return (
            f"Data {'may' if cell.allowed else 'may not'} flow from {names[index.row()]} to "
            f"{names[index.column()]}{but}: {counted(cell.carrying, 'connection')} carrying, "
            f"{number(cell.blocked)} stopped"
        )


class _CellDelegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model = index.model()
        assert isinstance(model, _Cells)
        cell, rect = model.cell(index), option.rect.adjusted(2, 2, -2, -2)
        is_own = index.row() == index.column()
        word, tone = ("Within", "neutral") if is_own else ("Flows", "good")
        if not cell.allowed:
            word, tone = ("Overlap", "warning") if cell.carrying else ("Blocked", "danger")
        if option.rect.width() < _WIDE_CELL:
            word = _MARKS[word]
        total = cell.carrying + cell.blocked
        count = (
            f"{number(cell.carrying)}/{number(total)}" if cell.carrying and cell.blocked else number(total)
        )
        outline = theme.colour("text") if option.state & QStyle.StateFlag.State_Selected else None
        painter.save()
        paint_box(painter, rect, theme.soft(tone), outline, 6)
        inside = rect.adjusted(8, 0, -8, 0)
        paint_text(painter, inside, word, "caption", tone)
        room = inside.width() - painter.fontMetrics().horizontalAdvance(f"{word} ")
        if QFontMetrics(theme.font("small")).horizontalAdvance(count) > room:
            count = number(cell.carrying or cell.blocked)
        if total:
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            paint_text(painter, inside, count, "small", "text", right)
        painter.restore()
