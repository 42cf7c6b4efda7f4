"""What an auditor asks and is told: events, figures, lineage and blast radius."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from memstudio.core.features.snapshots.model import Difference, FieldChange
from memstudio.core.model.errors import InputError
from memstudio.core.model.filters import require_one_of
from memstudio.core.model.results import HistoryEntry
from memstudio.core.model.strings import quoted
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
        "dismiss",
    ),
    "edits": ("add", "edit", "retire", "mend", "merge", "move", "pin", "consolidate", "reinforce"),
    "boundaries": ("boundaries", "overlay"),
    "exports": ("export", "snapshot", "backup", "case"),
    "refusals": ("refusal",),
    "reversals": ("recovery", "undo", "redo", "restore", "revert"),
    "erasures": ("erase",),
    "settings": ("setting", "profile", "save"),
}
GROUP_OF = {kind: group for group, kinds in EVENT_GROUPS.items() for kind in kinds}
_LONGEST_DATE = len("2027-03-01")

StepKind = Literal[
    "source", "arrival", "evidence", "coauthor", "proposal", "edit", "decision", "removal", "export",
    "erasure", "read",
]  # fmt: skip
BlastAction = Literal["remove", "restore", "quarantine", "spare"]


@dataclass(frozen=True)
class RecordSummary:
    """Any record in a line, also one that is retired."""

    id: str
    kind: str
    text: str
    entity: str
    entity_name: str
    author: str
    approval: str | None
    status: str
    """One of "live", "retired", and "void" for a record whose creation was taken back."""


@dataclass(frozen=True)
class LineageStep:
    number: int
    kind: StepKind
    title: str
    claim: str
    """The id of the claim that it happened to: the traced one, or one that this rests on."""
    after: tuple[int, ...]
    """The steps that lead to it. Each has a lower number."""
    facts: dict[str, str] = field(default_factory=dict)
    changes: list[FieldChange] = field(default_factory=list)
    seq: int | None = None
    at: datetime | None = None
    actor: str | None = None


@dataclass(frozen=True)
class Lineage:
    claim: RecordSummary
    steps: list[LineageStep]
    claims: list["Lineage"] = field(default_factory=list)
    """Of an entity, the first of its observations and relations."""
    total_claims: int = 0


@dataclass(frozen=True, kw_only=True)
class Origin:
    """What is in doubt: give one of `source`, `imported` and `author`."""

    source: str | None = None
    """A claim's id, or an entity's name."""
    imported: int | str | None = None
    """An import's event number, or the name of an imported file."""
    author: str | None = None
    since: When | None = None
    until: When | None = None
    """These two narrow an author's writes, or a file's imports."""

    def __post_init__(self) -> None:
        if sum(each is not None for each in (self.source, self.imported, self.author)) != 1:
            raise InputError("Name one thing to start from: a source, an import or an author.")
        if self.source is not None and (self.since, self.until) != (None, None):
            raise InputError("A time span goes with an author or an import, not with a source.")


@dataclass(frozen=True)
class Affected:
    claim: RecordSummary
    action: BlastAction
    why: str
    depth: int
    """0 for what the origin wrote itself, 1 for what rests on that, and so on."""


@dataclass(frozen=True)
class BlastRadius:
    counts: dict[BlastAction, int]
    claims: list[Affected]
    """The first for each action. The counts are complete."""
    revision: str
    """Opaque. Hand it to `revert`, which then refuses if the radius has changed since."""
    memberships: int = 0
    """Those that an import made, and that reverting it takes back."""
    newest: int = 0
    """Opaque. Hand it to `revert` as `newer_than` to take in what the author has written since."""

    @property
    def total(self) -> int:
        """Without those that are spared."""
        return sum(count for action, count in self.counts.items() if action != "spare")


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
class Read:
    """One call that gave an agent claims."""

    at: datetime
    agent: str
    tool: str
    claims: list[str]
    """The ids of all that it gave."""
    seq: int
    """The newest event at the time."""


@dataclass(frozen=True)
class Reads:
    total: int
    reads: list[Read]
    """Newest first."""
    notes: list[str]
    """What the access log does not cover."""


@dataclass(frozen=True)
class Reader:
    """An agent that was given some of the claims in question."""

    agent: str
    reads: int
    first: datetime
    last: datetime
    tools: list[str]
    claims: list[str]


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
