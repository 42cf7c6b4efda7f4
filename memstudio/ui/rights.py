"""What a team's roles let the window offer. The server has the last word, by an edit's rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, cast

from memstudio.core.model.errors import RoleError

if TYPE_CHECKING:
    from memstudio.core.model.team import Member, Role

Right = Literal[
    "save",  # filters, queries and reinforcement, which any member may
    "decide",
    "reshape",  # merging, consolidating and reverting
    "walls",  # compartments, agents and what they know
    "import",
    "export",
    "restore",  # a snapshot
    "case",
    "reads",  # the access log
    "admin",
    "members",  # seeing them, and the team's log
    "record",  # what only works on a file that is its own record
]
_ROLES: "dict[Right, tuple[Role, ...]]" = {
    "decide": ("reviewer",),
    "reshape": ("curator",),
    "walls": ("curator",),
    "import": ("maintainer",),
    "export": ("maintainer",),
    "restore": ("maintainer", "reviewer"),
    "case": ("auditor",),
    "reads": ("auditor",),
    "admin": ("admin",),
    "members": ("auditor",),
}
_WITHOUT_THE_SERVER: tuple[Right, ...] = ("members", "reads", "record")

# By right, and then by what the ids begin with.
_ACTIONS: dict[Right, dict[str, str]] = {
    "save": {
        "edit": "undo redo",
        "review": "save_filter batches.save batches.delete",
        "browse": "reinforce query.save query.delete",
    },
    "decide": {
        "review": "approve quarantine reopen replace fix edit rebase revive approve_card quarantine_card "
        "reopen_card merge.dismiss",
        "review.duplicates": "keep approve quarantine leave_out",
        "review.contradictions": "left right both",
        "review.batches": "approve approve_all quarantine quarantine_all",
        "browse": "new edit link observe approve approve_all quarantine reopen rebase fail associate retire",
        "health": "fix fix_all",
        "browse.ledger": "add edit unpin retire pin",
        "map": "associate quarantine reword",
    },
    "reshape": {
        "edit": "consolidate",
        "review": "merge.apply",
        "browse": "merge",
        "audit": "blast.apply",
    },
    "walls": {
        "browse": "enclose add_to remove_from",
        "map": "new suggest add remove open osmotic_inward osmotic_outward closed rename external assign "
        "rule delete dismiss dismiss_name move_inside apply discard",
    },
    "import": {"file": "import import_dataset find link link_folder"},
    "export": {"file": "export", "datasets": "export", "snapshots": "take label backup"},
    "restore": {"snapshots": "restore"},
    "case": {"timeline": "case", "audit": "trace.case"},
    "reads": {"audit": "show_reads reads.agent reads.claim"},
    "admin": {"snapshots": "schedule", "audit": "trace.erase", "team": "person agent change token remove"},
    "members": {"view": "team", "team": "denials"},
    "record": {"file": "restore"},
}
RIGHT_OF: dict[str, Right] = {
    f"{start}.{name}": right
    for right, groups in _ACTIONS.items()
    for start, names in groups.items()
    for name in names.split()
}
"""By an action's id. One that is not here changes nothing that a team shares."""


@dataclass(frozen=True)
class Rights:
    is_shared: bool = False
    """The workspace is a team's: the server's own, or a copy."""
    member: "Member | None" = None
    """None for someone alone, and on the server's own workspace."""
    is_cut_off: bool = False
    """The team's record cannot be reached, or will not have this copy."""

    def has(self, right: Right) -> bool:
        return not self._lacking(right)

    def allows(self, right: Right) -> bool:
        """At this moment."""
        return not self.refusal(right)

    def refusal(self, right: Right) -> str:
        """Words that follow the name of what was tried. Empty if it is allowed."""
        is_stopped = self.is_cut_off and right not in _WITHOUT_THE_SERVER
        return self._lacking(right) or "has to wait until this copy is in step with the team" * is_stopped

    def error(self, right: Right, doing: str) -> RoleError | None:
        """The refusal as the server would raise it. None if it is allowed."""
        if not (refusal := self.refusal(right)):
            return None
        return RoleError(f"{doing} {refusal}.", self._missing(right)[:1])

    def outdates(self, error: RoleError) -> bool:
        """Whether the member now has what it asked for."""
        if (member := self.member) is None or self.is_cut_off or (error.unlimited and member.compartments):
            return False
        return any(member.may(cast("Role", role)) for role in error.roles)

    def _missing(self, right: Right) -> "list[Role]":
        return [role for role in _ROLES.get(right, ()) if self.member and not self.member.may(role)]

    def _lacking(self, right: Right) -> str:
        if (member := self.member) is None:
            return "is for a team" * (right == "members" and not self.is_shared)
        if right == "record":
            return "is for the team's server, and this is a copy"
        if missing := self._missing(right):
            return f"needs the role {' and '.join(missing)}"
        is_limited = right == "walls" and bool(member.compartments)
        return "is not for a member who is limited to compartments" * is_limited
