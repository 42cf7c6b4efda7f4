"""`check`."""

from dataclasses import asdict
from pathlib import Path

import click

from memstudio.cli.invocation import Invocation, runs
from memstudio.cli.terminal import progress_bar, warn
from memstudio.core.model.strings import counted


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--repo",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="The repository. [default: that of the paths, else the current one]",
)
@click.option("--since", metavar="COMMIT", help="Only what came about after that commit.")
@click.option("--records", is_flag=True, help="Also what is gone from records of past work, such as logs.")
@click.option("--sarif", metavar="FILE", type=click.Path(path_type=Path), help="Also write a SARIF report.")
@runs
def check(
    invocation: Invocation,
    paths: tuple[Path, ...],
    repo: Path | None,
    since: str | None,
    records: bool,
    sarif: Path | None,
) -> None:
    """Check memory files against their repository.

    It finds the paths, scripts and identifiers that are gone, faults in an index, secrets and hidden
    characters. Without a PATH it checks the repository's memories. It needs no workspace.

    \b
    Example:
      memstudio check memory.jsonl --sarif memory.sarif
    """
    from memstudio.core.features.checks import files
    from memstudio.core.features.checks.sarif import write_sarif

    with progress_bar() as progress:
        report = files.check(*paths, repo=repo, since=since, records=records, progress=progress)
    if sarif:
        write_sarif(report, sarif)
    for note in report.notes:
        warn(f"note: {note}")
    lines = [f"{_short(each.file)}:{each.line}: {each.code}: {each.message}" for each in report.findings]
    count = counted(len(report.findings), "finding") if report.findings else "No findings"
    lines.append(f"{count} in the {counted(len(report.files), 'file')} read.")
    data = {
        "ok": report.ok,
        "findings": [
            {"file": None, "line": None} | asdict(each) | {"file": _short(each.file)}
            for each in report.findings
        ],
        "files": len(report.files),
        "repository": report.repository,
        "notes": report.notes,
    }
    invocation.answer(data, lines, ok=report.ok)


def _short(file: Path) -> str:
    return str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)


COMMANDS = [check]
