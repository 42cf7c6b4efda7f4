"""The leaks, each with its reason and the ways to mend it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from memstudio.core.features.compartments.map import MapCalls
from memstudio.core.model.flow_results import Leak
from memstudio.core.model.records import Claim
from memstudio.core.model.results import Change
from memstudio.core.model.rows import Keys
from memstudio.core.model.strings import counted
from memstudio.ui.context import Context
from memstudio.ui.inspector.editors import ClaimEditor
from memstudio.ui.inspector.form_dialog import ReasonDialog
from memstudio.ui.pages.map.controls import drop_down, stack
from memstudio.ui.pages.map.leak_finder import LeakFinder, LeakReport
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.flow_layout import FlowLayout
from memstudio.ui.widgets.impact import confirm_exposure
from memstudio.ui.widgets.labels import ElidingLabel
from memstudio.ui.widgets.layouts import hbox
from memstudio.ui.widgets.menus import passing_menu
from memstudio.ui.widgets.text_table import TextTable, TwoLines
from memstudio.ui.wording import dotted, number

_MOST_LISTED = 200


@dataclass(frozen=True, eq=False)
class LeakRow:
    leak: Leak
    claim: Claim
    holder: str
    """The id of the entity that the claim is on."""
    ends: Keys
    """What is sealed, then the holder."""

    @property
    def identity(self) -> tuple[str, str]:
        return self.leak.claim, self.leak.sealed


class LeakList(QWidget):
    chosen = Signal(object)
    """The `ends` of a row."""

    def __init__(self, context: Context, finder: LeakFinder) -> None:
        super().__init__()
        self._context, self._finder = context, finder
        self.rows: list[LeakRow] = []
        self.summary = ElidingLabel(role="strong")
        self.table = TextTable("Leaks", {"The claim, and why it leaks": 0})
        self.table.set_two_lines()
        self.retry_button = Button("Look again", finder.look, "quiet")
        self.quarantine_button = Button("Quarantine", self.quarantine, "quiet", "X")
        self.dismiss_button = Button("Not a leak", self.dismiss, "quiet", "Shift+K")
        self.move_button = Button("Move inside", self.move_inside, "quiet", "Shift+M")
        self.more_button = Button("More  ▾", self._offer_more, "quiet")
        head = hbox(None, (self.summary, 1), self.retry_button, self.more_button, margins=(10, 4, 0, 4))
        self._fixes = QWidget()
        fixes = FlowLayout(self._fixes, spacing=0)
        for button in (self.dismiss_button, self.move_button, self.quarantine_button):
            fixes.addWidget(button)
        stack(self, head, self._fixes, self.table, spacing=0)
        self.setFocusProxy(self.table)
        self._listing = False
        self.table.view.selectionModel().selectionChanged.connect(self._jump)
        self.table.view.clicked.connect(self._jump)
        self.table.followed.connect(self._jump)
        finder.changed.connect(self._read)

    @property
    def current(self) -> LeakRow | None:
        chosen = self.table.view.selectionModel().selectedRows()
        return self.rows[chosen[0].row()] if chosen and self.isVisible() else None

    def quarantine(self) -> None:
        if row := self.current:
            decide = partial(self._context.workspace.review.quarantine, row.claim)
            ReasonDialog(self, self._context, f"this {row.claim.kind}", lambda why: decide(reason=why)).open()

    def is_a_name(self) -> bool:
        return (
            self._context.can_edit("walls") and self.current is not None and self.current.leak.kind == "names"
        )

    def can_move(self) -> bool:
        """Not behind a wall that may be only drafted."""
        finding = self._finder.finding
        return bool(
            self._context.can_edit("walls") and self.current and finding and not finding.is_of_a_draft
        )

    def dismiss(self) -> None:
        if row := self.current:
            self._context.write(self, partial(self._context.workspace.flow.dismiss, row.leak))

    def dismiss_name(self) -> None:
        if row := self.current:
            self._context.write(self, partial(self._context.workspace.flow.dismiss, row.leak, name=True))

    def move_inside(self) -> None:
        if row := self.current:
            move = partial(self._context.workspace.flow.move_inside, row.leak)

            def ask(tried: Change) -> None:
                confirm_exposure(
                    self, "Move it inside?", tried.impact, partial(self._context.write, self, move)
                )

            self._context.tasks.read(self, partial(move, dry_run=True), ask, channel="move")

    def edit(self) -> None:
        if row := self.current:
            ClaimEditor(self, self._context, row.claim).open()

    def _offer_more(self) -> None:
        menu = passing_menu(self)
        self._context.actions.fill_menu(menu, "map.dismiss_name", "map.reword", "map.browse")
        drop_down(menu, self.more_button)

    def browse(self) -> None:
        if row := self.current:
            self._context.entity_requested.emit(row.holder)

    def showEvent(self, event: QShowEvent) -> None:
        self._read()

    def _read(self) -> None:
        if not self.isVisible():
            return
        finding, is_looking = self._finder.finding, self._finder.is_looking
        self._enable_buttons()
        self.retry_button.setVisible(finding is None and not is_looking)
        if finding is None:
            self.summary.setText("Looking for leaks…" if is_looking else "The search for leaks was stopped")
            self._context.tasks.drop(self, "rows")
            self._show([])
            return
        first = f", of which the first {number(_MOST_LISTED)} are listed" * (finding.count > _MOST_LISTED)
        none = "No leaks: no claim carries anything past a wall"
        self.summary.setText(counted(finding.count, "leak") + first if finding.count else none)
        read = partial(_describe, self._context.lookups.map, finding)
        self._context.tasks.read(self, read, self._show, channel="rows")

    def _show(self, rows: list[LeakRow]) -> None:
        """If the chosen leak has been mended, the one that takes its place is chosen."""
        held = self.current
        place = self.rows.index(held) if held else 0
        self.rows = rows
        self.table.set_rows([[_lines(row.leak)] for row in rows])
        if held and rows:
            same = [at for at, row in enumerate(rows) if row.identity == held.identity]
            self._listing = bool(same)
            self.table.view.selectRow(same[0] if same else min(place, len(rows) - 1))
            self._listing = False
        self._enable_buttons()

    def _jump(self) -> None:
        self._enable_buttons()
        if (row := self.current) and not self._listing:
            self.chosen.emit(row.ends)

    def _enable_buttons(self) -> None:
        self.dismiss_button.setEnabled(self.current is not None and self._context.can_edit("walls"))
        self.quarantine_button.setEnabled(self.current is not None and self._context.can_edit())
        self.move_button.setEnabled(self.can_move())
        self.more_button.setEnabled(self.current is not None)
        for part in (self._fixes, self.more_button):
            part.setVisible(bool(self.rows))


def _lines(leak: Leak) -> TwoLines:
    return TwoLines(leak.text, dotted(leak.reason, "" if leak.text == leak.entity else f"on {leak.entity}"))


def _describe(charting: MapCalls, finding: LeakReport) -> list[LeakRow]:
    network, found = finding.field.network, finding.leaks
    keys = found.claim[:_MOST_LISTED].tolist()
    leaks = charting.describe_leaks(finding.field, found, _MOST_LISTED)
    claims = charting.claims(keys)
    standing = [place for place, key in enumerate(keys) if key in claims]
    if len(standing) != len(leaks):
        return []  # a claim was retired between the two reads, so another finding is on its way
    return [
        LeakRow(
            leak,
            claims[keys[place]],
            network.ids[int(found.holder[place])].as_py(),
            network.keys[np.array([found.sealed[place], found.holder[place]])],
        )
        for place, leak in zip(standing, leaks, strict=True)
    ]
