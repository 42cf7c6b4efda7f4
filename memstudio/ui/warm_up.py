"""Loads pyqtgraph a little at a time, so that the window keeps answering.

Most of pyqtgraph's import goes on having PySide build every one of Qt's classes. That is for the window's
thread, but it need not be done in one go.
"""

import time
from collections.abc import Iterator
from importlib import import_module

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QObject, QTimer, Signal

_SLICE = 0.01
_MODULES = ("PySide6.QtSvg", "pyqtgraph")


class WarmUp(QObject):
    finished = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_done = False
        self._steps = _load_piecemeal()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._advance)

    def start(self) -> None:
        self._timer.start(0)

    def _advance(self) -> None:
        deadline = time.monotonic() + _SLICE
        for _ in self._steps:
            if time.monotonic() > deadline:
                self.start()
                return
        self.is_done = True
        self.finished.emit()


def _load_piecemeal() -> Iterator[object]:
    for module in (QtCore, QtGui, QtWidgets):
        for name in dir(module):
            yield getattr(module, name)
    yield from map(import_module, _MODULES)
