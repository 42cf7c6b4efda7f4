"""A panel that knows whether the reviewer has had a chance to see what it shows."""

import time

from PySide6.QtGui import QPaintEvent

from memstudio.ui.pages.review import queue
from memstudio.ui.widgets.panels import Panel


class SeenGuardPanel(Panel):
    def __init__(self, surface: str = "panel", spacing: int = 10, padding: int = 16) -> None:
        super().__init__(surface, padding, spacing)
        self._subject: object = None
        self._is_painted = False
        self._held_until = 0.0

    @property
    def is_seen(self) -> bool:
        """A key that decides is meant for what is on show."""
        return self._subject is not None and self._is_painted and time.monotonic() >= self._held_until

    def set_subject(self, subject: object, *, by_itself: bool) -> None:
        """`by_itself` means that no key brought it, so one meant for the last may be on its way."""
        if subject != self._subject:
            self._subject, self._is_painted = subject, False
            self._held_until = time.monotonic() + queue.SEEN_DELAY * by_itself
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._is_painted:
            self._is_painted = True
            self._held_until = max(self._held_until, time.monotonic() + queue.FRAME)
