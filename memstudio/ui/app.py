"""Starts the window."""

import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from memstudio.core.folders import default_workspace
from memstudio.core.model.version import VERSION
from memstudio.ui import theme
from memstudio.ui.collector import collect_on_ui_thread
from memstudio.ui.crashes import install_excepthook
from memstudio.ui.window import Window


def run(
    workspace: Path | None, *, user: str | None = None, offer: Sequence[Path] = (), as_of: str | None = None
) -> int:
    """Shows `workspace`, or the default one, until the window closes. `offer` is as if dropped on it."""
    app = QApplication(sys.argv[:1])
    app.setApplicationName("memstudio")
    app.setApplicationVersion(VERSION)
    app.setDesktopFileName("memstudio")
    app.setWindowIcon(theme.app_icon())
    install_excepthook(app)
    window = Window(user)
    window.open_workspace(workspace or default_workspace(), offer=offer, as_of=as_of)
    window.show()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: QTimer.singleShot(0, window.close))
    # Its timer also lets Python hear of signals, which it does only when it next runs.
    collect_on_ui_thread(app)
    try:
        return app.exec()
    finally:
        window.shut_down()
