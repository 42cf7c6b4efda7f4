"""The dialog in which a reviewer searches a claim's repository and reads its files."""

import posixpath
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QWidget

from memstudio.core.features.checks.claim_terms import names_in
from memstudio.core.features.checks.code_search import CodeSearch
from memstudio.core.model.pins import Evidence, Excerpt
from memstudio.core.model.progress import Progress
from memstudio.core.model.records import Claim
from memstudio.ui.context import Context
from memstudio.ui.plain_text import reveal, without_secrets
from memstudio.ui.slow_reads import SlowRead, SlowReads
from memstudio.ui.widgets.buttons import Button, bind_ctrl_enter
from memstudio.ui.widgets.flow_layout import FlowLayout
from memstudio.ui.widgets.highlights import from_first_match
from memstudio.ui.widgets.labels import ElidingLabel, Link, WrappingLabel
from memstudio.ui.widgets.layouts import hbox, vbox
from memstudio.ui.widgets.panels import scrolling
from memstudio.ui.widgets.source_view import NumberedText, SourceView
from memstudio.ui.widgets.text_table import TextTable, TwoLines
from memstudio.ui.wording import dotted

_WORD = re.compile(r'"([^"]+)"(?!\S)|(\S+)')
_HINT = 'Words, a "phrase in quotes", a path, or a path and the words to find in it'
_KEYS = "↑ and ↓ choose a match. Page Up and Page Down scroll its file."
_UNREADABLE = "Its text is not shown: it is empty, binary, over 500 KB or a memory file."
_PAUSE = 200
"""Milliseconds after the last key."""
_CLAIM_HEIGHT = 130
_MOST_NAMES = 16
_LIST_WIDTH = 420


