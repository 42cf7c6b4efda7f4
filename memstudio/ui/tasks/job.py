"""The handle on a long piece of work."""

from threading import Event

from PySide6.QtCore import QObject, Signal


class Job(QObject):
    """Made by `Tasks`. Its signals arrive on the UI thread."""

    progressed = Signal(str, object, object)
    """Stage, done, total. Objects, because a count of bytes overflows Qt's int."""
    ended = Signal()
    """However it ended."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title = title
        self.running = True
        self.cancelling = Event()

    def cancel(self) -> None:
        """Stop at the next report of progress. A job that is past its last one still succeeds."""
        self.cancelling.set()
