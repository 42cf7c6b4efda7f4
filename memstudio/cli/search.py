"""`search` and `index`."""

from __future__ import annotations

from dataclasses import asdict
from itertools import pairwise
from typing import TYPE_CHECKING

import click

from memstudio.cli.invocation import Invocation, as_agent_option, limit_option, runs
from memstudio.cli.terminal import progress_bar, reveal, warn
from memstudio.core.model.sentences import counted

if TYPE_CHECKING:
    from memstudio.core.model.searching import SearchResults


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("text", nargs=-1, required=True)
@as_agent_option
@limit_option(20)
@runs
def search(invocation: Invocation, text: tuple[str, ...], as_agent: str | None, limit: int) -> None:
    """Find entities by their names, summaries and observations, best first.

    TEXT may hold "a phrase", and filters: type:, label:, tier:, in:COMPARTMENT, author: and is:STATE.
    A minus before a word or a filter excludes it.

    \b
    Example:
      memstudio search 'gauge minutes is:unreviewed'
    """
    with progress_bar() as progress:
        found = invocation.workspace_seen_by(as_agent).search.text(
            " ".join(text), limit=limit, progress=progress
        )
    answer_results(invocation, found)


@click.group()
def index() -> None:
    """Look after the search indexes, which are made when needed and can be deleted."""


@index.command()
@click.option("--anew", is_flag=True, help="Throw the index away first.")
@runs
def build(invocation: Invocation, anew: bool) -> None:
    """Bring the indexes up to date now, rather than at the next search.

    \b
    Example:
      memstudio index build
    """
    with progress_bar() as progress:
        claims = invocation.workspace.search.build_index(anew=anew, progress=progress)
    invocation.answer({"claims": claims}, [f"The index holds {counted(claims, 'claim')}."])


def answer_results(invocation: Invocation, found: SearchResults) -> None:
    for note in found.notes:
        warn(note)
    for hit in () if invocation.as_json else found.results:
        click.echo(
            f"{_marked(hit.name, hit.name_spans)}  {reveal(f'({hit.type}, {hit.approval})  {hit.id}')}"
        )
        for match in hit.matches:
            state = f"  ({match.approval})" * (match.approval != hit.approval)
            click.echo(f"    {_marked(match.text, match.spans)}{state}")
    summary = f"{counted(len(found.results), 'entity')}." + " A higher --limit finds more." * found.more
    invocation.answer({"count": len(found.results), **asdict(found)}, [summary])


def _marked(text: str, spans: list[tuple[int, int]]) -> str:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    parts = [reveal(text[start:end]) for start, end in pairwise(edges)]
    return "".join(
        click.style(part, bold=True, underline=True) if place % 2 else part
        for place, part in enumerate(parts)
    )


COMMANDS = [search, index]
