"""Work away from the UI thread: one database thread for short calls, a thread or process for a long job."""

import sys
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from itertools import count
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, Signal
from shiboken6 import isValid

from memstudio.core.model.errors import CancelledError, MemstudioError
from memstudio.core.model.progress import Progress
from memstudio.ui.child_process import call_in_child, throttle

T = TypeVar("T")
OnError = Callable[[Exception], object]

# Each call into Qt gives up the GIL, and by default waits 5 ms to get it back from a busy worker.
_SWITCH_INTERVAL = 0.0001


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


@dataclass
class _Request:
    function: Callable[[], Any]
    owner: QObject
    on_done: Callable[[Any], object] | None
    on_error: OnError | None
    channel: Hashable = None
    is_write: bool = False
    job: Job | None = None
    thread: Thread | None = None
    dropped: bool = False
    result: Any = None
    error: Exception | None = None


class Tasks(QObject):
    """Call it from the UI thread. Callbacks run there too, unless their `owner` has been deleted.

    An error goes to `on_error`, or failing that to `failed`. One that is no `MemstudioError` is a bug:
    it goes to `on_error`, so that the page can recover, and to `sys.excepthook`.
    """

    unsaved_changed = Signal(int)
    """The number of writes that are queued or running."""
    job_started = Signal(Job)
    failed = Signal(object)
    """A `MemstudioError` that nobody else will show. Never a `CancelledError`."""

    closing = Signal()
    """`shutdown` has begun. Whoever keeps a thread of their own ends it now."""
    _finished = Signal(int)
    _progressed = Signal(int, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        sys.setswitchinterval(_SWITCH_INTERVAL)
        self.unsaved = 0
        # Threads pass only tickets around, so that widgets are always released on the UI thread.
        self._requests: dict[int, _Request] = {}
        self._tickets = count(1)
        self._queue: SimpleQueue[int] = SimpleQueue()
        self._kill = Event()
        self._closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._progressed.connect(self._deliver_progress, Qt.ConnectionType.QueuedConnection)
        self._worker = Thread(target=self._work, name="database", daemon=True)
        self._worker.start()

    @property
    def idle(self) -> bool:
        """Nothing is queued, running or waiting to be delivered."""
        return not self._requests

    @property
    def is_reading(self) -> bool:
        """Someone waits for the answer to a `read`."""
        return any(not (each.is_write or each.job or each.dropped) for each in self._requests.values())

    @property
    def jobs(self) -> list[Job]:
        return [request.job for request in self._requests.values() if request.job]

    def read(
        self,
        owner: QObject,
        function: Callable[[], T],
        on_done: Callable[[T], object],
        on_error: OnError | None = None,
        *,
        channel: Hashable = None,
    ) -> None:
        """Queue a call on the database thread. It replaces this owner's earlier reads on `channel`."""
        if self._closed:
            return
        if channel is not None:
            self.drop(owner, channel)
        self._queue.put(self._register(_Request(function, owner, on_done, on_error, channel)))

    def drop(self, owner: QObject, channel: Hashable) -> None:
        """Forget this owner's unanswered reads on `channel`."""
        for request in self._requests.values():
            if request.owner is owner and channel is not None and request.channel == channel:
                request.dropped = True

    def write(
        self,
        owner: QObject,
        function: Callable[[], T],
        on_done: Callable[[T], object] | None = None,
        on_error: OnError | None = None,
    ) -> None:
        """Queue a call on the database thread, in order with the reads. It runs whatever happens next."""
        self._queue.put(self._register(_Request(function, owner, on_done, on_error, is_write=True)))
        self._count_unsaved(+1)

    def run_job(
        self,
        owner: QObject,
        title: str,
        function: Callable[[Progress], T],
        on_done: Callable[[T], object] | None = None,
        on_error: OnError | None = None,
    ) -> Job:
        """Run `function(progress)` on a thread of its own. `on_error` also hears of a `CancelledError`."""

        def run(job: Job, report: Progress) -> T:
            def progress(stage: str, done: int, total: int) -> None:
                if job.cancelling.is_set():
                    raise CancelledError
                report(stage, done, total)

            return function(progress)

        return self._start(owner, title, run, on_done, on_error)

    def run_process(
        self,
        owner: QObject,
        title: str,
        function: Callable[..., T],
        args: tuple[Any, ...] = (),
        on_done: Callable[[T], object] | None = None,
        on_error: OnError | None = None,
    ) -> Job:
        """Like `run_job`, but `function(*args, progress=...)` runs in a child process.

        The function must be at module level, best in a module free of Qt; arguments and result must pickle.
        """

        def run(job: Job, report: Progress) -> T:
            return call_in_child(function, args, report, job.cancelling, self._kill)

        return self._start(owner, title, run, on_done, on_error)

    def shutdown(self, grace: float = 10.0) -> None:
        """Finish the queued writes and cancel the rest. A child that ignores it for `grace` s is killed.

        No callback runs afterwards, but a write that failed is reported through `failed`.
        """
        self.closing.emit()
        self._closed = True
        for request in self._requests.values():
            request.dropped = not request.is_write
            if request.job:
                request.job.cancel()
        threads = [request.thread for request in self._requests.values() if request.thread]
        deadline = time.monotonic() + grace
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
        self._kill.set()
        self._queue.put(0)
        for thread in [*threads, self._worker]:
            thread.join()
        QCoreApplication.sendPostedEvents(self, QEvent.Type.MetaCall)

    def _register(self, request: _Request) -> int:
        if self._closed:
            raise RuntimeError("Tasks has been shut down.")
        ticket = next(self._tickets)
        self._requests[ticket] = request
        return ticket

    def _start(
        self,
        owner: QObject,
        title: str,
        run: Callable[[Job, Progress], T],
        on_done: Callable[[T], object] | None,
        on_error: OnError | None,
    ) -> Job:
        job = Job(title)
        report = throttle(lambda *state: self._progressed.emit(ticket, state))
        request = _Request(partial(run, job, report), owner, on_done, on_error, job=job)
        ticket = self._register(request)
        request.thread = Thread(target=self._perform, args=(ticket,), name="job", daemon=True)
        request.thread.start()
        self.job_started.emit(job)
        return job

    def _work(self) -> None:
        while ticket := self._queue.get():
            self._perform(ticket)

    def _perform(self, ticket: int) -> None:
        request = self._requests[ticket]
        if not request.dropped:
            try:
                request.result = request.function()
            except Exception as error:
                request.error = error
        del request
        self._finished.emit(ticket)

    def _deliver_progress(self, ticket: int, state: tuple[str, int, int]) -> None:
        if (request := self._requests.get(ticket)) and request.job:
            request.job.progressed.emit(*state)

    def _deliver(self, ticket: int) -> None:
        request = self._requests.pop(ticket)
        if request.is_write:
            self._count_unsaved(-1)
        if request.job and request.thread:
            request.thread.join()
            request.job.running = False
            request.job.ended.emit()
        if request.dropped:
            return
        heard = not self._closed and isValid(request.owner)
        if request.error is not None:
            self._deliver_error(request, request.error, heard)
        elif heard and request.on_done:
            request.on_done(request.result)

    def _deliver_error(self, request: _Request, error: Exception, heard: bool) -> None:
        expected = isinstance(error, MemstudioError)
        matters = heard or request.is_write or request.job is not None
        if heard and request.on_error:
            request.on_error(error)
        elif expected and matters and not isinstance(error, CancelledError):
            self.failed.emit(error)
        if not expected:
            sys.excepthook(type(error), error, error.__traceback__)

    def _count_unsaved(self, change: int) -> None:
        self.unsaved += change
        self.unsaved_changed.emit(self.unsaved)
