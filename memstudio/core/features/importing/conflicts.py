"""Which version stands when two files, or a file and the workspace, hold the same record."""

from collections.abc import Callable, Hashable, Sequence
from enum import Enum, auto
from typing import Any

from memstudio.core.features.importing.reads import PastWording
from memstudio.core.model.audience import most_guarded
from memstudio.core.model.bodies import decode_body, other_names_in, with_defaults
from memstudio.core.model.graph import Entry, Graph, Problem
from memstudio.core.model.rows import RETIRED, VOID
from memstudio.core.model.strings import quoted
from memstudio.core.model.vocabulary import DEFAULT_VISIBILITY

_LISTS = {"entity": "entities", "observation": "observations", "relation": "relations"}


class Outcome(Enum):
    SAME = auto()
    FILLS = auto()
    """It takes the place of a placeholder, or of a record whose creation was undone."""
    WINS = auto()
    LOSES = auto()
    DECIDED = auto()
    """A person's decision or wording stands against it."""
    RETIRED = auto()
    UNVOUCHED = auto()
    NAMESAKE = auto()
    OTHER_ID = auto()
    WALLED = auto()


def reconcile(
    entry: Entry, ends: tuple[int | None, int | None], wordings: list[PastWording], now: int
) -> Outcome:
    """`wordings` are all that one record has had, the current one first. `ends` are the entry's, as keys."""
    current = wordings[0]
    if current.status == VOID:
        return Outcome.FILLS
    if current.role == "placeholder" and entry.role != "placeholder":
        return Outcome.FILLS
    if current.status == RETIRED:
        return Outcome.RETIRED
    if entry.role == "placeholder":
        return Outcome.SAME
    if current.kind == "entity" and _was_merged(entry, current):
        return Outcome.DECIDED
    same_words = _says_the_same(entry, current)
    if same_words and ends == (current.subject, current.object) and _same_state(entry, current):
        return Outcome.SAME
    if entry.role == "bookkeeping":
        return Outcome.FILLS
    if current.approval != "unreviewed" or current.by_hand:
        return Outcome.DECIDED
    # A file without dates counts as new, so two of them would otherwise take turns to win.
    if entry.updated is None and any(_says_the_same(entry, earlier) for earlier in wordings[1:]):
        return Outcome.LOSES
    incoming = rank(current.kind, entry.body or {}, now if entry.updated is None else entry.updated)
    held = rank(current.kind, decode_body(current.body), current.updated)
    return Outcome.WINS if incoming > held else Outcome.LOSES


def says_it_all(entry: Entry, held: PastWording) -> bool:
    """Whether someone who vouches for the entry has seen everything that the record says."""
    stated, kept = (with_defaults(held.kind, body) for body in (entry.body or {}, decode_body(held.body)))
    return entry.type == held.type and stated | {"source": None} == kept | {"source": None}


def _was_merged(entry: Entry, held: PastWording) -> bool:
    """Such an entry is about another entity than the one that it reaches, and must not replace it."""
    aliases, merged_ids = other_names_in(held.body)
    if entry.id:
        return entry.id.lower() in merged_ids
    return entry.text != held.text and entry.text in aliases


def _says_the_same(entry: Entry, held: PastWording) -> bool:
    """Only what the file states is compared, and where it was found is not part of what it says."""
    if entry.text != held.text or entry.type not in ("", held.type):
        return False
    if not entry.body:
        return True
    body = with_defaults(held.kind, decode_body(held.body))
    return all(name == "source" or body.get(name) == value for name, value in entry.body.items())


def _same_state(entry: Entry, held: PastWording) -> bool:
    visibility = held.visibility or (DEFAULT_VISIBILITY if held.kind == "entity" else None)
    return entry.visibility in (None, visibility) and entry.expires in (None, held.expires)


def rank(kind: str, body: dict[str, Any], updated: int) -> tuple[float, int, int]:
    """Higher trust wins, then the newer, then the longer summary."""
    complete = with_defaults(kind, body)
    return complete.get("trust", 0.0), updated, len(complete.get("summary", ""))


def combine(graphs: Sequence[Graph], side_of: Callable[[Entry], Hashable]) -> None:
    """Changes the graphs in place. A losing entity stays as a placeholder, which finds the winner later.

    Copies that land on different sides of a wall stay apart.
    """
    if len(graphs) < 2:
        return
    for kind, name in _LISTS.items():
        copies: dict[Hashable, list[tuple[Graph, int]]] = {}
        for graph in graphs:
            for place, entry in enumerate(getattr(graph, name)):
                if entry.role == "claim" and (entry.id or kind == "entity"):
                    identity = entry.id.lower() if entry.id else (entry.text,)
                    copies.setdefault((identity, side_of(entry)), []).append((graph, place))
        for places in copies.values():
            if len(places) > 1:
                _settle(kind, [(graph, getattr(graph, name), place) for graph, place in places])
        if kind != "entity":
            for graph in graphs:
                getattr(graph, name)[:] = [
                    entry for entry in getattr(graph, name) if entry.role != "placeholder"
                ]


def _settle(kind: str, copies: list[tuple[Graph, list[Entry], int]]) -> None:
    """Among equals the earlier file wins. Whichever wins, no copy's restriction or quarantine is lost."""
    copies.sort(key=lambda c: rank(kind, c[1][c[2]].body or {}, c[1][c[2]].updated or 0), reverse=True)
    _, entries, place = copies[0]
    winner = entries[place]
    for graph, others, other_place in copies[1:]:
        loser = others[other_place]
        others[other_place] = loser._replace(role="placeholder")
        if _contradicts(loser, winner):
            message = (
                f"The {kind} {quoted(loser.text or loser.type)} differs from another file's, which stands."
            )
            graph.problems.append(Problem(loser.line, message))
        winner = winner._replace(
            type=winner.type or loser.type,
            body=(loser.body or {}) | (winner.body or {}),
            visibility=most_guarded(winner.visibility, loser.visibility)
            if loser.visibility
            else winner.visibility,
            approval="quarantined" if loser.approval == "quarantined" else winner.approval,
        )
    entries[place] = winner


def _contradicts(loser: Entry, winner: Entry) -> bool:
    if loser.text != winner.text or (loser.type and winner.type and loser.type != winner.type):
        return True
    kept = winner.body or {}
    return any(
        name != "source" and kept.get(name, value) != value for name, value in (loser.body or {}).items()
    )
