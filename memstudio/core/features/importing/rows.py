"""A file's entries as the rows that the store takes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import Any

from memstudio.core.model.actors import is_agent, parse_actor
from memstudio.core.model.bodies import encode_body
from memstudio.core.model.errors import InputError
from memstudio.core.model.graph import Entry
from memstudio.core.model.ids import mint_ids
from memstudio.core.model.rows import LIVE


@dataclass(frozen=True)
class ImportOptions:
    author: str
    """For records that name none."""
    approve: bool = False
    keep_approvals: bool = False
    compartment: str | None = None
    lifetime: int | None = None
    """How long the claims wait for review, in microseconds."""

    def approval(self, role: str, recorded: str | None) -> str:
        if role != "claim":
            return "approved" if role == "bookkeeping" else "unreviewed"
        # Vouching for a file does not release what the file itself marks as quarantined.
        if recorded and (self.keep_approvals or (self.approve and recorded == "quarantined")):
            return recorded
        return "approved" if self.approve else "unreviewed"


@dataclass
class ImportRows:
    """Entries of one kind from one file, gathered to be written in one go."""

    entries: list[Entry] = field(default_factory=list)
    subjects: list[int | None] = field(default_factory=list)
    objects: list[int | None] = field(default_factory=list)

    def add(self, entry: Entry, ends: tuple[int | None, int | None]) -> None:
        self.entries.append(entry)
        self.subjects.append(ends[0])
        self.objects.append(ends[1])

    def columns(self, terms: ImportOptions, now: int) -> tuple[dict[str, Any], dict[str, Any]]:
        """Those of the contents, and those of the versions."""
        cells, width = list(chain.from_iterable(self.entries)), len(Entry._fields)
        given: dict[str, list[Any]] = {name: cells[at::width] for at, name in enumerate(Entry._fields)}
        roles, ids = given["role"], mint_ids(given["id"].count(None), now)
        if len(ids) < len(roles):
            minted = iter(ids)
            ids = [next(minted) if known is None else known for known in given["id"]]
        author = cache(lambda name: author_of(name, terms.author))

        def is_inference(role: str, name: str | None, marked: bool | None) -> bool:
            return role == "claim" and (is_agent(author(name)) or bool(marked))

        def first_known(time: int | None, other: int | None) -> int:
            return (now if other is None else other) if time is None else time

        def lapses(role: str, recorded: str | None) -> int | None:
            is_draft = role == "claim" and terms.approval(role, recorded) == "unreviewed"
            return now + terms.lifetime if terms.lifetime and is_draft else None

        content = {
            "id": ids,
            "text": given["text"],
            "type": given["type"],
            "body": _map(encode_body, given["body"]),
        }
        state = {
            "role": roles,
            "status": LIVE,
            "subject": self.subjects,
            "object": self.objects,
            "author": _map(author, given["author"]),
            "inference": _map(cache(is_inference), roles, given["author"], given["inference"]),
            "created": _map(first_known, given["created"], given["updated"]),
            "updated": _map(first_known, given["updated"], given["created"]),
            "approval": _map(cache(terms.approval), roles, given["approval"]),
            "visibility": given["visibility"],
            "line": given["line"],
            "reason": None,
            "expires": given["expires"],
            "lapses": terms.lifetime and _map(cache(lapses), roles, given["approval"]),
        }
        return content, state


def _map(function: Callable[..., Any], *columns: list[Any]) -> Any:
    """One value stands for all rows if they are alike, as they mostly are."""
    # Not for bodies, since Python takes {"a": 1} to equal {"a": True}.
    if all(not isinstance(column[0], dict) and column.count(column[0]) == len(column) for column in columns):
        return function(*(column[0] for column in columns))
    return list(map(function, *columns))


def author_of(recorded: str | None, fallback: str) -> str:
    try:
        return parse_actor(recorded, "agent") if recorded else fallback
    except InputError:
        return fallback
