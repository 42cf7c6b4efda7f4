"""The Export tab: the form, its live preview, and the outcome."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from memstudio.core.model.errors import CancelledError, RefusedError
from memstudio.core.model.flow_results import AgentSummary
from memstudio.core.model.screens import ExportPreview
from memstudio.core.model.sentences import counted
from memstudio.core.model.settings import Value
from memstudio.ui import work
from memstudio.ui.pages.datasets.form import ExportForm
from memstudio.ui.pages.datasets.preview import Preview, describe_redactions
from memstudio.ui.pages.datasets.verdict import Verdict, describe_validation
from memstudio.ui.studio import Studio
from memstudio.ui.tasks import Job
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.labels import Label
from memstudio.ui.widgets.panels import Panel, scrolling

_SAMPLES = 100
_PROBLEMS_SHOWN = 3
_REST_MS = 120


class ExportView(QWidget):
    details_requested = Signal(object)
    """The path of an export whose validation has something to say."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self._leaving = 0
        self._exporting = False
        self._redacting: Job | None = None
        self._attempt = 0
        self.form = ExportForm(studio)
        self.export_button = Button("Export", self._submit, "primary", "Ctrl+Return")
        self.export_button.setEnabled(False)
        self.preview = Preview(studio)
        self.outcome = Verdict()

        choices = Panel(padding=20, spacing=12)
        choices.setFixedWidth(360)
        choices.body.addWidget(Label("Export", "heading"))
        area = scrolling(self.form, "Export options")
        area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        choices.body.addWidget(area, 1)
        choices.body.addWidget(self.export_button)
        self.setFocusProxy(area)
        results = QVBoxLayout()
        results.addWidget(self.outcome)
        results.addWidget(self.preview, 1)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(12)
        layout.addWidget(choices)
        layout.addLayout(results, 1)

        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self.refresh)
        self.form.audience_changed.connect(self._rest.start)

    def refresh(self) -> None:
        lookups, workspace = self._studio.lookups, self._studio.workspace
        preview = partial(lookups.export_preview, *self.form.audience, _SAMPLES, self.form.agent)
        self._studio.tasks.read(
            self,
            lambda: (preview(), workspace.settings.all(), workspace.agents.list()),
            self._show_preview,
            lambda error: self.outcome.say("danger", "There is no preview", str(error)),
            channel="preview",
        )

    def _show_preview(self, read: tuple[ExportPreview, dict[str, Value], list[AgentSummary]]) -> None:
        preview, settings, agents = read
        report = preview.report
        self._leaving = report.entities + report.observations + report.relations
        self.form.show_settings(settings)
        self.form.show_agents(agents)
        self.preview.show_preview(preview)
        self._set_exporting(self._exporting)
        self._count_redactions()

    def _count_redactions(self) -> None:
        self._attempt += 1
        if self._redacting:
            self._redacting.cancel()
        visibility, unreviewed = self.form.audience
        if visibility != "public" or not self._leaving:
            self.preview.show_redactions("")
            return

        def show(sentence: str, attempt: int = self._attempt) -> None:
            if attempt == self._attempt:
                self.preview.show_redactions(sentence)

        show("Looking for what must be redacted…")
        self._redacting = self._studio.run(
            self,
            "Counting redactions",
            partial(work.count_redactions, include_unreviewed=unreviewed, as_agent=self.form.agent),
            lambda counts: show(describe_redactions(counts)),
            lambda error: show(f"Redactions were not counted. {error}"),
            large=self._leaving > work.LARGE_CLAIMS,
        )

    def _submit(self) -> None:
        if options := self.form.submit():
            self._export(self.form.is_dataset, options)

    def _export(self, is_dataset: bool, options: dict[str, Any]) -> None:
        self.outcome.hide()
        self._set_exporting(True)
        self._studio.run(
            self,
            "Exporting",
            partial(work.export_dataset if is_dataset else work.export_memory_file, **options),
            self._show_result,
            partial(self._show_error, is_dataset, options),
            large=self._leaving > work.LARGE_CLAIMS,
        )

    def _set_exporting(self, exporting: bool) -> None:
        self._exporting = exporting
        self.export_button.setEnabled(self._leaving > 0 and not exporting)
        ready = f"Export {counted(self._leaving, 'claim')}" if self._leaving else "Export"
        self.export_button.setText("Exporting…" if exporting else ready)

    def _show_result(self, exported: work.Exported) -> None:
        self._set_exporting(False)
        report, validation = exported.report, exported.validation
        title = f"Exported {counted(report.entities + report.observations + report.relations, 'claim')}"
        rest = len(report.problems) - _PROBLEMS_SHOWN
        lines = [
            f"{counted(report.files, 'file')} in {exported.path}" if report.files > 1 else str(exported.path),
            describe_validation(validation) if validation else "",
            describe_redactions(report.redacted) if report.redacted else "",
            f"What was there before is kept in {report.backup}" if report.backup else "",
            *map(str, report.problems[:_PROBLEMS_SHOWN]),
            f"And {counted(rest, 'more note')}." if rest > 0 else "",
        ]
        buttons = [Button("Open the folder", partial(self._open_folder, exported.folder))]
        if validation and (validation.errors or validation.warnings):
            buttons.append(Button("See the findings", lambda: self.details_requested.emit(exported.path)))
        failed = validation is not None and not validation.ok
        self.outcome.say("danger" if failed else "good", title, "\n".join(filter(None, lines)), *buttons)
        if not self.isVisible():
            self._studio.notice.emit(f"{title} to {exported.path.name}")

    def _show_error(self, is_dataset: bool, options: dict[str, Any], error: Exception) -> None:
        self._set_exporting(False)
        if isinstance(error, CancelledError):
            self._studio.notice.emit(str(error))
            return
        if isinstance(error, RefusedError) and error.code == "foreign_files":
            replace = partial(self._export, is_dataset, options | {"force": True})
            cause = str(error).partition(" Export somewhere else")[0]  # the rest names a command-line flag
            button = Button("Replace and keep a backup", replace)
            self.outcome.say("warning", "Other files are in the way", cause, button)
        else:
            self.outcome.say("danger", "Nothing was exported", str(error))
        if not self.isVisible():
            self._studio.tasks.failed.emit(error)

    def _open_folder(self, folder: Path) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(folder)):
            self._studio.notice.emit(f"No file manager answered. The folder is {folder}")
