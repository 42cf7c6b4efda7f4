"""Jobs that concern the workspace as it is, even while the window shows the past."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject

from memstudio.ui.studio import Studio
from memstudio.ui.tasks import Job
from memstudio.ui.work import in_own_workspace

T = TypeVar("T")


def run_in_present(
    studio: Studio,
    owner: QObject,
    title: str,
    work: Callable[..., T],
    on_done: Callable[[T], object],
    on_error: Callable[[Exception], object],
    *,
    large: bool,
) -> Job:
    """Like `Studio.run`, on `studio.present`."""
    present, tasks = studio.present, studio.tasks
    if large:
        in_child = partial(in_own_workspace, present.path, present.user, work)
        return tasks.run_process(owner, title, in_child, (), on_done, on_error)
    return tasks.run_job(owner, title, lambda progress: work(present, progress=progress), on_done, on_error)
