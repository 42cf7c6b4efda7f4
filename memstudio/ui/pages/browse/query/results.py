"""A query's results, with the fields of the chosen one beside them."""

from itertools import islice

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from memstudio.core.model.queries import QueryResults, Result
from memstudio.ui.pages.browse.query.phrases import field_rows, headline, is_entity, report_lines, result_row
from memstudio.ui.widgets.labels import Label, WrappingLabel
from memstudio.ui.widgets.panels import Panel
from memstudio.ui.widgets.text_table import TextTable

_MOST_FIELDS = 2_000
_MOST_LINES = 6


class Results(QWidget):
    followed = Signal(str)
    """An entity's id."""

    def __init__(self) -> None:
        super().__init__()
        self.found: QueryResults | None = None
        self._listed: list[Result] = []
        self.headline = Label("", "strong")
        self.report = WrappingLabel("", "small", "muted")
        self.table = TextTable("Results", {"Name": 190, "Type": 96, "State": 108, "Details": 0})
        self.fields = TextTable("Fields of the result", {"Field": 170, "Value": 0})
        listed, chosen = Panel(padding=8, spacing=4), Panel(padding=8)
        for label in (self.headline, self.report):
            label.setContentsMargins(10, 2, 10, 0)
            listed.body.addWidget(label)
        listed.body.addWidget(self.table, 1)
        chosen.body.addWidget(self.fields)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(10)
        row.addWidget(listed, 3)
        row.addWidget(chosen, 2)
        self.setFocusProxy(self.table)
        self.table.followed.connect(self._follow)
        self.table.view.selectionModel().currentRowChanged.connect(self._show_fields)

    def set_results(self, found: QueryResults | None) -> None:
        """The chosen result stays chosen. An audit's mismatches come first."""
        if found == self.found:
            return
        place = self.table.view.currentIndex().row()
        chosen = self._listed[place].id if place >= 0 else None
        self.found = found
        self._listed = sorted(found.results if found else [], key=lambda each: "problem" not in each.fields)
        lines = report_lines(found) if found else []
        rest = len(lines) - _MOST_LINES
        self.headline.setText(headline(found) if found else "")
        self.headline.set_colour("danger" if found and not found.ok else "text")
        self.report.setText("\n".join(lines[:_MOST_LINES] + [f"and {rest:,} more"] * (rest > 0)))
        self.report.setVisible(bool(lines))
        self.table.set_rows([result_row(result) for result in self._listed])
        self.fields.set_rows([])
        self.table.view.selectRow(next((at for at, each in enumerate(self._listed) if each.id == chosen), 0))

    def step(self, rows: int) -> None:
        self.table.view.selectRow(self.table.view.currentIndex().row() + rows)

    def _show_fields(self) -> None:
        if (place := self.table.view.currentIndex().row()) >= 0:
            self.fields.set_rows([*islice(field_rows(self._listed[place].as_json()), _MOST_FIELDS)])

    def _follow(self, place: int) -> None:
        if is_entity(result := self._listed[place]):
            self.followed.emit(result.id)
