"""Polls the workspace for new events, so that the window follows writes by other processes."""

import time

from PySide6.QtCore import QObject, QTimer, Signal

from memstudio.core.lookups import Overview
from memstudio.core.model.results import Change
from memstudio.ui.context import Context

_POLL_MS = 300
_REST_MS = 300
_LONGEST_REST_MS = 4000
_BETWEEN_NEWS_MS = 1000
"""Reading everything again after each write of an agent would hold up someone who is deciding."""
_LONGEST_READING_MS = 3000
"""News replaces the reads that the last news began, so it waits this long for them to be answered."""
_RESTS_TO_A_READ = 10
"""On a huge workspace the rest is this many times as long as reading the totals takes."""


class ChangeWatcher(QObject):
    """Makes `context.changed` tell of other processes' writes, and reads the overview after any change."""

    overview_read = Signal(object)

    def __init__(self, parent: QObject, context: Context, seq: int) -> None:
        super().__init__(parent)
        self._context = context
        self.seq = seq
        """The newest event, wherever in the history the window stands."""
        self._poll = QTimer(self, interval=_POLL_MS)
        self._poll.timeout.connect(self.look)
        self._poll.start()
        # Totals are not urgent, and must not queue up behind each key press of a quick reviewer.
        self._rest_ms = _REST_MS
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._read_overview)
        self._deciding = QTimer(self, singleShot=True, interval=_BETWEEN_NEWS_MS)
        self._just_told = QTimer(self, singleShot=True, interval=_BETWEEN_NEWS_MS)
        self._just_told.timeout.connect(self._tell_unless_busy)
        self._reading = QTimer(self, singleShot=True, interval=_LONGEST_READING_MS)
        self._has_news = self._is_looking = False
        context.saved.connect(self._note_own_write)
        context.changed.connect(self._note_change)

    def catch_up(self, seq: int | None) -> None:
        """Tells everyone of an event that was not written through `context.write`."""
        if seq is not None and seq != self.seq:
            self.seq, self._has_news = seq, True
            self._tell_news()

    def stop(self) -> None:
        self._poll.stop()
        self._rest.stop()
        self._just_told.stop()

    def look(self) -> None:
        def arrive(seq: int | None) -> None:
            self._is_looking = False
            self._hear(seq)

        if not self._is_looking:  # If each look replaced the last, a slow thread would answer none.
            self._is_looking = True
            self._context.tasks.read(self, self._context.lookups.last_announced, arrive)

    def _hear(self, seq: int | None) -> None:
        if seq is not None and seq != self.seq:
            self.seq, self._has_news = seq, True
        self._tell_unless_busy()

    def _tell_unless_busy(self) -> None:
        is_deciding = self._deciding.isActive() and self._just_told.isActive()
        if not (is_deciding or (self._reading.isActive() and self._context.tasks.is_reading)):
            self._tell_news()

    def _tell_news(self) -> None:
        if self._has_news:
            self._has_news = False
            self._just_told.start()
            self._reading.start()
            self._context.changed.emit(True)

    def _note_own_write(self, change: Change) -> None:
        if change.seq:
            self._deciding.start()
            self._hear(change.seq - 1)  # someone else may have written since the last poll
            self.seq = change.seq

    def _note_change(self, from_elsewhere: bool) -> None:
        if from_elsewhere:
            self._read_overview()
        elif not self._rest.isActive() or self._rest_ms > _REST_MS:
            self._rest.start(self._rest_ms)

    def _read_overview(self) -> None:
        lookups = self._context.lookups

        def read() -> tuple[Overview, float]:
            start = time.monotonic()
            return lookups.overview(), time.monotonic() - start

        def arrive(answer: tuple[Overview, float]) -> None:
            overview, seconds = answer
            self._rest_ms = min(max(_REST_MS, round(1000 * seconds * _RESTS_TO_A_READ)), _LONGEST_REST_MS)
            self.overview_read.emit(overview)

        self._context.tasks.read(self, read, arrive, channel="overview")
