"""The preview's two tables. Each makes only the rows on screen, so either can be of any length."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from memstudio.core.model.export_preview import RULES
from memstudio.core.model.screens import ClaimLine, Keys
from memstudio.core.workspace.export_previews import RedactionList
from memstudio.ui.studio import Studio
from memstudio.ui.widgets.badges import state_tags
from memstudio.ui.widgets.keyed_model import KeyedModel
from memstudio.ui.widgets.text_table import Cell, LinkText, TextTable

Row = Sequence[Cell]


class _RowsOnDemand(Sequence[Row]):
    def __init__(self, length: int, build: Callable[[int], Row]) -> None:
        self._places, self._build = range(length), build

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, place: Any) -> Any:
        return self._build(self._places[place])


class ClaimTable(TextTable):
    def __init__(self, studio: Studio) -> None:
        super().__init__("Claims", {"Entity": 170, "Claim": 0, "State": 200})
        self._studio = studio
        self.lines: KeyedModel[ClaimLine] = KeyedModel(
            studio.tasks, lambda keys: studio.lookups.claim_lines(keys), self
        )
        self.lines.dataChanged.connect(self._repaint)
        self.lines.failed.connect(studio.tasks.failed)
        self.followed.connect(self._follow)

    def show_keys(self, keys: Keys) -> None:
        """The same keys keep their place and the chosen row."""
        is_same = np.array_equal(keys, self.lines.keys)
        self.lines.set_keys(keys)
        if not is_same:
            self.set_rows(_RowsOnDemand(len(keys), self._build_row))
            self.view.scrollToTop()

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
            self._studio.entity_requested.emit(line.entity_id)


class RedactionTable(TextTable):
    def __init__(self, studio: Studio) -> None:
        super().__init__("Redactions", {"Entity": 120, "Field": 110, "Rule": 120, "Before": 0, "After": 0})
        self._redactions = RedactionList([])
        self.followed.connect(lambda place: studio.entity_requested.emit(self._redactions[place].entity_id))

    def show_redactions(self, redactions: RedactionList) -> None:
        self._redactions = redactions
        self.set_rows(_RowsOnDemand(len(redactions), self._build_row))

    def _build_row(self, place: int) -> Row:
        found = self._redactions[place]
        return (
            LinkText(found.entity),
            found.field,
            RULES[found.rule],
            found.before,
            found.after or "(left out)",
        )
