"""The plan's steps as a list with ticks."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, Qt, Signal

from memstudio.core.model.consolidation import ConsolidationPlan, Step
from memstudio.core.model.sentences import counted
from memstudio.ui.plain_text import one_line, tooltip
from memstudio.ui.widgets.keyed_model import Index
from memstudio.ui.wording import dotted

_ROOT = QModelIndex()
_Role, _State = Qt.ItemDataRole, Qt.CheckState


class StepModel(QAbstractListModel):
    """The first row stands for all the steps."""

    ticked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.plan: ConsolidationPlan | None = None
        self.skipped: set[str] = set()
        """It outlives a plan, so that other options do not tick again what was unticked."""
        self._ids: set[str] = set()

    @property
    def skip(self) -> set[str]:
        return self.skipped & self._ids

    def set_plan(self, plan: ConsolidationPlan | None) -> None:
        self.beginResetModel()
        self.plan, self._ids = plan, {step.id for step in plan.steps} if plan else set()
        self.endResetModel()

    def follow(self, plan: ConsolidationPlan) -> None:
        """The same plan with other ticks."""
        self.plan = plan
        self._repaint()

    def step(self, row: int) -> Step | None:
        return self.plan.steps[row - 1] if self.plan and row > 0 else None

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self._ids) + 1 if self._ids and not parent.isValid() else 0

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsUserCheckable

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        step = self.step(index.row())
        if role == _Role.CheckStateRole:
            return self._state(step)
        if role == _Role.DisplayRole:
            return f"{one_line(step.title, 120)}\n{self._remark(step)}" if step else self._total()
        return tooltip(step.title) if step and role == _Role.ToolTipRole else None

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        if role != _Role.CheckStateRole:
            return False
        step = self.step(index.row())
        ids = {step.id} if step else self._ids
        self.skipped = self.skipped - ids if _State(value) == _State.Checked else self.skipped | ids
        self._repaint()
        self.ticked.emit()
        return True

    def _repaint(self) -> None:
        self.dataChanged.emit(self.index(0), self.index(self.rowCount() - 1))

    def _state(self, step: Step | None) -> Qt.CheckState:
        if step:
            return _State.Unchecked if step.id in self.skipped else _State.Checked
        left_out = len(self.skip)
        if 0 < left_out < len(self._ids):
            return _State.PartiallyChecked
        return _State.Unchecked if left_out else _State.Checked

    def _total(self) -> str:
        return f"Everything\n{len(self._ids) - len(self.skip):,} of {counted(len(self._ids), 'step')} ticked"

    def _remark(self, step: Step) -> str:
        assert self.plan
        what = {
            "prune": "Prune",
            "merge": f"Merge {len(step.members) + 1:,} entities",
            "fold": f"Fold {len(step.repeats) + 1:,} wordings",
        }[step.kind]
        if loss := self.plan.losses.get(step.id):
            effect = f"saves {counted(loss.tokens, 'token')}"
        else:
            effect = "left out" if step.id in self.plan.skipped else "stays, to connect an unticked one"
        return dotted(f"Pass {step.pass_number}" if step.pass_number else "", what, effect)
