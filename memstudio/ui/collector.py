"""Garbage collection on the UI thread only.

Python collects cycles in whichever thread happens to allocate. If that is a worker, it destroys widgets
and timers that belong to the UI thread, and Qt crashes.
"""

import gc

from PySide6.QtCore import QObject, QTimer

_EVERY_MS = 500


def collect_on_ui_thread(owner: QObject) -> None:
    gc.disable()
    timer = QTimer(owner, interval=_EVERY_MS)
    timer.timeout.connect(collect_if_due)
    timer.start()


def collect_if_due() -> None:
    """The oldest generation that Python's own thresholds ask for."""
    counts, thresholds = gc.get_count(), gc.get_threshold()
    due = [generation for generation, count in enumerate(counts) if count > thresholds[generation]]
    if 0 in due:
        gc.collect(due[-1])
