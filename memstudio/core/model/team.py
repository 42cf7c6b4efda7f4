"""A team's members and their roles, and how the actor of an event was known."""

import getpass
import ipaddress
import os
import re
import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, Literal, Self, get_args
from urllib.parse import SplitResult, urlsplit

from memstudio.core.model import times
from memstudio.core.model.errors import InputError, RefusedError, RoleError, StorageError

Role = Literal["auditor", "reviewer", "curator", "maintainer", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
BY_TOKEN = "token"

_TOKEN = re.compile(r"mst_([0-9a-f]{32})_[0-9a-f]{48}")
_ALSO_HELD_BY: dict[Role, tuple[Role, ...]] = {"reviewer": ("curator",)}


class TokenError(RefusedError):
    """The token is wrong, expired or revoked."""

    def __init__(self, message: str, code: str = "token") -> None:
        super().__init__(message, code)


class OfflineError(StorageError):
    """The team's server or its database cannot be reached. A copy can still be read."""


class UnconfirmedError(OfflineError):
    """The connection was lost before the answer came, so the change may have been saved."""


class NotShownError(StorageError):
    """The record has the change, and only a copy of it failed. The change must not be made again."""


class AlteredHistoryError(RefusedError):
    """What the team serves does not continue the history that this copy holds."""

    def __init__(self, message: str, code: str = "altered_history") -> None:
        super().__init__(message, code)


@dataclass(frozen=True)
class Member:
    name: str
    """`user:NAME` or `agent:NAME`."""
    roles: tuple[Role, ...] = ()
    compartments: tuple[str, ...] = ()
    """The ids of those to which a person is limited. Empty for one who reads everything."""
    expires: datetime | None = None

    def may(self, role: Role) -> bool:
        return not {role, "admin", *_ALSO_HELD_BY.get(role, ())}.isdisjoint(self.roles)

    def require(self, roles: Collection[Role], doing: str) -> None:
        """Any one of the roles is enough."""
        if not any(map(self.may, roles)):
            raise RoleError(
                f"{doing} needs the role {' or '.join(roles)}, and {self.name} has "
                f"{', '.join(self.roles) or 'none'}. Ask the team's admin.",
                roles,
            )

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"expires": self.expires and times.from_datetime(self.expires)}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        expires = times.to_datetime(data["expires"]) if data["expires"] else None
        return cls(data["name"], tuple(data["roles"]), tuple(data["compartments"]), expires)


@dataclass(frozen=True)
class TeamLogEntry:
    """A denial, or a change to the members."""

    at: datetime
    actor: str
    """Empty where the token named nobody."""
    kind: str
    """One of "denied", "added", "changed" and "removed"."""
    message: str


def new_token(tenant_id: str) -> str:
    return f"mst_{tenant_id}_{os.urandom(24).hex()}"


def tenant_id_in(token: str) -> str:
    """A token names its tenant, so that it can be looked up behind that tenant's wall."""
    if not (found := _TOKEN.fullmatch(token)):
        raise unknown_token()
    return found[1]


def not_shown(seq: int, cause: Exception) -> NotShownError:
    return NotShownError(
        f"The team saved the change, as event {seq:,}, but this copy does not show it yet. {cause}"
    )


def unknown_token() -> TokenError:
    return TokenError("The team does not know this token. Copy the whole invitation, or ask for a new one.")


@cache
def by_login() -> str:
    """How an actor is known who only gave a name. The account is asked, since the environment can lie."""
    with suppress(KeyError, OSError):
        if sys.platform == "win32":
            return f"login:{getpass.getuser()}"
        import pwd

        return f"login:{pwd.getpwuid(os.getuid()).pw_name}"
    return "login:"


def describe_known_by(known_by: str) -> str:
    if known_by == BY_TOKEN:
        return "known by a team's token"
    login = known_by.removeprefix("login:")
    return known_by and "a name given" + f" under the login {login}" * bool(login)


def team_address(url: str) -> SplitResult:
    """Refuses one to which a token must not be sent."""
    try:
        address = urlsplit(url)
        is_whole = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        is_whole = False
    if not (is_whole and re.fullmatch(r"[!-~]+", url)):
        raise InputError("That is not a team's address. It looks like https://memory.example.com:8765.")
    if address.scheme == "http" and not is_loopback(address.hostname or ""):
        raise InputError(f"{url} would get your token unencrypted. Ask for its https address.")
    return address


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
