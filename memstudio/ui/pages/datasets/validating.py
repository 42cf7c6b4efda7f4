"""The Validate tab: the verdict on a dataset, with every fault and warning."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QStackedWidget

from memstudio.core.model.errors import CancelledError
from memstudio.core.model.validation import Validation
from memstudio.core.workspace import Workspace
from memstudio.ui import work
from memstudio.ui.dialogs import files
from memstudio.ui.pages.datasets.verdict import Verdict, describe_validation
from memstudio.ui.studio import Studio
from memstudio.ui.tasks import Job
from memstudio.ui.widgets.badges import Tag
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.labels import Label
from memstudio.ui.widgets.notices import EmptyState
from memstudio.ui.widgets.panels import Panel
from memstudio.ui.widgets.text_table import TextTable
from memstudio.ui.wording import number

_FAULT, _WARNING = [Tag("Fault", "danger")], [Tag("Warning", "warning")]
_NAMES_SHOWN = 4


class ValidateView(Panel):
    def __init__(self, studio: Studio) -> None:
        super().__init__(padding=20, spacing=12)
        self._studio = studio
        self._path: Path | None = None
        self._job: Job | None = None
        self._attempt = 0
        self.strict = QCheckBox("Strict: warnings count as faults")
        self.strict.setChecked(studio.remembered.get("validate/strict", False))
        self.strict.toggled.connect(self._change_strictness)
        self._again = Button("Check again", self._repeat)
        self._again.setEnabled(False)
        choose = Button("Choose a folder…", self.choose_folder)
        self.verdict = Verdict()
        self.findings = TextTable("Faults and warnings", {"": 90, "File": 240, "Code": 170, "Message": 0})
        self._invitation = EmptyState(
            "package",
            "Drop a dataset here",
            "A KG-Lite dataset, a folder of them or a single envelope is checked against the standard: "
            "its structure, its hashes and its counts. Nothing is imported unless you ask.",
        )
        self._stack = QStackedWidget()
        self._stack.addWidget(self._invitation)
        self._stack.addWidget(self.findings)

        header = QHBoxLayout()
        header.setSpacing(8)
        header.addWidget(Label("Validate", "heading"), 1)
        header.addWidget(self.strict)
        header.addSpacing(12)
        header.addWidget(choose)
        header.addWidget(Button("Choose an envelope…", lambda: files.choose_envelope(self, self.validate)))
        header.addWidget(self._again)
        self.body.addLayout(header)
        self.body.addWidget(self.verdict)
        self.body.addWidget(self._stack, 1)
        self.setFocusProxy(choose)

    def choose_folder(self) -> None:
        files.choose_folder(self, "Validate a dataset", self.validate)

    def validate(self, path: Path) -> None:
        self._path = path
        self._attempt += 1
        if self._job:
            self._job.cancel()
        self._again.setEnabled(True)
        self._invitation.title.setText("Drop another dataset here")
        self._stack.setCurrentWidget(self._invitation)
        self.findings.set_rows([])
        self.verdict.say("neutral", "Checking…", str(path))
        start, fail = partial(self._start, self._attempt), partial(self._show_error, self._attempt)
        self._studio.tasks.read(self, partial(work.classify, [path]), start, fail, channel="size")

    def _start(self, attempt: int, offers: list[work.Offer]) -> None:
        (offer,) = offers
        self._job = self._studio.run(
            self,
            f"Validating {offer.path.name}",
            partial(Workspace.validate, path=offer.path, strict=self.strict.isChecked()),
            partial(self._show_validation, attempt, offer.path),
            partial(self._show_error, attempt),
            large=offer.large,
        )

    def _repeat(self) -> None:
        if self._path:
            self.validate(self._path)

    def _change_strictness(self, strict: bool) -> None:
        self._studio.remembered.set("validate/strict", strict)
        self._repeat()

    def _show_validation(self, attempt: int, path: Path, validation: Validation) -> None:
        if attempt != self._attempt:
            return
        datasets = list(dict.fromkeys(validation.datasets))
        rest = len(datasets) - _NAMES_SHOWN
        names = ", ".join(datasets[:_NAMES_SHOWN]) + (f" and {number(rest)} more" if rest > 0 else "")
        title, detail = describe_validation(validation), f"{names} in {path}" if names else str(path)
        if validation.ok:
            button = Button("Import…", lambda: self._studio.import_requested.emit([path]), "primary")
            self.verdict.say("good", title, detail, button)
        else:
            self.verdict.say("danger", title, detail)
        groups = ((_FAULT, validation.errors), (_WARNING, validation.warnings))
        rows = [(tag, fault.file, fault.code, fault.message) for tag, faults in groups for fault in faults]
        self.findings.set_rows(rows)
        self.findings.view.selectRow(0)
        self._stack.setCurrentWidget(self.findings if rows else self._invitation)

    def _show_error(self, attempt: int, error: Exception) -> None:
        if attempt == self._attempt:
            self.verdict.say(
                "neutral" if isinstance(error, CancelledError) else "danger", "Not checked", str(error)
            )
