"""Going on after events were lost: with what is left, or from a backup. Both keep what they replace.

Each prepares a whole new file, which ends with an event that says what was done, and moves it into place.
"""

import shutil
from bisect import bisect_left
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from memstudio.core.model.errors import InputError, MemstudioError, MissingEventsError, StorageError
from memstudio.core.model.progress import Progress
from memstudio.core.model.results import Head, Recovery
from memstudio.core.store import acknowledged, database
from memstudio.core.store.commit import Commit
from memstudio.core.store.edit import Draft
from memstudio.core.store.event_sentences import describe_event
from memstudio.core.store.file_copies import copy_tables, draft_prefix
from memstudio.core.store.storage_errors import explain
from memstudio.core.store.store import Store
from memstudio.core.store.verification import verify
from memstudio.core.workspace_files import is_workspace_file


def recover(store: Store, progress: Progress) -> Recovery | None:
    """None if nothing is missing."""
    path, draft = store.path, store.work_folder / "rewritten.memdb"
    if not database.exists(path):
        raise InputError(f"There is no workspace at {path} to recover.")
    _require_own_record(store)
    with store.shut():
        database.require_one_name(path)
        try:
            acknowledged.open_whole(path, read_only=False).close()
            return None
        except MissingEventsError:
            progress("Reading what is left", 0, 0)
        try:
            database.discard(draft)
            shutil.copyfile(path, draft)
            if database.log_of(path).exists():
                _copy_sound_part(database.log_of(path), draft)
            return _install(store, draft, from_backup=False)
        finally:
            database.discard(draft)


def restore_backup(store: Store, backup: Path, progress: Progress) -> Recovery:
    path = store.path
    store.require_writable()
    _require_own_record(store)
    if not backup.is_file():
        raise InputError(f"There is no backup at {backup}.")
    if path.exists() and backup.samefile(path):
        raise InputError(f"{backup} is the workspace itself. Name the backup to restore into it.")
    try:
        if path.is_dir() or (
            database.exists(path) and not (store.work_folder.is_dir() or is_workspace_file(path))
        ):
            raise InputError(f"{path} is not a memstudio workspace, so no backup is restored over it.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=draft_prefix(path), dir=path.parent) as folder:
            draft = Path(folder) / "draft"
            _copy_checked(backup, draft, store.actor, progress)
            progress("Restoring", 0, 0)
            with store.shut():
                return _install(store, draft, from_backup=True)
    except OSError as error:
        raise explain(error, path) from error


def _require_own_record(store: Store) -> None:
    if follower := store.follower:
        way_out = "Run `memstudio join --replace`" if follower.following.member else "Delete it"
        raise InputError(f"{store.path} is a copy of a team's history. {way_out} to get a new one.")


def _copy_checked(backup: Path, draft: Path, actor: str, progress: Progress) -> None:
    progress("Copying", 0, 0)
    database.require_usable_path(backup)
    try:
        with closing(acknowledged.open_whole(backup, read_only=True)) as session:
            copy_tables(session, draft)
    except duckdb.Error as error:
        raise explain(error, backup) from error
    except MissingEventsError as error:
        raise StorageError(f"{backup} has lost events itself. Open it first, to recover it.") from error
    with closing(Store(draft, actor)) as copy:
        if faults := verify(copy, None, progress).faults:
            raise StorageError(f"The backup {backup} does not hold, so nothing was restored. {faults[0]}")


def _copy_sound_part(log: Path, draft: Path) -> None:
    """Gives the draft the longest start of the log that DuckDB replays. It drops a last, partial commit."""
    whole = log.read_bytes()

    def fails(length: int) -> bool:
        database.log_of(draft).write_bytes(whole[:length])
        try:
            database.open_untouched(draft).close()
        except duckdb.Error as error:
            if not acknowledged.is_replay_failure(error):
                raise
            return True
        return False

    sound = bisect_left(range(1, len(whole) + 1), True, key=fails) if fails(len(whole)) else len(whole)
    database.log_of(draft).write_bytes(whole[:sound])


def _records_backup_next(path: Path, head: Head) -> bool:
    """A backup is recorded after it is made, so it always lacks that event. Nobody's work is in it."""
    try:
        with closing(database.open_untouched(path)) as session:
            events = session.rows(
                "SELECT hash, kind FROM events WHERE seq - ? IN (0, 1) ORDER BY seq", [head.seq]
            )
    except (duckdb.Error, MemstudioError, OSError):
        return False
    return len(events) == 2 and (events[0][0], events[1][1]) == (head.hash, "backup")


def _install(store: Store, draft: Path, *, from_backup: bool) -> Recovery:
    path = store.path
    with closing(database.open_file(draft, read_only=False)) as session:
        missing = acknowledged.count_missing(path, session, has_log=True)
        last = session.tip.seq
        if missing and from_backup and _records_backup_next(path, Head(last, session.tip.hash)):
            missing -= 1
        edit = Draft(store.actor, last).finish("recovery", last=last, missing=missing, backup=from_backup)
        commit = Commit(session, edit, store.actor)
        commit.apply()
        session.execute("CHECKPOINT")
    kept = database.keep_aside(path)
    database.move_into_place(draft, path)
    with closing(database.open_file(path, read_only=False)) as session:
        acknowledged.announce(path, session)
    description = describe_event(edit.kind, edit.detail, None)
    return Recovery(description, missing, Head(commit.tip.seq, commit.tip.hash), kept)
