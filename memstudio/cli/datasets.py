"""Files in and out: `import`, `export` and `validate`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memstudio.cli.invocation import Invocation, as_agent_option, dry_run_option, runs
from memstudio.cli.terminal import progress_bar, tally, warn
from memstudio.core.model.actors import DEFAULT_AGENT
from memstudio.core.model.graph import Problem
from memstudio.core.model.sentences import counted
from memstudio.core.model.vocabulary import VISIBILITIES

if TYPE_CHECKING:
    from memstudio.core.model.results import ExportReport, ImportReport

_PROBLEMS_SHOWN = 50


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--author", default=DEFAULT_AGENT, show_default=True, help="For records that name no author.")
@click.option("--approve", is_flag=True, help="Vouch for the files: their claims skip review.")
@click.option("--keep-approvals", is_flag=True, help="Accept the approval states that the files record.")
@click.option("--strict", is_flag=True, help="Import nothing unless every record can be read.")
@click.option("--compartment", help="Put every entity of the files in this compartment.")
@dry_run_option
@runs
def import_files(invocation: Invocation, paths: Sequence[Path], **options: Any) -> None:
    """Import memory files or KG-Lite datasets for review.

    \b
    Example:
      memstudio import memory.jsonl --author agent:planner
    """
    with progress_bar() as progress:
        report = invocation.workspace.import_files(paths, progress=progress, **options)
    _warn_of(report.problems)
    new = "would be new" if options["dry_run"] else "new"
    outcome = {new: report.added, "updated": report.updated, "already decided": report.already_decided}
    shown = tally({name: count for name, count in outcome.items() if count})
    invocation.answer(
        asdict(report), [f"Read {_sizes(report)}.", f"Claims: {shown}." if shown else "Nothing in it is new."]
    )


@click.group()
def export() -> None:
    """Write what is approved to a dataset or a memory file."""


def _export_options(handler: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(
        [
            click.argument("out", type=click.Path(path_type=Path)),
            click.option("--set-id", help="A dataset's id. [default: the setting export.set_id]"),
            click.option(
                "--set-version", help="A dataset's version. [default: the setting export.set_version]"
            ),
            click.option(
                "--visibility",
                type=click.Choice(VISIBILITIES),
                default="internal",
                show_default=True,
                help="The most guarded level that leaves. A public export is also redacted.",
            ),
            click.option("--include-unreviewed", is_flag=True, help="Also export what nobody has reviewed."),
            as_agent_option,
            click.option("--force", is_flag=True, help="Replace files of other origin, keeping a backup."),
            click.option("--dry-run", is_flag=True, help="Count what would leave, and write nothing."),
        ]
    ):
        handler = option(handler)
    return handler


@export.command()
@_export_options
@runs
def kglite(invocation: Invocation, out: Path, **options: Any) -> None:
    """Write a KG-Lite dataset into the folder OUT.

    \b
    Example:
      memstudio export kglite dataset --set-id harbour --set-version 1.0
    """
    with progress_bar() as progress:
        report = invocation.workspace.export.kglite(out, progress=progress, **options)
    _answer_export(invocation, report, out, options["dry_run"])


@export.command()
@_export_options
@runs
def mcp(
    invocation: Invocation, out: Path, set_id: str | None, set_version: str | None, **options: Any
) -> None:
    """Write the file OUT as the official MCP memory server keeps it.

    \b
    Example:
      memstudio export mcp reviewed.jsonl
    """
    if set_id or set_version:
        warn("A memory file has no set id or version, so those are not used.")
    with progress_bar() as progress:
        report = invocation.workspace.export.mcp(out, progress=progress, **options)
    _answer_export(invocation, report, out, options["dry_run"])


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--strict", is_flag=True, help="Count warnings as errors.")
@runs
def validate(invocation: Invocation, path: Path, strict: bool) -> None:
    """Check an envelope, a dataset or a folder of datasets.

    \b
    Example:
      memstudio validate dataset --strict
    """
    with progress_bar() as progress:
        result = invocation.workspace.validate(path, strict=strict, progress=progress)
    faults = [("error", fault) for fault in result.errors] + [("warning", fault) for fault in result.warnings]
    sizes = ((result.envelopes, "envelope"), (len(result.errors), "error"), (len(result.warnings), "warning"))
    lines = [f"{fault.file}: {level} [{fault.code}] {fault.message}" for level, fault in faults]
    lines.append(f"{'Valid' if result.ok else 'Not valid'}: {', '.join(counted(*size) for size in sizes)}.")
    invocation.answer({"ok": result.ok, **asdict(result)}, lines, ok=result.ok)


def _answer_export(invocation: Invocation, report: ExportReport, out: Path, dry_run: bool) -> None:
    _warn_of(report.problems)
    lines = [f"{'Would export' if dry_run else 'Exported'} {_sizes(report)} to {out}."]
    if report.withheld:
        reasons = {r.replace("entity_withheld", "with their entity"): n for r, n in report.withheld.items()}
        lines.append(f"Withheld: {tally(reasons)}.")
    if report.redacted:
        lines.append(f"Redacted: {tally(report.redacted)}.")
    if report.backup:
        lines.append(f"What was there before is kept in {report.backup}.")
    invocation.answer(asdict(report), lines)


def _sizes(report: ImportReport | ExportReport) -> str:
    entities, observations = counted(report.entities, "entity"), counted(report.observations, "observation")
    missing = f" ({counted(report.placeholders, 'missing end')})" if report.placeholders else ""
    return f"{entities}, {observations} and {counted(report.relations, 'relation')}{missing}"


def _warn_of(problems: Sequence[Problem]) -> None:
    worst_first = sorted(problems, key=lambda problem: problem.severity != "error")
    for problem in worst_first[:_PROBLEMS_SHOWN]:
        warn(f"{problem.severity}: {problem}")
        if problem.text:
            warn(f"    {problem.text}")
    if len(problems) > _PROBLEMS_SHOWN:
        warn(f"… and {len(problems) - _PROBLEMS_SHOWN:,} more, which --json lists.")


COMMANDS = [import_files, export, validate]
