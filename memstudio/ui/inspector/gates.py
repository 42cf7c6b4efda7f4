"""Marking a Gate failed, and saying what fell with it."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from memstudio.core.model.filters import EntityFilter
from memstudio.core.model.records import Claim
from memstudio.core.model.results import Change
from memstudio.core.model.sentences import counted
from memstudio.core.model.texts import first_few
from memstudio.ui.plain_text import one_line
from memstudio.ui.studio import Studio

_NAMES_SHOWN = 3


def fail_gate(owner: QWidget, studio: Studio, gate: Claim, on_error: Callable[[Exception], None]) -> None:
    workspace = studio.workspace

    def quarantined() -> dict[str, str]:
        return {each.id: each.name for each in workspace.entities.list(EntityFilter(approval="quarantined"))}

    def fail() -> Change:
        before = quarantined()
        change = workspace.review.fail_gate(gate.id)
        fallen = [one_line(name, 40) for entity, name in quarantined().items() if entity not in before]
        names = first_few(fallen, _NAMES_SHOWN)
        sentence = f"The Gate failed and quarantined {counted(len(fallen), 'entity')}" + (
            names and f": {names}"
        )
        return replace(change, description=sentence)

    studio.write(owner, fail, on_error=on_error)
