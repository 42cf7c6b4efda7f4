"""Starts the window."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from memstudio.core.folders import default_workspace
from memstudio.core.model.version import VERSION
from memstudio.ui import theme
from memstudio.ui.crashes import install_excepthook
from memstudio.ui.saved_state import SavedState
from memstudio.ui.window import Window

_COLLECT_EVERY_MS = 500
_FIRST_COLLECTION_MS = 2000
"""Going over every module that is loading would delay the first claim."""


def run(
    workspace: Path | None, *, user: str | None = None, offer: Sequence[Path] = (), as_of: str | None = None
) -> int:
    """Shows `workspace`, or the default one, until the window closes. `offer` is as if dropped on it."""
    # Otherwise NumPy's threads spin for a tenth of a second as it loads, and after each use.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    app = QApplication(sys.argv[:1])
    app.setApplicationName("memstudio")
    app.setApplicationVersion(VERSION)
    app.setDesktopFileName("memstudio")
    app.setWindowIcon(theme.app_icon())
    install_excepthook(app)
    window = Window(user)
    if workspace is None and not offer and as_of is None:
        workspace = _last_team_copy(window.saved_state)
    window.open_workspace(workspace or default_workspace(), dropped=offer, as_of=as_of)
    window.show()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: QTimer.singleShot(0, window.close))
    # Its timer also lets Python hear of signals, which it does only when it next runs.
    collect_on_ui_thread(app)
    try:
        return app.exec()
    finally:
        window.shut_down()


def _last_team_copy(saved_state: SavedState) -> Path | None:
    """Whoever worked with their team last time comes back to it."""
    for path in saved_state.recent_workspaces()[:1]:
        is_a_copy = os.path.lexists(path) and os.path.lexists(f"{path}.follows")
        if is_a_copy and not os.environ.get("MEMSTUDIO_WORKSPACE"):
            return path
    return None


def collect_on_ui_thread(owner: QObject) -> None:
    """Garbage collection on the UI thread only.

    Python collects cycles in whichever thread happens to allocate. If that is a worker, it destroys widgets
    and timers that belong to the UI thread, and Qt crashes.
    """
    gc.disable()
    timer = QTimer(owner, interval=_FIRST_COLLECTION_MS)
    timer.timeout.connect(collect_if_due)
    timer.timeout.connect(lambda: timer.setInterval(_COLLECT_EVERY_MS))
    timer.start()


def collect_if_due() -> None:
    """The oldest generation that Python's own thresholds ask for."""
    counts, thresholds = gc.get_count(), gc.get_threshold()
    due = [generation for generation, count in enumerate(counts) if count > thresholds[generation]]
    if 0 in due:
        gc.collect(due[-1])
