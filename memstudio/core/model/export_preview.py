"""What an export would keep back or alter, record by record."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from memstudio.core.model.results import ExportReport


class Reason(NamedTuple):
    title: str
    words: str
    """Why, of one claim."""


REASONS = {
    "unreviewed": Reason("Not reviewed", "nobody has approved it yet"),
    "quarantined": Reason("Quarantined", "a reviewer quarantined it"),
    "expired": Reason("Expired", "its time ran out"),
    "deletion_proposed": Reason("Deletion proposed", "this agent has asked to delete it"),
    "internal": Reason("Internal", "it is internal and this export is public"),
    "restricted": Reason("Restricted", "it is restricted"),
    "sealed": Reason("Sealed", "a wall or its own permeability keeps it from this reader"),
    "unknown": Reason("Unknown to it", "this agent is limited to what it knows"),
    "outside_compartments": Reason("Other compartments", "it is in none of the chosen compartments"),
    "without_labels": Reason("Other labels", "it has none of the chosen labels"),
    "entity_withheld": Reason("Entity withheld", "it touches an entity that stays here"),
}
RULES = {
    "email": "e-mail address",
    "home_path": "home path",
    "secret": "secret",
    "field": "field",
    "citation": "citation",
}


class Redaction(NamedTuple):
    id: str
    """Of the claim."""
    entity_id: str
    entity: str
    """The name of the entity that the claim is, or is about."""
    field: str
    rule: str
    """One of `RULES`."""
    before: str
    """In a long text, the match with a few words around it."""
    after: str
    """Empty if the field is left out."""


class Withheld(NamedTuple):
    id: str
    kind: str
    entity: str
    text: str
    reason: str
    """One of `REASONS`."""
    why: str


@dataclass(frozen=True)
class ExportPreview:
    """The report counts everything; a limit cuts only the two lists."""

    report: ExportReport
    withheld: list[Withheld]
    redactions: list[Redaction]
