"""What an export would hold, what it would withhold and why, and what it would redact."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtWidgets import QButtonGroup, QSizePolicy, QStackedWidget, QWidget

from memstudio.core.features.exporting.model import REASONS, RULES, ClaimLine
from memstudio.core.features.exporting.preview import ExportOutline, RedactionList
from memstudio.core.model.graph import Problem, without_repeats
from memstudio.core.model.rows import Keys
from memstudio.core.model.strings import counted
from memstudio.ui.context import Context
from memstudio.ui.widgets.badges import state_tags
from memstudio.ui.widgets.buttons import Button, Chip
from memstudio.ui.widgets.flow_layout import FlowLayout
from memstudio.ui.widgets.forms import BigNumber, side_by_side
from memstudio.ui.widgets.keyed_model import NO_KEYS, KeyedModel
from memstudio.ui.widgets.labels import Label, WrappingLabel
from memstudio.ui.widgets.notices import EmptyState
from memstudio.ui.widgets.panels import Panel
from memstudio.ui.widgets.text_table import Cell, LinkText, TextTable

Row = Sequence[Cell]
_LEAVING, _REDACTED = "leaving", "redacted"
_LEAST_TABLE_HEIGHT = 180
_STATE_COLUMN = 2
_EXPLANATIONS = {
    _LEAVING: "These claims go into the export.",
    _REDACTED: "The export differs from the workspace in these places. The workspace stays as it is.",
    **{name: f"Each is withheld because {reason.words}." for name, reason in REASONS.items()},
}


class _RowsOnDemand(Sequence[Row]):
    def __init__(self, length: int, build: Callable[[int], Row]) -> None:
        self._places, self._build = range(length), build

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, place: Any) -> Any:
        return self._build(self._places[place])


class ClaimTable(TextTable):
    def __init__(self, context: Context) -> None:
        super().__init__("Claims", {"Entity": 170, "Claim": 0, "State": 200})
        self._context = context
        self.lines: KeyedModel[ClaimLine] = KeyedModel(
            context.tasks, lambda keys: context.lookups.export.claim_lines(keys), self
        )
        self.lines.dataChanged.connect(self._repaint)
        self.lines.failed.connect(context.tasks.failed)
        self.followed.connect(self._follow)

    def show_keys(self, keys: Keys) -> None:
        """It keeps its place and the chosen row."""
        is_same = np.array_equal(keys, self.lines.keys)
        self.lines.set_keys(keys)
        if not is_same:
            self.update_rows(_RowsOnDemand(len(keys), self._build_row), keys)

    def _build_row(self, place: int) -> Row:
        if (line := self.lines.row_at(place)) is None:
            return "", "", ""
        return (
            LinkText(line.entity),
            line.text,
            state_tags(line.approval, line.ai_suggested) if line.approval else "",
        )

    def _repaint(self) -> None:
        self.view.viewport().update()
        self._spell_out()

    def _follow(self, place: int) -> None:
        if line := self.lines.row_at(place):
            self._context.entity_requested.emit(line.entity_id)


class RedactionTable(TextTable):
    def __init__(self, context: Context) -> None:
        super().__init__("Redactions", {"Entity": 120, "Field": 110, "Rule": 120, "Before": 0, "After": 0})
        self._redactions = RedactionList([])
        self.followed.connect(lambda place: context.entity_requested.emit(self._redactions[place].entity_id))

    def show_redactions(self, redactions: RedactionList) -> None:
        self._redactions = redactions
        self.update_rows(_RowsOnDemand(len(redactions), self._build_row), np.arange(len(redactions)))

    def _build_row(self, place: int) -> Row:
        found = self._redactions[place]
        return (
            LinkText(found.entity),
            found.field,
            RULES[found.rule],
            found.before,
            found.after or "(left out)",
        )


def describe_redactions(counts: dict[str, int]) -> str:
    parts = [
        counted(count, RULES[rule]) + (" of something withheld" if rule == "citation" else "")
        for rule, count in counts.items()
    ]
    return f"Redacted: {', '.join(parts)}." if parts else "Nothing needs redacting."


class PreviewPanel(Panel):
    def __init__(self, context: Context) -> None:
        super().__init__(padding=20, spacing=12)
        self._groups: dict[str, Keys] = {_LEAVING: NO_KEYS}
        self._group = _LEAVING
        self._problems: list[Problem] = []
        self._has_unreviewed = False
        self.entities, self.observations = BigNumber("entities leave"), BigNumber("observations leave")
        self.relations, self.withheld = BigNumber("relations leave"), BigNumber("claims withheld", "warning")
        self.surprises, self.redactions = WrappingLabel(colour="warning"), WrappingLabel(colour="accent")
        self.chips = {
            _LEAVING: Chip("Leaving", "good"),
            _REDACTED: Chip("Redactions"),
            **{name: Chip(reason.title, "warning") for name, reason in REASONS.items()},
        }
        chip_row, exclusive = QWidget(), QButtonGroup(self)
        flow = FlowLayout(chip_row)
        for group, chip in self.chips.items():
            chip.clicked.connect(partial(self._show_group, group))
            exclusive.addButton(chip)
            flow.addWidget(chip)
            chip.hide()
        self.explanation = WrappingLabel(role="small", colour="muted")
        self.table, self.redaction_table = ClaimTable(context), RedactionTable(context)
        self._empty = EmptyState(
            "export",
            "Nothing would leave yet",
            "An export holds the claims that you have approved, and that its options let through.",
            Button("Go to Review", lambda: context.page_requested.emit("review")),
        )
        self._stack = QStackedWidget()
        # Its own hint is the tallest page's, which would make the whole tab scroll.
        self._stack.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self._stack.setMinimumHeight(_LEAST_TABLE_HEIGHT)
        for page in (self.table, self.redaction_table, self._empty):
            self._stack.addWidget(page)
        self.body.addWidget(Label("What leaves, and what stays", "heading"))
        self.body.addLayout(side_by_side(self.entities, self.observations, self.relations, self.withheld))
        for widget in (self.surprises, self.redactions, chip_row, self.explanation):
            self.body.addWidget(widget)
        self.body.addWidget(self._stack, 1)
        self.surprises.hide()
        self.redactions.hide()

    def show_outline(self, outline: ExportOutline | None, has_unreviewed: bool) -> None:
        """None when the choices make no export."""
        self._has_unreviewed = has_unreviewed
        report = outline.report if outline else None
        self.entities.set_count(report.entities if report else None)
        self.observations.set_count(report.observations if report else None)
        self.relations.set_count(report.relations if report else None)
        self.withheld.set_count(sum(report.withheld.values()) if report else None)
        self._problems = report.problems if report else []
        self._warn_of(self._problems)
        self._groups = {_LEAVING: outline.leaving, **outline.withheld} if outline else {_LEAVING: NO_KEYS}
        for group in (_LEAVING, *REASONS):
            self.chips[group].set_count(len(self._groups.get(group, ())))
            self.chips[group].setVisible(group in self._groups)
        self._show_group(self._group if self._group in (*self._groups, _REDACTED) else _LEAVING)

    def say_of_redactions(self, sentence: str) -> None:
        self.redactions.setText(sentence)
        self.redactions.setVisible(bool(sentence))

    def show_redactions(self, redactions: RedactionList) -> None:
        self.redaction_table.show_redactions(redactions)
        self._warn_of([*redactions.problems, *self._problems])
        self.chips[_REDACTED].set_count(len(redactions))
        self.chips[_REDACTED].setVisible(bool(redactions))
        if self._group == _REDACTED and not redactions:
            self._show_group(_LEAVING)

    def _warn_of(self, problems: list[Problem]) -> None:
        self.surprises.setText(" ".join(map(str, without_repeats(problems))))
        self.surprises.setVisible(bool(problems))

    def _show_group(self, group: str, *_: object) -> None:
        if group != self._group:
            self.table.view.scrollToTop()
        self._group = group
        self.chips[group].setChecked(True)
        if group == _REDACTED:
            self._stack.setCurrentWidget(self.redaction_table)
        else:
            self.table.show_keys(self._groups[group])
            is_all_approved = group == _LEAVING and not self._has_unreviewed
            self.table.view.setColumnHidden(_STATE_COLUMN, is_all_approved)
            self._stack.setCurrentWidget(self.table if len(self._groups[group]) else self._empty)
        self.explanation.setText("" if self._stack.currentWidget() is self._empty else _EXPLANATIONS[group])
