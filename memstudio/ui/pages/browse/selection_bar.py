"""The bar under the table, while several entities are selected."""

from PySide6.QtWidgets import QHBoxLayout

from memstudio.ui.actions import Actions
from memstudio.ui.pages.browse.menus import open_walls_menu
from memstudio.ui.pages.browse.selection import Selection
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.labels import ElidingLabel
from memstudio.ui.widgets.panels import Panel
from memstudio.ui.wording import dotted, number


class SelectionBar(Panel):
    def __init__(self, actions: Actions, selection: Selection) -> None:
        super().__init__("card", padding=6)
        self.count = ElidingLabel("", "strong")
        self._link = Button("Link", selection.link, "quiet", "L")
        self._walls: Button = Button("Walls  ▾", lambda: open_walls_menu(actions, self._walls), "quiet")
        self._walls.setAccessibleName("Compartments and the map")
        self.editing_buttons = (
            Button("Approve", selection.approve, "quiet", "A"),
            Button("Quarantine", selection.quarantine, "quiet", "X"),
            Button("Reopen", selection.reopen, "quiet", "R"),
            Button("Retire", selection.retire, "quiet", "Del"),
        )
        row = QHBoxLayout()
        row.setContentsMargins(8, 0, 0, 0)
        row.setSpacing(2)
        row.addWidget(self.count, 1)
        for button in (self._walls, self._link, *self.editing_buttons):
            row.addWidget(button)
        self.body.addLayout(row)
        self.hide()

    def show_count(self, count: int, *, more_match: bool, can_edit: bool) -> None:
        self.count.setText(dotted(f"{number(count)} selected", "more match" * more_match))
        self.setVisible(count > 1)
        self._link.setVisible(count == 2 and can_edit)
