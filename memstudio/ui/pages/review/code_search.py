"""The dialog in which a reviewer searches a claim's repository and reads its files."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QWidget

from memstudio.core.features.checks.claim_terms import names_in
from memstudio.core.features.checks.code_search import words_in
from memstudio.core.features.checks.model import CodeSearch
from memstudio.core.model.pins import Excerpt
from memstudio.core.model.records import Claim
from memstudio.ui.context import Context
from memstudio.ui.plain_text import reveal, without_secrets
from memstudio.ui.slow_reads import SlowRead, SlowReads
from memstudio.ui.widgets.buttons import Button, bind_ctrl_enter
from memstudio.ui.widgets.flow_layout import FlowLayout
from memstudio.ui.widgets.labels import ElidingLabel, Link, WrappingLabel
from memstudio.ui.widgets.layouts import hbox, vbox
from memstudio.ui.widgets.source_view import NumberedText, SourceView
from memstudio.ui.widgets.text_table import TextTable, TwoLines
from memstudio.ui.wording import dotted

_HINT = 'Words, a "phrase in quotes", a path, or a path and the words to find in it'
_UNREADABLE = "Its text is not shown: it is empty, binary, over 500 KB or a memory file."
_PAUSE = 200
"""Milliseconds after the last key."""
_LONGEST_CLAIM = 700
_MOST_NAMES = 16
_LIST_WIDTH = 420


class CodeSearchDialog(QDialog):
    """Until something is typed, it lists `evidence`, the lines that Review shows for the claim."""

    lines_chosen = Signal(object)
    """An excerpt, which an approval is to pin."""

    def __init__(self, parent: QWidget, context: Context, claim: Claim, evidence: list[Excerpt]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Search the code")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._checks, self._claim, self._evidence = context.workspace.checks, claim, evidence
        self._searches, self._reads = SlowReads(context, self), SlowReads(context, self)
        self._listed: list[Excerpt] = []
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE)
        self._pause.timeout.connect(self._search)
        self.query = QLineEdit(placeholderText=_HINT)
        self.query.setAccessibleName("What to search the code for")
        self.query.textEdited.connect(lambda: self._pause.start())
        self.query.installEventFilter(self)
        self.matches = TextTable("Matches", {"Match": 0})
        self.matches.set_two_lines()
        self.matches.setFixedWidth(_LIST_WIDTH)
        self.matches.view.selectionModel().currentRowChanged.connect(lambda row: self._open(row.row()))
        self.path = ElidingLabel(role="small", colour="muted")
        self.source = SourceView("The file")
        self.status = WrappingLabel(role="small", colour="muted")
        self.pin = Button("Use these lines as evidence", self._use_lines, key="Ctrl+Enter")
        self.pin.setToolTip("Approving then pins the selected lines, or else the marked ones.")
        self._can_pin = context.can_write() and (
            claim.approval != "approved" or "changed_lines" in claim.flags
        )
        self.pin.setEnabled(False)
        bind_ctrl_enter(self, self.pin)
        self.source.selectionChanged.connect(self._offer_pin)
        self.source.textChanged.connect(self._offer_pin)
        self._lay_out()
        self._search()

    def search_for(self, query: str) -> None:
        self.query.setText(query)
        self.query.setFocus()
        self.query.selectAll()
        self._search()

    def choose(self, excerpt: Excerpt) -> None:
        """One of the evidence."""
        if excerpt.path.endswith("/"):
            self.search_for(excerpt.path)
        elif excerpt in self._listed:
            self.matches.view.selectRow(self._listed.index(excerpt))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The focus stays in the field, from where the keys walk the list and page the file."""
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            QApplication.sendEvent(self.matches.view, event)
        elif event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            QApplication.sendEvent(self.source, event)
        else:
            return False
        return True

    def _lay_out(self) -> None:
        text, names = without_secrets(self._claim.text), FlowLayout(spacing=12)
        for name in names_in(text)[:_MOST_NAMES]:
            link = Link(name, "mono")
            link.clicked.connect(partial(self.search_for, f'"{name}"' if " " in name else name))
            names.addWidget(link)
        claim = WrappingLabel(text[:_LONGEST_CLAIM] + "…" * (len(text) > _LONGEST_CLAIM))
        panes = hbox(None, self.matches, (vbox(None, self.path, (self.source, 1), spacing=4), 1), spacing=12)
        foot = hbox(None, (self.status, 1), self.pin, Button("Close", self.reject, key="Esc"))
        vbox(self, claim, names, self.query, (panes, 1), foot, spacing=10, margins=(20, 16, 20, 14))
        if parent := self.parentWidget():
            self.resize(parent.window().size() * 0.92)
        self.pin.setVisible(self._can_pin)
        self.query.setFocus()

    def _search(self) -> None:
        self._pause.stop()
        if not (query := self.query.text().strip()):
            self._searches.drop()
            files = [each for each in self._evidence if each.status != "gone" and each.path[-1] != "/"]
            self._list(files, "↑ and ↓ choose a match. Page Up and Page Down scroll its file.")
            return
        self.status.setText("Searching…")
        self._searches.ask(
            SlowRead(
                "Searching the code",
                lambda _: self._checks.search_code(self._claim, query),
                self._show_found,
                lambda error: self._list([], str(error)),
            )
        )

    def _show_found(self, found: CodeSearch) -> None:
        self._list(found.excerpts, " ".join([found.summary, *found.notes]))

    def _list(self, excerpts: list[Excerpt], status: str) -> None:
        self._listed = excerpts
        self._reads.drop()
        self.status.setText(status)
        self.path.setText("")
        self.source.show_nothing()
        self.matches.set_rows([[_row_of(each)] for each in excerpts])
        self.matches.view.selectRow(0)

    def _open(self, row: int) -> None:
        if row >= 0:
            excerpt = self._listed[row]
            self._reads.ask(
                SlowRead(
                    "Reading the code",
                    lambda _: _numbered(self._checks.read_code(self._claim, excerpt.path), excerpt),
                    partial(self._show_file, excerpt.path),
                    lambda error: self.source.show_nothing(str(error)),
                )
            )

    def _show_file(self, path: str, text: NumberedText) -> None:
        self.path.setText(path)
        if text.last:
            self.source.show_excerpt(text, "accent")
            self.source.highlight([word for word in words_in(self.query.text()) if word not in path.lower()])
        else:
            self.source.show_nothing(_UNREADABLE)

    def _offer_pin(self) -> None:
        self.pin.setEnabled(self._can_pin and self.source.chosen_lines() is not None)

    def _use_lines(self) -> None:
        if lines := self.source.chosen_lines():
            place = f"{self.path.original}:{lines[0]}-{lines[1]}"
            self._reads.ask(
                SlowRead(
                    "Reading the code",
                    lambda _: self._checks.lines_at(self._claim, place),
                    self._hand_over,
                    lambda error: self.status.setText(str(error)),
                )
            )

    def _hand_over(self, excerpt: Excerpt) -> None:
        self.lines_chosen.emit(excerpt)
        self.accept()


def _row_of(excerpt: Excerpt) -> TwoLines:
    """A long path loses its end when it is cut, so the file's name leads."""
    folder, _, name = excerpt.place.rpartition("/")
    if not excerpt.lines:
        return TwoLines(name, folder)
    return TwoLines(without_secrets(excerpt.lines[0]).strip(), dotted(name, folder))


def _numbered(lines: tuple[str, ...], excerpt: Excerpt) -> NumberedText:
    first = min(excerpt.line, len(lines))
    marked = (first, first + max(len(excerpt.lines), 1) - 1) if first else None
    return NumberedText(reveal("\n".join(lines).expandtabs(4)), 1, len(lines), marked)
