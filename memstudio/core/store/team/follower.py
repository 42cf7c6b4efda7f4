"""How a copy keeps up with its record, and how its changes get there."""

import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial

import pyarrow as pa
from pydantic import TypeAdapter

from memstudio.core.model.chain import Event
from memstudio.core.model.columns import equals
from memstudio.core.model.errors import BusyError, ConflictError, MemstudioError, RefusedError, StorageError
from memstudio.core.model.log_pages import LogPage, Place
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.team import AlteredHistoryError, not_shown
from memstudio.core.store import acknowledged, database
from memstudio.core.store.commit import Commit
from memstudio.core.store.edit import Edit
from memstudio.core.store.history import event_from, read_events
from memstudio.core.store.lease import Lease
from memstudio.core.store.locks import giving_up_after, index_lock
from memstudio.core.store.session import Session, Tip
from memstudio.core.store.team import log_copies, wire
from memstudio.core.store.team.client import TeamClient
from memstudio.core.store.team.copying import Erased, Fetch, can_append, copy_anew
from memstudio.core.store.team.following import Following, read_following, write_following
from memstudio.core.store.team.pages import NO_ROWS, Page, append_page, read_contents
from memstudio.core.store.view import View

Forget = Callable[[Erased], Callable[[], object]]
"""Clears words that are about to leave the copy from the files beside it. Gives what is to do afterwards."""

_SHORTEST_TURN = 2.0
_UNKNOWN_TURN = 10.0
_TRIES = 8
_INDEXER_PATIENCE = 20.0
_LOG_PAGE = TypeAdapter(LogPage[int])


class Follower(ABC):
    def __init__(self, lease: Lease, following: Following, forget: Forget | None) -> None:
        self.following = following
        self._lease, self._forget = lease, forget

    @abstractmethod
    def catch_up(self, progress: Progress = silent) -> None: ...

    @abstractmethod
    def fetch_reads(self, place: Place, as_auditor: bool) -> LogPage[int]: ...

    @abstractmethod
    def close(self) -> None: ...

    def _follow(self, fetch: Fetch, progress: Progress, first: Page | None = None) -> Page:
        """Gives the last page, perhaps without its rows."""
        with self._lease.hold(write=True):
            while True:
                with self._lease.hold(write=True) as session:
                    page, first = first or fetch(session), None
                    if not can_append(session, page):
                        page.confirm()
                        page = replace(self._rewrite(session, fetch, page, progress), **NO_ROWS._asdict())
                        pa.default_memory_pool().release_unused()  # or a large history's gigabytes stay taken
                        return page
                    append_page(session, page)
                    if session.tip.seq != (acknowledged.last_announced(self._lease.path) or 0):
                        database.keep_private(database.log_of(self._lease.path))
                        acknowledged.announce(self._lease.path, session)
                    if session.tip.seq >= page.head or not page.events:
                        return page

    def _rewrite(self, session: Session, fetch: Fetch, page: Page, progress: Progress) -> Page:
        draft = self._lease.folder / "rewritten.memdb"
        try:
            page, erased = copy_anew(session, draft, fetch, None if session.tip.seq else page, progress)
            # An indexer takes this lock before the lease, so here the wait for it must end.
            with giving_up_after(_INDEXER_PATIENCE), index_lock(self._lease.path):
                finish = self._forget(erased) if session.tip.seq and self._forget else None
                log_copies.forget(self._lease.path)
                self._lease.replace_file(draft)
        finally:
            database.discard(draft)
        if finish:
            finish()
        return page


