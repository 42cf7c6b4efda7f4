"""The tab: the finder, the claim above its lineage, and the chosen step."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from memstudio.core.features.audit.model import Lineage, Origin, RecordSummary
from memstudio.core.model.actors import short_name
from memstudio.core.model.errors import NotFoundError
from memstudio.core.model.strings import counted, shortened
from memstudio.ui.actions import Action
from memstudio.ui.context import Context
from memstudio.ui.dialogs.case_file import CaseFileDialog
from memstudio.ui.inspector.erasure_dialog import EraseDialog
from memstudio.ui.pages.audit.trace.claim_finder import ClaimFinder
from memstudio.ui.pages.audit.trace.claim_search import state_of
from memstudio.ui.pages.audit.trace.detail import StepDetail, origins_of
from memstudio.ui.pages.audit.trace.graph import LineageGraph
from memstudio.ui.pages.audit.trace.lanes import LaneNode, draw
from memstudio.ui.plain_text import tooltip
from memstudio.ui.widgets.badges import APPROVAL_TAGS, Badge, Tag
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.flow_layout import FlowLayout
from memstudio.ui.widgets.labels import ElidingLabel, Link, WrappingLabel
from memstudio.ui.widgets.layouts import STRETCH, hbox
from memstudio.ui.widgets.notices import EmptyState
from memstudio.ui.widgets.panels import Panel
from memstudio.ui.wording import dotted

_TITLE = "Where did a claim come from?"
_PURPOSE = "Find one to see its file or agent call, its evidence, who decided it, and who was given it."
_LONGEST_CLAIM = 160
_STAGES = {
    "source": ("source",),
    "citation": ("evidence",),
    "change": ("edit", "proposal", "coauthor", "removal", "erasure"),
    "decision": ("decision",),
    "export": ("export",),
    "reader": ("read",),
}


class TraceView(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._wanted = ""
        self._focuses_graph = False
        self.lineage: Lineage | None = None
        self.finder = ClaimFinder(context)
        self.finder.setFixedWidth(240)
        self.graph = LineageGraph()
        self.detail = StepDetail(context)
        self.empty = EmptyState("git-branch", _TITLE, _PURPOSE, Button("Find a claim", self._find, key="/"))
        self._lineage_pane = QWidget()
        hbox(self._lineage_pane, (self._build_middle(), 5), (self.detail, 3), spacing=12)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self._lineage_pane)
        hbox(self, self.finder, (self._stack, 1), spacing=12)
        self.finder.chosen.connect(self._trace)
        self.finder.left.connect(self._focus_graph)
        self.graph.chosen.connect(self._show_node)
        self.graph.activated.connect(self._open_step)
        self.detail.trace_requested.connect(self.show_claim)
        self._add_actions()

    def show_claim(self, claim: str) -> None:
        """By its id, or an entity by its name."""
        self.finder.end_search()
        self._trace(claim)
        self._focus_graph()

    def refresh(self) -> None:
        self.finder.refresh()
        self._trace(self._wanted)

    @property
    def chosen_event(self) -> int | None:
        return self.graph.node.step.seq if self.lineage and self.graph.node else None

    def _build_middle(self) -> Panel:
        self.words = WrappingLabel("", "strong")
        self.state = Badge(Tag(""))
        self.credit = ElidingLabel("", "small", "muted")
        self.entity = Link(role="small")
        self.entity.clicked.connect(lambda: self._context.entity_requested.emit(self._claim().entity))
        about = hbox(None, self.state, self.credit, self.entity, STRETCH)
        self.stages = {name: Link(role="small") for name in _STAGES}
        summary = QWidget()
        stages = FlowLayout(summary, 12)
        for name, link in self.stages.items():
            link.clicked.connect(lambda _=False, name=name: self.graph.go_to_next(_STAGES[name]))
            stages.addWidget(link)
        self.stages["reader"].setToolTip(
            "From the access log. Reads of linked files and exports are not in it."
        )
        self.erase_button = Button("Erase…", self._erase, "quiet", "Shift+E")
        self.controls = QWidget()
        row = FlowLayout(self.controls, 0)
        row.addWidget(Button("Blast radius", self._blast_claim, "quiet", "Shift+B"))
        case_button = Button("Case file…", self._write_case_file, "quiet", "Shift+C")
        self._context.offer_with("case", case_button)
        row.addWidget(case_button)
        row.addWidget(self.erase_button)
        panel = Panel(padding=14)
        panel.body.addWidget(self.words)
        panel.body.addLayout(about)
        panel.body.addWidget(summary)
        panel.body.addWidget(self.graph, 1)
        panel.body.addWidget(self.controls, alignment=Qt.AlignmentFlag.AlignBottom)
        return panel

    def _add_actions(self) -> None:
        def add(
            name: str, title: str, run: Callable[[], object], key: str, can: Callable[[], object]
        ) -> None:
            def is_enabled() -> bool:
                return self.isVisible() and bool(can())

            self._context.actions.add(
                Action(
                    f"audit.trace.{name}", title, run, (key,), is_enabled, "audit", "Audit", name == "find"
                )
            )

        add("find", "Find a claim to trace", self._find, "/", lambda: True)
        add("blast_step", "Blast radius of the chosen step", self._blast_step, "B", self._origins)
        add("blast", "Blast radius of the traced claim", self._blast_claim, "Shift+B", lambda: self.lineage)
        add("case", "Case file for the traced claim…", self._write_case_file, "Shift+C", lambda: self.lineage)
        add("erase", "Erase the traced claim…", self._erase, "Shift+E", self._can_erase)

    def _trace(self, claim: str) -> None:
        self._wanted = claim
        if claim:
            read = partial(self._context.workspace.audit.trace, claim)
            self._context.tasks.read(self, read, self._show, self._show_failure, channel="lineage")

    def _show(self, lineage: Lineage) -> None:
        claim, before, self.lineage = lineage.claim, self.lineage, lineage
        self._wanted = claim.id
        self._show_head(lineage)
        if lineage != before:
            drawing = draw(lineage)
            own = (
                row for row, node in enumerate(drawing.nodes) if (node.step.kind, node.lane) == ("arrival", 0)
            )
            is_same = before is not None and before.claim.id == claim.id
            self.graph.set_drawing(drawing, max(self.graph.currentRow(), 0) if is_same else next(own, 0))
        self._stack.setCurrentWidget(self._lineage_pane)
        self.setFocusProxy(self.graph)
        self.finder.follow(claim.id, claim.entity)
        if self._focuses_graph and self.isVisible():
            self.graph.setFocus()
        self._focuses_graph = False

    def _show_head(self, lineage: Lineage) -> None:
        claim, state = lineage.claim, state_of(lineage.claim)
        is_long = len(claim.text) > _LONGEST_CLAIM
        self.words.setText(shortened(claim.text, _LONGEST_CLAIM))
        self.words.setToolTip(tooltip(claim.text) if is_long else "")
        self.state.set_tag(APPROVAL_TAGS.get(state, Tag(state.capitalize())))
        self.credit.setText(dotted(claim.kind.capitalize(), short_name(claim.author)))
        self.entity.setText("Show in Browse" if claim.entity == claim.id else f"on {claim.entity_name}")
        self.entity.setVisible(bool(claim.entity) and claim.status == "live")
        self.erase_button.setEnabled(self._can_erase())
        for name, link in self.stages.items():
            steps = [step for step in lineage.steps if step.kind in _STAGES[name]]
            count = len({step.actor for step in steps if step.actor} if name == "reader" else steps)
            link.setText(counted(count, name) if count else f"no {name}")
            link.setEnabled(count > 0)

    def _show_failure(self, error: Exception) -> None:
        is_unborn = isinstance(error, NotFoundError) and not self._context.is_present()
        self.lineage = None
        self.empty.title.setText("It did not exist yet" if is_unborn else "It cannot be traced")
        self.empty.purpose.setText("Go to a later moment to see it." if is_unborn else str(error))
        self._stack.setCurrentWidget(self.empty)
        self.setFocusProxy(None)  # type: ignore[arg-type]

    def _show_node(self, node: LaneNode) -> None:
        self.detail.show_node(node, self._claim().id)

    def _open_step(self) -> None:
        if node := self.graph.node:
            if node.step.seq:
                self._context.event_requested.emit(node.step.seq)
            elif node.step.kind == "read" and node.step.actor:
                self.detail.reads_requested.emit(node.step.actor, node.step.claim)
            elif node.step.claim != self._claim().id:
                self.show_claim(node.step.claim)

    def _claim(self) -> RecordSummary:
        assert self.lineage
        return self.lineage.claim

    def _find(self) -> None:
        self._focuses_graph = False
        self.finder.search.setFocus()
        self.finder.search.selectAll()

    def _focus_graph(self) -> None:
        self._focuses_graph = self.lineage is None
        self.setFocus()

    def _origins(self) -> list[Origin]:
        return list(origins_of(self.graph.node.step).values()) if self.lineage and self.graph.node else []

    def _blast_step(self) -> None:
        self._context.blast_requested.emit(self._origins()[0])

    def _blast_claim(self) -> None:
        self._context.blast_requested.emit(Origin(source=self._claim().id))

    def _write_case_file(self) -> None:
        CaseFileDialog(self, self._context, claim=self._claim().id).open()

    def _can_erase(self) -> bool:
        return self.lineage is not None and self._context.can_write("admin")

    def _erase(self) -> None:
        EraseDialog(self, self._context, self._claim().id).open()
