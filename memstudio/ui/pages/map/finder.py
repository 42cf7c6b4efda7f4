"""Finding a node by its name."""

from functools import partial

from PySide6.QtCore import QModelIndex, QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QLineEdit

from memstudio.core.model.screens import EntityRow
from memstudio.core.model.texts import quoted
from memstudio.ui.plain_text import one_line
from memstudio.ui.studio import Studio
from memstudio.ui.wording import dotted

_MATCHES = 8


class Finder(QLineEdit):
    found = Signal(object, bool)
    """An entity's key, and whether it joins the selection."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(placeholderText="Find a node  /")
        self.setAccessibleName("Find a node")
        self.setToolTip("Enter selects the node. Shift+Enter adds it to the selection.")
        self.setFixedWidth(124)
        self.setStyleSheet("padding: 2px 9px; border-radius: 12px;")
        self._studio = studio
        self._rows: list[EntityRow] = []
        self._joins = False
        self._names = QStringListModel(self)
        self._completer = QCompleter(self._names, self)
        self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self._completer.setWidget(self)
        self._completer.activated[QModelIndex].connect(self._choose_row)  # type: ignore[index]
        self.textEdited.connect(lambda: self._search(take_first=False))
        self.returnPressed.connect(partial(self._search, take_first=True))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        self._joins = is_enter and Qt.KeyboardModifier.ShiftModifier in event.modifiers()
        super().keyPressEvent(event)

    def _search(self, take_first: bool) -> None:
        popup = self._completer.popup()
        if take_first and popup and popup.isVisible() and popup.currentIndex().isValid():
            self._choose_row(popup.currentIndex())
        elif text := self.text().strip():
            search = partial(self._studio.seen_lookups.entities_named, text, _MATCHES)
            self._studio.tasks.read(self, search, partial(self._offer, take_first), channel="names")
        else:
            self._studio.tasks.drop(self, "names")
            self._offer(False, [])

    def _offer(self, take_first: bool, rows: list[EntityRow]) -> None:
        self._rows = rows
        self._names.setStringList([one_line(dotted(row.name, row.type), 80) for row in rows])
        if take_first and rows:
            self._choose_row(self._names.index(0))
        elif take_first:
            self._studio.notice.emit(f"No entity's name holds {quoted(self.text().strip())}")
        elif self.hasFocus():
            self._completer.complete(self.rect().adjusted(-200, 0, 0, 2))

    def _choose_row(self, index: QModelIndex) -> None:
        if 0 <= index.row() < len(self._rows):
            key = self._rows[index.row()].key
            self.clear()
            self._search(take_first=False)
            self.found.emit(key, self._joins)
