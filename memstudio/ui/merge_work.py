"""Looking for lookalikes as a job. It imports no Qt, so that a child process starts quickly."""

from memstudio.core.model.merging import MergeSuggestion
from memstudio.core.model.progress import Progress
from memstudio.core.workspace import Workspace


def suggest_merges(workspace: Workspace, progress: Progress) -> list[MergeSuggestion]:
    return workspace.merges.suggest(progress=progress)
