"""The cooperative lease: DuckDB admits one process at a time, so each keeps the file only briefly."""

import atexit
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import duckdb

from memstudio.core.model.errors import StorageError
from memstudio.core.store import acknowledged, database
from memstudio.core.store.locks import TurnLock, in_turn
from memstudio.core.store.session import Session
from memstudio.core.store.storage_errors import explain, is_storage_failure

_IDLE = 1.0
_LONG_IDLE = 600.0
"""After this even the service lets go, and so stops looking for waiters."""
_SHORTEST_TURN = 0.05
_BETWEEN_LOOKS = 0.02
_WATCH = 0.01
_LONGEST_GIVING_WAY = 0.25
"""So that a person who holds a key down cannot starve an agent."""

T = TypeVar("T")


class _GaveWayError(Exception):
    """A write was abandoned for a thread that goes first."""


class Lease:
    """Safe to share between threads, which take turns in the same way."""

    def __init__(self, path: Path, actor: str, *, inspecting: bool = False) -> None:
        """`inspecting` opens the file read-only, and even if events are missing from it."""
        self.path = path
        self._inspecting = inspecting
        self.keeps_open = self._has_written = False
        self.folder = database.work_folder_of(path)
        self._turn = TurnLock(self.folder, actor)
        self._mutex, self._turnstile = threading.RLock(), threading.RLock()
        self._is_wanted_first = False
        self._session: Session | None = None
        self._empty: Session | None = None
        self._watcher: threading.Thread | None = None
        self._released = threading.Event()
        self._read_only = False
        self._seen = False
        self._identity: tuple[int, int] | None = None
        self._depth = 0
        self._next_look = self._used = 0.0

    @contextmanager
    def hold(self, *, write: bool = False) -> Iterator[Session]:
        with in_turn(self._mutex), self._explaining_failures():
            session = self._open(write)
            self._has_written |= write
            self._depth += 1
            try:
                yield session
            finally:
                self._depth -= 1
                self._used = time.monotonic()
                if self._depth == 0:
                    session.unbind()

    @contextmanager
    def hold_first(self) -> Iterator[None]:
        """Goes ahead of this process's writes that are not yet saved."""
        with ExitStack() as stack:
            with in_turn(self._turnstile):
                self._is_wanted_first = True
                try:
                    stack.enter_context(self.hold())
                finally:
                    self._is_wanted_first = False
            yield

    def giving_way(self, write: Callable[[], T]) -> T:
        """`write` may be abandoned at any `Session.give_way`. It is then run again, after the other."""
        until = time.monotonic() + _LONGEST_GIVING_WAY

        def give_way() -> None:
            if self._is_wanted_first and time.monotonic() < until:
                raise _GaveWayError

        while True:
            with suppress(_GaveWayError), self.hold(write=True) as session:
                if self._depth > 1:  # it could not let go
                    return write()
                give_way()
                usual, session.give_way = session.give_way, give_way
                try:
                    return write()
                finally:
                    session.give_way = usual
            with in_turn(self._turnstile):
                pass

    def replace_file(self, draft: Path) -> None:
        """Puts the closed workspace `draft` in this one's place. Call it last in a hold for writing."""
        assert self._session
        self._session.execute("CHECKPOINT")  # so that the old file is whole without its log
        self._session.close()
        try:
            database.move_into_place(draft, self.path)
        finally:
            self._session = database.open_file(self.path, read_only=False)
            self._identity = database.identity_of(self.path)
        acknowledged.announce(self.path, self._session)

    @contextmanager
    def shut(self) -> Iterator[None]:
        """Keeps everyone out, this process too, while the file is handled as a file."""
        with self._mutex, self._explaining_failures():
            self._release()
            database.require_usable_path(self.path)
            if database.is_read_only(self.path):
                raise StorageError(f"{self.path} is read-only. Copy it to a folder that you may write to.")
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            self._turn.acquire()
            try:
                database.clear_spill_folder(self.path)
                yield
            finally:
                self._turn.release()

    def close(self) -> None:
        with self._mutex:
            self._release()
            if self._empty:
                self._empty.close()
                self._empty = None
            watcher = self._watcher
        if watcher:
            watcher.join()

    def _open(self, write: bool) -> Session:
        if self._depth == 0 and self._session and (self._has_left() or self._should_yield()):
            self._release()
        if self._session is None:
            if database.exists(self.path):
                # Leave no lock folder beside a foreign file. Once there is one, look only under the lock:
                # closing a file drops every lock that this process has on it.
                if not self.folder.is_dir():
                    database.require_database(self.path)
            elif self._seen:
                raise StorageError(f"{self.path} was moved or deleted. Put it back, or open it where it is.")
            elif not write:
                self._empty = self._empty or database.open_empty()
                return self._empty
            self._session = self._take()
        if write and self._read_only:
            raise StorageError(f"{self.path} is read-only. Copy it to a folder that you may write to.")
        return self._session

    def _take(self) -> Session:
        database.require_usable_path(self.path)
        self._read_only = database.is_read_only(self.path)
        if not self._read_only:
            database.require_one_name(self.path)
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            self._turn.acquire()
        else:
            with suppress(OSError):
                self.folder.mkdir(mode=0o700)  # for a large query to spill into
        try:
            session = self._open_file()
        except BaseException:
            self._turn.release()
            raise
        self._seen = True
        self._identity = database.identity_of(self.path)
        self._used = time.monotonic()
        self._next_look = self._used + _SHORTEST_TURN
        self._released = threading.Event()
        self._watcher = threading.Thread(target=self._watch, args=[self._released], name="lease", daemon=True)
        self._watcher.start()
        atexit.register(self.close)
        return session

    def _open_file(self) -> Session:
        if not self._read_only:
            database.clear_spill_folder(self.path)
        if not database.exists(self.path):
            database.keep_aside(self.path)  # the log of a file that was moved away after a crash
            acknowledged.forget(self.path)
            database.create(self.path, self.folder)
        if self._inspecting:
            return database.open_file(self.path, read_only=True)
        return acknowledged.open_whole(self.path, read_only=self._read_only)

    def _release(self) -> None:
        if self._session:
            self._session.close()
            self._session = None
            self._turn.release()
            self._released.set()
            atexit.unregister(self.close)

    def _has_left(self) -> bool:
        """A file that was deleted or replaced still takes writes, which nobody would ever see again."""
        return database.identity_of(self.path) != self._identity

    def _should_yield(self) -> bool:
        now = time.monotonic()
        if self._read_only or now < self._next_look:
            return False
        self._next_look = now + _BETWEEN_LOOKS
        return self._turn.is_wanted()

    def _watch(self, released: threading.Event) -> None:
        while not released.wait(_WATCH):
            if self._mutex.acquire(blocking=False):
                try:
                    if not released.is_set():
                        self._rest(time.monotonic() - self._used)
                finally:
                    self._mutex.release()

    def _rest(self, idle: float) -> None:
        # A read-only file is held without the locks, so nobody could ask for it.
        longest = _LONG_IDLE if self.keeps_open and not self._read_only else _IDLE
        if idle > longest or self._should_yield():
            self._release()
        elif idle > _IDLE and self._has_written and self._session:
            self._has_written = False
            try:
                self._session.execute("CHECKPOINT")
            except duckdb.Error:
                self._release()  # the commits stay in the log

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except (OSError, duckdb.Error) as error:
            if not is_storage_failure(error):
                raise
            # DuckDB refuses all work after a fatal error, until it is opened again.
            self._release()
            raise explain(error, self.path) from error