class ServerFollower(Follower):
    """A member's copy. It plans a change, and the server checks and saves it."""

    def __init__(self, lease: Lease, following: Following, forget: Forget | None) -> None:
        super().__init__(lease, following, forget)
        self.client = TeamClient(following.url, following.token)

    def catch_up(self, progress: Progress = silent, turn: float = 0, first: Page | None = None) -> None:
        with self._lease.hold(write=True):
            page = self._follow(partial(self.client.fetch, turn=turn), progress, first)
            following = replace(self.following, member=page.member, tenant=page.tenant)
            if following != self.following:
                write_following(self._lease.path, following)
                self.following = following

    def join(self, replacing: bool, progress: Progress) -> None:
        """Nothing is touched until the server has taken the token."""
        path, whoever = self._lease.path, self.client.news(0, 0)[1]
        if replacing and database.exists(path):
            with self._lease.shut():
                database.keep_aside(path)
                acknowledged.forget(path)
                database.create(path, self._lease.folder)
                database.following_file_of(path).unlink(missing_ok=True)
        with self._lease.hold(write=True) as session:
            before, is_empty = read_following(path), not session.tip.seq
            self.following = replace(self.following, member=whoever)
            if is_empty:  # so that a kill leaves a copy that is behind, and no history of its own
                write_following(path, self.following)
            try:
                self.catch_up(progress)
            except AlteredHistoryError as error:
                if before is None and not is_empty:
                    raise RefusedError(
                        f"{path} holds a history of its own. Join in a new workspace.", "exists"
                    ) from error
                raise

    def fetch_reads(self, place: Place, as_auditor: bool) -> LogPage[int]:
        return _LOG_PAGE.validate_json(self.client.post("reads", {"place": place, "as_auditor": as_auditor}))

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Within it the copy is at the head, and nobody else writes until this member has."""
        try:
            self.catch_up(turn=_UNKNOWN_TURN)
            yield
        finally:
            self._end_turn()

    def _end_turn(self) -> None:
        with suppress(MemstudioError):  # it also runs out by itself
            self.client.post("end_turn", {})

    def wait_for_news(self, head: int, seconds: float) -> bool:
        return self.client.news(head, seconds) != (head, self.following.member)

    def write(self, actor: str, plan: Callable[[View], Edit]) -> Event | None:
        assert self.following.member
        if actor != (member := self.following.member.name):
            way_out = f"An agent connects to {self.client.url}/mcp." if actor.startswith("agent:") else ""
            raise RefusedError(
                f"This copy is signed in as {member}, and cannot write as {actor}. {way_out}".strip(), "actor"
            )
        with ExitStack() as unused_turn:
            for _ in range(_TRIES):
                start = time.monotonic()
                with self._lease.hold(write=True) as session:
                    edit = plan(View(session, actor))
                    if edit.is_empty:
                        return None
                    planning = time.monotonic() - start
                    try:
                        event = self._submit(edit, session.tip)
                    except ConflictError as error:
                        if error.code != "behind":
                            raise
                    else:
                        unused_turn.pop_all()
                        return event
                    unused_turn.pop_all()
                    unused_turn.callback(self._end_turn)
                    self.catch_up(turn=_SHORTEST_TURN + 3 * planning)
        raise BusyError("The team kept changing while this was planned. Nothing was saved; try again.")

    def close(self) -> None:
        self.client.close()

    def _submit(self, edit: Edit, tip: Tip) -> Event:
        with wire.message_file(self._lease.path) as message:
            wire.write_edit(message, edit, head=tip.seq, content=tip.content, request=secrets.token_hex(8))
            return self.client.submit(message, self._saved)

    def _saved(self, page: Page) -> Event:
        seq = page.saved
        try:
            self.catch_up(first=page)
        except (StorageError, BusyError) as error:
            page.confirm()
            raise not_shown(seq, error) from error
        for row in page.events.filter(equals(page.events["seq"], seq)).to_pylist():
            return event_from([*row.values()][:-1])
        with self._lease.hold() as session:  # it was more than a page behind
            return read_events(View(session, ""), [seq])[seq]


class DatabaseFollower(Follower):
    """A server's copy. It runs the gates itself, and saves each event in PostgreSQL before its own file."""

    def __init__(self, lease: Lease, following: Following, forget: Forget | None) -> None:
        from memstudio.core.store.team.postgres import Database, PostgresHistory
        from memstudio.core.store.team.postgres_reads import PostgresReads

        super().__init__(lease, following, forget)
        self._history = PostgresHistory(following.url, following.tenant_id)
        # On a connection of its own, since a read is logged also while a write is planned and refused.
        self.reads = PostgresReads(Database(following.url, following.tenant_id))

    def fetch_reads(self, place: Place, as_auditor: bool) -> LogPage[int]:
        return self.reads.page_after(place)

    def catch_up(self, progress: Progress = silent) -> None:
        self._follow(self._history.fetch, progress)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Within it the copy is at the head, and stays there. It ends with at most one `save`."""
        with self._lease.hold(write=True), self._history.writing():
            self.catch_up()
            yield

    def save(self, commit: Commit, erased: Session | None = None) -> None:
        """`erased` is the file as an erasure leaves it."""
        self._history.add(commit.rows._asdict())
        if erased:
            self._history.replace_words(read_contents(erased, [*map(int, commit.event.detail["contents"])]))
        self._history.commit()

    def close(self) -> None:
        self._history.close()
        self.reads.database.close()
