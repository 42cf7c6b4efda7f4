"""Tells a key that is held down from one that is pressed anew, so that holding it decides only once."""

from functools import cache

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget
from shiboken6 import isValid


class HeldKeys(QObject):
    """Drops the repeats that would confirm, press a button, or type into a field that the key has opened.

    The others arrive, because moving and typing need them. Whatever else decides on a key asks `is_held`.
    """

    def __init__(self, app: QApplication) -> None:
        super().__init__(app)
        self.is_held = False
        """The key that is being handled is a repeat."""
        self._released: tuple[int, int] | None = None
        """The last key that went up, and when."""
        self._watched: QWidget | None = None
        self._focus_has_moved = False
        """Since a key last went down."""
        app.focusChanged.connect(self._watch)
        self._watch(None, app.focusWidget())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and isinstance(watched, QWidget)):
            return False
        stroke = (event.key(), event.timestamp())
        if event.type() == QEvent.Type.KeyRelease:
            self._released, self.is_held = stroke, False
            return False
        # X11 repeats a key as a release and a press with one time. On a busy computer Qt misses some pairs.
        self.is_held = event.isAutoRepeat() or (event.timestamp() > 0 and stroke == self._released)
        self._focus_has_moved &= self.is_held
        if self.is_held and self._must_not_repeat(watched, event):
            event.accept()  # which also keeps it from the shortcuts
            return True
        return False

    def _must_not_repeat(self, widget: QWidget, event: QKeyEvent) -> bool:
        return (
            event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            or (event.key() == Qt.Key.Key_Space and isinstance(widget, QAbstractButton))
            or (self._focus_has_moved and is_typed(event) and takes_text(widget))
        )

    def _watch(self, _old: QWidget | None, new: QWidget | None) -> None:
        # A filter on the whole application would send every event through Python.
        if self._watched is not None and isValid(self._watched):
            self._watched.removeEventFilter(self)
        self._watched = QApplication.activeWindow() if new is None else new
        if self._watched is not None:
            self._watched.installEventFilter(self)
        self.is_held, self._focus_has_moved = False, True


@cache
def keyboard() -> HeldKeys:
    """The only one, since a key stays down from one window to the next. It watches from the first call."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    return HeldKeys(app)


def takes_text(widget: QWidget) -> bool:
    return widget.inputMethodQuery(Qt.InputMethodQuery.ImCursorPosition) is not None


def is_typed(event: QKeyEvent) -> bool:
    return bool(event.text()) and event.text().isprintable()
