"""What the window's lists are made of. Internal: a record's `key` means nothing outside its workspace."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memstudio.core.model.flow_results import AgentSummary
from memstudio.core.model.records import Claim
from memstudio.core.model.results import Dossier, ExportReport, Status
from memstudio.core.model.vocabulary import Approval, Visibility

Keys = NDArray[np.int64]
EndState = Approval | Literal["missing"]


@dataclass(frozen=True)
class Overview:
    status: Status
    agents: list[AgentSummary]
    next_undo: str | None
    next_redo: str | None
    is_read_only: bool
    """Its file or folder cannot be written."""


@dataclass(frozen=True)
class Facets:
    """The words in use, commonest first."""

    types: list[str]
    labels: list[str]
    verbs: list[str]
    authors: list[str]
    compartments: list[str]


@dataclass(frozen=True)
class QueueRow:
    """An entity, with a summary of its selected claims."""

    key: int
    id: str
    name: str
    type: str
    claims: int
    authors: list[str]
    newest: datetime
    flags: list[str]
    ai_suggested: bool
    kinds: list[str]
    cited: int
    """How many of the claims cite evidence."""
    lapses: datetime | None
    """When the first of its drafts expires."""


@dataclass(frozen=True)
class Card:
    key: int
    dossier: Dossier
    claims: list[Claim]
    """The first of the selected claims: the entity itself, its observations, the relations from it."""
    total: int
    ends: dict[str, EndState]
    """By id, the entities that the claims are about or lead to."""


@dataclass(frozen=True)
class EntityRow:
    key: int
    id: str
    name: str
    type: str
    labels: list[str]
    approval: Approval
    author: str
    tier: str
    trust: float
    visibility: Visibility
    updated: datetime
    observations: int
    relations: int
    ai_suggested: bool
    placeholder: bool
    compartments: list[str]
    gravity: float = 1.0


class ClaimLine(NamedTuple):
    """A claim in few enough words for lists of hundreds of thousands."""

    id: str
    kind: str
    entity_id: str
    entity: str
    text: str
    approval: Approval | None
    """None for a placeholder."""
    ai_suggested: bool


@dataclass(frozen=True)
class ExportOutline:
    """Every claim that an export would hold or withhold, each entity followed by what is said of it."""

    report: ExportReport
    leaving: Keys
    withheld: dict[str, Keys]
    """By reason."""
