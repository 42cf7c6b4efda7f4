"""The workspace's storage as the rest of the core sees it: `read` and `write`.

What writes is imported where it is used, since Arrow and Pydantic load more slowly than a short read runs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from copy import copy
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import duckdb

from memstudio.core.model import times
from memstudio.core.model.audience import Audience
from memstudio.core.model.errors import RefusedError, StorageError
from memstudio.core.model.progress import Progress
from memstudio.core.model.status import Moment
from memstudio.core.model.team import Member, Role, not_shown
from memstudio.core.store import acknowledged, database
from memstudio.core.store.kept_totals import KeptTotals
from memstudio.core.store.lease import Lease
from memstudio.core.store.schema import newest_versions
from memstudio.core.store.session import Session
from memstudio.core.store.team.following import Following, read_following
from memstudio.core.store.view import View

if TYPE_CHECKING:
    from memstudio.core.model.chain import Event
    from memstudio.core.model.results import Change
    from memstudio.core.store.commit import Commit
    from memstudio.core.store.edit import Edit
    from memstudio.core.store.gates import GateError
    from memstudio.core.store.team.copying import Erased
    from memstudio.core.store.team.follower import DatabaseFollower, Follower, ServerFollower

Plan = Callable[[View], "Edit"]
Foretell = Callable[["Commit", "GateError | None"], None]
"""Is told of an event just before it is saved, with the refusal that it records, if any."""


class Store:
    def __init__(self, path: Path, actor: str, *, inspecting: bool = False) -> None:
        self.path = path
        self.actor = actor
        self._lease = Lease(path, actor, inspecting=inspecting)
        self._audience: Audience | None = None
        self.past: Moment | None = None
        self.work_folder = self._lease.folder
        self._totals = KeptTotals()
        self.derived: dict[str, Any] = {}
        """What features have worked out, shared by this store's copies. Use it only under the lease."""
        self.after_write: Callable[[Store], None] | None = None
        """Called once a change is saved, in a workspace that has links."""
        self.forget_words: Callable[[Store, Erased], Callable[[], object]] | None = None
        """Clears the words that an erasure or a change of access takes from a team's copy."""
        self.known_by = ""
        """How the actor was known, if not as a name given under this login."""

    def seen_by(self, audience: Audience | None) -> Store:
        """The same file, read as the audience and not written at all. None is a curator."""
        seen = copy(self)
        seen._audience = audience
        return seen

    def acting_as(self, actor: str, known_by: str = "") -> Store:
        """The same file under the same lease, written in another's name."""
        acting = copy(self)
        acting.actor, acting.known_by = actor, known_by
        return acting

    def as_it_was(self, moment: Moment) -> Store:
        """The same file, read as of an event and not written at all."""
        seen = copy(self)
        seen.past = moment
        return seen

    def whole(self) -> Store:
        """The same file as a curator sees it now."""
        whole = copy(self)
        whole._audience = whole.past = None
        return whole

    @property
    def has_audience(self) -> bool:
        return self._audience is not None

    @property
    def agent(self) -> str | None:
        """The one that it reads as."""
        return self._audience.agent if self._audience else None

    @property
    def is_read_only(self) -> bool:
        return database.is_read_only(self.path)

    @property
    def follower(self) -> Follower | None:
        """None if the file is its own record. Asked anew each time, as another process may have joined."""
        following = read_following(self.path)
        follower: Follower | None = self.derived.get("follower")
        if following is None:
            return None
        if follower is None or (follower.following.url, follower.following.token) != (
            following.url,
            following.token,
        ):
            follower = self.derived["follower"] = self._follower_of(following)
        follower.following = following
        return follower

    @property
    def server(self) -> ServerFollower | None:
        """The team's server, if this is a member's copy."""
        follower = self.follower
        return cast("ServerFollower", follower) if follower and follower.following.member else None

    @property
    def team_database(self) -> DatabaseFollower | None:
        """PostgreSQL, if this is a server's copy of a record there."""
        follower = self.follower
        return cast("DatabaseFollower", follower) if follower and not follower.following.member else None

    @property
    def member(self) -> Member | None:
        """Who is signed in, on a copy that follows a team's server."""
        following = read_following(self.path)
        return following.member if following else None

    def require_role(self, role: Role, doing: str) -> None:
        """For work that writes files before the server is asked to record it."""
        if member := self.member:
            member.require([role], doing)

    @contextmanager
    def read(self, audience: Audience | None = None, as_of: int | None = None) -> Iterator[View]:
        """Holds the lease for the length of the block, so do slow work outside it."""
        with self._lease.hold() as session, ExitStack() as stack:
            if self.past:
                as_of = self.past.seq if as_of is None else as_of
                stack.enter_context(times.stopped_at(times.from_datetime(self.past.at)))
            yield View(session, self.actor, audience or self._audience, as_of, self._totals)

    def require_writable(self) -> None:
        if self._audience or self.past:
            whose = "a view of the past" if self.past else "an agent's view of the workspace"
            raise RefusedError(f"This is {whose}, which cannot be changed.", "view")

    def write(self, plan: Plan, foretell: Foretell | None = None) -> Event | None:
        """Plans and commits under one hold of the lease. The event is durable when this returns."""
        from memstudio.core.store.gates import GateError

        self.require_writable()
        if not database.exists(self.path):
            # Only a write that changes something, or a refusal to record, may create the file.
            with self.read() as view, suppress(GateError):
                if plan(view).is_empty:
                    return None
        if server := self.server:
            event = server.write(self.actor, plan)
        else:
            event = self._lease.giving_way(partial(self._commit, plan, foretell))
        if event and self.after_write and database.links_file_of(self.path).exists():
            self.after_write(self)
        return event

    @contextmanager
    def together(self, *, at_head: bool = False) -> Iterator[None]:
        """Keeps other processes out between a write and the read that reports on it.

        `at_head` is for a write that cannot be planned twice: it keeps a team's other members out too.
        """
        with ExitStack() as stack:
            if database.exists(self.path):
                stack.enter_context(self._lease.hold())
            if at_head and (server := self.server):
                stack.enter_context(server.turn())
            yield

    def first(self) -> AbstractContextManager[None]:
        """Like `together`, and a write that another thread has not yet saved gives way to it."""
        return self._lease.hold_first()

    def write_aside(self, change: Callable[[Session], None]) -> None:
        """Writes what is no part of the history, if there is a file to keep it in."""
        if database.exists(self.path) and not self.past:
            with self._lease.hold(write=True) as session:
                change(session)
            database.keep_private(database.log_of(self.path))

    def rewrite(self, plan: Callable[[View], tuple[Edit, dict[str, str]] | None]) -> int | None:
        """Replaces the file by a copy that ends with the edit, and has other rows in the tables given.

        Until the copy is moved into place the old file is untouched, so a kill leaves one or the other.
        """
        from memstudio.core.store.commit import Commit, check
        from memstudio.core.store.file_copies import copy_tables

        self.require_writable()
        draft = self.work_folder / "rewritten.memdb"
        with self._writing() as (session, record):
            if (planned := plan(View(session, self.actor))) is None:
                return None
            edit, instead = planned
            try:
                copy_tables(session, draft, instead)
                with closing(database.open_file(draft, read_only=False)) as fresh:
                    check(fresh, edit, self.actor)
                    commit = Commit(fresh, edit, self.actor, self.known_by)
                    commit.apply()
                    fresh.execute("CHECKPOINT")
                    if record:
                        record.save(commit, erased=fresh)
                self._lease.replace_file(draft)
            finally:
                database.discard(draft)
        return commit.tip.seq

    def create(self) -> None:
        """Makes the file now, which is otherwise left to the first write."""
        with self._lease.hold(write=not database.exists(self.path)):
            pass

    def join(self, following: Following, replace: bool, progress: Progress) -> None:
        with closing(cast("ServerFollower", self._follower_of(following))) as server:
            server.join(replace, progress)

    def shut(self) -> AbstractContextManager[None]:
        """Keeps everyone out while the file is handled as a file."""
        self.require_writable()
        return self._lease.shut()

    def rebuild(self) -> int:
        """Makes the current state anew from the history, and counts its records."""
        self.require_writable()
        with self._lease.hold(write=database.exists(self.path)) as session:
            newest = newest_versions(session.tip.seq)
            with session.transaction():
                session.execute(f"CREATE OR REPLACE TABLE records AS FROM {newest} ORDER BY key")
                session.begin_edition()
            return int(session.value("SELECT count(*) FROM records"))

    def keep_open(self, wanted: bool) -> None:
        """Idleness then brings a checkpoint, and the file is given up only when someone asks for it."""
        self._lease.keeps_open = wanted

    def last_announced(self) -> int | None:
        """The newest event that any process has told of. It costs no lease, so it can be polled."""
        return acknowledged.last_announced(self.path)

    def announce(self) -> None:
        """Makes `last_announced` exact: after a kill it may lag."""
        with self._lease.hold() as session:
            if session.tip.seq:
                acknowledged.announce(self.path, session)

    def fingerprint(self) -> tuple[object, ...]:
        """Differs after any commit, and costs no lease.

        The announcement covers a coarse clock, and the files cover a writer killed before it announced.
        """
        marks: list[object] = [self.last_announced()]
        for path in (self.path, database.log_of(self.path)):
            try:
                status = path.stat()
                marks.append((status.st_ino, status.st_size, status.st_mtime_ns))
            except OSError as error:
                marks.append(error.errno)
        return tuple(marks)

    def owns(self, path: Path) -> bool:
        from memstudio.core.store import access_log_file

        beside = (
            database.log_of(self.path),
            database.links_file_of(self.path),
            database.team_file_of(self.path),
            database.following_file_of(self.path),
            *access_log_file.files_of(self.path),
        )
        return path in (self.path, *beside) or path.is_relative_to(self._lease.folder)

    def close(self) -> None:
        self._lease.close()
        if follower := self.derived.get("follower"):
            follower.close()

    def _follower_of(self, following: Following) -> Follower:
        from memstudio.core.store.team.follower import DatabaseFollower, ServerFollower

        forget, whole = self.forget_words, self.whole()
        kind = ServerFollower if following.member else DatabaseFollower
        return kind(self._lease, following, forget and partial(forget, whole))

    def _commit(self, plan: Plan, foretell: Foretell | None) -> Event | None:
        commit, refusal, is_in_database = None, None, False

        def save_in_database() -> None:
            nonlocal is_in_database
            if record and commit:
                record.save(commit)
                is_in_database = True

        try:
            with self._writing() as (session, record):
                commit, refusal = self._checked(session, plan)
                if commit is None:
                    return None
                if foretell:
                    foretell(commit, refusal)
                commit.apply(save_in_database)
                database.keep_private(database.log_of(self.path))
                acknowledged.announce(self.path, session)
        except StorageError as error:
            # A large commit can be safe on disk although the checkpoint that followed it failed.
            if commit is None or not self._holds(commit):
                if commit and is_in_database and not refusal:
                    raise not_shown(commit.tip.seq, error) from error
                raise
        if refusal:
            raise refusal
        return commit.event

    @contextmanager
    def _writing(self) -> Iterator[tuple[Session, DatabaseFollower | None]]:
        """With the database that is the record, if one is. Nobody else writes to either meanwhile."""
        with self._lease.hold(write=True):
            follower = self.follower
            if follower and follower.following.member:
                raise RefusedError("This file has just become a team's copy. Try again.", "copy")
            record = cast("DatabaseFollower | None", follower)
            with record.writing() if record else nullcontext(), self._lease.hold(write=True) as session:
                yield session, record

    def _checked(self, session: Session, plan: Plan) -> tuple[Commit | None, GateError | None]:
        """The edit's commit, or else the one that records its refusal."""
        from memstudio.core.store.commit import Commit, check, refusal_of
        from memstudio.core.store.gates import GateError
        from memstudio.core.store.rule_members import with_rule_members

        edit = None
        try:
            session.give_way()
            edit = plan(View(session, self.actor))
            if edit.is_empty:
                return None, None
            session.give_way()
            check(session, edit, self.actor)
            session.give_way()
        except GateError as error:
            session.give_way = lambda: None  # what its message quotes is in the access log already
            refusal = refusal_of(edit, error, self.actor, session.tip.seq)
            return Commit(session, refusal, self.actor, self.known_by), error
        # The gates judge what the actor asked for. These memberships are a curator's standing order.
        edit = with_rule_members(View(session, self.actor), edit)
        return Commit(session, edit, self.actor, self.known_by), None

    def _holds(self, commit: Commit) -> bool:
        with suppress(StorageError, duckdb.Error), self._lease.hold() as session:
            return bool(session.value("SELECT 1 FROM events WHERE hash = ?", [commit.tip.hash]))
        return False


def apply(store: Store, plan: Plan) -> Change:
    from memstudio.core.model.results import Change
    from memstudio.core.store.history import describe

    with store.together():
        event = store.write(plan)
        if event is None:
            return Change(0, "Nothing to change")
        with store.read() as view:
            (sentence,) = describe(view, [event])
    return Change(event.detail.get("claims", 0) + event.detail.get("implied", 0), sentence, event.seq)