class CodeSearchDialog(QDialog):
    """Until something is typed, it lists the claim's evidence, with `start` first."""

    lines_chosen = Signal(object)
    """An excerpt, which an approval is to pin."""

    def __init__(self, parent: QWidget, context: Context, claim: Claim, start: Excerpt | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Search the code")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._checks, self._claim, self._start = context.workspace.checks, claim, start
        self._searches, self._reads = SlowReads(context, self), SlowReads(context, self)
        self._listed: list[Excerpt] = []
        self._lines: tuple[str, ...] = ()
        """Of the file that is shown."""
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE)
        self._pause.timeout.connect(self._search)
        self.query = QLineEdit(placeholderText=_HINT)
        self.query.setAccessibleName("What to search the code for")
        self.query.textEdited.connect(self._wait_for_more)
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
        bind_ctrl_enter(self, self.pin)
        self.source.selectionChanged.connect(self._offer_pin)
        self._lay_out()
        self.search_for("")

    def search_for(self, query: str) -> None:
        self.query.setText(query)
        self.query.setFocus()
        self.query.selectAll()
        self._search()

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
        claim = scrolling(words := WrappingLabel(text), "The claim")
        panes = hbox(None, self.matches, (vbox(None, self.path, (self.source, 1), spacing=4), 1), spacing=12)
        foot = hbox(None, (self.status, 1), self.pin, Button("Close", self.reject, key="Esc"))
        vbox(self, claim, names, self.query, (panes, 1), foot, spacing=10, margins=(20, 16, 20, 14))
        if parent := self.parentWidget():
            self.resize(parent.window().size() * 0.92)
        claim.setFixedHeight(min(words.heightForWidth(self.width() - 60), _CLAIM_HEIGHT))
        self.pin.setVisible(self._can_pin)

    def _wait_for_more(self) -> None:
        self._searches.drop()
        self._pause.start()
        self._offer_pin()

    def _search(self) -> None:
        self._pause.stop()
        checks, claim, words = self._checks, self._claim, self._words()
        self.status.setText("Searching…")
        if words:
            self._ask(lambda progress: checks.search_code(claim, words, progress=progress), self._show_found)
        else:
            self._ask(lambda _: checks.evidence(claim), self._show_evidence)

    def _words(self) -> list[str]:
        """What stands in double quotes is one word."""
        return [phrase or word for phrase, word in _WORD.findall(self.query.text())]

    def _ask(self, search: Callable[[Progress], Any], show: Callable[[Any], None]) -> None:
        self._searches.ask(SlowRead("Searching the code", search, show, lambda e: self._list([], str(e))))
        self._offer_pin()

    def _show_found(self, found: CodeSearch) -> None:
        self._list(found.excerpts, " ".join([found.summary, *found.notes]))

    def _show_evidence(self, evidence: Evidence) -> None:
        excerpts = dict.fromkeys(filter(None, [self._start, *evidence.excerpts]))
        files = [each for each in excerpts if each.status != "gone"]
        self._list(files, _KEYS if evidence.repository else "This claim has no repository here.")

    def _list(self, excerpts: list[Excerpt], status: str) -> None:
        self._listed = excerpts
        self._reads.drop()
        self.status.setText(status)
        self.path.setText("")
        self.source.show_nothing("" if excerpts else status)
        self.matches.set_rows([[_row_of(each, self._words())] for each in excerpts])
        self.matches.view.selectRow(0)
        self._offer_pin()

    def _open(self, row: int) -> None:
        if row >= 0:
            excerpt = self._listed[row]
            self._read(
                lambda _: self._checks.read_code(self._claim, excerpt.path), partial(self._show_file, excerpt)
            )

    def _read(self, read: Callable[[Progress], Any], show: Callable[[Any], None]) -> None:
        self._reads.ask(SlowRead("Reading the code", read, show, self._fail))
        self._offer_pin()

    def _fail(self, error: Exception) -> None:
        self.status.setText(str(error))
        self._offer_pin()

    def _show_file(self, excerpt: Excerpt, lines: tuple[str, ...]) -> None:
        self._lines = lines
        self.path.setText(excerpt.path)
        if lines:
            self.source.show_excerpt(_numbered(lines, excerpt), "accent")
            self.source.highlight(self._words())
        else:
            self.source.show_nothing(_UNREADABLE)
        self._offer_pin()

    def _offer_pin(self) -> None:
        """Not while other lines are on their way, since the key may have been meant for those."""
        is_busy = self._pause.isActive() or self._searches.is_busy or self._reads.is_busy
        self.pin.setEnabled(self._can_pin and not is_busy and self.source.chosen_lines() is not None)

    def _use_lines(self) -> None:
        if lines := self.source.chosen_lines():
            place = f"{self.path.original}:{lines[0]}-{lines[1]}"
            self._read(lambda _: self._checks.lines_at(self._claim, place), self._hand_over)

    def _hand_over(self, excerpt: Excerpt) -> None:
        if excerpt.lines == self._lines[excerpt.line - 1 :][: len(excerpt.lines)]:
            self.lines_chosen.emit(excerpt)
            self.accept()
        else:
            self.status.setText("The file has changed since it was shown. Choose the lines again.")
            self._open(self.matches.view.currentIndex().row())


def _row_of(excerpt: Excerpt, words: list[str]) -> TwoLines:
    """A long row loses its end, so the match and the file's name lead."""
    folder = posixpath.dirname(excerpt.path.rstrip("/"))
    name = excerpt.place.removeprefix(f"{folder}/")
    if not excerpt.lines:
        return TwoLines(name, folder)
    line = without_secrets(excerpt.lines[0]).strip()
    spans = sorted(found.span() for word in words if (found := re.search(re.escape(word), line, re.I)))
    return TwoLines(from_first_match(line, spans)[0], dotted(name, folder))


def _numbered(lines: tuple[str, ...], excerpt: Excerpt) -> NumberedText:
    first = min(excerpt.line, len(lines))
    marked = (first, first + max(len(excerpt.lines), 1) - 1) if first else None
    return NumberedText(reveal("\n".join(lines).expandtabs(4)), 1, len(lines), marked)
