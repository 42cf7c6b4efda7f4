"""`service`."""

from typing import TYPE_CHECKING

import click

from memstudio.cli.invocation import Invocation, runs
from memstudio.core.model.strings import counted

if TYPE_CHECKING:
    from memstudio.server.control import RunningService

_login_option = click.option(
    "--at-login/--not-at-login", default=None, help="Also set whether it starts when you log in."
)


@click.group()
def service() -> None:
    """Look after the process that agents share.

    An agent's first call starts it. While the window is closed, it also keeps linked files in step.

    \b
    Example:
      memstudio service status
    """


@service.command()
@runs
def status(invocation: Invocation) -> None:
    """Say whether it is running.

    \b
    Example:
      memstudio service status
    """
    from memstudio.server import control

    _report(invocation, control.status(invocation.served_path))


@service.command()
@_login_option
@runs
def start(invocation: Invocation, at_login: bool | None) -> None:
    """Start it, to stay until it is stopped.

    \b
    Example:
      memstudio service start --at-login
    """
    from memstudio.server import control

    with invocation.workspace as workspace:
        workspace.settings.all()  # so that a file which cannot be served is refused here
    _report(invocation, control.start(workspace.path), at_login)


@service.command()
@_login_option
@runs
def stop(invocation: Invocation, at_login: bool | None) -> None:
    """Stop it, once its calls are answered.

    An agent that is still connected starts another with its next call.

    \b
    Example:
      memstudio service stop --not-at-login
    """
    from memstudio.server import control

    control.stop(invocation.served_path)
    _report(invocation, None, at_login)


@service.command()
@click.option("--stay", is_flag=True, help="Do not leave after the last agent.")
@runs
def run(invocation: Invocation, stay: bool) -> None:
    """Be the service, in this process.

    \b
    Example:
      memstudio service run
    """
    from memstudio.server import control, service

    with control.explaining_failures("Cannot run the service"):
        service.run(invocation.served_path, stays=stay)


def _report(invocation: Invocation, running: "RunningService | None", at_login: bool | None = None) -> None:
    from memstudio.server.login import set_start_at_login, starts_at_login

    if at_login is not None:
        set_start_at_login(invocation.served_path, at_login)
    at_login = starts_at_login(invocation.served_path)
    data = {"running": bool(running), "pid": None, "at_login": at_login} | (
        running._asdict() if running else {}
    )
    line = "The service is not running."
    if running:
        until = "until it is stopped" if running.stays else "until the last has left"
        agents = counted(running.agents, "agent")
        line = f"The service is running as process {running.pid}, for {agents}, {until}."
    invocation.answer(data, [line, *["It starts when you log in."] * at_login])


COMMANDS = [service]
