"""`merge`: entities that are the same thing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from memstudio.cli.invocation import Invocation, dry_run_option, impact_data, impact_lines, limit_option, runs

if TYPE_CHECKING:
    from memstudio.core.features.merging.model import MergeResult, MergeSuggestion


@click.group()
def merge() -> None:
    """Find and merge entities that are the same thing."""


@merge.command()
@limit_option(20)
@runs
def suggest(invocation: Invocation, limit: int) -> None:
    """List pairs of entities that may be the same, each with its reasons.

    \b
    Example:
      memstudio merge suggest --limit 5
    """
    found = invocation.workspace.merges.suggest()
    shown = found[: limit or None]
    lines = [line for suggestion in shown for line in _describe_suggestion(suggestion)]
    if rest := len(found) - len(shown):
        lines.append(f"and {rest:,} more; --limit 0 lists all")
    advice = "Next: memstudio merge apply KEEP OTHER --dry-run, or memstudio merge dismiss A B"
    lines.append(advice if found else "No entities look alike.")
    invocation.answer({"total": len(found), "suggestions": [asdict(each) for each in shown]}, lines)


@merge.command()
@click.argument("keep")
@click.argument("others", nargs=-1, required=True, metavar="OTHER...")
@click.option("--seen", metavar="CODE", help="From a dry run: refuse if the plan has changed since.")
@dry_run_option
@runs
def apply(
    invocation: Invocation, keep: str, others: tuple[str, ...], seen: str | None, dry_run: bool
) -> None:
    """Merge entities, given by id or name, into KEEP, as one change that can be undone.

    KEEP keeps its approval, visibility and compartments, and answers to the others' names and ids.
    Lines with ! say what that shows to whom. Exits 1 if the merge is refused.

    \b
    Example:
      memstudio merge apply "Pilot App" "Harbour Office" --dry-run
    """
    merger = invocation.workspace.merges.apply(keep, others, seen=seen, dry_run=dry_run)
    fields = ("changed", "description", "seq", "id", "notes", "warnings", "obstacle", "seen")
    data: dict[str, Any] = {name: getattr(merger, name) for name in fields}
    if merger.impact:
        data["impact"] = impact_data(merger.impact)
    invocation.answer(data, _describe_merger(merger), ok=not merger.obstacle)


@merge.command()
@click.argument("a")
@click.argument("b")
@runs
def dismiss(invocation: Invocation, a: str, b: str) -> None:
    """Remember that two entities are not the same, so that they are not suggested again.

    \b
    Example:
      memstudio merge dismiss "Tide Gauge" Dredger
    """
    invocation.answer_change(invocation.workspace.merges.dismiss(a, b))


def _describe_suggestion(suggestion: MergeSuggestion) -> Iterator[str]:
    yield f"{suggestion.keep_name}  <-  {suggestion.other_name}"
    yield f"  {'. '.join(suggestion.reasons)}."
    yield f"  {suggestion.keep} {suggestion.other}"


def _describe_merger(merger: MergeResult) -> Iterator[str]:
    yield f"{merger.description}."
    if merger.obstacle:
        yield f"  {merger.obstacle}"
        return
    yield from (f"  {note}" for note in merger.notes)
    yield from (f"  ! {warning}" for warning in merger.warnings)
    yield from impact_lines(merger.impact)
    if merger.seq is None:
        yield f"To do just this, repeat with --seen {merger.seen} in place of --dry-run."


COMMANDS: list[click.Command] = [merge]
