"""Work away from the UI thread, so that the window never waits."""

from memstudio.ui.tasks.job import Job
from memstudio.ui.tasks.runner import Tasks

__all__ = ["Job", "Tasks"]
