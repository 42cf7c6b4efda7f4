"""The history as an auditor reads it: which events, and what they add up to."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from memstudio.core.model.differences import Difference
from memstudio.core.model.errors import InputError
from memstudio.core.model.filters import require_one_of
from memstudio.core.model.results import HistoryEntry
from memstudio.core.model.texts import quoted
from memstudio.core.model.times import DAY, from_datetime, parse_time

When = int | str | datetime
"""An event's number, a date, or a time. Text is ISO 8601, and UTC unless it names a zone."""

EVENT_GROUPS = {
    "imports": ("import",),
    "proposals": ("propose", "associate"),
    "decisions": (
        "approve",
        "quarantine",
        "reopen",
        "revise",
        "rebase",
        "revive",
        "fail",
        "fold",
        "supersede",
        "coexist",
        "distinguish",
    ),
    "edits": ("add", "edit", "retire", "mend", "merge", "pin", "consolidate", "reinforce"),
    "boundaries": ("boundaries", "overlay"),
    "exports": ("export", "snapshot", "backup", "case"),
    "refusals": ("refusal",),
    "reversals": ("undo", "redo", "restore", "revert"),
    "erasures": ("erase",),
    "settings": ("setting", "profile", "save"),
}
GROUP_OF = {kind: group for group, kinds in EVENT_GROUPS.items() for kind in kinds}
_LONGEST_DATE = len("2027-03-01")


@dataclass(frozen=True, kw_only=True)
class EventFilter:
    """Events that meet every condition that is not None. Both ends of the span are included."""

    actor: str | None = None
    """`agent:NAME`, `user:NAME`, or a bare name for either."""
    kind: str | None = None
    """An event's kind, or a group of kinds such as "decisions"."""
    entity: str | None = None
    """The id or name of an entity, or any claim's id, also a retired one's."""
    since: When | None = None
    until: When | None = None

    def __post_init__(self) -> None:
        require_one_of("kind of event", self.kind, dict.fromkeys([*EVENT_GROUPS, *GROUP_OF]))


@dataclass(frozen=True)
class Log:
    total: int
    events: list[HistoryEntry]
    """Newest first."""


@dataclass(frozen=True)
class EventDetail:
    event: HistoryEntry
    hash: str
    facts: dict[str, str]
    """What else is known of it, in words: the tool, the file's hash, the reason, what took it back."""
    difference: Difference


@dataclass(frozen=True)
class Activity:
    start: datetime
    step: timedelta
    counts: dict[str, list[int]]
    """For each group of kinds that occurs, its events in each step."""


@dataclass(frozen=True)
class ReviewerFigures:
    """Decisions that were undone are left out."""

    reviewer: str
    approved: int
    quarantined: int
    reopened: int
    singly: int
    in_bulk: int
    """Claims decided together with others, in one event."""
    largest_batch: int


@dataclass(frozen=True)
class AgentFigures:
    agent: str
    approved: int
    quarantined: int
    unreviewed: int
    approval_rate: float | None
    """The approved share of its decided claims. None if none is decided."""


@dataclass(frozen=True)
class QueueFigures:
    """Ages count from when a claim arrived in the workspace."""

    waiting: int
    median_days: float | None
    oldest_days: float | None
    by_age: dict[str, int]


@dataclass(frozen=True)
class Figures:
    reviewers: list[ReviewerFigures]
    agents: list[AgentFigures]
    queue: QueueFigures


def event_number(when: When) -> int | None:
    if isinstance(when, str) and when.strip().isascii() and when.strip().isdigit():
        return int(when.strip()[:18])
    return when if isinstance(when, int) else None


def instant(when: When, *, is_end: bool) -> int:
    """A bare date lasts its whole day, so as an end it means the last instant of it."""
    if isinstance(when, datetime):
        return from_datetime(when)
    if (micros := parse_time(str(when))) is None:
        raise InputError(
            f"{quoted(str(when))} is neither an event's number nor a time. Write it like 120, 2027-03-01 or "
            "2027-03-01T09:00:00Z."
        )
    return micros + DAY - 1 if is_end and len(str(when).strip()) <= _LONGEST_DATE else micros
