"""Claims as callers see them: every field of the standard's entity, observation and relation."""

from datetime import datetime
from typing import Any, ClassVar, Literal, cast

from pydantic import BaseModel, ConfigDict, Field, JsonValue, SerializeAsAny, ValidationError

from memstudio.core.model.evidence import Citation
from memstudio.core.model.traits import Share, trait_of
from memstudio.core.model.vocabulary import (
    DEFAULT_VISIBILITY,
    Approval,
    Kind,
    Permeability,
    Visibility,
)

Tier = Literal["T0", "T1", "T2", "T3", "T4", "T5", "T6", "T7", "T8", "T9"]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, populate_by_name=True, serialize_by_alias=True, defer_build=True)


class Source(_Model):
    """Where a claim was found. Keys beyond the standard's are kept."""

    model_config = ConfigDict(extra="allow")

    uri: str | None = None
    commit: str | None = None
    path: str | None = None
    line: int | None = None


class Temporal(_Model):
    """When a relation holds, as ISO 8601 text."""

    model_config = ConfigDict(extra="allow")

    since: str | None = None
    until: str | None = None


class Provenance(_Model):
    created_utc: datetime
    updated_utc: datetime
    author: str
    approval: Approval


class ClaimBody(_Model):
    """The optional content of a claim. A stored body is the JSON of the fields that were given."""

    source: Source = Field(default_factory=Source)
    extra: dict[str, JsonValue] = Field(default_factory=dict)
    """Fields that a file held and the standard does not know."""


class EntityBody(ClaimBody):
    summary: str = ""
    labels: list[str] = Field(default_factory=list)
    aliases: list[str] = Field(default_factory=list)
    """Other names that find it, unless an entity has one of them as its own."""
    merged_ids: list[str] = Field(default_factory=list)
    """The ids of the entities that were merged into it, which find it too."""
    tier: Tier = "T0"
    trust: Share = 0.10
    emb: dict[str, JsonValue] | None = None
    branch: Literal["signals", "axes", "dimensions", "subfactors"] = "signals"
    """The array of a KG-Lite dataset that it travels in."""


class RelationBody(ClaimBody):
    weight: Share | None = None
    temporal: Temporal | None = None
    notes: str = ""


BODIES: dict[str, type[ClaimBody]] = {
    "entity": EntityBody,
    "observation": ClaimBody,
    "relation": RelationBody,
    "edit": ClaimBody,
    "deletion": ClaimBody,
}


class Claim(ClaimBody):
    """What entities, observations and relations share: each is reviewed on its own."""

    kind: ClassVar[Kind]

    id: str
    provenance: Provenance
    visibility: Visibility | None = None
    """None follows its entities. Whatever is set, a claim is never more visible than they are."""
    expires_utc: datetime | None = None
    inference: bool = False
    """An agent made it. The mark stays after approval."""
    reason: str = ""
    """What the reviewer gave as the reason for the current decision."""
    coauthors: tuple[str, ...] = ()
    """Other agents that made the same claim."""
    evidence: tuple[Citation, ...] = ()
    lapses_utc: datetime | None = None
    """When this draft expires, if nobody has reviewed it by then."""
    flags: tuple[str, ...] = ()
    flag_reasons: dict[str, str] = Field(default_factory=dict)
    """For each flag, why this claim has it, in words."""
    revision: int = 0
    """Changes with the content. A write that is handed this claim is refused if it has moved on."""
    surroundings: int = 0
    """Likewise for what was read with it: its entities, its evidence, what rests on it. Both are opaque."""

    @property
    def approval(self) -> Approval:
        return self.provenance.approval

    @property
    def confidence(self) -> float | None:
        """Its author's own estimate, which earns it nothing."""
        return cast(float | None, trait_of(self.extra, "confidence"))

    @property
    def ai_suggested(self) -> bool:
        return self.inference and self.approval != "approved"

    @property
    def text(self) -> str:
        """The claim in one line."""
        raise NotImplementedError


class Entity(Claim, EntityBody):
    kind: ClassVar[Kind] = "entity"

    visibility: Visibility = DEFAULT_VISIBILITY
    name: str
    type: str
    """As written; `standard_type` is its equivalent in the standard."""
    standard_type: str
    compartments: tuple[str, ...] = ()
    permeability: Permeability = "open"
    placeholder: bool = False
    """Only the missing end of a relation: nobody has claimed that it exists."""

    @property
    def salience(self) -> float | None:
        return cast(float | None, trait_of(self.extra, "salience"))

    @property
    def modality(self) -> str | None:
        return cast(str | None, trait_of(self.extra, "modality"))

    @property
    def text(self) -> str:
        return self.name


class Observation(Claim):
    kind: ClassVar[Kind] = "observation"

    entity: str
    entity_name: str
    note: str

    @property
    def text(self) -> str:
        return self.note


class Relation(Claim, RelationBody):
    kind: ClassVar[Kind] = "relation"

    from_: str = Field(alias="from")
    from_name: str
    to: str
    to_name: str
    rel: str
    """As written; `standard_rel` is its equivalent in the standard."""
    standard_rel: str
    permeability: Permeability = "open"
    """Seen from its `from` end: outward lets data flow from there to its `to` end."""

    @property
    def valence(self) -> float | None:
        return cast(float | None, trait_of(self.extra, "valence"))

    @property
    def strength(self) -> float | None:
        return cast(float | None, trait_of(self.extra, "strength"))

    @property
    def text(self) -> str:
        return f"{self.from_name} → {self.rel} → {self.to_name}"


class Proposal(Claim):
    """An agent's request to change or delete a claim. Approving it carries it out."""

    entity: str
    entity_name: str
    target: SerializeAsAny[Claim]
    changes: dict[str, tuple[JsonValue, JsonValue]] = Field(default_factory=dict)
    """For an edit, each field's present and proposed value."""
    dependents: tuple[str, ...] = ()
    """The first of the claims that rest on the target: those about it, and those that cite it."""
    total_dependents: int = 0


class ProposedEdit(Proposal):
    kind: ClassVar[Kind] = "edit"

    @property
    def text(self) -> str:
        changes = "; ".join(f"{name} to “{new}”" for name, (_, new) in self.changes.items())
        return f"Change “{self.target.text}”: {changes or 'nothing'}"


class ProposedDeletion(Proposal):
    kind: ClassVar[Kind] = "deletion"

    @property
    def text(self) -> str:
        return f"Delete “{self.target.text}”"


def describe_faults(error: ValidationError) -> str:
    """Pydantic's faults as one line, each with the field that it is in."""
    return "; ".join(_describe_fault(fault["loc"], fault["msg"]) for fault in error.errors())


def _describe_fault(place: tuple[Any, ...], message: str) -> str:
    return f"{'.'.join(map(str, place))}: {message[:1].lower()}{message[1:]}" if place else message
