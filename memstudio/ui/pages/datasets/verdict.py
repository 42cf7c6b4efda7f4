"""How an export or a validation turned out."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout

from memstudio.core.model.sentences import counted
from memstudio.core.model.validation import Validation
from memstudio.ui import theme
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.labels import WrappingLabel
from memstudio.ui.widgets.notices import Icon
from memstudio.ui.widgets.panels import Panel, clear_layout

_ICONS = {"good": "check-circle", "warning": "warning", "danger": "x-circle"}
_DETAIL_LIMIT = 1200


def describe_validation(validation: Validation) -> str:
    errors, warnings = len(validation.errors), len(validation.warnings)
    findings = f"{counted(errors, 'fault') if errors else 'no faults'} and "
    findings += counted(warnings, "warning") if warnings else "no warnings"
    verdict = "Valid" if validation.ok else "Not valid"
    return f"{verdict}: {findings} in {counted(validation.envelopes, 'envelope')}."


class Verdict(Panel):
    """Hidden until it has something to say."""

    def __init__(self) -> None:
        super().__init__(padding=14)
        self.title = WrappingLabel(role="strong")
        self.detail = WrappingLabel()
        self.buttons: tuple[Button, ...] = ()
        self._icon = Icon("hourglass", 24)
        self._buttons = QVBoxLayout()
        words = QVBoxLayout()
        words.setSpacing(2)
        words.addWidget(self.title)
        words.addWidget(self.detail)
        row = QHBoxLayout()
        row.setSpacing(12)
        row.addWidget(self._icon, alignment=Qt.AlignmentFlag.AlignTop)
        row.addLayout(words, 1)
        row.addLayout(self._buttons)
        self.body.addLayout(row)
        self.hide()

    def say(self, tone: theme.Tone, title: str, detail: str, *buttons: Button) -> None:
        self.set_surface(tone)
        self._icon.name, self._icon.colour = _ICONS.get(tone, "hourglass"), tone
        self.title.setText(title)
        self.detail.setText(detail[:_DETAIL_LIMIT])
        clear_layout(self._buttons)
        self.buttons = buttons
        for button in buttons:
            self._buttons.addWidget(button)
        self.show()
