"""`discover`, `init` and `projects`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from memstudio.cli.evidence_output import summary_lines
from memstudio.cli.importing import import_data, import_lines, warn_of
from memstudio.cli.invocation import Invocation, dry_run_option, runs
from memstudio.cli.links import chosen_mode, mode_lines, mode_options
from memstudio.cli.terminal import columns, progress_bar
from memstudio.core.features.projects.model import Found
from memstudio.core.model.strings import counted, quoted


@click.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path))
@runs
def discover(invocation: Invocation, folder: Path | None) -> None:
    """List the agents' memories on this computer, or those of the repository at FOLDER.

    It changes nothing.

    \b
    Example:
      memstudio discover
    """
    found = invocation.workspace.projects.discover(folder)
    lines = []
    for place, (each, line) in enumerate(zip(found, _found_lines(found), strict=True)):
        if place == 0 or each.project != found[place - 1].project:
            repository = f"  {_short(each.repository)}" if each.repository else ""
            lines.append(f"{each.project}{repository}" if each.project else "Shared by all projects")
        lines.append(line)
    if not found:
        lines.append("Found no memory. `memstudio link PATH` takes one from anywhere.")
    elif not all(each.is_linked for each in found):
        lines.append("`memstudio init FOLDER` links a project's memories, and `memstudio link PATH` any one.")
    invocation.answer({"count": len(found), "found": [asdict(each) for each in found]}, lines)


@click.command()
@click.argument("folder", default=".", type=click.Path(path_type=Path))
@click.option("--project", "name", help="Its name. [default: the folder's]")
@mode_options
@dry_run_option
@runs
def init(
    invocation: Invocation, folder: Path, name: str | None, read_only: bool, hold: bool, dry_run: bool
) -> None:
    """Make a repository a project, and link its memories.

    Run it again to link those that have appeared since.

    \b
    Example:
      memstudio init --dry-run
    """
    mode = chosen_mode(read_only, hold)
    with progress_bar() as progress:
        report = invocation.workspace.projects.init(
            folder, name=name, mode=mode, dry_run=dry_run, progress=progress
        )
        checked = None if dry_run else invocation.workspace.checks.run(progress=progress)
    project, imported = report.project, report.imported
    warn_of(imported.problems)
    verb = "would be" if dry_run else "is"
    lines = [
        f"{_short(project.folder or folder)} {verb} the project {quoted(project.name)}, for {project.agent}."
    ]
    lines += _found_lines(report.links) or ["It has no memory to link yet. Run this again when it has."]
    if imported.format:
        lines += import_lines(imported)
    if imported.format or dry_run:
        lines += mode_lines([each.mode for each in report.links])
    lines += summary_lines(checked) if checked else ()
    data = {"project": project.name, "folder": project.folder, "agent": project.agent}
    invocation.answer(
        import_data(imported) | data | {"links": [asdict(each) for each in report.links]}, lines
    )


@click.command()
@runs
def projects(invocation: Invocation) -> None:
    """List the projects, with their agents and repositories.

    \b
    Example:
      memstudio projects
    """
    found = invocation.workspace.projects.list()
    rows = ((each.name, each.agent or "", _short(each.folder) if each.folder else "") for each in found)
    summary = f"{counted(len(found), 'project')}." + " `memstudio init` makes a repository one." * (not found)
    invocation.answer(
        {"count": len(found), "projects": [asdict(each) for each in found]}, [*columns(rows), summary]
    )


def _found_lines(found: Sequence[Found]) -> list[str]:
    def state(each: Found) -> str:
        return ", ".join(["linked"] * each.is_linked + [each.mode] * (each.mode != "normal"))

    rows = [
        (f"  {each.system}", counted(each.files, "file"), state(each), _short(each.path)) for each in found
    ]
    return columns(rows if any(row[2] for row in rows) else [(*row[:2], row[3]) for row in rows])


def _short(path: Path) -> str:
    home = Path.home().resolve()
    return str("~" / path.relative_to(home) if path.is_relative_to(home) else path)


COMMANDS = [discover, init, projects]
