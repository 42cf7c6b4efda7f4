"""Functions that the window runs as background jobs. Free of Qt, so that a child process starts quickly."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from memstudio.core.lookups import Lookups, Overview
from memstudio.core.model.errors import InputError
from memstudio.core.model.progress import Progress
from memstudio.core.model.results import Status, Verification
from memstudio.core.workspace import Workspace

T = TypeVar("T")

# Below this size a job ends sooner than a process would start.
LARGE_CLAIMS = 5_000


@dataclass(frozen=True)
class OpenedWorkspace:
    workspace: Workspace
    overview: Overview
    theme: str


def is_large(status: Status) -> bool:
    return status.entities + status.observations + status.relations > LARGE_CLAIMS


def open_workspace(path: Path, user: str | None, must_exist: bool) -> OpenedWorkspace:
    if must_exist and not os.path.lexists(path):
        raise InputError(f"{path} was moved or deleted. Open it where it is now.")
    workspace = Workspace(path, user=user)
    if user and Lookups(workspace).invitation():  # a team's copy writes only as its member
        workspace = Workspace(path)
    try:
        return OpenedWorkspace(workspace, Lookups(workspace).overview(), str(workspace.settings.get("theme")))
    except BaseException:
        workspace.close()
        raise


def in_own_workspace(path: Path, user: str, work: Callable[..., T], *, progress: Progress) -> T:
    """How a child process runs `work(workspace, progress=...)`."""
    with Workspace(path, user=user) as workspace:
        return work(workspace, progress=progress)


def verify(workspace: Workspace, *, progress: Progress) -> Verification:
    return workspace.audit.verify(progress=progress)


def take_snapshot_if_due(workspace: Workspace, *, progress: Progress) -> bool:
    return workspace.snapshots.create_if_due(progress=progress) is not None
