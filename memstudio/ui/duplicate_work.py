"""The search for duplicates as a job. Free of Qt, so that a child process starts quickly."""

from memstudio.core.model.clusters import Clustering
from memstudio.core.model.progress import Progress
from memstudio.core.workspace import Workspace


def find_duplicates(workspace: Workspace, *, progress: Progress) -> Clustering:
    return workspace.duplicates.find(progress=progress)
