"""What the workspace's calls return."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from memstudio.core.model.flow_results import Impact
from memstudio.core.model.graph import Problem
from memstudio.core.model.records import Claim, Entity, Observation, Relation
from memstudio.core.model.status import Head as Head
from memstudio.core.model.status import Moment as Moment
from memstudio.core.model.status import Status as Status


@dataclass(frozen=True)
class Change:
    """What a write did. One that changed nothing has no event."""

    changed: int
    description: str
    seq: int | None = None
    id: str | None = None
    """The claim that an `add` made or found."""
    impact: Impact | None = None
    """What it opened and closed, if it moved a boundary."""
    flagged: int = 0
    """Claims flagged for a secret or hidden characters that an approval took in, or was told to leave out."""


@dataclass(frozen=True)
class ImportReport:
    """The counts are of the files' distinct records, whether or not the workspace had them.

    Each claim that was found is counted once: as added, updated, already decided or unchanged.
    """

    format: str
    entities: int
    observations: int
    relations: int
    placeholders: int
    added: int
    updated: int
    already_decided: int
    problems: list[Problem]
    seq: int | None = None
    impact: Impact | None = None
    """What each reader gains and loses. None if nothing changes, or no compartment or overlay exists."""
    flagged: int = 0
    """Claims flagged for a secret or hidden characters that the import approves."""

    @property
    def unchanged(self) -> int:
        found = self.entities + self.observations + self.relations
        return found - self.added - self.updated - self.already_decided


@dataclass(frozen=True)
class ExportReport:
    entities: int
    observations: int
    relations: int
    placeholders: int
    withheld: dict[str, int]
    """Claims left out, by reason."""
    redacted: dict[str, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    files: int = 0
    backup: Path | None = None
    """Where the files that `force` replaced were moved."""
    secrets: int = 0
    """Claims that leave with what seems to be a password, key or token. `problems` says so too."""


@dataclass(frozen=True)
class ReviewItem:
    claim: Claim
    suspicion: float
    """The estimated chance, 0 to 1, that a reviewer would quarantine it."""


@dataclass(frozen=True)
class ReviewList:
    total: int
    items: list[ReviewItem]


@dataclass(frozen=True)
class Verification:
    events: int
    head: Head
    faults: list[str]
    first_bad_event: int | None = None
    notes: list[str] = field(default_factory=list)
    """The erasures. They are no faults, but each changed words that earlier events wrote."""

    @property
    def ok(self) -> bool:
        return not self.faults


@dataclass(frozen=True)
class HistoryEntry:
    seq: int
    at: datetime
    actor: str
    kind: str
    description: str
    known_by: str = ""
    """How the actor was known: "token" for a team's token, or "login:NAME" for a name given under a login."""


@dataclass(frozen=True)
class Dossier:
    """An entity with what is said of it. The lists may be cut short; the totals are not."""

    entity: Entity
    observations: list[Observation]
    relations: list[Relation]
    """In both directions."""
    total_observations: int
    total_relations: int
    history: list[HistoryEntry]
    """Newest first."""


@dataclass(frozen=True)
class Recovery:
    """What recovering a workspace, or restoring a backup over it, has done."""

    description: str
    missing: int
    """How many events that had been saved are gone, at the least. A backup's own record is not counted."""
    head: Head
    kept: Path | None
    """The folder with the files that were replaced, if there were any."""

    def summary(self) -> str:
        return f"{self.description}." + (f" What it replaced is kept in {self.kept}." if self.kept else "")
