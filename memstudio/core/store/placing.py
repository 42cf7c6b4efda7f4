"""Moving a finished workspace onto a path that other processes may be using."""

from pathlib import Path

from memstudio.core.store import database
from memstudio.core.store.locks import TurnLock

_HOLDER = "a program that replaces the file"


def put_in_place(draft: Path, path: Path, *, replace: bool) -> bool:
    """Moves the closed workspace `draft` to `path`. False if one is there and may not be replaced.

    It takes its turn as a writer does. So nobody has the old file open during the move, and each
    finds the new one at their next turn.
    """
    work = database.work_folder_of(path)
    work.mkdir(mode=0o700, exist_ok=True)
    turn = TurnLock(work, _HOLDER)
    turn.acquire()
    try:
        if database.exists(path) and not replace:
            return False
        # The log of a process that was killed would be replayed into the new file.
        database.log_of(path).unlink(missing_ok=True)
        draft.replace(path)
        # Open windows watch the head to learn of changes.
        database.head_file_of(path).write_bytes(database.head_file_of(draft).read_bytes())
        return True
    finally:
        turn.release()
