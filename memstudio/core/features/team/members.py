"""Adding, changing and removing members, wherever the team's roster is kept."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from memstudio.core.features.compartments.api import Agents
from memstudio.core.features.team.model import Invitation
from memstudio.core.model import times
from memstudio.core.model.actors import is_agent, is_person, parse_actor
from memstudio.core.model.errors import InputError, RefusedError
from memstudio.core.model.filters import at_most, require_one_of
from memstudio.core.model.team import ROLES, Member, TeamLogEntry
from memstudio.core.store import database
from memstudio.core.store.store import Store
from memstudio.core.store.team.following import read_following
from memstudio.core.store.team.roster import Roster, RosterFile, Tenant

_DEFAULT_TENANT = "default"


def open_roster(store: Store) -> Roster:
    """Of a workspace that is a team's record, or of a server's copy of the database."""
    if following := read_following(store.path):
        if following.member:
            raise InputError(f"{store.path} is a member's copy of the team at {following.url}.")
        from memstudio.core.store.team.postgres import Database

        return Roster(Database(following.url, following.tenant_id))
    if not database.exists(store.path):
        raise InputError(f"There is no workspace at {store.path}. Import or link a memory first.")
    with store.read():  # so that nothing is put beside a file that is no workspace
        roster = Roster(RosterFile(store.path))
        if roster.tenant() is None:
            roster.create_tenant(Tenant(secrets.token_hex(16), _DEFAULT_TENANT, ""))
    return roster


class Members:
    """It asks for no role: the server has done that, and whoever can open the record is its admin."""

    def __init__(self, store: Store, roster: Roster) -> None:
        self._store, self._roster = store, roster

    def add(
        self, name: str, roles: Sequence[str], compartments: Sequence[str], expires: datetime | None
    ) -> Invitation:
        name = _member_name(name)
        if expires and times.from_datetime(expires) <= times.now():
            raise InputError("That time has passed, so the token would never work.")
        known = next((each for each in self._roster.members() if each.name == name), Member(name))
        member = replace(self._with_terms(known, roles or None, compartments or None), expires=expires)
        token = self._roster.add(member)
        self._note("added", member)
        tenant = self._roster.tenant()
        return Invitation(member, token, tenant.url if tenant else "")

    def change(self, name: str, roles: Sequence[str] | None, compartments: Sequence[str] | None) -> Member:
        member = self._with_terms(self._roster.member(_member_name(name)), roles, compartments)
        self._roster.change(member)
        self._note("changed", member)
        return member

    def remove(self, name: str) -> Member:
        name = name if is_person(name) or is_agent(name) else self._only_one_called(name)
        member = self._roster.member(name)
        self._require_another(member)
        self._roster.remove(member.name)
        self._roster.note(self._store.actor, "removed", member.name)
        return member

    def list(self) -> list[Member]:
        return self._roster.members()

    def log(self, limit: int) -> Sequence[TeamLogEntry]:
        return self._roster.log(at_most(limit) or 2**31)

    def _with_terms(
        self, member: Member, roles: Sequence[str] | None, compartments: Sequence[str] | None
    ) -> Member:
        if is_agent(member.name):
            if roles:
                raise InputError("An agent has no role: it proposes, and people decide.")
            if compartments is not None:
                Agents(self._store).set(member.name, compartments)
            return member
        changed = member
        if roles is not None:
            for role in roles:
                require_one_of("role", role, ROLES)
            changed = replace(changed, roles=tuple(role for role in ROLES if role in roles))
        if compartments is not None:
            with self._store.read() as view:
                walls = (view.boundaries.walls[view.boundaries.find(each)] for each in compartments)
                changed = replace(changed, compartments=tuple(dict.fromkeys(wall.id for wall in walls)))
        if not changed.roles:
            raise InputError(f"Give {member.name} at least one role: {', '.join(ROLES)}.")
        if changed.compartments and changed.may("admin"):
            raise InputError("An admin cannot be limited to compartments, since they could lift the limit.")
        if not changed.may("admin"):
            self._require_another(member)
        return changed

    def _require_another(self, member: Member) -> None:
        if self._store.known_by and member.name == self._store.actor:
            raise RefusedError("That would lock you out. Ask another admin, or do it on the server.", "role")

    def _only_one_called(self, name: str) -> str:
        found = [each.name for each in self.list() if each.name.partition(":")[2] == name]
        return found[0] if len(found) == 1 else _member_name(name)

    def _note(self, kind: str, member: Member) -> None:
        roles = f" as {', '.join(member.roles)}" * bool(member.roles)
        # By id: the log cannot be erased, and an auditor who reads it may be limited to other compartments.
        limit = f", limited to {', '.join(member.compartments)}" * bool(member.compartments)
        self._roster.note(self._store.actor, kind, member.name + roles + limit)


def _member_name(name: str) -> str:
    return parse_actor(name, "user")
