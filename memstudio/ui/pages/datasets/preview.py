"""What an export would hold, and what it would withhold and why."""

from functools import partial

from PySide6.QtWidgets import QButtonGroup, QStackedWidget, QWidget

from memstudio.core.model.records import Claim, Entity, Observation, Relation
from memstudio.core.model.screens import ExportPreview
from memstudio.core.model.sentences import counted
from memstudio.ui.studio import Studio
from memstudio.ui.widgets.badges import state_tags
from memstudio.ui.widgets.buttons import Button, Chip
from memstudio.ui.widgets.flow_layout import FlowLayout
from memstudio.ui.widgets.forms import Tally, side_by_side
from memstudio.ui.widgets.labels import Label, WrappingLabel
from memstudio.ui.widgets.notices import EmptyState
from memstudio.ui.widgets.panels import Panel, clear_layout
from memstudio.ui.widgets.text_table import Cell, LinkText, TextTable
from memstudio.ui.wording import number

_STATE_COLUMN = 2
_LEAVING = ""
_GROUPS = {
    _LEAVING: ("Leaving", "These claims go into the export."),
    "unreviewed": ("Not reviewed", "Withheld, because nobody has approved them yet."),
    "quarantined": ("Quarantined", "Withheld, because a reviewer quarantined them. They never leave."),
    "expired": ("Expired", "Withheld, because their time ran out."),
    "deletion_proposed": ("Deletion proposed", "Withheld, because this agent has asked to delete them."),
    "internal": ("Internal", "Withheld, because they are internal and this export is public."),
    "restricted": ("Restricted", "Withheld, because they are restricted."),
    "sealed": ("Sealed", "Withheld, because a wall or their own permeability keeps them from this reader."),
    "entity_withheld": ("Entity withheld", "Withheld, because they are about an entity that stays here."),
}
_REDACTIONS = {"email": "e-mail address", "home_path": "home path", "secret": "secret", "field": "field"}


def describe_redactions(counts: dict[str, int]) -> str:
    parts = [
        counted(count, _REDACTIONS.get(kind, kind)) + (" of something withheld" if kind == "citation" else "")
        for kind, count in counts.items()
    ]
    return f"Redacted: {', '.join(parts)}." if parts else "Nothing needs redacting."


class Preview(Panel):
    def __init__(self, studio: Studio) -> None:
        super().__init__(padding=20, spacing=12)
        self._studio = studio
        self._groups: dict[str, tuple[int, list[Claim]]] = {}
        self._group = _LEAVING
        self.entities, self.observations = Tally("entities leave"), Tally("observations leave")
        self.relations, self.withheld = Tally("relations leave"), Tally("claims withheld", "warning")
        self.redactions = WrappingLabel(colour="accent")
        self.chips: dict[str, Chip] = {}
        self._exclusive = QButtonGroup(self)
        chip_row = QWidget()
        self._flow = FlowLayout(chip_row)
        self.explanation = WrappingLabel(role="small", colour="muted")
        self.table = TextTable("Claims", {"Entity": 170, "Claim": 0, "State": 200})
        self.table.followed.connect(self._follow)
        self._empty = EmptyState(
            "export",
            "Nothing would leave yet",
            "An export holds the claims that you have approved, at the visibility that you choose.",
            Button("Go to Review", lambda: studio.page_requested.emit("review")),
        )
        self._stack = QStackedWidget()
        self._stack.addWidget(self.table)
        self._stack.addWidget(self._empty)
        self.body.addWidget(Label("What leaves, and what stays", "heading"))
        self.body.addLayout(side_by_side(self.entities, self.observations, self.relations, self.withheld))
        for widget in (self.redactions, chip_row, self.explanation):
            self.body.addWidget(widget)
        self.body.addWidget(self._stack, 1)
        self.show_redactions("")

    def show_preview(self, preview: ExportPreview) -> None:
        report = preview.report
        self.entities.set_count(report.entities)
        self.observations.set_count(report.observations)
        self.relations.set_count(report.relations)
        self.withheld.set_count(sum(report.withheld.values()))
        groups = {_LEAVING: (report.entities + report.observations + report.relations, preview.leaving)}
        groups |= {reason: (count, preview.withheld[reason]) for reason, count in report.withheld.items()}
        if groups == self._groups:
            return
        if groups.keys() != self._groups.keys():
            self._build_chips(list(groups))
        self._groups = groups
        for group, (count, _) in groups.items():
            self.chips[group].set_count(count)
        self._show_group(self._group if self._group in groups else _LEAVING)

    def show_redactions(self, sentence: str) -> None:
        self.redactions.setText(sentence)
        self.redactions.setVisible(bool(sentence))

    def _build_chips(self, groups: list[str]) -> None:
        clear_layout(self._flow)
        self.chips = {g: Chip(_describe(g)[0], "good" if g == _LEAVING else "warning") for g in groups}
        for group, chip in self.chips.items():
            chip.clicked.connect(partial(self._show_group, group))
            self._exclusive.addButton(chip)
            self._flow.addWidget(chip)

    def _show_group(self, group: str, *_: object) -> None:
        self._group = group
        self.chips[group].setChecked(True)
        count, claims = self._groups[group]
        sample = f" Here are the first {number(len(claims))}." if count > len(claims) else ""
        self.explanation.setText(_describe(group)[1] + sample if count else "")
        self.table.set_rows([_build_row(claim) for claim in claims])
        two_badges = any(claim.ai_suggested for claim in claims)
        self.table.view.setColumnWidth(_STATE_COLUMN, 200 if two_badges else 112)
        self._stack.setCurrentWidget(self.table if count else self._empty)

    def _follow(self, row: int) -> None:
        self._studio.entity_requested.emit(_subject_of(self._groups[self._group][1][row])[0])


def _describe(group: str) -> tuple[str, str]:
    return _GROUPS.get(group, (group.replace("_", " ").capitalize(), "Withheld."))


def _subject_of(claim: Claim) -> tuple[str, str]:
    """The id and the name of the entity that a claim is about."""
    if isinstance(claim, Observation):
        return claim.entity, claim.entity_name
    if isinstance(claim, Relation):
        return claim.from_, claim.from_name
    return claim.id, claim.text


def _build_row(claim: Claim) -> tuple[Cell, ...]:
    if isinstance(claim, Entity):
        text = f"Entity of type {claim.type}"
    else:
        text = f"{claim.rel} → {claim.to_name}" if isinstance(claim, Relation) else claim.text
    return LinkText(_subject_of(claim)[1]), text, state_tags(claim.approval, claim.ai_suggested)
