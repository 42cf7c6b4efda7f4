"""The Snapshots tab's jobs."""

from dataclasses import dataclass
from pathlib import Path

from memstudio.core.features.snapshots.api import NOW
from memstudio.core.features.snapshots.model import Difference
from memstudio.core.model.flow_results import Impact
from memstudio.core.model.progress import Progress
from memstudio.core.model.results import Change, Head
from memstudio.core.model.state import Snapshot
from memstudio.core.workspace import Workspace
from memstudio.ui.jobs import is_large

_LISTED = 2_000


@dataclass(frozen=True)
class SnapshotListing:
    snapshots: list[Snapshot]
    every: str
    keep: int
    seq: int
    is_large: bool


@dataclass(frozen=True)
class ComparisonResult:
    difference: Difference
    seq: int
    """The newest event when the comparison began."""
    trial: Change | None
    """What restoring would do, if that was asked."""


def read_listing(workspace: Workspace) -> SnapshotListing:
    settings, status = workspace.settings.all(), workspace.status()
    schedule = str(settings["snapshots.every"]), int(str(settings["snapshots.keep"]))
    return SnapshotListing(workspace.snapshots.list(), *schedule, status.head.seq, is_large(status))


def create(workspace: Workspace, *, label: str, progress: Progress) -> Snapshot:
    return workspace.snapshots.create(label, progress=progress)


def compare(
    workspace: Workspace, *, old: Path | None, new: Path | None, try_restoring: bool, progress: Progress
) -> ComparisonResult:
    """None is the present."""
    snapshots, seq = workspace.snapshots, workspace.status().head.seq
    difference = snapshots.diff(old or NOW, new or NOW, limit=_LISTED, progress=progress)
    trial = snapshots.restore(new, dry_run=True, progress=progress) if try_restoring and new else None
    return ComparisonResult(difference, seq, trial)


def restore(
    workspace: Workspace, *, path: Path, seq: int, agreed: Impact | None, progress: Progress
) -> Change:
    """`agreed` is the impact as of event `seq`. If it now widens access otherwise, that is only tried."""
    if workspace.status().head.seq != seq:
        trial = workspace.snapshots.restore(path, dry_run=True, progress=progress)
        if trial.impact and trial.impact.widens and not trial.impact.widens_as(agreed):
            return trial
    return workspace.snapshots.restore(path, progress=progress)


def back_up(workspace: Workspace, *, out: Path, progress: Progress) -> Head:
    return workspace.snapshots.backup(out, progress=progress)
