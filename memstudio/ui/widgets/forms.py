"""The pieces of forms and reports."""

from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QWidget

from memstudio.ui.widgets.key_caps import KeyCap
from memstudio.ui.widgets.labels import ElidingLabel, Label, WrappingLabel
from memstudio.ui.widgets.layouts import STRETCH, hbox, vbox
from memstudio.ui.widgets.notices import ErrorLabel
from memstudio.ui.widgets.panels import Panel
from memstudio.ui.wording import number

_BOX_WIDTH = 24


class Field(QWidget):
    """Inputs in a row under their title, with a hint beneath that gives way to an error."""

    def __init__(self, title: str, *inputs: QWidget, hint: str = "") -> None:
        super().__init__()
        self.note = ErrorLabel(role="small")
        self.note.withdrawn.connect(lambda: self.set_error(""))
        inputs[0].setAccessibleName(title)
        self.setFocusProxy(inputs[0])
        row = QHBoxLayout()
        row.setSpacing(6)
        for place, widget in enumerate(inputs):
            row.addWidget(widget, int(place == 0))
        vbox(self, Label(title), row, self.note, spacing=4)
        self.set_hint(hint)

    def set_hint(self, hint: str) -> None:
        self._hint = hint
        self.set_error("")

    def set_error(self, error: Exception | str) -> None:
        if error:
            self.note.set_error(error)
        else:
            self.note.setText(self._hint)
        self.note.set_colour("danger" if error else "muted")
        self.note.setVisible(bool(error or self._hint))


class Option(QWidget):
    """A check box, `box`, with a line that says what it does."""

    def __init__(self, title: str, hint: str, checked: bool = False) -> None:
        super().__init__()
        self.box = QCheckBox(title)
        self.box.setChecked(checked)
        self.box.setAccessibleDescription(hint)
        note = WrappingLabel(hint, "small", "muted")
        note.setContentsMargins(_BOX_WIDTH, 0, 0, 0)
        self._line = hbox(None, self.box, STRETCH)
        vbox(self, self._line, note, spacing=0)

    def show_key(self, key: str) -> None:
        self._line.insertWidget(1, KeyCap(key))


class BigNumber(Panel):
    """A large number over what it counts."""

    def __init__(self, caption: str, colour: str = "text") -> None:
        super().__init__("card", padding=12, spacing=2)
        self._colour = colour
        self.figure = Label(role="title")
        self.caption = ElidingLabel(caption, "small", "muted")
        self.body.addWidget(self.figure)
        self.body.addWidget(self.caption)
        self.set_count(None)

    def set_count(self, count: int | None) -> None:
        """None while it is not known."""
        self.count = count
        self.figure.setText("–" if count is None else number(count))
        self.figure.set_colour(self._colour if count else "muted")


def side_by_side(*widgets: QWidget) -> QHBoxLayout:
    """In equal shares of the width."""
    row = QHBoxLayout()
    row.setSpacing(10)
    for widget in widgets:
        row.addWidget(widget, 1)
    return row
