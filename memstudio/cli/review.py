"""`review`: the queue and its decisions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, BinaryIO

import click

from memstudio.cli import batches
from memstudio.cli.claim_output import claim_data, claim_wording, place_lines
from memstudio.cli.evidence_output import evidence_lines
from memstudio.cli.filters import chosen_filter, filter_options
from memstudio.cli.invocation import Invocation, also_plain, given, limit_option, runs
from memstudio.cli.terminal import columns, progress_bar, warn
from memstudio.core.encoding import detect_encoding
from memstudio.core.model.errors import InputError
from memstudio.core.model.filters import REVIEW_ORDERS, ClaimFilter, ReviewOrder
from memstudio.core.model.flags import FLAGS, describe_flagged
from memstudio.core.model.strings import counted

_MOST_PINNED = 20
"""Nobody has read the evidence of more claims than this, named in one command."""
_WITH_A_REASON = ("approve", "quarantine", "reopen")


@click.group()
def review() -> None:
    """List claims, and approve or quarantine them."""


@review.command("list")
@also_plain(entities="ENTITY")
@filter_options
@click.option("--order", type=click.Choice(REVIEW_ORDERS), default="oldest", show_default=True)
@limit_option(50)
@runs
def list_claims(invocation: Invocation, order: ReviewOrder, limit: int, **filters: Any) -> None:
    """List the claims that wait for review.

    \b
    Example:
      memstudio review list --kind observation --order suspicion --limit 10
    """
    where = chosen_filter(invocation, filters)
    found = invocation.workspace.review.list(where, order=order, limit=limit)
    items: list[dict[str, Any]] = [
        claim_data(item.claim) | {"suspicion": item.suspicion} for item in found.items
    ]
    is_proven = bool(items) and invocation.workspace.review.is_suspicion_proven()
    rows = (
        (
            i["id"],
            *[f"{i['suspicion']:.0%}"] * is_proven,
            i["kind"],
            i["author"],
            ",".join(i["flags"]),
            claim_wording(i),
        )
        for i in items
    )
    total = counted(found.total, f"{where.state or 'selected'} claim")
    summary = f"{total}." if len(items) == found.total else f"{len(items):,} of {total}; --limit 0 lists all."
    invocation.answer({"total": found.total, "items": items}, [*columns(rows), summary])


@review.command()
@click.argument("claim", metavar="ID")
@runs
def why(invocation: Invocation, claim: str) -> None:
    """Give a claim's flags and suspicion, with the reasons for them.

    \b
    Example:
      memstudio review why Dredger
    """
    workspace = invocation.workspace
    found = workspace.claims.get(claim)
    scores = [
        item.suspicion for item in workspace.review.list(ClaimFilter(state=None, ids=(found.id,))).items
    ]
    if not scores:
        raise InputError(
            "A placeholder is not a claim, and has no suspicion. Ask about the relation that names it."
        )
    data: dict[str, Any] = claim_data(found) | {
        "suspicion": scores[0],
        "reasons": workspace.review.reasons(found.id),
        "suspicion_proven": workspace.review.is_suspicion_proven(),
    }
    flags = [f"{FLAGS[flag].title}: {reason}" for flag, reason in found.flag_reasons.items()]
    score = [f"Suspicion: {scores[0]:.0%}", *(f"  {reason}" for reason in data["reasons"])]
    if not data["suspicion_proven"]:
        score = ["No suspicion score yet: it shows once it has proved able to foretell your decisions."]
    place = invocation.place_of(found.id)
    lines = [claim_wording(data), *place_lines(place), *flags, *score]
    invocation.answer(data | place, lines)


@review.command()
@click.argument("claim", metavar="ID")
@limit_option(3)
@runs
def similar(invocation: Invocation, claim: str, limit: int) -> None:
    """List the claims that one may replace or repeat, with the differing words in brackets.

    \b
    Example:
      memstudio review similar Dredger
    """
    found = invocation.workspace.review.similar(claim, limit)
    items, lines = [], [found.claim.text]
    for each in found.similar:
        other, approval = each.claim, each.claim.provenance.approval
        items.append(vars(each) | {"id": other.id, "text": other.text, "approval": approval})
        del items[-1]["claim"]
        lines += [
            f"  {_bracketed(other.text, each.differing)}",
            f"    {each.why}. On {each.entity}, {approval}{', newer' * each.is_newer}: {other.id}",
        ]
    lines += [] if items else ["No other claim is like it."]
    merges = invocation.workspace.merges.suggest_for(found.claim)
    lines += [
        f"{each.other_name} may be the same entity as {each.keep_name}: see `merge suggest`."
        for each in merges
    ]
    lines += [found.advice] if found.advice else []
    data = {"by_meaning": found.by_meaning, "model_would_help": found.model_would_help}
    invocation.answer(
        {"similar": items, **data, "advice": found.advice, "merges": [*map(vars, merges)]}, lines
    )


def _bracketed(text: str, spans: Sequence[tuple[int, int]]) -> str:
    for start, end in reversed(spans):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text


@review.command()
@click.argument("new")
@click.argument("old")
@click.option("--reason", default="", help="Kept with the decision.")
@runs
def replace(invocation: Invocation, new: str, old: str, reason: str) -> None:
    """Approve the claim NEW, and retire OLD as superseded. One `undo` takes back both.

    \b
    Example:
      memstudio review replace Dredger "Tide Gauge" --reason "It took over the soundings"
    """
    change = invocation.workspace.review.replace(new, old, reason=reason)
    invocation.answer_change(change, flagged=change.flagged)


@review.command()
@click.argument("claim", metavar="ID")
@runs
def show(invocation: Invocation, claim: str) -> None:
    """Show a claim with its flags, and the lines of its repository that bear on it.

    \b
    Example:
      memstudio review show ID
    """
    workspace = invocation.workspace
    found = workspace.claims.get(claim)
    evidence, correction = workspace.checks.evidence(found), workspace.checks.correction(found)
    data, place = claim_data(found), invocation.place_of(found.id)
    about_the_code = {
        "findings": [asdict(each) for each in workspace.checks.findings(found)],
        "correction": correction,
        "repository": evidence.repository,
        "excerpts": [asdict(each) for each in evidence.excerpts],
        "missing": evidence.missing,
        "notes": evidence.notes,
    }
    flags = [f"{FLAGS[flag].title}: {reason}" for flag, reason in found.flag_reasons.items()]
    fixes = [f"`review fix` would write: {text}" for text in correction.values()]
    lines = [*claim_wording(data).split("\n"), *place_lines(place), *flags, *fixes, *evidence_lines(evidence)]
    invocation.answer(data | place | about_the_code, lines)


@review.command("search-code")
@click.argument("claim", metavar="ID")
@click.argument("words", nargs=-1, required=True)
@limit_option(20)
@runs
def search_code(invocation: Invocation, claim: str, words: Sequence[str], limit: int) -> None:
    """List the files and lines of a claim's repository that have all the words, definitions first.

    \b
    Example:
      memstudio review search-code ID retries src/
    """
    found = invocation.workspace.checks.search_code(claim, words, limit=limit)
    lines = [f"{each.place}  {''.join(each.lines).strip()}".rstrip() for each in found.excerpts]
    invocation.answer(asdict(found), [*lines, found.summary, *found.notes])


@review.command()
@click.argument("claim", metavar="ID")
@runs
def fix(invocation: Invocation, claim: str) -> None:
    """Write the new place of a moved file into a claim, and approve it.

    \b
    Example:
      memstudio review fix ID
    """
    checks = invocation.workspace.checks
    with progress_bar() as progress:
        checks.run(progress=progress)
    invocation.answer_change(checks.fix(claim, pin=[checks.evidence(claim)]))


def _decision(name: str, summary: str, example: str) -> None:
    @review.command(
        name, help=f"{summary}\n\nID is a claim's id or an entity's name.\n\n\b\nExample:\n  {example}"
    )
    @click.argument("ids", nargs=-1, metavar="[ID]...")
    @click.option(
        "--ids-from", type=click.File("rb"), help="A file with an id on each line; - is standard input."
    )
    @click.option("--all", "everything", is_flag=True, help="Every claim that the filters select.")
    @filter_options
    @runs
    def decide(
        invocation: Invocation,
        ids: Sequence[str],
        ids_from: BinaryIO | None,
        everything: bool,
        reason: str | None = None,
        except_flagged: bool = False,
        no_pin: bool = False,
        pin: Sequence[str] = (),
        **filters: Any,
    ) -> None:
        filters = given(**filters)
        if everything == bool(ids or ids_from):
            raise click.UsageError("Name the claims in one way: by ID, with --ids-from, or with --all.")
        if filters and not everything:
            raise click.UsageError("Filters go with --all.")
        if pin and (no_pin or ids_from or len(ids) != 1):
            raise click.UsageError("--pin goes with one ID, and without --no-pin.")
        if everything and name == "revive":
            filters.setdefault("state", "expired")
        targets = chosen_filter(invocation, filters) if everything else [*ids, *_read_ids(ids_from)]
        if name == "reopen" and isinstance(targets, ClaimFilter) and targets.state == "unreviewed":
            warn("--all takes unreviewed claims; add --state approved or --state quarantined.")
        queue = invocation.workspace.review
        if name != "approve":
            invocation.answer_change(getattr(queue, name)(targets, **given(reason=reason)))
            return
        pins = not (no_pin or ids_from) and len(ids) <= _MOST_PINNED and invocation.has_links
        shown = [invocation.workspace.checks.evidence(each) for each in ids] if pins else []
        if pin:
            checks = invocation.workspace.checks
            chosen = [checks.lines_at(ids[0], place) for place in pin]
            shown = [each.with_lines(*chosen) for each in shown]
        change = queue.approve(targets, reason=reason or "", except_flagged=except_flagged, pin=shown)
        if change.flagged and not except_flagged:
            warn(
                f"warning: This approved {describe_flagged(change.flagged)}. `undo` takes it back, and "
                "--except-flagged leaves such claims out."
            )
        invocation.answer_change(change, flagged=change.flagged)

    if name in _WITH_A_REASON:
        decide.params.append(click.Option(["--reason"], help="Kept with the decision."))
    if name == "approve":
        leaves = "Leave out claims flagged for a secret or hidden characters."
        decide.params.append(click.Option(["--except-flagged"], is_flag=True, help=leaves))
        unpinned = "Do not pin the lines that `review show` gives for claims named by ID."
        decide.params.append(click.Option(["--no-pin"], is_flag=True, help=unpinned))
        more = "Also pin these lines of the repository, such as src/retry.py:3-5."
        decide.params.append(click.Option(["--pin"], multiple=True, metavar="FILE:LINES", help=more))


_decision(
    "approve",
    "Approve claims, and the unreviewed entities they are about.",
    "memstudio review approve --all --author agent:planner",
)
_decision(
    "quarantine",
    "Keep claims out of every export.",
    'memstudio review quarantine Dredger --reason "No such vessel"',
)
_decision(
    "reopen", "Put decided claims back in the queue.", "memstudio review reopen --all --state quarantined"
)
_decision(
    "rebase",
    "Accept the evidence of claims as it is now; `claims show` shows what changed.",
    "memstudio review rebase --all --flag stale_evidence",
)
_decision("revive", "Put expired drafts back in the queue.", "memstudio review revive --all")


@review.command("fail-gate")
@click.argument("entity")
@runs
def fail_gate(invocation: Invocation, entity: str) -> None:
    """Mark a Gate failed, and quarantine what it validates and what depends on it.

    \b
    Example:
      memstudio review fail-gate Calibration
    """
    invocation.answer_change(invocation.workspace.review.fail_gate(entity))


def _read_ids(file: BinaryIO | None) -> list[str]:
    if file is None:
        return []
    data = file.read()
    if (encoding := detect_encoding(data)) is None:
        raise InputError(f"{file.name} is not text. Save it as UTF-8.")
    return [line.strip() for line in data.decode(encoding).splitlines() if line.strip()]


review.add_command(batches.groups)
review.add_command(batches.sample)

COMMANDS = [review]
