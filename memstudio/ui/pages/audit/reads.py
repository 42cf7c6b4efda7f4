"""The Reads tab: the calls that gave agents claims, and what the chosen one gave."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from memstudio.core.features.audit.model import Read, Reads, RecordSummary
from memstudio.core.model.actors import short_name
from memstudio.core.model.strings import counted
from memstudio.ui.actions import Action
from memstudio.ui.context import Context
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.choices import ChoiceChip
from memstudio.ui.widgets.labels import ElidingLabel, Label, WrappingLabel
from memstudio.ui.widgets.layouts import STRETCH, hbox, vbox
from memstudio.ui.widgets.notices import Banner
from memstudio.ui.widgets.panels import Panel
from memstudio.ui.widgets.text_table import Cell, LinkText, TextTable
from memstudio.ui.wording import exact_time, number

_LISTED = 1_000


class ReadsView(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._reads: list[Read] = []
        self._given: list[RecordSummary] = []
        self.agent = ChoiceChip("Agent", self._load_agents)
        self.claim = QLineEdit(placeholderText="Entity or claim id", clearButtonEnabled=True)
        self.claim.setAccessibleName("An entity's exact name, or any claim's id")
        self.claim.setFixedWidth(280)
        self.count = Label("", "small", "muted")
        self.banner = Banner()
        self.calls = TextTable("Reads", {"When": 190, "Agent": 0, "Tool": 120, "Claims": 70})
        self.heading = ElidingLabel("", "strong")
        self.claims = TextTable("The claims that it gave", {"Claim": 0, "Kind": 110})
        self.notes = WrappingLabel("", "small", "muted")
        self._lay_out()
        self.agent.chosen.connect(self.refresh)
        self.claim.returnPressed.connect(self.refresh)
        self.claim.textChanged.connect(lambda text: None if text else self.refresh())
        self.calls.view.selectionModel().currentRowChanged.connect(lambda row, _: self._open(row.row()))
        self.calls.followed.connect(lambda _: self.claims.setFocus())
        self.claims.followed.connect(lambda row: context.trace_requested.emit(self._given[row].id))
        for name, title, run, key in (
            ("agent", "Filter the reads by agent", self.agent.open, "Shift+A"),
            ("claim", "Filter the reads by claim", self.claim.setFocus, "Shift+F"),
        ):
            context.actions.add(
                Action(f"audit.reads.{name}", title, run, (key,), self.isVisible, "audit", "Audit")
            )
        self.setFocusProxy(self.calls)

    def set_filter(self, agent: str, claim: str) -> None:
        self.agent.set_value(agent)
        self.claim.setText(claim)

    def refresh(self) -> None:
        # Asking would be a denial in the team's log.
        if refusal := self._context.rights.error("reads", "Reading the access log"):
            self._show_failure(refusal)
            return
        agent, claim = self.agent.value, self.claim.text().strip() or None
        read = partial(self._context.workspace.audit.reads, agent=agent, claim=claim, limit=_LISTED)
        self._context.tasks.read(self, read, self._show, self._show_failure, channel="reads")

    def _lay_out(self) -> None:
        left, right = Panel(padding=10), Panel(padding=10, spacing=6)
        left.body.addWidget(self.calls)
        right.body.addWidget(self.heading)
        right.body.addWidget(self.claims, 1)
        for table in (self.calls, self.claims):
            table.view.setProperty("variant", "bare")
        bar = hbox(
            None, self.agent, self.claim, STRETCH, self.count, Button("Refresh", self.refresh, "quiet")
        )
        vbox(self, bar, self.banner, (hbox(None, (left, 1), (right, 1), spacing=12), 1), self.notes)

    def _load_agents(self, show: Callable[[Sequence[str]], None]) -> None:
        read = self._context.lookups.timeline.readers
        self._context.tasks.read(self, read, show, self._show_failure, channel="readers")

    def _show(self, found: Reads) -> None:
        self.banner.hide()
        total, listed = counted(found.total, "read"), len(found.reads)
        self.count.setText(total if listed == found.total else f"The newest {number(listed)} of {total}")
        self.notes.setText(" ".join(found.notes))
        if found.reads != self._reads or not listed:
            row = self.calls.view.currentIndex().row()
            chosen = self._reads[row] if row >= 0 else None
            self._reads = found.reads
            self.calls.set_rows([*map(_call_row, found.reads)])
            self._open(-1)
            self.calls.view.selectRow(found.reads.index(chosen) if chosen in found.reads else 0)

    def _show_failure(self, error: Exception) -> None:
        self._show(Reads(0, [], []))
        self.count.setText("")
        self.banner.show_error(error, "Try again", self.refresh)

    def _open(self, row: int) -> None:
        self._context.tasks.drop(self, "given")
        self._show_claims([])
        self.heading.setText("")
        if row >= 0:
            chosen = self._reads[row]
            self.heading.setText(f"What {short_name(chosen.agent)} was given, as it was worded then")
            read = partial(self._context.lookups.timeline.claims_given, chosen)
            self._context.tasks.read(self, read, self._show_claims, self.banner.show_error, channel="given")

    def _show_claims(self, given: list[RecordSummary]) -> None:
        self._given = given
        self.claims.set_rows([*map(_claim_row, given)])


def _call_row(read: Read) -> list[Cell]:
    return [exact_time(read.at), short_name(read.agent), read.tool, number(len(read.claims))]


def _claim_row(claim: RecordSummary) -> list[Cell]:
    if not claim.kind:
        return [f"{claim.id}, which is not in this workspace", ""]
    words = f"{claim.entity_name}: {claim.text}" if claim.kind == "observation" else claim.text
    return [LinkText(words), claim.kind.capitalize()]
