"""Using the whole window as a person would."""

from itertools import count

from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

_KEY_TIMES = count(1)


def settle(qtbot, window):
    qtbot.waitUntil(lambda: window.tasks.idle, timeout=20_000)


def press(qtbot, window, keys):
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    QTest.keySequence(window.focusWidget() or window, QKeySequence(keys))
    settle(qtbot, window)


def hold(keys, between=lambda: None, marked=False):
    """A press and three repeats, as X11 sends them. On a busy computer Qt does not mark the repeats."""
    combination = QKeySequence(keys)[0]
    text = keys.lower() if len(keys) == 1 else ""

    def send(kind, time, is_repeat):
        event = QKeyEvent(
            kind, combination.key(), combination.keyboardModifiers(), text, marked and is_repeat
        )
        event.setTimestamp(0 if marked else time)
        QApplication.sendEvent(QApplication.focusWidget() or QApplication.activeWindow(), event)

    time = next(_KEY_TIMES)
    for stroke in range(4):
        send(QEvent.Type.KeyPress, time, stroke > 0)
        between()
        send(QEvent.Type.KeyRelease, time := next(_KEY_TIMES), stroke < 3)


def click(qtbot, window, button):
    QTest.mouseClick(button, Qt.MouseButton.LeftButton, pos=QPoint(8, button.height() // 2))
    settle(qtbot, window)


def type_into(field, text):
    field.selectAll()
    QTest.keyClick(field, Qt.Key.Key_Delete)
    QTest.keyClicks(field, text)


def drop(qtbot, window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    how = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(window, QDragEnterEvent(QPointF(400, 300), *how))
    QApplication.sendEvent(window, QDropEvent(QPointF(400, 300), *how))
    settle(qtbot, window)


def shown(window, kind):
    (dialog,) = [child for child in window.findChildren(kind) if child.isVisible()]
    return dialog
