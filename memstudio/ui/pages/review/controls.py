"""Buttons that stand for the page's actions."""

from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QWidget

from memstudio.core.model.vocabulary import Approval
from memstudio.ui.actions import Actions
from memstudio.ui.pages.review.phrases import VERBS
from memstudio.ui.widgets.buttons import Button, Variant


def action_button(actions: Actions, name: str, title: str, key: str, variant: Variant = "normal") -> Button:
    return Button(title, partial(actions.trigger, f"review.{name}"), variant, key)


class DecisionButtons(QWidget):
    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self.verdicts: dict[Approval, Button] = {
            "approved": action_button(actions, "approve", "Approve", "A", "good"),
            "quarantined": action_button(actions, "quarantine", "Quarantine", "X", "danger"),
            "unreviewed": action_button(actions, "reopen", "Reopen", "R"),
        }
        self.edit = action_button(actions, "edit", "Edit", "E")
        self.skip = action_button(actions, "skip", "Skip", "Space")
        self._shown: object = None
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 4, 0, 0)
        row.setSpacing(8)
        for button in self.verdicts.values():
            row.addWidget(button, 3)
        row.addWidget(self.edit, 1)
        row.addWidget(self.skip, 1)

    def offer(self, state: Approval | None, several: str = "") -> None:
        """For claims in that state. `several` says how many, if it is not just the current one."""
        if (state, several) == self._shown:
            return
        self._shown = (state, several)
        for approval, button in self.verdicts.items():
            button.setText(f"{VERBS[approval]} {several}".strip())
            button.setVisible(approval != state)
        self.edit.setVisible(not several and state != "approved")
        self.skip.setVisible(not several and state == "unreviewed")
