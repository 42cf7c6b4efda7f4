"""Where a claim came from, and what rests on a source."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from memstudio.core.model.differences import FieldChange
from memstudio.core.model.errors import InputError
from memstudio.core.model.timeline import When

StepKind = Literal[
    "source", "arrival", "evidence", "coauthor", "proposal", "edit", "decision", "removal", "export",
    "erasure",
]  # fmt: skip
BlastAction = Literal["remove", "restore", "quarantine", "spare"]


@dataclass(frozen=True)
class Brief:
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
class Step:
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
    claim: Brief
    steps: list[Step]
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
    claim: Brief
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

    @property
    def total(self) -> int:
        """Without those that are spared."""
        return sum(count for action, count in self.counts.items() if action != "spare")
