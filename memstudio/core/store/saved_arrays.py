"""Arrays that were worked out from one state of the workspace, kept beside it for other processes."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from memstudio.core.store import database


def load_arrays(workspace: Path, name: str, stamp: str) -> dict[str, NDArray[Any]] | None:
    """None if they are missing, damaged, or were saved under another stamp."""
    failures = (OSError, ValueError, KeyError, EOFError, TypeError, RuntimeError, BadZipFile)
    with suppress(*failures), _file(workspace, name).open("rb") as file, np.load(file) as saved:
        if str(saved["stamp"]) == stamp:
            return {part: saved[part] for part in saved.files if part != "stamp"}
    return None


def save_arrays(workspace: Path, name: str, stamp: str, arrays: Mapping[str, Any]) -> None:
    """Call it under the lease, so that no erasure passes meanwhile. A failure only costs time later."""
    path = _file(workspace, name)
    draft = path.with_suffix(".draft")
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            np.savez(file, stamp=stamp, **arrays)
        draft.replace(path)


def _file(workspace: Path, name: str) -> Path:
    return database.index_folder_of(workspace) / f"{name}.npz"
