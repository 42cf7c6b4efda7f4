"""The queue's summaries: several selected cards, an empty queue, and the line of progress."""

from functools import partial

from PySide6.QtWidgets import QProgressBar, QWidget

from memstudio.core.model.strings import counted
from memstudio.core.model.vocabulary import ReviewState
from memstudio.ui.context import Context
from memstudio.ui.pages.review.controls import COMPACT, DecisionButtons, action_button, say
from memstudio.ui.pages.review.filters import QueueFilterBar
from memstudio.ui.pages.review.phrases import flagged_among
from memstudio.ui.pages.review.queue_loader import SelectionCounts
from memstudio.ui.rights import Right
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.labels import ElidingLabel, WrappingLabel
from memstudio.ui.widgets.layouts import hbox, vbox
from memstudio.ui.widgets.notices import EmptyState
from memstudio.ui.widgets.panels import Panel
from memstudio.ui.wording import number

_RIGHTS: dict[str, Right] = {"export": "export", "find": "import", "import": "import", "connect": "save"}
_NONE_IN_VIEW = {
    "flagged": (
        "Nothing is flagged",
        "Claims that hold a secret, instruct an agent or conflict with another would be listed here.",
    ),
    "approved": ("Nothing is approved yet", "Approved claims are listed here, and can be reopened."),
    "quarantined": ("Nothing is in quarantine", "Quarantined claims are listed here with their reasons."),
    "stale": (
        "No evidence is stale",
        "Claims whose source was edited, retired or quarantined would be listed here.",
    ),
    "recheck": (
        "Nothing needs another look",
        "Approved claims are listed here when the code that they speak of moves or changes.",
    ),
    "diary": ("No diary entries", "Notes on one sitting's work would be listed here, to be swept together."),
    "expired": (
        "No draft has expired",
        "Drafts that waited too long would be listed here, and can be revived.",
    ),
}


class SelectedCards(QWidget):
    """Several cards at once."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.count = WrappingLabel(role="strong")
        self.flagged = WrappingLabel(colour="warning")
        self.consequence = WrappingLabel(
            "Approving them also approves the unreviewed entities that they name, carries out proposed edits "
            "and deletions, and skips claims whose evidence is stale.",
            "small",
            "muted",
        )
        self.buttons = DecisionButtons(context.actions)
        self.panel = Panel("card", 10, 6)
        self.panel.set_highlighted(True)
        for widget in (self.flagged, self.consequence, self.buttons):
            self.panel.body.addWidget(widget)
        clear = action_button(context.actions, "cancel", "Clear the selection", "Esc", "quiet")
        clear.setStyleSheet(COMPACT)
        self.panel.body.insertLayout(0, hbox(None, (self.count, 1), clear))
        vbox(self, self.panel, margins=(0, 0, 8, 4))

    def sync(
        self, cards: int, selection_counts: SelectionCounts | None, state: ReviewState | None, saving: bool
    ) -> None:
        claims = counted(selection_counts.claims, "claim") if selection_counts else "claims"
        chosen = f"{claims} on {counted(cards, 'entity')}" if selection_counts else "Counting the claims…"
        say(self.count, "Saving…" if saving else chosen)
        say(self.flagged, flagged_among(selection_counts.flagged if selection_counts else 0))
        self.consequence.setVisible(state not in ("approved", None))
        self.buttons.offer(state, claims, blocked=state is None)
        self.buttons.setEnabled(selection_counts is not None and not saving and self._context.can_write())


class EmptyQueue(EmptyState):
    def __init__(self, context: Context, filters: QueueFilterBar) -> None:
        self._filters = filters
        self.steps = {
            "widen": Button("Clear the filters", filters.widen, "primary"),
            "pending": Button("Show waiting claims", partial(filters.choose_view, "unreviewed"), "primary"),
            "export": Button(
                "Export what is approved", lambda: context.page_requested.emit("datasets"), "primary"
            ),
            "find": Button("Find memories", lambda: context.actions.trigger("file.find")),
            "connect": Button("Connect an agent", lambda: context.actions.trigger("file.connect")),
            "import": Button("Import a memory file", lambda: context.actions.trigger("file.import")),
        }
        self._context = context
        super().__init__("tray", "", "", *self.steps.values())

    def sync(self, counts: dict[str, int]) -> None:
        approved, quarantined = counts.get("approved", 0), counts.get("quarantined", 0)
        decided = f"{counted(approved, 'claim')} approved and {number(quarantined)} quarantined."
        if self._filters.narrowed and self._filters.view == "unreviewed" and (approved or quarantined):
            title, purpose, steps = "All that match are reviewed", decided, ["widen"]
        elif self._filters.narrowed:
            title, purpose, steps = "No claims match", "Nothing here meets all of these filters.", ["widen"]
        elif self._filters.view in _NONE_IN_VIEW:
            (title, purpose), steps = _NONE_IN_VIEW[self._filters.view], ["pending"]
        elif approved or quarantined:
            title, purpose = "Everything is reviewed", decided
            steps = ["export", "import"] if approved else ["import"]
        else:
            title, steps = "Nothing to review", ["find", "connect", "import"]
            purpose = "What agents remember waits here until you approve or quarantine it."
        self.title.setText(title)
        self.purpose.setText(purpose)
        self.setAccessibleName(title)
        for name, button in self.steps.items():
            button.setVisible(
                name in steps and (name not in _RIGHTS or self._context.can_write(_RIGHTS[name]))
            )


class ProgressLine(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.label = ElidingLabel(role="small", colour="muted")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Claims reviewed")
        self._bar.setFixedHeight(4)
        vbox(self, self.label, self._bar, spacing=5, margins=(2, 0, 2, 0))

    def sync(self, counts: dict[str, int]) -> None:
        done = counts.get("approved", 0) + counts.get("quarantined", 0)
        total = done + counts.get("unreviewed", 0)
        self.label.setText(f"{number(done)} of {number(total)} reviewed" if total else "")
        self._bar.setMaximum(max(total, 1))
        self._bar.setValue(done)
