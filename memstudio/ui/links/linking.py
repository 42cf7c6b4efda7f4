"""Links files as a job."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from memstudio.core.features.links.model import Mode
from memstudio.core.model.errors import InputError
from memstudio.core.model.progress import Progress
from memstudio.core.model.results import Change, ImportReport
from memstudio.core.model.strings import counted, first_few
from memstudio.ui.context import Context
from memstudio.ui.links.live_sync import LiveSync
from memstudio.ui.wording import dotted, names_of

if TYPE_CHECKING:
    from memstudio.core.features.projects.model import Found


class Linking(QObject):
    linked = Signal(object)
    """A `Change`, without an event if the files held nothing new."""
    failed = Signal(object)
    """It can follow `linked`, if some files were left out."""

    def __init__(self, parent: QObject, context: Context) -> None:
        super().__init__(parent)
        self.context = context
        self.sync = LiveSync(self, context)

    def link(self, paths: Sequence[Path], mode: Mode) -> None:
        links = self.context.present.links
        self._run(paths, lambda progress: links.add(paths, mode=mode, progress=progress))

    def link_found(self, memories: Sequence[Found], mode: Mode) -> None:
        """One that must not be written stays read-only, whatever the mode."""
        projects = self.context.present.projects
        chosen = [found if found.mode == "read-only" else replace(found, mode=mode) for found in memories]
        self._run([found.path for found in chosen], lambda progress: projects.link(chosen, progress=progress))

    def _run(self, paths: Sequence[Path], work: Callable[[Progress], ImportReport]) -> None:
        def done(report: ImportReport) -> None:
            self.sync.read()
            if report.format:  # It has none if nothing could be linked.
                sentence = dotted(f"Linked {name}", counted(report.added, "new claim"))
                self.linked.emit(Change(report.added, sentence, report.seq))
            if left_out := [str(problem) for problem in report.problems if problem.severity == "error"]:
                self.failed.emit(InputError(f"Left out: {first_few(left_out, 3)}"))

        def failed(error: Exception) -> None:
            self.sync.read()
            self.failed.emit(error)

        name = names_of(paths)
        self.context.tasks.run_job(self, f"Linking {name}", work, done, failed)
