"""Ways of telling the person something: a toast, a banner and an empty state."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from memstudio.core.model.errors import RoleError
from memstudio.ui import theme
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.labels import ElidingLabel, WrappingLabel
from memstudio.ui.widgets.layouts import STRETCH, hbox
from memstudio.ui.widgets.panels import Panel, paint_box


class _NoticeButton(Button):
    """The one thing that a notice offers to do, if any."""

    def __init__(self, notice: QWidget) -> None:
        super().__init__("", self._accept, "quiet")
        self._notice = notice
        self._handler: Callable[[], object] | None = None

    def offer(self, title: str, handler: Callable[[], object] | None, key: str = "") -> None:
        self._handler = handler
        self.setText(title)
        self.set_key(key)
        self.setVisible(handler is not None)

    def _accept(self) -> None:
        self._notice.hide()
        if self._handler:
            self._handler()


class Toast(QWidget):
    """Lies over the whole of `parent`, a line of text, for a few seconds. A new message replaces the last."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._host = parent
        self.label = ElidingLabel()
        self.button = _NoticeButton(self)
        self.button.setStyleSheet("QPushButton { min-height: 22px; padding-top: 0; padding-bottom: 0 }")
        hbox(self, (self.label, 1), self.button, spacing=16, margins=(12, 0, 6, 0))
        self._timer = QTimer(self, interval=6000)
        self._timer.timeout.connect(self._expire)
        parent.installEventFilter(self)
        self.hide()

    def show_message(
        self, text: str, action: str = "", handler: Callable[[], object] | None = None, key: str = ""
    ) -> None:
        """Such as `show_message("Approved 4 claims", "Undo", undo, "Ctrl+Z")`."""
        self.label.setText(text)
        self.setAccessibleName(self.label.text())
        self.button.offer(action, handler, key)
        self.setGeometry(self._host.rect())
        self.show()
        self._timer.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.setGeometry(self._host.rect())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("window"))
            paint_box(painter, self.rect().adjusted(0, 3, 0, -3), theme.soft("accent"), radius=8)

    def _expire(self) -> None:
        if not (self.underMouse() or self.button.hasFocus()):
            self._timer.stop()
            self.hide()


class ErrorLabel(WrappingLabel):
    """Says what went wrong. The window withdraws a refusal for a role once the member has that role."""

    withdrawn = Signal()

    def setText(self, text: str) -> None:
        self.refusal: RoleError | None = None
        super().setText(text)

    def set_error(self, error: Exception | str, words: str = "") -> None:
        """`words` take the place of the error's own."""
        self.setText(words or str(error) or type(error).__name__)
        self.refusal = error if isinstance(error, RoleError) else None

    def withdraw(self) -> None:
        self.setText("")
        self.withdrawn.emit()


class Banner(Panel):
    """An error shown where it happened. Put it in a layout; it is hidden until it has something to say."""

    def __init__(self) -> None:
        super().__init__("danger", padding=8)
        self.label = ErrorLabel()
        self.label.withdrawn.connect(self.hide)
        self.button = _NoticeButton(self)
        self._icon = Icon("warning-circle", 18, "danger")
        row = hbox(
            None,
            self._icon,
            (self.label, 1),
            self.button,
            Button("Dismiss", self.hide, "quiet"),
            margins=(4, 0, 0, 0),
        )
        self.body.addLayout(row)
        self.hide()

    def show_error(
        self,
        error: Exception | str,
        action: str = "",
        handler: Callable[[], object] | None = None,
        tone: theme.Tone = "danger",
        key: str = "",
    ) -> None:
        """Fits as the `on_error` of a task. `action` and `handler` offer the way out, which `key` takes."""
        self.label.set_error(error)
        self.setAccessibleName(self.label.text())
        self.button.offer(action, handler, key)
        self.button.setShortcut(key)
        self._icon.colour = tone
        self.set_surface(tone)
        self.show()


class Icon(QWidget):
    """A Phosphor icon that follows the theme."""

    def __init__(self, name: str, size: int = 16, colour: str = "muted") -> None:
        super().__init__()
        self.name, self.colour = name, colour
        self.setFixedSize(QSize(size, size))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            theme.icon(self.name, theme.colour(self.colour)).paint(painter, self.rect())


class _Title(WrappingLabel):
    """A heading whose text is also what screen readers call `owner`."""

    def __init__(self, owner: QWidget, text: str) -> None:
        self._owner = owner
        super().__init__(text, "heading")

    def setText(self, text: str) -> None:
        super().setText(text)
        self._owner.setAccessibleName(self.text())


class EmptyState(QWidget):
    """Says what a page is for and offers the next steps."""

    def __init__(self, icon: str, title: str, purpose: str, *buttons: Button) -> None:
        super().__init__()
        self.icon = Icon(icon, 48)
        self.title = _Title(self, title)
        self.purpose = WrappingLabel(purpose, colour="muted")
        column = QVBoxLayout()
        column.setSpacing(10)
        column.addStretch(2)
        column.addWidget(self.icon, alignment=Qt.AlignmentFlag.AlignHCenter)
        for label in (self.title, self.purpose):
            label.setAlignment(Qt.AlignmentFlag.AlignHCenter)
            column.addWidget(label)
        row = hbox(None, STRETCH, *buttons, STRETCH, margins=(0, 10, 0, 0))
        column.addLayout(row)
        column.addStretch(3)
        layout = QHBoxLayout(self)
        layout.addStretch()
        layout.addLayout(column)
        layout.addStretch()
