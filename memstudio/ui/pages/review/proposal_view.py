"""A proposed edit or deletion: what would change, and what rests on it."""

from PySide6.QtWidgets import QVBoxLayout, QWidget

from memstudio.core.model.records import Proposal
from memstudio.core.model.sentences import counted
from memstudio.ui.plain_text import one_line
from memstudio.ui.widgets.diff import Diff
from memstudio.ui.widgets.labels import Heading, WrappingLabel
from memstudio.ui.wording import field_text, number

_TITLES = {"note": "Text", "rel": "Verb"}


class ProposalView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.diffs: list[tuple[Heading, Diff]] = []
        self.resting = Heading()
        self.resting.setContentsMargins(0, 6, 0, 0)
        self.dependents = WrappingLabel()
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(6)
        self._column.addWidget(self.resting)
        self._column.addWidget(self.dependents)

    def show_proposal(self, proposal: Proposal) -> None:
        changes = [(name, field_text(old), field_text(new)) for name, (old, new) in proposal.changes.items()]
        if proposal.kind == "deletion":
            changes = [("", proposal.target.text, "")]
        while len(self.diffs) < len(changes):
            self.diffs.append((Heading(), Diff()))
            for widget in self.diffs[-1]:
                self._column.insertWidget(self._column.indexOf(self.resting), widget)
        for (title, diff), (name, old, new) in zip(self.diffs, changes, strict=False):
            title.setText(_TITLES.get(name, name))
            diff.compare(old, new)
        for place, (title, diff) in enumerate(self.diffs):
            diff.setVisible(place < len(changes))
            title.setVisible(place < len(changes) and changes[place][0] not in ("", "note"))
        total, listed = (
            proposal.total_dependents,
            [f"•  {one_line(text, 120)}" for text in proposal.dependents],
        )
        rest = [f"and {number(total - len(listed))} more"] * (total > len(listed))
        verb = "rests" if total == 1 else "rest"
        self.resting.setText(f"{counted(total, 'claim')} {verb} on it")
        self.resting.setVisible(bool(total))
        self.dependents.setText("\n".join([*listed, *rest]))
        self.dependents.setVisible(bool(total))
        self._column.activate()
