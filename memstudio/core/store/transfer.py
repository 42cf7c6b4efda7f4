"""What an audience may see, as the graph that a format's writer takes."""

from typing import Any

import pyarrow as pa

from memstudio.core.model.bodies import decode_body, source_of
from memstudio.core.model.citations import drop_citations
from memstudio.core.model.graph import Entry, Graph
from memstudio.core.model.progress import Progress
from memstudio.core.model.screens import Keys
from memstudio.core.model.vocabulary import DEFAULT_VISIBILITY
from memstudio.core.store.store import Store
from memstudio.core.store.view import View

_SLICE = 50_000
_COLUMNS = (
    "key", "kind", "role", "subject", "object", "author", "inference", "created", "updated", "expires",
    "approval", "visibility", "origin", "line",
)  # fmt: skip


def leaving_rows(view: View) -> pa.Table:
    """The visible records, entities first, each kind in order of creation."""
    return view.session.table(
        f"FROM {view.visible} WHERE role = 'claim' OR key IN {view.placeholders_in_use} ORDER BY kind, key"
    )


def sample_keys(view: View, reason: str | None, limit: int) -> Keys:
    """The first claims that are withheld for that reason, or that leave."""
    judgement = "IS NULL" if reason is None else f"= '{reason}'"
    return view.session.keys(
        f"""SELECT key FROM {view.judged} WHERE role = 'claim' AND withheld {judgement}
        ORDER BY coalesce(subject, key), key LIMIT {limit}"""
    )


def withheld_contents(view: View) -> Keys:
    return view.session.keys(f"SELECT content FROM {view.judged} WHERE withheld NOTNULL")


def read_graph(store: Store, rows: pa.Table, withheld: Keys, progress: Progress) -> tuple[Graph, int]:
    """Adds their words to `leaving_rows`, and counts the fields left out for citing `withheld_contents`.

    Contents never change, so others may write between slices.
    """
    with store.read() as view:
        files = view.contents(rows["origin"].drop_null().unique().to_pylist())
        among = view.session.among("content", withheld.tolist())
        hidden = view.session.table(f"SELECT lower(id) FROM contents WHERE {among}").column(0).to_pylist()
    builder = _Builder({n: decode_body(file.body)["source"] for n, file in files.items()}, set(hidden))
    for start in range(0, len(rows), _SLICE):
        progress("Reading the workspace", start, len(rows))
        with store.read() as view:
            part = view.session.table(
                f"""SELECT {", ".join(f"r.{name}" for name in _COLUMNS)}, c.id, c.text, c.type, c.body
                FROM {view.session.bind(rows.slice(start, _SLICE))} r JOIN contents c USING (content)
                ORDER BY r.kind, r.key"""
            )
        for row in zip(*(column.to_pylist() for column in part.columns), strict=True):
            builder.add(row)
    return builder.graph, builder.citations


class _Builder:
    def __init__(self, origins: dict[int, dict[str, Any]], hidden: set[str]) -> None:
        self.graph = Graph()
        self.citations = 0
        self._hidden = hidden
        self._origins = origins
        self._places: dict[int | None, int] = {}
        self._lists = {
            "entity": self.graph.entities,
            "observation": self.graph.observations,
            "relation": self.graph.relations,
        }

    def add(self, row: tuple[Any, ...]) -> None:
        key, kind, role, subject, target, author, inference, created, updated, expires = row[:10]
        approval, visibility, origin, line, record_id, text, word, stored = row[10:]
        body = decode_body(stored)
        if body and self._hidden:
            self.citations += drop_citations(body, self._hidden)
        body["source"] = source_of(body, self._origins.get(origin), line)
        entities = self.graph.entities
        if kind == "entity":
            self._places[key] = len(entities)
            visibility = visibility or DEFAULT_VISIBILITY
        else:
            subject, target = self._places[subject], self._places.get(target)
        self._lists[kind].append(
            Entry(
                text, word, subject, target, line, body, record_id, role,
                author, created, updated, expires, approval, visibility, inference,
            )
        )  # fmt: skip
