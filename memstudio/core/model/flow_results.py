"""What the calls about compartments and flow return."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from memstudio.core.model.membership_rule import MembershipRule
from memstudio.core.model.strings import counted, first_few, quoted
from memstudio.core.model.vocabulary import Permeability

OUTSIDE = "outside"
"""In place of an agent: anyone in no compartment, which is also who an export is for."""

PUBLIC = "public"
"""In place of an agent: whoever reads a public export."""
EXAMPLES = 3

_STRANGERS = {OUTSIDE: "Anyone outside", PUBLIC: "A public export"}

LeakKind = Literal["names", "cites", "derives", "formation"]


def name_reader(reader: str) -> str:
    return _STRANGERS.get(reader, reader.removeprefix("agent:"))


@dataclass(frozen=True)
class CompartmentSummary:
    id: str
    name: str
    permeability: Permeability
    external: bool
    description: str
    members: int
    agents: list[str]
    active: bool
    """This person's new entities land in it."""
    rule: MembershipRule | None = None


@dataclass(frozen=True)
class AgentSummary:
    name: str
    compartments: list[str]
    last_wrote: datetime | None
    unreviewed: int
    approved: int
    quarantined: int


@dataclass(frozen=True)
class ReaderImpact:
    reader: str
    """`agent:NAME`, or "outside"."""
    gains: int
    loses: int
    gains_later: int
    """Entities that the walls would now let it read, but that are held back for another reason."""
    exposed: list[str]
    """The names of the first that it gains. If it gains no entity, the first claims."""
    claims_gained: int = 0
    claims_lost: int = 0
    """Entities, observations and relations together."""
    widens: bool = False
    """What it gains, now or later, was kept from it by more than a lack of review."""


@dataclass(frozen=True)
class Impact:
    """What a change of boundaries does. A connection counts if it opens, or closes, in either direction."""

    opened: int
    closed: int
    readers: list[ReaderImpact]
    released: int = 0
    """Claims that become approved or less guarded without a decision about each, as in a restore."""

    @property
    def widens(self) -> bool:
        return bool(self.opened or self.released or any(reader.widens for reader in self.readers))

    def sentences(self) -> list[tuple[str, bool]]:
        """Each with whether it tells of a widening."""
        lines = [
            (f"Data {verb} flowing along {counted(count, 'connection')}", verb == "starts")
            for verb, count in (("starts", self.opened), ("stops", self.closed))
            if count
        ]
        if self.released:
            lines.append((f"It approves, or makes more visible, {counted(self.released, 'claim')}", True))
        alike: dict[tuple[str, bool], list[str]] = {}
        for reader in self.readers:
            for effect in self._effects(reader):
                alike.setdefault(effect, []).append(name_reader(reader.reader))
        lines += self._lines(alike)
        gains = self.widens or any(reader.gains or reader.claims_gained for reader in self.readers)
        return lines if gains else [*lines, ("Nothing becomes newly visible", False)]

    def widens_as(self, agreed: "Impact | None") -> bool:
        """Whether it tells of the same widenings. What readers lose changes with each write of an agent."""
        if agreed is None:
            return False
        now, then = ([text for text, widens in each.sentences() if widens] for each in (self, agreed))
        return now == then

    def _lines(self, alike: dict[tuple[str, bool], list[str]]) -> list[tuple[str, bool]]:
        return [(f"{who} {words}", widens) for (words, widens), readers in alike.items() for who in readers]

    def _effects(self, reader: ReaderImpact) -> Iterator[tuple[str, bool]]:
        if count := reader.gains or reader.claims_gained:
            more = ", …" if count > len(reader.exposed) else ""
            what = counted(count, "entity" if reader.gains else "claim")
            yield f"gains {what}: {', '.join(reader.exposed)}{more}", reader.widens
        if reader.gains_later and reader.widens:
            yield f"gains {counted(reader.gains_later, 'entity')} if approved or released", True
        elif reader.widens and not count:
            yield "gains claims if they are approved or released", True
        if count := reader.loses or reader.claims_lost:
            yield f"can no longer read {counted(count, 'entity' if reader.loses else 'claim')}", False


@dataclass(frozen=True)
class ReaderExposure(ReaderImpact):
    """What it gains and loses is claims, and `exposed` has the words of the first that it gains."""

    names: list[str] = field(default_factory=list)
    """The entities whose name and fields it could not read before, and now can."""


@dataclass(frozen=True)
class ClaimImpact(Impact):
    """Of a change that moves claims and no wall, such as a merge. Its readers are `ReaderExposure`s."""

    def _lines(self, alike: dict[tuple[str, bool], list[str]]) -> list[tuple[str, bool]]:
        lines = []
        for (words, widens), readers in sorted(alike.items(), key=lambda each: not each[0][1]):
            names = [readers[0], *(n.lower() if n in _STRANGERS.values() else n for n in readers[1:])]
            lines.append(
                (f"{' and '.join(filter(None, [', '.join(names[:-1]), names[-1]]))} {words}", widens)
            )
        return lines

    def _effects(self, reader: ReaderImpact) -> Iterator[tuple[str, bool]]:
        names = reader.names if isinstance(reader, ReaderExposure) else []
        if names:
            yield f"can then read the name and fields of {first_few([*map(quoted, names)])}", reader.widens
        if claims := reader.gains - len(names):
            more = ", …" if claims > len(reader.exposed) else ""
            examples = ", ".join(map(quoted, reader.exposed))
            yield f"can then read {counted(claims, 'more claim')}: {examples}{more}", reader.widens
        if reader.gains_later:
            yield f"could read {counted(reader.gains_later, 'more claim')} after approval", reader.widens
        if reader.loses:
            yield f"can no longer read {counted(reader.loses, 'claim')}", False


@dataclass(frozen=True)
class Leak:
    kind: LeakKind
    claim: str
    """The id of the claim that leaks."""
    text: str
    entity: str
    """The name of the entity that the claim is on."""
    sealed: str
    """The name of the entity that it gives away, or links to."""
    blocked_by: tuple[str, ...]
    reason: str
    id: str = ""
    """The same for as long as that claim gives that entity away."""
    sealed_id: str = ""


@dataclass(frozen=True)
class Readership:
    reader: str
    """`agent:NAME`, or "outside"."""
    allowed: bool
    reason: str
    """Why not."""


@dataclass(frozen=True)
class Trace:
    """By name, along connections, hop by hop."""

    reaches: list[str]
    reads: list[str]


@dataclass(frozen=True)
class MatrixCell:
    allowed: bool
    """For open memories that lie in just these two compartments."""
    carrying: int
    blocked: int
    """Connections between their members along which data does, and does not, flow this way."""


@dataclass(frozen=True)
class FlowMatrix:
    names: list[str]
    """The compartments, then "outside"."""
    cells: list[list[MatrixCell]]
    """From the row to the column."""
