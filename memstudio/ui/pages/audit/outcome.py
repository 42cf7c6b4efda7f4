"""How a check turned out."""

from collections.abc import Callable

from PySide6.QtCore import Qt

from memstudio.ui import theme
from memstudio.ui.widgets.labels import Link, WrappingLabel
from memstudio.ui.widgets.panels import Panel
from memstudio.ui.wording import number


class Outcome(Panel):
    """Hidden until it has something to say. `show_event` is called with the bad event's number."""

    def __init__(self, show_event: Callable[[int], object]) -> None:
        super().__init__(padding=14, spacing=4)
        self._bad_event = 0
        self.title, self.detail, self.link = WrappingLabel(role="strong"), WrappingLabel(), Link()
        self.link.clicked.connect(lambda: show_event(self._bad_event))
        self.body.addWidget(self.title)
        self.body.addWidget(self.link, alignment=Qt.AlignmentFlag.AlignLeft)
        self.body.addWidget(self.detail)
        self.hide()

    def say(self, tone: theme.Tone, title: str, detail: str, bad_event: int | None = None) -> None:
        self._bad_event = bad_event or 0
        self.set_surface(tone)
        self.title.setText(title)
        self.title.set_colour(tone)
        self.detail.setText(detail)
        self.link.setText(f"The first bad event is {number(self._bad_event)}")
        self.link.setVisible(bad_event is not None)
        self.show()
