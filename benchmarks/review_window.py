"""Times the Review page in an offscreen window: from a key to the next claim, and the longest stall.

Run it as `python -m benchmarks.review_window WORKSPACE`. It works on a copy.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from shiboken6 import delete

from memstudio.ui.pages.review import ReviewPage
from memstudio.ui.window import Window

DECISIONS = 120
SCROLLS = 120
ARRIVALS = 20
_SETTLING = 3.0
_TYPING_PAUSE = 0.08
_PATIENCE = 60


class _Stalls:
    """The longest time for which a timer that is always due could not fire."""

    def __init__(self) -> None:
        self.longest = 0.0
        self._last = time.perf_counter()
        self._timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    def stop(self) -> float:
        self._timer.stop()
        return self.longest * 1000

    def _tick(self) -> None:
        now = time.perf_counter()
        self.longest, self._last = max(self.longest, now - self._last), now


def measure(workspace_path: Path | str) -> dict[str, float]:
    """In milliseconds. The workspace needs unreviewed claims, and must not be open."""
    with (
        tempfile.TemporaryDirectory() as folder,
        _reviewing(Path(shutil.copy(workspace_path, Path(folder) / "copy.memdb"))) as page,
    ):
        return _exercise(page)


def time_arrivals(workspace_path: Path, propose: Callable[[], None]) -> list[float]:
    """In seconds, from the start of each proposal until the queue counts it. They start a second apart."""
    delays = []
    with _reviewing(workspace_path) as page:
        _pause(_SETTLING)
        for _ in range(ARRIVALS):
            before, start = page.loader.counts["unreviewed"], time.perf_counter()
            propose()
            _wait_until(lambda before=before: page.loader.counts["unreviewed"] > before)
            delays.append(time.perf_counter() - start)
            _pause(max(1 - delays[-1], 0))
    return delays


@contextmanager
def _reviewing(workspace_path: Path) -> Iterator[ReviewPage]:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication.instance() or QApplication([])
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, MEMSTUDIO_HOME=folder):
        window = Window("benchmark")
        try:
            window.open_workspace(workspace_path)
            window.resize(1440, 860)
            window.show()
            window.activateWindow()
            _wait_until(lambda: window.workspace_view is not None and window.isActiveWindow())
            page = window.findChild(ReviewPage)
            assert page is not None
            _wait_until(lambda: page.queue.ready and page.loader.counts)
            yield page
        finally:
            window.shut_down()
            delete(window)
            app.processEvents()


def _exercise(page: ReviewPage) -> dict[str, float]:
    stalls = _Stalls()  # Background jobs may still be running, as they would be for a reviewer.
    delays = _decide(page)
    deciding, stalls = stalls.stop(), _Stalls()
    bar = page.card.claims.bar
    for step in range(SCROLLS):
        bar.setValue(bar.maximum() * step // SCROLLS if step % 10 == 0 else bar.value() + 120)
        _pause(0.016)
    return {
        "key_to_claim_median": statistics.median(delays),
        "key_to_claim_p95": statistics.quantiles(delays, n=20)[-1],
        "longest_stall": max(deciding, stalls.stop()),
    }


def _decide(page: ReviewPage) -> list[float]:
    painted: set[str] = set()
    page.card.claims.current_painted.connect(lambda claim: painted.add(claim.id))
    delays = []
    for _ in range(min(DECISIONS, page.loader.counts["unreviewed"] // 3)):
        _wait_until(lambda: page.queue.ready)
        before, start = len(painted), time.perf_counter()
        QTest.keyClick(page.cards, Qt.Key.Key_A)
        while not (page.queue.claim and page.queue.claim.id in painted and len(painted) > before):
            _pause(0)
            if time.perf_counter() - start > _PATIENCE:
                raise TimeoutError("The next claim did not appear.")
        delays.append((time.perf_counter() - start) * 1000)
        _pause(_TYPING_PAUSE)
    return delays


def _wait_until(condition: Callable[[], object]) -> None:
    deadline = time.perf_counter() + _PATIENCE
    while not condition():
        if time.perf_counter() > deadline:
            raise TimeoutError("The window did not get ready.")
        _pause(0.002)


def _pause(seconds: float) -> None:
    """Runs the event loop. Unlike `QTest.qWait`, it lets the database thread run meanwhile."""
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


if __name__ == "__main__":
    for name, milliseconds in measure(sys.argv[1]).items():
        print(f"{name}: {milliseconds:.1f} ms")
