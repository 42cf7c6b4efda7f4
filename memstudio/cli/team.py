"""`serve`, `join` and `team`."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from memstudio.cli.invocation import Handler, Invocation, given, limit_option, option_group, runs
from memstudio.cli.terminal import columns, progress_bar, warn
from memstudio.core.model import times
from memstudio.core.model.actors import is_agent
from memstudio.core.model.errors import InputError
from memstudio.core.model.extras import require_extra
from memstudio.core.model.strings import counted
from memstudio.core.model.team import ROLES, Member

if TYPE_CHECKING:
    from memstudio.core.features.team.model import Membership
    from memstudio.core.workspace import Workspace

_FILE = click.Path(path_type=Path)
_DATABASE_VARIABLE = "MEMSTUDIO_DATABASE"


def _database_option(**more: Any) -> Callable[[Handler], Handler]:
    help = f"PostgreSQL's URL. [default: ${_DATABASE_VARIABLE}]"
    return click.option("--database", metavar="URL", envvar=_DATABASE_VARIABLE, help=help, **more)


_place_options = option_group(
    _database_option(), click.option("--tenant", metavar="NAME", help="Act on that tenant of the database.")
)
_terms_options = option_group(
    click.option("--role", "roles", multiple=True, type=click.Choice(ROLES), help="May be repeated."),
    click.option("--compartment", "compartments", multiple=True, help="Limit them to it. May be repeated."),
)


@click.command()
@click.option("--host", help="The address to listen on. [default: 127.0.0.1]")
@click.option("--port", type=int, help="0 picks a free one. [default: 8765]")
@click.option("--url", help="Where members reach it, if that is another address.")
@_database_option()
@click.option("--config", "file", type=_FILE, help="A TOML file with these settings, and the stores.")
@click.option("--tls-cert", type=_FILE, help="The certificate, as PEM.")
@click.option("--tls-key", type=_FILE, help="Its private key, as PEM.")
@click.option("--behind-proxy", is_flag=True, default=None, help="A proxy in front of it provides TLS.")
@runs
def serve(invocation: Invocation, file: Path | None, **flags: Any) -> None:
    """Serve the workspace to a team.

    It prints its address once it is ready, and logs to standard error. With a database it serves every
    tenant there.

    \b
    Example:
      memstudio serve --port 8765
    """
    require_extra("team", "Serving a team")
    from memstudio.server.team import running
    from memstudio.server.team.config import ServerConfig

    running.serve(
        invocation.served_path,
        ServerConfig.read(file, given(**flags)),
        lambda url: click.echo(json.dumps({"url": url})),
    )


@click.command()
@click.argument("url")
@click.option("--token", envvar="MEMSTUDIO_TOKEN", help="Unless URL is a whole invitation.")
@click.option("--replace", is_flag=True, help="Set aside what the workspace holds, and start again.")
@runs
def join(invocation: Invocation, url: str, token: str | None, replace: bool) -> None:
    """Make the workspace a copy that follows a team.

    Every command then works on it, and first catches up.

    \b
    Example:
      memstudio -w team.memdb join https://memory.example.com --token TOKEN
    """
    invocation.catches_up = False
    with progress_bar() as progress:
        _report(invocation, invocation.workspace.team.join(url, token, replace=replace, progress=progress))


@click.group()
def team() -> None:
    """Look after a team's members.

    Run these on the server's workspace, or as an admin on your copy.

    \b
    Example:
      memstudio team list
    """


@team.command()
@runs
def status(invocation: Invocation) -> None:
    """Say whom this copy is signed in as.

    \b
    Example:
      memstudio team status
    """
    invocation.catches_up = False
    invocation.workspace.team.catch_up()
    if membership := invocation.workspace.team.membership():
        _report(invocation, membership)
    else:
        invocation.answer({"tenant": None}, ["This workspace is not a member's copy of a team."])


@team.command()
@click.argument("name")
@_terms_options
@click.option("--expires", metavar="TIME", help="When the token stops working, such as 2027-06-30.")
@_place_options
@runs
def add(
    invocation: Invocation,
    name: str,
    roles: tuple[str, ...],
    compartments: tuple[str, ...],
    expires: str | None,
    **place: str | None,
) -> None:
    """Add user:NAME or agent:NAME, or give a member a new token.

    \b
    Example:
      memstudio team add user:ada --role reviewer --role auditor
    """
    if (end := expires and times.parse_time(expires)) is None and expires:
        raise InputError(f"{expires!r} is not a time. Write it like 2027-06-30 or 2027-06-30T18:00:00Z.")
    with _record(invocation, **place) as workspace:
        moment = times.to_datetime(end) if isinstance(end, int) else None
        invited = workspace.team.add(name, roles=roles, compartments=compartments, expires=moment)
    member = invited.member
    if is_agent(member.name) or not invited.url:
        lines = [f"The token of {member.name}, shown only now:", invited.token]
    else:
        lines = [f"The invitation for {member.name}, shown only now:", invited.text]
    data = {"token": invited.token, "url": invited.url or None, "invitation": invited.text or None}
    invocation.answer(asdict(member) | data, lines)
    if is_agent(member.name) and not invocation.as_json:
        asking = f"--print-config --client CLIENT --url {invited.url or 'URL'} --token TOKEN"
        warn(f"For its client's configuration, run: memstudio mcp {asking}")


@team.command()
@click.argument("name")
@_terms_options
@click.option("--unlimited", is_flag=True, help="Lift their limit to compartments.")
@_place_options
@runs
def change(
    invocation: Invocation,
    name: str,
    roles: tuple[str, ...],
    compartments: tuple[str, ...],
    unlimited: bool,
    **place: str | None,
) -> None:
    """Give a member other roles or compartments. Their token stays.

    \b
    Example:
      memstudio team change user:ada --role curator
    """
    if not (roles or compartments or unlimited) or (compartments and unlimited):
        raise click.UsageError("Give --role, or one of --compartment and --unlimited.")
    with _record(invocation, **place) as workspace:
        limit = () if unlimited else compartments or None
        member = workspace.team.change(name, roles=roles or None, compartments=limit)
        invocation.answer(asdict(member), _listed(workspace, [member]))


@team.command()
@click.argument("name")
@_place_options
@runs
def remove(invocation: Invocation, name: str, **place: str | None) -> None:
    """Remove a member, and revoke their token.

    \b
    Example:
      memstudio team remove user:ada
    """
    with _record(invocation, **place) as workspace:
        member = workspace.team.remove(name)
    invocation.answer({"removed": member.name}, [f"Removed {member.name}. Their token no longer works."])


@team.command("list")
@_place_options
@runs
def list_members(invocation: Invocation, **place: str | None) -> None:
    """List the members.

    \b
    Example:
      memstudio team list
    """
    with _record(invocation, **place) as workspace:
        members = workspace.team.list()
        lines = (
            _listed(workspace, members) if members else ["Nobody yet. `memstudio team add` adds a member."]
        )
    invocation.answer({"members": [asdict(member) for member in members]}, lines)


@team.command()
@limit_option(50)
@_place_options
@runs
def log(invocation: Invocation, limit: int, **place: str | None) -> None:
    """List denials and changes to the members, newest first.

    \b
    Example:
      memstudio team log --limit 20
    """
    with _record(invocation, **place) as workspace:
        entries = workspace.team.log(limit=limit)
    rows = [(times.spell_time(each.at), each.actor or "?", each.kind, each.message) for each in entries]
    lines = columns(rows) if rows else ["The team's log is empty."]
    invocation.answer({"entries": [asdict(each) for each in entries]}, lines)


@team.command()
@_database_option(required=True)
@click.option("--tenant", metavar="NAME", required=True, help="The team's name in the database.")
@runs
def init(invocation: Invocation, database: str, tenant: str) -> None:
    """Move the workspace's history and members to PostgreSQL.

    The hashes and the tokens stay as they are, so nobody has to join again.

    \b
    Example:
      memstudio team init --database postgresql://memstudio@db.example.com/memory --tenant harbour
    """
    with progress_bar() as progress:
        moved = invocation.workspace.team.init(database, tenant, progress=progress)
    line = f"PostgreSQL now holds the history of {moved.tenant}, up to event {moved.head.seq:,}."
    invocation.answer(asdict(moved), [line, "Start each server with `memstudio serve --database URL`."])


@team.command()
@click.option("--config", "file", type=_FILE, help="The server's configuration, which names the stores.")
@_place_options
@runs
def reindex(invocation: Invocation, file: Path | None, database: str | None, tenant: str | None) -> None:
    """Make a team's search indexes and vectors anew from the record.

    \b
    Example:
      memstudio team reindex --config server.toml --tenant harbour
    """
    from memstudio.server.team.config import ServerConfig
    from memstudio.server.team.tenants import reindex_tenant

    config = ServerConfig.read(file, given(database=database))
    with progress_bar() as progress:
        claims = reindex_tenant(invocation.served_path, config, tenant, progress)
    invocation.answer({"claims": claims}, [f"Indexed {counted(claims, 'claim')}."])


@contextmanager
def _record(invocation: Invocation, database: str | None, tenant: str | None) -> Iterator[Workspace]:
    """The workspace, or a passing copy of the tenant, which fetches the history only if it needs it."""
    from memstudio.core.workspace import Workspace

    if tenant is None:
        source = click.get_current_context().get_parameter_source("database")
        if source is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError("With --database, give --tenant too.")
        yield invocation.workspace
        return
    if database is None:
        raise click.UsageError("With --tenant, give --database too.")
    from memstudio.core.features.team.moving import copy_of_tenant

    with (
        TemporaryDirectory(prefix="memstudio-") as folder,
        Workspace(copy_of_tenant(database, tenant, Path(folder)), user=invocation.user) as workspace,
    ):
        yield workspace


def _listed(workspace: Workspace, members: list[Member]) -> list[str]:
    names = {}
    if any(member.compartments for member in members):
        workspace.team.catch_up()
        names = {each.id: each.name for each in workspace.compartments.list()}
    rows = [
        (
            member.name,
            ", ".join(member.roles),
            ", ".join(names.get(each, each) for each in member.compartments),
            times.spell_time(member.expires) if member.expires else "",
        )
        for member in members
    ]
    return columns([("Member", "Roles", "Limited to", "Token expires"), *rows])


def _report(invocation: Invocation, joined: Membership) -> None:
    limit = f", limited to {', '.join(joined.compartments)}" * bool(joined.compartments)
    lines = [
        f"Signed in to {joined.url} as {joined.user} ({', '.join(joined.roles)}{limit}).",
        f"This copy is in step, at event {joined.head.seq:,}.",
    ]
    invocation.answer(asdict(joined), lines)


COMMANDS = [serve, join, team]
