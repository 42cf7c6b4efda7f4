"""Several files as one graph: where they hold the same record, one version stands for all."""

from collections.abc import Hashable, Sequence

from memstudio.core.model.audience import most_guarded
from memstudio.core.model.graph import Entry, Graph, Problem
from memstudio.core.model.texts import quoted
from memstudio.core.ops.reconciling import rank

_LISTS = {"entity": "entities", "observation": "observations", "relation": "relations"}


def combine(graphs: Sequence[Graph]) -> None:
    """Changes the graphs in place. A losing entity stays as a placeholder, which finds the winner later."""
    if len(graphs) < 2:
        return
    for kind, name in _LISTS.items():
        copies: dict[Hashable, list[tuple[Graph, int]]] = {}
        for graph in graphs:
            for place, entry in enumerate(getattr(graph, name)):
                if entry.role == "claim" and (entry.id or kind == "entity"):
                    copies.setdefault(entry.id.lower() if entry.id else (entry.text,), []).append(
                        (graph, place)
                    )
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
