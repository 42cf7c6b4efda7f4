"""The two inline forms: a reason for quarantine, and new words for a claim. Enter confirms, Esc cancels."""

from functools import partial
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QVBoxLayout, QWidget

from memstudio.core.model.records import Claim
from memstudio.ui.plain_text import one_line
from memstudio.ui.saved_state import SavedState
from memstudio.ui.widgets.buttons import Button, Chip, Variant
from memstudio.ui.widgets.flow_layout import FlowLayout
from memstudio.ui.widgets.labels import Heading
from memstudio.ui.widgets.layouts import hbox, vbox
from memstudio.ui.widgets.notices import ErrorLabel
from memstudio.ui.widgets.panels import clear_layout

QUICK_REASONS = ("Wrong", "Out of date", "Duplicate", "Sensitive", "Not worth keeping")
_LAST_REASON = "review/last_reason"
_FIELDS = {
    "entity": {"name": "Name", "type": "Type", "summary": "Summary"},
    "observation": {"note": "Text"},
    "relation": {"rel": "Verb"},
}
_LONG_FIELDS = ("summary", "note")
_ARROWS: dict[int, int] = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}


class Form(QWidget):
    confirmed = Signal()
    cancelled = Signal()

    def __init__(self, verb: str, variant: Variant) -> None:
        super().__init__()
        self.body = QVBoxLayout()
        self.body.setSpacing(6)
        self.error = ErrorLabel(colour="danger")
        self.error.withdrawn.connect(self.error.hide)
        self.confirm = Button(verb, self.confirmed.emit, variant, "Enter")
        buttons = hbox(None, (self.confirm, 2), (Button("Cancel", self.cancelled.emit, key="Esc"), 1))
        vbox(self, self.body, self.error, buttons, spacing=8)
        self.hide()

    def show_error(self, error: Exception) -> None:
        self.error.set_error(error)
        self.error.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return False
        if event.type() == QEvent.Type.ShortcutOverride and event.key() in _ARROWS:
            event.accept()
            return True
        return event.type() == QEvent.Type.KeyPress and self._take_key(event)

    def _take_key(self, event: QKeyEvent) -> bool:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.confirmed.emit()
            return True
        return False

    def _present(self, field: QWidget) -> None:
        self.error.hide()
        self.show()
        field.setFocus()


class ReasonForm(Form):
    def __init__(self, saved_state: SavedState) -> None:
        super().__init__("Quarantine", "danger")
        self._saved_state = saved_state
        self._chips: dict[str, Chip] = {}
        self.field = QLineEdit(placeholderText="Why? Type a reason, pick one with ↓, or leave it empty")
        self.field.setAccessibleName("Reason for quarantine")
        self.field.installEventFilter(self)
        self.field.textChanged.connect(self._check_chips)
        choices = QWidget()
        self._flow = FlowLayout(choices)
        self.body.addWidget(self.field)
        self.body.addWidget(choices)

    def open(self, verb: str) -> None:
        last = self._saved_state.get(_LAST_REASON, "")
        reasons = [*{reason.casefold(): reason for reason in (last, *QUICK_REASONS) if reason}.values()]
        if reasons != [*self._chips]:
            clear_layout(self._flow)
            self._chips = {reason: Chip(one_line(reason, 30)) for reason in reasons}
            for reason, chip in self._chips.items():
                chip.clicked.connect(partial(self._pick, reason))
                self._flow.addWidget(chip)
        self.field.clear()
        self.confirm.setText(verb)
        self._present(self.field)

    def take_reason(self) -> str:
        if reason := self.field.text().strip():
            self._saved_state.set(_LAST_REASON, reason)
        return reason

    def _take_key(self, event: QKeyEvent) -> bool:
        if event.key() not in _ARROWS:
            return super()._take_key(event)
        reasons = ["", *self._chips]
        place = reasons.index(self.field.text()) if self.field.text() in reasons else 0
        self._pick(reasons[(place + _ARROWS[event.key()]) % len(reasons)])
        return True

    def _pick(self, reason: str, *_: object) -> None:
        self.field.setText(reason)
        self.field.setFocus()
        self._check_chips()

    def _check_chips(self) -> None:
        for reason, chip in self._chips.items():
            chip.setChecked(reason == self.field.text())


class EditForm(Form):
    def __init__(self) -> None:
        super().__init__("Save and approve", "good")
        self.fields: dict[str, QLineEdit | QPlainTextEdit] = {}
        self._before: dict[str, str] = {}

    def open(self, claim: Claim) -> None:
        clear_layout(self.body)
        self.fields = {name: _field(name, getattr(claim, name)) for name in _FIELDS[claim.kind]}
        for name, field in self.fields.items():
            title = _FIELDS[claim.kind][name]
            field.setAccessibleName(title)
            field.installEventFilter(self)
            self.body.addWidget(Heading(title))
            self.body.addWidget(field)
        for earlier, later in pairwise([*self.fields.values(), self.confirm]):
            QWidget.setTabOrder(earlier, later)
        self._before = self._texts()
        self._present(next(iter(self.fields.values())))

    def changes(self) -> dict[str, str]:
        """Only what was typed over, because a text field does not give back every character unchanged."""
        return {name: text for name, text in self._texts().items() if text != self._before[name]}

    def _texts(self) -> dict[str, str]:
        return {
            name: field.text() if isinstance(field, QLineEdit) else field.toPlainText()
            for name, field in self.fields.items()
        }


def _field(name: str, text: str) -> QLineEdit | QPlainTextEdit:
    if name not in _LONG_FIELDS:
        line = QLineEdit(maxLength=2**30)
        line.setText(text)
        return line
    box = QPlainTextEdit(tabChangesFocus=True)
    box.setPlainText(text)
    box.setFixedHeight(min(72 + len(text) // 4, 170))
    box.moveCursor(QTextCursor.MoveOperation.End)
    return box
