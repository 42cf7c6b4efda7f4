"""What a fix would do, step by step."""

from collections.abc import Sequence

from PySide6.QtCore import Signal

from memstudio.core.model.health import Mending, Step
from memstudio.ui.widgets.evidence import Evidence
from memstudio.ui.widgets.impact import ImpactList
from memstudio.ui.widgets.labels import Heading, WrappingLabel
from memstudio.ui.widgets.panels import Panel, clear_layout
from memstudio.ui.wording import number

_SHOWN = 60


class PlanView(Panel):
    followed = Signal(str)
    """The id of a source's entity."""

    def __init__(self) -> None:
        super().__init__("card", padding=14, spacing=6)
        self.is_reviewable = True
        """False if it leaves out evidence, which must be seen before it is re-based."""

    def say(self, text: str, colour: str = "muted") -> None:
        clear_layout(self.body)
        self.body.addWidget(WrappingLabel(text, colour=colour))
        self.body.addStretch()

    def show_plan(self, plan: Mending) -> None:
        clear_layout(self.body)
        self.body.addWidget(WrappingLabel(plan.description, "strong"))
        self.is_reviewable = not any(step.evidence for step in plan.steps[_SHOWN:])
        if not self.is_reviewable:
            self._add("These are too many to read here. Re-base them one by one, or in Review.", "warning")
        for note in plan.notes:
            self._add(note, "warning")
        if plan.impact:
            impact = ImpactList("Walls")
            impact.show_impact(plan.impact)
            self.body.addWidget(impact)
        self._add_steps("Left alone", [Step(reason) for reason in plan.left], _SHOWN // 10)
        self._add_steps("Steps", plan.steps, _SHOWN)
        self.body.addStretch()

    def _add_steps(self, title: str, steps: Sequence[Step], shown: int) -> None:
        if steps:
            self.body.addSpacing(4)
            self.body.addWidget(Heading(title))
        for step in steps[:shown]:
            self._add(step.text)
            if step.evidence:
                evidence = Evidence(headed=False)
                evidence.followed.connect(self.followed)
                self.body.addWidget(evidence)
                evidence.show_citations(step.evidence)
        if len(steps) > shown:
            self._add(f"and {number(len(steps) - shown)} more", "muted")

    def _add(self, text: str, colour: str = "text") -> None:
        self.body.addWidget(WrappingLabel(text, colour=colour))
