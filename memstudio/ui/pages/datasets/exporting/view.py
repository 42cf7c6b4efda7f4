"""The Export tab: the form, its live preview, and the outcome."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from memstudio.core.features.exporting.model import ExportProfile, GrownFileError
from memstudio.core.features.exporting.preview import ExportOutline, RedactionList
from memstudio.core.model.errors import CancelledError, RefusedError
from memstudio.core.model.flow_results import AgentSummary
from memstudio.core.model.graph import without_repeats
from memstudio.core.model.progress import silent
from memstudio.core.model.retrieval_policy import RETRIEVAL_PARAMETERS
from memstudio.core.model.settings import Value
from memstudio.core.model.strings import counted
from memstudio.ui import jobs
from memstudio.ui.actions import Action
from memstudio.ui.context import Context
from memstudio.ui.jobs import exporting as export_jobs
from memstudio.ui.jobs.input_files import InputFile
from memstudio.ui.pages.datasets.exporting.form import ExportForm
from memstudio.ui.pages.datasets.exporting.preview import PreviewPanel, describe_redactions
from memstudio.ui.pages.datasets.exporting.profile_bar import ProfileBar
from memstudio.ui.pages.datasets.phrases import describe_validation
from memstudio.ui.tasks import Job
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.panels import Panel, scrolling
from memstudio.ui.widgets.verdict import Verdict

_PACKAGING = ("format", "set_id", "set_version", *RETRIEVAL_PARAMETERS)
_NO_PREVIEW = "There is no preview"
_PROBLEMS_SHOWN = 3
_REST_MS = 120
_COMPARE_KEY = "Alt+C"


class ExportView(QWidget):
    details_requested = Signal(object)
    """The path of a dataset that was just written, to inspect."""
    comparison_requested = Signal(object)
    """The export before and the new one, each an `InputFile`."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._leaving = 0
        self._exporting = False
        self._redacting: Job | None = None
        self._redacted: ExportProfile | None = None
        self._lists_again = False
        self._attempt = 0
        self._previewed = ExportProfile()
        self._last_two: list[InputFile] = []
        self.form = ExportForm(context)
        self.profiles = ProfileBar(context, self.form)
        self.export_button = Button("Export", self._submit, "primary", "Ctrl+Enter")
        self.export_button.setEnabled(False)
        self.preview = PreviewPanel(context)
        self.outcome = Verdict()

        choices = Panel(padding=20, spacing=12)
        choices.setFixedWidth(360)
        choices.body.addWidget(self.profiles)
        area = scrolling(self.form, "Export options")
        area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        choices.body.addWidget(area, 1)
        choices.body.addWidget(self.export_button)
        self.setFocusProxy(area)
        page = QWidget()
        results = QVBoxLayout(page)
        results.setContentsMargins(0, 0, 0, 0)
        results.addWidget(self.outcome)
        results.addWidget(self.preview, 1)
        self._results = scrolling(page, "Outcome and preview")
        self._results.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(12)
        layout.addWidget(choices)
        layout.addWidget(self._results, 1)

        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self.refresh)
        context.moment_changed.connect(self._follow_moment)
        context.rights_changed.connect(lambda: self._set_exporting(self._exporting))
        self.form.changed.connect(self._follow_form)
        context.project_changed.connect(lambda: self.form.choose_project(context.project))
        if context.project:
            self.form.choose_project(context.project)
        self.form.fault_found.connect(area.ensureWidgetVisible)
        context.actions.add(
            Action(
                "datasets.compare_exports",
                "Compare the export with the last",
                self._compare,
                (_COMPARE_KEY,),
                lambda: bool(self._last_two) and self.outcome.isVisible(),
                page="datasets",
                group="Datasets",
            )
        )

    def refresh(self) -> None:
        workspace, profile = self._context.workspace, _contents_of(self.form.profile)
        self._previewed = profile
        self._context.tasks.read(
            self,
            lambda: (workspace.settings.all(), workspace.agents.list(), workspace.export.profiles.all()),
            self._show_choices,
            channel="choices",
        )
        self._context.tasks.read(
            self,
            lambda: [project.name for project in workspace.projects.list()],
            self.form.show_projects,
            channel="projects",
        )
        outline = partial(self._context.lookups.export.export_outline, profile)
        self._context.tasks.read(self, outline, self._show_outline, self._show_no_outline, channel="preview")

    def _follow_moment(self) -> None:
        self.outcome.hide()
        self._set_exporting(self._exporting)

    def _follow_form(self) -> None:
        if _contents_of(self.form.profile) != self._previewed:
            self.outcome.hide()  # it told of other choices
            self._rest.start()

    def _show_choices(
        self, read: tuple[dict[str, Value], list[AgentSummary], dict[str, ExportProfile]]
    ) -> None:
        settings, agents, profiles = read
        self.form.show_settings(settings)
        self.form.show_agents([agent.name for agent in agents])
        self.profiles.show_profiles(profiles)

    def _show_outline(self, outline: ExportOutline | None) -> None:
        self._leaving = len(outline.leaving) if outline else 0
        if self.outcome.title.text() == _NO_PREVIEW:
            self.outcome.hide()
        self.preview.show_outline(outline, self._previewed.include_unreviewed)
        self._set_exporting(self._exporting)
        self._list_redactions(bool(outline and outline.withheld))

    def _show_no_outline(self, error: Exception) -> None:
        self._show_outline(None)
        self.outcome.say("danger", _NO_PREVIEW, str(error))

    def _list_redactions(self, withholds: bool) -> None:
        """Any export drops the fields that cite what it withholds. A large one is not read for that alone."""
        is_new, self._redacted = self._redacted != self._previewed, self._previewed
        self._lists_again = bool(self._redacting and self._redacting.running and not is_new)
        if self._lists_again:
            return  # While agents write, none would ever end if each were cancelled.
        self._attempt += 1
        if self._redacting:
            self._redacting.cancel()
            self._redacting = None
        profile, is_large = self._previewed, self._leaving > jobs.LARGE_CLAIMS

        def show(found: RedactionList, sentence: str = "", attempt: int = self._attempt) -> None:
            if attempt == self._attempt:
                worth_saying = self._leaving and (profile.redacts or found)
                self.preview.show_redactions(found)
                self.preview.say_of_redactions(
                    sentence or (describe_redactions(found.counts) if worth_saying else "")
                )
                if self._lists_again:
                    self._list_redactions(withholds)

        def fail(error: Exception) -> None:
            show(RedactionList([]), f"Redactions were not listed. {error}")

        job = partial(export_jobs.list_redactions, profile=profile)
        self._context.tasks.drop(self, "citations")
        if self._leaving and profile.redacts:
            if is_new or not self.preview.redactions.text():
                self.preview.say_of_redactions("Looking for what must be redacted…")
            self._redacting = self._context.run(self, "Listing redactions", job, show, fail, large=is_large)
        elif self._leaving and withholds and not is_large:
            read = partial(job, self._context.workspace, progress=silent)
            self._context.tasks.read(self, read, show, fail, channel="citations")
        else:
            show(RedactionList([]))

    def _submit(self) -> None:
        if out := self.form.submit():
            self._export(out, self.form.profile)

    def _export(self, out: Path, profile: ExportProfile, force: bool = False) -> None:
        self.outcome.hide()
        self._last_two = []
        self._results.ensureVisible(0, 0)
        self._set_exporting(True)
        self._context.run(
            self,
            "Exporting",
            partial(export_jobs.export, out=out, profile=profile, force=force),
            partial(self._show_result, profile),
            partial(self._show_error, out, profile),
            large=self._leaving > jobs.LARGE_CLAIMS,
        )

    def _set_exporting(self, exporting: bool) -> None:
        self._exporting = exporting
        is_present = self._context.is_present()  # an export is an event
        refusal = self._context.rights.refusal("export")
        self.export_button.setEnabled(self._leaving > 0 and is_present and not (exporting or refusal))
        self.export_button.setToolTip(refusal and f"Exporting {refusal}.")
        ready = f"Export {counted(self._leaving, 'claim')}" if self._leaving else "Export"
        ready = "You can only preview it" if refusal else ready
        ready = ready if is_present else "The past can only be previewed"
        self.export_button.setText("Exporting…" if exporting else ready)

    def _show_result(self, profile: ExportProfile, exported: export_jobs.ExportResult) -> None:
        self._set_exporting(False)
        report, validation = exported.report, exported.validation
        title = f"Exported {counted(report.entities + report.observations + report.relations, 'claim')}"
        if validation and len(validation.datasets) == 1:
            title += f" as {validation.datasets[0]}"
        problems = without_repeats(report.problems)
        rest = len(problems) - _PROBLEMS_SHOWN
        lines = [
            f"{counted(report.files, 'file')} in {exported.path}" if report.files > 1 else str(exported.path),
            describe_validation(validation) if validation else "",
            describe_redactions(report.redacted) if report.redacted else "",
            f"What was there before is kept in {report.backup}" if report.backup else "",
            *map(str, problems[:_PROBLEMS_SHOWN]),
            f"And {counted(rest, 'more note')}." if rest > 0 else "",
        ]
        buttons = [Button("Open the folder", partial(self._open_folder, exported.folder))]
        if validation:
            words = "See the findings" if validation.errors or validation.warnings else "Inspect"
            buttons.append(Button(words, lambda: self.details_requested.emit(exported.path)))
        if last := self._replace_last(profile.format, exported.path):
            large = self._leaving > jobs.LARGE_CLAIMS
            self._last_two = [InputFile(path, "dataset", large) for path in (last, exported.path)]
            buttons.append(Button("Compare with the last", self._compare, key=_COMPARE_KEY))
        failed = validation is not None and not validation.ok
        self.outcome.say(
            "danger" if failed else "warning" if report.secrets else "good",
            title,
            "\n".join(filter(None, lines)),
            *buttons,
        )
        if not self.isVisible():
            self._context.notice.emit(
                f"{title} to {exported.path.name}" + ", with a flagged secret" * bool(report.secrets)
            )

    def _compare(self) -> None:
        self.comparison_requested.emit(self._last_two)

    def _replace_last(self, format_name: str, path: Path) -> Path | None:
        """Remembers this export, and gives the one before it in that format unless it was written over."""
        saved_state, key = self._context.saved_state, f"{format_name} {self._context.present.path}"
        lasts: dict[str, str] = saved_state.get("export/lasts", {})
        saved_state.set("export/lasts", lasts | {key: str(path)})
        return Path(lasts[key]) if lasts.get(key, str(path)) != str(path) else None

    def _show_error(self, out: Path, profile: ExportProfile, error: Exception) -> None:
        self._set_exporting(False)
        if isinstance(error, CancelledError):
            self._context.notice.emit(str(error))
            return
        if isinstance(error, RefusedError) and error.code == "foreign_files":
            replace = partial(self._export, out, profile, force=True)
            cause = str(error).partition(" Export somewhere else")[0]  # the rest names a command-line flag
            title, buttons = "Other files are in the way", [Button("Replace and keep a backup", replace)]
            if isinstance(error, GrownFileError):
                title, cause = "This memory file has grown", str(error).rpartition(f" {error.WAY_OUT}")[0]
                buttons.insert(0, Button("Link it instead…", partial(self._link, out), "primary"))
            elif profile.format == "instructions":
                title = "The block was changed"
            self.outcome.say("warning", title, cause, *buttons)
        else:
            self.outcome.say("danger", "Nothing was exported", str(error))
        if not self.isVisible():
            self._context.tasks.failed.emit(error)

    def _link(self, file: Path) -> None:
        self.outcome.hide()
        self._context.link_requested.emit([file])

    def _open_folder(self, folder: Path) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(folder)):
            self._context.notice.emit(f"No file manager answered. The folder is {folder}")


def _contents_of(profile: ExportProfile) -> ExportProfile:
    """Without the choices that make no difference to the preview."""
    return ExportProfile(
        **{name: value for name, value in profile.choices().items() if name not in _PACKAGING}
    )
