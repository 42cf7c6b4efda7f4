"""The Snapshots tab: saving the state, comparing states, and going back to one."""

from memstudio.ui.pages.datasets.snapshots.view import SnapshotsView

__all__ = ["SnapshotsView"]
