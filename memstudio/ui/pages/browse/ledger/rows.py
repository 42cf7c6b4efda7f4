"""The ledger as it is read, and as its tables show it."""

from dataclasses import dataclass

from memstudio.core.model.ledger import LedgerEntry, PinSuggestion
from memstudio.core.model.sentences import counted
from memstudio.core.workspace import Workspace
from memstudio.ui.widgets.badges import APPROVAL_TAGS, Tag
from memstudio.ui.widgets.text_table import Cell, LinkText
from memstudio.ui.wording import expiry, number

ENTRY_COLUMNS = {
    "Category": 100,
    "Entry": 0,
    "Importance": 92,
    "Triggers": 170,
    "Entity": 130,
    "Approval": 108,
    "Expiry": 140,
}
SUGGESTION_COLUMNS = {"Key": 52, "Sounds like": 104, "Observation": 0, "Entity": 180}
KEYED_SUGGESTIONS = 9


@dataclass(frozen=True)
class Trial:
    entries: list[LedgerEntry]
    fired: list[LedgerEntry] | None
    """None if no context was tried."""

    @property
    def shown(self) -> list[LedgerEntry]:
        return self.entries if self.fired is None else self.fired

    @property
    def verdict(self) -> str:
        entries = counted(len(self.entries), "entry")
        if self.fired is None:
            return entries
        if not self.fired:
            return f"None of {entries} fires. Triggers match whole words."
        words = dict.fromkeys(f"“{word}”" for entry in self.fired for word in entry.triggered_by)
        return f"{number(len(self.fired))} of {entries} fired, on {', '.join(words)}"


def try_context(workspace: Workspace, context: str) -> Trial:
    return Trial(workspace.ledger.list(), workspace.ledger.triggered(context) if context.strip() else None)


def entry_row(entry: LedgerEntry) -> tuple[Cell, ...]:
    fired = [Tag(f"✓ {word}", "good") for word in entry.triggered_by]
    words = [*entry.triggers, *(each.name for each in entry.trigger_entities)] or [entry.entity.name]
    return (
        [Tag(entry.category.capitalize(), "danger" if entry.category in ("secret", "threat") else "accent")],
        entry.text,
        f"{entry.importance:.2f}",
        fired + [Tag(word) for word in words if word not in entry.triggered_by],
        LinkText(entry.entity.name),
        [APPROVAL_TAGS[entry.approval]],
        expiry(entry.expires) if entry.expires else "",
    )


def suggestion_row(place: int, suggestion: PinSuggestion) -> tuple[Cell, ...]:
    key = [Tag(str(place + 1))] if place < KEYED_SUGGESTIONS else []
    return (
        key,
        [Tag(suggestion.category.capitalize(), "accent")],
        suggestion.text,
        LinkText(suggestion.entity.name),
    )
