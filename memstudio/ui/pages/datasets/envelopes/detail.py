"""One branch in full: its gates, its two hashes, and its file."""

import re
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QGridLayout, QWidget

from memstudio.core.model.envelopes import Branch, Fault, Outcome
from memstudio.ui.context import Context
from memstudio.ui.pages.datasets.envelopes.excerpt import PAGE_LINES, Excerpt, cut_excerpt
from memstudio.ui.pages.datasets.envelopes.outcomes import LOOKS, gate_tag
from memstudio.ui.widgets.badges import BadgeRow
from memstudio.ui.widgets.labels import ElidingLabel, Label, Link, WrappingLabel
from memstudio.ui.widgets.layouts import hbox, vbox
from memstudio.ui.widgets.source_view import SourceView
from memstudio.ui.wording import dotted, number

_MESSAGE_LIMIT = 400
_WHOLE_HASH = re.compile(r"\b([0-9a-f]{12})[0-9a-f]{52}\b")


class BranchDetail(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._path = Path()
        self._file: str | None = None
        self._fault: Fault | None = None
        self._outcome: Outcome = "failed"
        self.title = ElidingLabel(role="strong")
        self.place = Label(role="small", colour="muted")
        self.earlier, self.later = Link("Earlier lines", "small"), Link("Later lines", "small")
        self.earlier.clicked.connect(partial(self._turn_page, forward=False))
        self.later.clicked.connect(partial(self._turn_page, forward=True))
        self.gates = BadgeRow()
        self._expected_title = Label(role="small", colour="muted")
        self.expected, self.computed = WrappingLabel(role="mono"), WrappingLabel(role="mono")
        self.comparison = Label(role="small")
        self.message = WrappingLabel(role="small")
        self.source = SourceView("The envelope as it was saved")

        header = hbox(None, (self.title, 1), self.place, self.earlier, self.later, spacing=10)
        self._hashes = QWidget()
        grid = QGridLayout(self._hashes)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(2)
        grid.addWidget(self._expected_title, 0, 0)
        grid.addWidget(self.expected, 0, 1)
        grid.addWidget(Label("Computed", "small", "muted"), 1, 0)
        grid.addWidget(self.computed, 1, 1)
        grid.addWidget(self.comparison, 1, 2)
        grid.setColumnStretch(1, 1)
        vbox(self, header, self.gates, self._hashes, self.message, (self.source, 1), spacing=8)

    def show_branch(
        self, path: Path, branch: Branch | None, fault: Fault | None = None, outcome: Outcome = "failed"
    ) -> None:
        """`path` is what was inspected. There is no branch for a fault of a folder or a link."""
        self._path, self._fault, self._outcome = path, fault, outcome
        self._file = (branch.file or next((part.file for part in branch.children), None)) if branch else None
        self.title.setText(_title(branch) if branch else fault.file if fault else "")
        self.gates.set_tags(gate_tag(*gate) for gate in (branch.gates.items() if branch else ()))
        self._hashes.setVisible(bool(branch and (branch.expected_sha256 or branch.computed_sha256)))
        if branch:
            self._show_hashes(branch)
        self.message.setText(_WHOLE_HASH.sub(r"\1…", fault.message)[:_MESSAGE_LIMIT] if fault else "")
        self.message.set_colour(LOOKS[outcome].tone)
        self.message.setVisible(fault is not None)
        self._load(None)

    def _show_hashes(self, branch: Branch) -> None:
        self._expected_title.setText("In the index" if branch.kind == "chunk" else "Expected")
        self.expected.setText((branch.expected_sha256 or "none")[:_MESSAGE_LIMIT])
        self.computed.setText(branch.computed_sha256 or "none")
        gate = branch.gates["index" if branch.kind == "chunk" else "hash"]
        if not (branch.expected_sha256 and branch.computed_sha256):
            word, tone = "", "muted"
        elif branch.expected_sha256 == branch.computed_sha256:
            word, tone = "Same", "good"
        elif gate == "failed":
            word, tone = "Differs", "danger"
        else:  # the hash of the whole chunk, or of the escaped form
            word, tone = "Not checked" if gate == "skipped" else "Accepted", "muted"
        self.comparison.setText(word)
        self.comparison.set_colour(tone)

    def _turn_page(self, *, forward: bool) -> None:
        if isinstance(shown := self.source.excerpt, Excerpt):
            length = shown.last - shown.first + 1 if shown.last < shown.total else PAGE_LINES
            self._load(shown.last + 1 if forward else max(1, shown.first - length))

    def _load(self, first: int | None) -> None:
        self._show_nothing("" if self._file else "There is no file to show.")
        if not (file := self._file):
            self._context.tasks.drop(self, "text")
            return
        path, fault, envelopes = self._path, self._fault, self._context.workspace.envelopes
        self._context.tasks.read(
            self,
            lambda: cut_excerpt(envelopes.read(path, file), fault, first),
            self._show_excerpt,
            lambda error: self._show_nothing(str(error)),
            channel="text",
        )

    def _show_nothing(self, reason: str) -> None:
        self.source.show_nothing(reason)
        self.place.setText("")
        self.earlier.hide()
        self.later.hide()

    def _show_excerpt(self, excerpt: Excerpt) -> None:
        self.source.show_excerpt(excerpt, LOOKS[self._outcome].tone)
        self.earlier.setVisible(excerpt.first > 1)
        self.later.setVisible(excerpt.last < excerpt.total)
        notes = []
        if self._file and self._file != self.title.original:
            notes.append(Path(self._file).name[:40])
        if excerpt.indented:
            notes.append("indented for reading")
        elif excerpt.marked:
            notes.append(f"line {number(excerpt.marked[0])}")
        self.place.setText(dotted(*notes))


def _title(branch: Branch) -> str:
    if branch.kind == "part":
        return branch.file or branch.name
    return f"The {branch.name} chunk" if branch.kind == "chunk" else branch.name
