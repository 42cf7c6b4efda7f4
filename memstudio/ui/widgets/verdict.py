"""A widget that shows how a job or a check turned out."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout

from memstudio.core.model.strings import shortened
from memstudio.ui import theme
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.labels import WrappingLabel
from memstudio.ui.widgets.layouts import vbox
from memstudio.ui.widgets.notices import Icon
from memstudio.ui.widgets.panels import Panel, clear_layout

_ICONS = {"good": "check-circle", "warning": "warning", "danger": "x-circle"}


class Verdict(Panel):
    """Hidden until it has something to say."""

    def __init__(self, detail_limit: int = 1200) -> None:
        super().__init__(padding=14)
        self._detail_limit = detail_limit
        self.title = WrappingLabel(role="strong")
        self.detail = WrappingLabel()
        self.buttons: tuple[Button, ...] = ()
        self._icon = Icon("hourglass", 24)
        self._beside, self._below = QVBoxLayout(), QHBoxLayout()
        self._below.setSpacing(8)
        words = vbox(None, self.title, self.detail, self._below, spacing=2)
        row = QHBoxLayout()
        row.setSpacing(12)
        row.addWidget(self._icon, alignment=Qt.AlignmentFlag.AlignTop)
        row.addLayout(words, 1)
        row.addLayout(self._beside)
        self.body.addLayout(row)
        self.hide()

    def say(self, tone: theme.Tone, title: str, detail: str, *buttons: Button) -> None:
        self.set_surface(tone)
        self._icon.name, self._icon.colour = _ICONS.get(tone, "hourglass"), tone
        self.title.setText(title)
        self.detail.setText(shortened(detail, self._detail_limit))
        self._place(buttons)
        self.show()

    def _place(self, buttons: tuple[Button, ...]) -> None:
        """One stands beside the words. Several would squeeze them, and go below."""
        self.buttons, are_several = buttons, len(buttons) > 1
        for layout in (self._beside, self._below):
            clear_layout(layout)
        for button in buttons:
            (self._below if are_several else self._beside).addWidget(button)
        self._below.setContentsMargins(0, 6 if are_several else 0, 0, 0)
        self._below.addStretch()  # even alone: an empty row would allow the words no width
