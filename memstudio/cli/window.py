"""The commands that open the window."""

from collections.abc import Sequence
from pathlib import Path

import click

from memstudio.cli.invocation import WRONG_USAGE, Invocation, runs
from memstudio.cli.terminal import progress_bar
from memstudio.core.model.errors import InputError
from memstudio.core.workspace_files import is_workspace_file

_LIBRARIES_MISSING = 3


@click.command("FILE")
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="")
@runs
def open_window(invocation: Invocation, files: Sequence[Path] = ()) -> None:
    """Open the window on a workspace, or with an offer to import files."""
    workspaces = [file for file in files if is_workspace_file(file)]
    offered = [file for file in files if file not in workspaces]
    if len(workspaces) > 1:
        raise InputError("The window opens one workspace at a time.")
    if missing := [file for file in offered if not file.exists()]:
        raise InputError(f"There is no file or command {missing[0]}. See `memstudio --help`.")
    _show(invocation, workspaces[0] if workspaces else invocation.path, offered)


@click.command()
@click.option("--reset", is_flag=True, help="Build it afresh, dropping what you changed in it.")
@click.option("--no-window", is_flag=True, help="Only build it, and print its path.")
@runs
def demo(invocation: Invocation, reset: bool, no_window: bool) -> None:
    """Open a sample workspace to look around in.

    It is kept in your data folder, or made at the new file that -w names.

    \b
    Example:
      memstudio demo --no-window
    """
    from memstudio.core.demo import create_demo, demo_workspace

    path = invocation.path
    with progress_bar() as progress:
        if path is None:
            path = demo_workspace(reset=reset, progress=progress)
        elif path.exists():
            raise InputError(f"{path} exists. Name a new file for the demo, or open this one without `demo`.")
        else:
            create_demo(path, progress=progress)
    if no_window or invocation.as_json:
        invocation.answer({"workspace": str(path)}, [str(path)])
    else:
        _show(invocation, path, [])


def _show(invocation: Invocation, path: Path | None, offered: Sequence[Path]) -> None:
    from memstudio.ui import display

    if invocation.as_of is not None:
        _check_moment(invocation.as_of, path, offered)
    try:
        display.check_display()
    except display.NoDisplayError as error:
        invocation.fail(str(error), "no_display", WRONG_USAGE)
    except display.MissingLibraryError as error:
        invocation.fail(str(error), "missing_library", _LIBRARIES_MISSING)
    from memstudio.ui.app import run

    raise click.exceptions.Exit(run(path, user=invocation.user, offer=offered, as_of=invocation.as_of))


def _check_moment(when: str, path: Path | None, offered: Sequence[Path]) -> None:
    """A mistake is told in the terminal where it was typed."""
    from memstudio.core.workspace import Workspace

    if offered:
        raise InputError("Nothing can be imported into the past. Leave out --as-of, or the files.")
    with Workspace(path) as workspace:
        if not workspace.path.exists():
            raise InputError(f"There is no workspace at {workspace.path}, so it has no past.")
        workspace.as_of(when)


COMMANDS = [demo]
