"""Runs a function in a fresh process, where it has a GIL of its own. The child loads no Qt."""

import multiprocessing
import pickle
import signal
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Event
from typing import Any, TypeVar

from memstudio.core.model.errors import CancelledError, MemstudioError
from memstudio.core.model.progress import Progress

T = TypeVar("T")
_TICK = 0.05


class ChildDiedError(MemstudioError):
    """The process ended without an answer."""


def throttle(progress: Progress) -> Progress:
    """Passes on each new stage and each stage's end, and otherwise twenty calls a second."""
    last_stage, due = None, 0.0

    def throttled(stage: str, done: int, total: int) -> None:
        nonlocal last_stage, due
        now = time.monotonic()
        if stage != last_stage or now >= due or 0 < total == done:
            last_stage, due = stage, now + _TICK
            progress(stage, done, total)

    return throttled


def call_in_child(
    function: Callable[..., T], args: tuple[Any, ...], progress: Progress, cancel: Event, kill: Event
) -> T:
    """Return `function(*args, progress=...)` or raise its error. Blocks until the child has gone."""
    context = multiprocessing.get_context("spawn")
    pipe, far_end = context.Pipe()
    child = context.Process(target=_serve, args=(far_end, function, args), daemon=True)
    with pipe:
        with far_end:
            child.start()
        try:
            asked = False
            while not kill.is_set():
                if cancel.is_set() and not asked:
                    asked = True
                    with suppress(OSError):  # it has ended already, and its answer is waiting
                        pipe.send("cancel")
                try:
                    if not pipe.poll(_TICK):  # on Windows it is this that finds the pipe broken
                        continue
                    kind, value = pipe.recv()
                except (EOFError, OSError):
                    child.join(1)
                    raise ChildDiedError(
                        f"The background process stopped unexpectedly (exit code {child.exitcode}). "
                        "The computer may have run out of memory. Close other programs and try again."
                    ) from None
                if kind == "result":
                    return value  # type: ignore[no-any-return]
                if kind == "error":
                    raise value
                progress(*value)
            raise CancelledError
        finally:
            child.join(0 if kill.is_set() else 5)
            child.kill()
            child.join()
            child.close()


def _serve(pipe: Connection, function: Callable[..., object], args: tuple[Any, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in a terminal is for the parent to handle

    @throttle
    def progress(stage: str, done: int, total: int) -> None:
        if pipe.poll():  # a request to cancel, or the parent has died
            raise CancelledError
        pipe.send(("progress", (stage, done, total)))

    with suppress(BrokenPipeError):
        try:
            pipe.send(("result", function(*args, progress=progress)))
        except Exception as error:
            pipe.send(("error", _make_portable(error)))


def _make_portable(error: Exception) -> Exception:
    """The error, or the nearest one that survives pickling. A bug takes its traceback along."""
    expected = isinstance(error, MemstudioError)
    trace = "".join(traceback.format_exception(error))
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        error = MemstudioError(str(error)) if expected else RuntimeError(repr(error))
    if not expected:
        error.add_note(f"In the background process:\n{trace}")
    return error
