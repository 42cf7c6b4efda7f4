"""What the window does away from its own thread. Free of Qt, so that a child process starts quickly."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from memstudio.core.model.errors import InputError
from memstudio.core.model.progress import Progress
from memstudio.core.model.results import ExportReport, Verification
from memstudio.core.model.screens import Overview
from memstudio.core.model.validation import Validation
from memstudio.core.workspace import Workspace
from memstudio.core.workspace.lookups import Lookups, is_dataset_path, is_workspace_file
from memstudio.core.workspace.snapshots import is_snapshot_file

T = TypeVar("T")

# Below these sizes a job ends sooner than a process would start.
LARGE_BYTES = 1_000_000
LARGE_CLAIMS = 5_000
# How a report begins, or its bundle.
_CASE_FILE = re.compile(rb'<!DOCTYPE html>.*<title>Case file|\{\s*"format": "memstudio-case"', re.DOTALL)


@dataclass(frozen=True)
class Opened:
    workspace: Workspace
    overview: Overview
    theme: str


@dataclass(frozen=True)
class Offer:
    """Something that was dropped or chosen."""

    path: Path
    kind: Literal["workspace", "snapshot", "case file", "dataset", "memory file"]
    large: bool


@dataclass(frozen=True)
class Exported:
    path: Path
    folder: Path
    report: ExportReport
    validation: Validation | None
    """None for a memory file, or if the check was cancelled."""


def open_workspace(path: Path, user: str | None, must_exist: bool) -> Opened:
    if must_exist and not os.path.lexists(path):
        raise InputError(f"{path} was moved or deleted. Open it where it is now.")
    workspace = Workspace(path, user=user)
    try:
        return Opened(workspace, Lookups(workspace).overview(), str(workspace.settings.get("theme")))
    except BaseException:
        workspace.close()
        raise


def classify(paths: Sequence[Path]) -> list[Offer]:
    return [_classify(path.absolute()) for path in paths]


def in_own_workspace(path: Path, user: str, work: Callable[..., T], *, progress: Progress) -> T:
    """How a child process runs `work(workspace, progress=...)`."""
    with Workspace(path, user=user) as workspace:
        return work(workspace, progress=progress)


def verify(workspace: Workspace, *, progress: Progress) -> Verification:
    return workspace.audit.verify(progress=progress)


def _classify(path: Path) -> Offer:
    try:
        if path.is_file() and is_workspace_file(path):
            return Offer(path, "workspace", False)
        if is_snapshot_file(path):
            return Offer(path, "snapshot", _is_large(path))
        if _is_case_file(path):
            return Offer(path, "case file", False)
        return Offer(path, "dataset" if is_dataset_path(path) else "memory file", _is_large(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def _is_case_file(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_CASE_FILE.match(file.read(1_000)))


def _is_large(path: Path) -> bool:
    if not path.is_dir():
        return path.stat().st_size > LARGE_BYTES
    total = 0
    for entry in path.rglob("*"):
        total += max(entry.lstat().st_size, 1_000)  # so that a vast tree of tiny files ends the count too
        if total > LARGE_BYTES:
            return True
    return False
