"""Writing a copy of the workspace privately, beside its place, so that it appears whole or not at all."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from memstudio.core.model.errors import StorageError
from memstudio.core.store import database


@contextmanager
def drafted(workspace: Path, path: Path) -> Iterator[Path]:
    """Gives the file to write, and moves it to `path` if the block ends well."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with TemporaryDirectory(prefix=_prefix(workspace), dir=path.parent) as folder:
            draft = Path(folder) / "draft"
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            database.move_into_place(draft, path)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error


def sweep_drafts(workspace: Path) -> None:
    """Removes those beside it that a kill left behind. One that is still being written then fails."""
    for folder in (workspace.parent, database.snapshot_folder_of(workspace)):
        for draft in folder.glob(f"{_prefix(workspace)}*"):
            shutil.rmtree(draft)


def _prefix(workspace: Path) -> str:
    return f".draft-{hashlib.sha256(os.fsencode(workspace.name)).hexdigest()[:8]}-"
