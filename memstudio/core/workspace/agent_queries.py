"""An agent's queries: through its own view of the workspace, and cut to a size that its context can hold."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from memstudio.core.model.agent_calls import Reply
from memstudio.core.model.audience import Audience
from memstudio.core.model.queries import QueryResults, Result, parse_query
from memstudio.core.store.store import Store
from memstudio.core.workspace.querying import Queries

_SMALLEST_RESULT = 100
_AROUND_RESULTS = 120
_INDENT = 4


class AgentQueries:
    def __init__(self, store: Store, agent: str) -> None:
        self._queries = Queries(store.seen_by(Audience(include_unreviewed=True, agent=agent)))

    def run(self, given: Mapping[str, Any], budget: int) -> Reply[dict[str, Any]]:
        query = parse_query(given)
        most = budget // _SMALLEST_RESULT + 1
        found = self._queries.answer(replace(query, limit=min(query.limit or most, most)))
        told = _within(found, budget)
        notes = list(found.notes)
        if told.results != found.results:
            notes = [note for note in notes if not note.startswith("These are the first")]
            notes.append(
                f"This reply was cut at about {budget:,} characters, with {len(told.results):,} of "
                f"{found.total or len(found.results):,} results; the last may be incomplete. Narrow the query."
            )
        return Reply(told.as_json(), notes)


def _within(found: QueryResults, budget: int) -> QueryResults:
    room, results = budget - _AROUND_RESULTS - _size(found.report), []
    for result in found.results:
        size = _size(result.as_json())
        if size > room:
            results += [] if results else _shortened(result, room)
            break
        results.append(result)
        room -= size
    return replace(found, results=results)


def _shortened(result: Result, room: int) -> list[Result]:
    """A result that is too large by itself has its largest field halved, or left out, until it fits."""
    fields = dict(result.fields)
    while fields and _size(replace(result, fields=fields).as_json()) > room:
        name = max(fields, key=lambda name: _size(fields[name]))
        if isinstance(value := fields[name], list) and value:
            fields[name] = value[: len(value) // 2]
        else:
            del fields[name]
    return [replace(result, fields=fields)] if fields else []


def _size(value: object) -> int:
    """In characters, as an item of the reply's indented JSON."""
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return len(text) + (_INDENT + 1) * (text.count("\n") + 1) + 1
