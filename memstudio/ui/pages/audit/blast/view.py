"""The tab: an origin, all that rests on it by what would happen, and the one button that does it."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QLineEdit, QProgressBar, QStackedWidget, QWidget

from memstudio.core.features.audit.model import Affected, BlastAction, BlastRadius, Origin
from memstudio.core.model.results import Change
from memstudio.core.model.strings import counted
from memstudio.ui.actions import Action
from memstudio.ui.context import Context
from memstudio.ui.pages.audit.blast.origin_form import OriginForm
from memstudio.ui.widgets.badges import Tag
from memstudio.ui.widgets.buttons import Button, FilterChips
from memstudio.ui.widgets.labels import ElidingLabel, Link
from memstudio.ui.widgets.layouts import vbox
from memstudio.ui.widgets.notices import Banner, EmptyState
from memstudio.ui.widgets.panels import Panel
from memstudio.ui.widgets.text_table import Cell, LinkText, TextTable
from memstudio.ui.wording import number

_TAGS: dict[BlastAction, Tag] = {
    "remove": Tag("Remove", "danger"),
    "restore": Tag("Put back", "accent"),
    "quarantine": Tag("Quarantine", "warning"),
    "spare": Tag("Spared", "good"),
}
_MEANINGS = {
    "all": "What the origin wrote is taken back. What others rested on it is quarantined.",
    "remove": "The origin wrote these. They stay in the history.",
    "restore": "The origin changed or deleted these. They get their earlier words back.",
    "quarantine": "These are kept, but hidden from agents and exports until someone releases them.",
    "spare": "These stay as they are, because of someone's later work.",
}
_INVITATION = (
    "What rests on a bad source?",
    "Choose a source, an import, or an agent and a time span. You see all that it wrote and all that was "
    "built on that, and can take it back in one step.",
)
_FIRST_ROWS = 200


class BlastView(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._limit = _FIRST_ROWS
        self._is_saving = False
        self._asked: tuple[Origin, bool] | None = None
        self.radius: BlastRadius | None = None
        """None unless it is that of what the form says."""
        self._listed: list[Affected] = []
        self.form = OriginForm(context)
        self.banner = Banner()
        self.empty = EmptyState("target", *_INVITATION)
        self._findings = self._build_findings()
        self._stack = QStackedWidget()
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self._findings)
        layout = vbox(self, self.form, self.banner, spacing=10)
        layout.addWidget(self._stack, 1)
        self.form.changed.connect(self._follow_form)
        self.form.edited.connect(self._withdraw)
        context.actions.add(
            Action(
                "audit.blast.apply",
                "Revert or quarantine the blast radius",
                self._apply,
                ("Ctrl+Return", "Ctrl+Enter"),
                lambda: self.isVisible() and self._can_apply(),
                page="audit",
                group="Audit",
            )
        )

    def show_origin(self, origin: Origin) -> None:
        self.form.set_origin(origin)
        self._follow_form()

    def refresh(self) -> None:
        self.form.refresh()
        self._read()

    def _build_findings(self) -> Panel:
        self.headline = ElidingLabel("", "heading")
        self.progress = QProgressBar(maximum=0, textVisible=False)  # one write, which has no steps to count
        self.progress.setAccessibleName("Taking it back")
        self.progress.hide()
        self.groups = FilterChips(
            {"all": "All"} | {str(a): tag.text for a, tag in _TAGS.items()}, "What would happen"
        )
        self.groups.chosen.connect(self._list)
        self.meaning = ElidingLabel("", "small", "muted")
        self.more = Link(role="small")
        self.more.clicked.connect(self._read_more)
        self.table = TextTable(
            "Blast radius", {"Outcome": 112, "Claim": 0, "Author": 160, "Why": 260, "Depth": 110}
        )
        self.table.followed.connect(
            lambda row: self._context.trace_requested.emit(self._listed[row].claim.id)
        )
        self.quarantine = QCheckBox("Only quarantine, remove nothing")
        self.quarantine.toggled.connect(self._follow_form)
        self.reason = QLineEdit(placeholderText="Reason (optional)")
        self.reason.setAccessibleName("Reason")
        self.apply_button = Button("Revert", self._apply, "danger", "Ctrl+Enter")
        explanation, foot = QHBoxLayout(), QHBoxLayout()
        explanation.addWidget(self.meaning, 1)
        explanation.addWidget(self.more)
        foot.setSpacing(12)
        foot.addWidget(self.quarantine)
        foot.addWidget(self.reason, 1)
        foot.addWidget(self.apply_button)
        panel = Panel(padding=14)
        panel.body.addWidget(self.headline)
        panel.body.addWidget(self.progress)
        panel.body.addWidget(self.groups)
        panel.body.addLayout(explanation)
        panel.body.addWidget(self.table, 1)
        panel.body.addLayout(foot)
        return panel

    def _follow_form(self) -> None:
        origin = self.form.origin()
        asked = (origin, self.quarantine.isChecked()) if origin else None
        if asked != self._asked or asked is None:
            self._withdraw()
            self._asked, self._limit = asked, _FIRST_ROWS
            self.banner.hide()
            self.groups.set_current("all")
            if asked is None:
                self._say(*_INVITATION)
            elif self._stack.currentWidget() is self.empty:
                self._say("Following what rests on it…", "")
            else:
                self.headline.setText("Following what rests on it…")
            self._read()

    def _withdraw(self) -> None:
        """The list on show is no longer that of the form, so it must not be applied."""
        self._context.tasks.drop(self, "radius")
        self._asked = self.radius = None
        self.apply_button.setEnabled(False)

    def _read(self) -> None:
        if self._asked:
            origin, quarantine = self._asked
            audit = self._context.workspace.audit
            read = partial(audit.blast_radius, origin, quarantine=quarantine, limit=self._limit)
            self._context.tasks.read(self, read, self._show, self._show_failure, channel="radius")

    def _read_more(self) -> None:
        self._limit *= 5
        self._read()

    def _show(self, radius: BlastRadius) -> None:
        before, self.radius = self.radius, radius
        claims, spared = counted(radius.total, "claim"), radius.counts["spare"]
        headline = f"{claims} would change" if radius.total else "Nothing is left to take back"
        if radius.memberships:
            headline = f"{claims} and {counted(radius.memberships, 'membership')} would change"
        self.headline.setText(
            headline + (f", and {number(spared)} would be spared" if spared and radius.total else "")
        )
        self.groups.set_counts({"all": radius.total + spared} | {str(a): n for a, n in radius.counts.items()})
        verb = "Quarantine" if self.quarantine.isChecked() else "Revert"
        self.apply_button.setText(f"{verb} {claims}" if radius.total else verb)
        refusal = self._context.rights.refusal("reshape")
        why_not = refusal and f"This {refusal}."
        self.apply_button.setToolTip(why_not if self._context.is_present() else "The past cannot be changed.")
        self.apply_button.setEnabled(self._can_apply())
        if radius != before:
            self._list()
        self._stack.setCurrentWidget(self._findings)

    def _list(self) -> None:
        if self.radius is None:
            return
        group = self.groups.current
        self._listed = [each for each in self.radius.claims if group in ("all", each.action)]
        self.table.update_rows([*map(_row, self._listed)], [each.claim.id for each in self._listed])
        actions = [action for action, count in self.radius.counts.items() if count]
        if group != "all":
            self.meaning.setText(_MEANINGS[group])
        elif actions in ([], ["spare"]):
            self.meaning.setText(_MEANINGS["spare"] if actions else "")
        else:
            self.meaning.setText(_MEANINGS["quarantine" if self.quarantine.isChecked() else "all"])
        total = sum(count for action, count in self.radius.counts.items() if group in ("all", action))
        self.more.setText(f"Show more ({number(total - len(self._listed))} not shown)")
        self.more.setVisible(total > len(self._listed))

    def _show_failure(self, error: Exception) -> None:
        self.radius = None
        self._say("That leads nowhere", str(error))

    def _say(self, title: str, purpose: str) -> None:
        self.empty.title.setText(title)
        self.empty.purpose.setText(purpose)
        self._stack.setCurrentWidget(self.empty)

    def _can_apply(self) -> bool:
        changes = self.radius and (self.radius.total or self.radius.memberships)
        return bool(changes) and self._context.can_write("reshape") and not self._is_saving

    def _apply(self) -> None:
        assert self._asked and self.radius
        origin, quarantine = self._asked
        revert = partial(
            self._context.workspace.audit.revert,
            origin,
            quarantine=quarantine,
            reason=self.reason.text().strip(),
            revision=self.radius.revision,
            newer_than=self.radius.newest,
        )
        self._set_saving(True)
        verb = "Quarantining" if quarantine else "Reverting"
        self.headline.setText(f"{verb} {counted(self.radius.total, 'claim')}… You can undo it afterwards.")
        self.apply_button.setEnabled(False)
        self.banner.hide()
        self._context.write(self, revert, self._finish, self._show_refusal)

    def _set_saving(self, is_saving: bool) -> None:
        self._is_saving = is_saving
        self.progress.setVisible(is_saving)

    def _finish(self, change: Change) -> None:
        self._set_saving(False)
        self.radius = None
        self.reason.clear()
        self.table.setFocus()  # so that the key for Undo reaches the window, not the field
        self._read()

    def _show_refusal(self, error: Exception) -> None:
        self._set_saving(False)
        self.radius = None
        self.banner.show_error(error)
        self._read()


def _row(affected: Affected) -> list[Cell]:
    claim, depth = affected.claim, affected.depth
    words = f"{claim.entity_name}: {claim.text}" if claim.kind == "observation" else claim.text
    away = f"{counted(depth, 'step')} away" if depth else "direct"
    return [[_TAGS[affected.action]], LinkText(words), claim.author, affected.why, away]
