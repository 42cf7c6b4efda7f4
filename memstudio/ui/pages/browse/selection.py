"""What is done to the selected entities, and its bar of buttons. Each action is one event and one undo."""

from collections.abc import Callable
from functools import partial

import numpy as np

from memstudio.core.features.claims.model import EntityRow
from memstudio.core.model.errors import InputError
from memstudio.core.model.filters import ClaimFilter, EntityFilter
from memstudio.core.model.records import Claim, Entity
from memstudio.core.model.results import Change
from memstudio.core.model.rows import Keys
from memstudio.core.model.strings import counted
from memstudio.ui.actions import Actions
from memstudio.ui.context import Context
from memstudio.ui.dialogs.merging import MergeDialog
from memstudio.ui.inspector.commands import copy, reinforce
from memstudio.ui.inspector.editors import ClaimEditor, NewRelation
from memstudio.ui.inspector.form_dialog import ReasonDialog
from memstudio.ui.inspector.panel import Inspector
from memstudio.ui.pages.browse.bulk_editor import BulkEditor
from memstudio.ui.pages.browse.menus import open_more_menu
from memstudio.ui.pages.browse.table import EntityTable
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.labels import ElidingLabel
from memstudio.ui.widgets.layouts import hbox
from memstudio.ui.widgets.notices import Banner
from memstudio.ui.widgets.panels import Panel
from memstudio.ui.wording import dotted, number

_MOST_TO_MERGE = 20
"""As many as a person can compare side by side."""


class SelectionActions:
    def __init__(self, context: Context, table: EntityTable, inspector: Inspector, banner: Banner) -> None:
        self._context, self._table, self._inspector, self._banner = context, table, inspector, banner
        self._review = context.present.review

    def __len__(self) -> int:
        return self._table.selected_count()

    def ids(self) -> Callable[[], list[str]]:
        """The selection as it is now, as a function that gives its ids inside a task."""
        keys, lookups = self._table.selected_keys(), self._context.seen_lookups
        return lambda: lookups.table.ids_of(keys.tolist())

    def can_become(self, approval: str) -> bool:
        row = self._only_row()
        return bool(self) if row is None else not row.placeholder and row.approval != approval

    def approve(self) -> None:
        claims, several = self._claims(), len(self) > 1
        self._write(lambda: self._review.approve(claims(), except_flagged=several))

    def approve_with_claims(self) -> None:
        ids = self.ids()
        self._write(lambda: self._review.approve(ClaimFilter(entities=tuple(ids())), except_flagged=True))

    def quarantine(self) -> None:
        claims, row = self._claims(), self._only_row()
        what = row.name if row else counted(len(self), "entity")
        ReasonDialog(
            self._table, self._context, what, lambda reason: self._review.quarantine(claims(), reason=reason)
        ).open()

    def reopen(self) -> None:
        claims = self._claims()
        self._write(lambda: self._review.reopen(claims()))

    def retire(self) -> None:
        shown, ids = self._shown(), self.ids()
        self._write(lambda: self._context.workspace.claims.delete(shown or ids()))

    def edit(self) -> None:
        def start(claim: Claim) -> None:
            ClaimEditor(self._table, self._context, claim).open()

        row = self._table.current_row()
        if len(self) > 1:
            BulkEditor(self._table, self._context, self._table.selected_keys()).open()
        elif shown := self._shown():
            start(shown)
        elif row:
            read = partial(self._context.workspace.claims.get, row.id)
            self._context.tasks.read(self._table, read, start, self._banner.show_error, channel="edit")

    def link(self) -> None:
        """With two selected, it leads from the one that was selected first."""
        table = self._table
        places = np.flatnonzero(table.selected).tolist() if len(self) == 2 else [table.position]
        rows = map(table.rows.row_at, sorted(places, key=lambda place: place == table.position))
        NewRelation(table, self._context, [(row.id, row.name) for row in rows if row]).open()

    def can_merge(self) -> bool:
        return 2 <= len(self) <= _MOST_TO_MERGE

    def merge(self) -> None:
        """It offers to keep the one that is approved and has the most claims."""
        keys, lookups = self._table.selected_keys().tolist(), self._context.lookups

        def rank(row: EntityRow) -> tuple[bool, bool, int]:
            return row.placeholder, row.approval != "approved", -row.observations - row.relations

        def read() -> list[str]:
            return [row.id for row in sorted(lookups.table.entity_rows(keys).values(), key=rank)]

        def start(ids: list[str]) -> None:
            MergeDialog(self._table, self._context, ids).open()

        self._context.tasks.read(self._table, read, start, self._banner.show_error, channel="merge")

    def associate(self) -> None:
        ids = self.ids()
        self._write(lambda: self._context.workspace.relations.associate(ids()))

    def reinforce(self) -> None:
        fault = "A placeholder has no gravity to reinforce. Describe it first."
        ids = partial(self._described_ids, self._table.selected_keys(), fault)
        self._banner.hide()
        reinforce(self._context, self._table, ids, self._banner.show_error)

    def copy_name(self) -> None:
        if row := self._table.current_row():
            copy(self._context, row.name, "the name")

    def copy_ids(self) -> None:
        def deliver(ids: list[str]) -> None:
            copy(self._context, "\n".join(ids), counted(len(ids), "id"))

        self._context.tasks.read(self._table, self.ids(), deliver, self._banner.show_error)

    def _only_row(self) -> EntityRow | None:
        return self._table.rows.row_at(int(self._table.selected.argmax())) if len(self) == 1 else None

    def _shown(self) -> Entity | None:
        """The one selected entity as the inspector shows it, so that a write notices if it has changed."""
        row, dossier = self._only_row(), self._inspector.dossier
        is_shown = row and dossier and dossier.entity.id == row.id and self._inspector.isVisible()
        return dossier.entity if dossier and is_shown else None

    def _claims(self) -> Callable[[], Entity | list[str]]:
        shown, keys = self._shown(), self._table.selected_keys()
        fault = "A placeholder is not a claim, so there is nothing to decide. Describe it first."
        return lambda: shown or self._described_ids(keys, fault)

    def _described_ids(self, keys: Keys, fault: str) -> list[str]:
        lookups = self._context.lookups
        described = keys[np.isin(keys, lookups.table.entity_keys(EntityFilter(), "created", False))]
        if not len(described):
            raise InputError(fault)
        return lookups.table.ids_of(described.tolist())

    def _write(self, change: Callable[[], Change]) -> None:
        self._banner.hide()
        self._context.write(self._table, change, on_error=self._banner.show_error)


class SelectionBar(Panel):
    def __init__(self, actions: Actions, selection: SelectionActions) -> None:
        super().__init__("card", padding=6)
        self.count = ElidingLabel("", "strong")
        self._link = Button("Link", selection.link, "quiet", "L")
        self._more: Button = Button("More  ▾", lambda: open_more_menu(actions, self._more), "quiet")
        self._more.setAccessibleName("More to do with the selection")
        self.editing_buttons = (
            Button("Edit", selection.edit, "quiet", "E"),
            Button("Approve", selection.approve, "quiet", "A"),
            Button("Quarantine", selection.quarantine, "quiet", "X"),
        )
        row = hbox(
            None,
            (self.count, 1),
            self._more,
            self._link,
            *self.editing_buttons,
            spacing=2,
            margins=(8, 0, 0, 0),
        )
        self.body.addLayout(row)
        self.hide()

    def show_count(self, count: int, *, more_match: bool, can_edit: bool) -> None:
        self.count.setText(dotted(f"{number(count)} selected", "more match" * more_match))
        self.setVisible(count > 1)
        self._link.setVisible(count == 2 and can_edit)
