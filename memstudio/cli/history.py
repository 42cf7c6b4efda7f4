"""The workspace as a whole: `status`, `undo`, `redo`, `audit` and `rebuild`."""

from dataclasses import asdict

import click

from memstudio.cli.invocation import Invocation, runs
from memstudio.cli.terminal import columns, progress_bar
from memstudio.core.model.errors import InputError
from memstudio.core.model.sentences import counted


@click.command()
@runs
def status(invocation: Invocation) -> None:
    """Count the claims, and give the newest event.

    \b
    Example:
      memstudio status
    """
    workspace = invocation.workspace
    now = workspace.status()
    kinds = ((now.entities, "entity"), (now.observations, "observation"), (now.relations, "relation"))
    rows = [
        ("Workspace", str(workspace.path) + ("" if now.head.seq else " (empty; the first write creates it)")),
        ("Holds", ", ".join(counted(*kind) for kind in kinds)),
        (
            "Review",
            f"{now.unreviewed:,} unreviewed, {now.approved:,} approved, {now.quarantined:,} quarantined",
        ),
        ("Head", f"event {now.head.seq:,}, {now.head.hash}"),
    ]
    invocation.answer(asdict(now) | {"workspace": str(workspace.path)}, columns(rows))


def _reversal(name: str, key: str, summary: str) -> click.Command:
    @click.command(name, help=f"{summary}\n\n\b\nExample:\n  memstudio {name}")
    @runs
    def reverse(invocation: Invocation) -> None:
        change = getattr(invocation.workspace, name)()
        data = {key: change.description if change.seq else None, "changed": change.changed, "seq": change.seq}
        invocation.answer(data, [f"{change.description}."], ok=change.seq is not None)

    return reverse


@click.group()
def audit() -> None:
    """Check the history."""


@audit.command()
@click.option("--head", metavar="HASH", help="A head that `status` gave earlier and that you kept elsewhere.")
@runs
def verify(invocation: Invocation, head: str | None) -> None:
    """Recompute the hash chain and the current state.

    \b
    Example:
      memstudio audit verify
    """
    workspace = invocation.workspace
    if not workspace.path.exists():
        raise InputError(f"There is no workspace at {workspace.path} to verify.")
    with progress_bar() as progress:
        result = workspace.audit.verify(head=head, progress=progress)
    lines = result.faults or [
        f"The history holds: {counted(result.events, 'event')}, head {result.head.hash}."
    ]
    invocation.answer({"ok": result.ok, **asdict(result)}, lines, ok=result.ok)


@click.command()
@runs
def rebuild(invocation: Invocation) -> None:
    """Make the current state anew from the history.

    \b
    Example:
      memstudio rebuild
    """
    records = invocation.workspace.rebuild()
    invocation.answer({"records": records}, [f"Rebuilt {counted(records, 'record')} from the history."])


COMMANDS = [
    status,
    _reversal("undo", "undone", "Take back your last change."),
    _reversal("redo", "redone", "Make again the change that you last took back."),
    audit,
    rebuild,
]
