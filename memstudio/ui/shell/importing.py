"""The File menu's ways to bring memories in: importing files, and connecting an agent."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from memstudio.core.model.actors import DEFAULT_AGENT
from memstudio.core.model.errors import CancelledError
from memstudio.core.model.results import Change, ImportReport
from memstudio.core.model.strings import counted
from memstudio.ui.actions import Action
from memstudio.ui.context import Context
from memstudio.ui.dialogs import files
from memstudio.ui.jobs.input_files import InputFile, classify
from memstudio.ui.widgets.notices import Banner
from memstudio.ui.wording import dotted, number

if TYPE_CHECKING:
    from memstudio.ui.dialogs.import_preview import ImportRequest

_FOLDERS = "Import Markdown, a dataset, a memory-bank tree or a folder of tables"


class ImportActions(QObject):
    imported = Signal(object)
    """A `Change`, without an event if the files held nothing new."""

    def __init__(self, context: Context, banner: Banner) -> None:
        super().__init__(banner)
        self._context, self._banner = context, banner
        window = banner.window
        context.import_requested.connect(self.import_paths)
        context.actions.add(
            Action(
                "file.import",
                "Import a memory file…",
                lambda: files.choose_memory_files(window(), self.import_paths),
                ("Ctrl+I",),
                group="File",
                separated=True,
            ),
            Action(
                "file.import_dataset",
                "Import a folder…",
                lambda: files.choose_folder(window(), _FOLDERS, lambda path: self.import_paths([path])),
                ("Ctrl+Shift+I",),
                group="File",
            ),
            Action("file.connect", "Connect an agent…", self._connect, ("Ctrl+Shift+G",), group="File"),
        )

    def import_paths(self, paths: Sequence[Path], author: str = DEFAULT_AGENT) -> None:
        self._context.tasks.read(self, partial(classify, paths), partial(self.open_inputs, author=author))

    def open_inputs(self, inputs: Sequence[InputFile], author: str = DEFAULT_AGENT) -> None:
        """Snapshots and case files cannot be imported: they go to be compared, and to be checked."""
        from memstudio.ui.dialogs.import_preview import ImportRequest

        kinds = [input_file.kind for input_file in inputs]
        if kinds in (["snapshot"], ["snapshot", "snapshot"]):
            self._compare(inputs)
        elif kinds == ["case file"]:
            self._check_case(inputs[0].path)
        elif refusal := self._context.rights.error("import", "Importing"):
            self._banner.show_error(refusal, tone="warning")
        else:
            self._preview(ImportRequest(tuple(inputs), author))

    def _compare(self, snapshots: Sequence[InputFile]) -> None:
        from memstudio.ui.pages.datasets import DatasetsPage

        self._context.page_requested.emit(DatasetsPage.id)
        page = self._banner.window().findChildren(DatasetsPage)[-1]
        page.compare(snapshots)

    def _check_case(self, path: Path) -> None:
        from memstudio.ui.pages.audit import AuditPage

        self._context.page_requested.emit(AuditPage.id)
        self._banner.window().findChildren(AuditPage)[-1].check_case(path)

    def _connect(self) -> None:
        from memstudio.ui.dialogs.connect import ConnectDialog

        dialog = ConnectDialog(self._banner.window(), self._context)
        dialog.import_requested.connect(self.import_paths)
        self.imported.connect(dialog.show_import)
        dialog.open()

    def _preview(self, request: ImportRequest) -> None:
        from memstudio.ui.dialogs.import_preview import ImportPreview

        dialog = ImportPreview(
            QApplication.activeModalWidget() or self._banner.window(), self._context, request
        )
        dialog.confirmed.connect(self._import)
        dialog.open()

    def _import(self, request: ImportRequest) -> None:
        self._banner.hide()
        self._context.run(
            self,
            f"Importing {request.title}",
            request.as_work(dry_run=False),
            partial(self._finish_import, request),
            partial(self._fail, request),
            large=request.large,
        )

    def _finish_import(self, request: ImportRequest, report: ImportReport) -> None:
        if report.seq is None:
            self.imported.emit(Change(0, f"Nothing new in {request.title}"))
            return
        left_out = sum(problem.severity == "error" for problem in report.problems)
        sentence = dotted(
            f"Imported {counted(report.added, 'new claim')} from {request.title}",
            f"{number(report.updated)} updated" if report.updated else "",
            f"{counted(left_out, 'record')} left out" if left_out else "",
        )
        self.imported.emit(Change(report.added + report.updated, sentence, report.seq))

    def _fail(self, request: ImportRequest, error: Exception) -> None:
        if isinstance(error, CancelledError):
            self._context.notice.emit(str(error))
        else:
            self._banner.show_error(error, "Back to the import", partial(self._preview, request))
