"""Who a read is made for, when it is not a curator, who sees everything."""

from dataclasses import dataclass

from memstudio.core.model.graph import Entry
from memstudio.core.model.vocabulary import DEFAULT_VISIBILITY, VISIBILITIES, Visibility


@dataclass(frozen=True)
class Audience:
    visibility: Visibility = DEFAULT_VISIBILITY
    """The most guarded level that it may read."""
    include_unreviewed: bool = False
    agent: str | None = None
    """Reads from inside this agent's compartments, and of the unreviewed only its own. Else from outside."""

    @property
    def visibilities(self) -> tuple[Visibility, ...]:
        levels = VISIBILITIES[: VISIBILITIES.index(self.visibility) + 1]
        return tuple(level for level in levels if not (self.agent and level == "restricted"))


def most_guarded(*levels: str | None) -> str:
    """The least visible of the levels that are set."""
    return next((level for level in reversed(VISIBILITIES) if level in levels), DEFAULT_VISIBILITY)


def with_guards_of(kept: Entry, repeat: Entry) -> Entry:
    """A repeated claim is stored once, and the repeat's restriction or quarantine must not go with it."""
    visibility = most_guarded(kept.visibility, repeat.visibility) if repeat.visibility else kept.visibility
    approval = "quarantined" if repeat.approval == "quarantined" else kept.approval
    return kept._replace(visibility=visibility, approval=approval)
