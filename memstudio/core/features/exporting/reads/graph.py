"""What an audience may see, as the graph that a format's writer takes."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from memstudio.core.features.exporting.model import ClaimLine
from memstudio.core.model.bodies import EMPTY, decode_body, encode_body
from memstudio.core.model.columns import equals
from memstudio.core.model.graph import Entry, Graph
from memstudio.core.model.packed_entries import PackedEntries
from memstudio.core.model.progress import Progress
from memstudio.core.model.references import drop_citations
from memstudio.core.model.rows import Keys
from memstudio.core.model.vocabulary import DEFAULT_VISIBILITY
from memstudio.core.store.authors import with_evidence_extras
from memstudio.core.store.masking import attributed, hidden_contents, own_extras
from memstudio.core.store.store import Store
from memstudio.core.store.view import View

_SLICE = 50_000
_WORDS = ("id", "text", "type", "body")
_COLUMNS = (
    "key", "kind", "role", "subject", "object", "author", "inference", "created", "updated", "expires",
    "approval", "visibility", "origin", "line",
)  # fmt: skip


class DroppedField(NamedTuple):
    entry: Entry
    path: str
    value: Any


def exported_rows(view: View) -> pa.Table:
    """The visible records, entities first, each kind in order of creation."""
    return view.session.table(
        f"""SELECT {", ".join(_COLUMNS)}, content FROM {attributed(view)}
        WHERE role = 'claim' OR key IN {view.placeholders_in_use} ORDER BY kind, key"""
    ).combine_chunks()  # so that the entries can share its columns


def judged_keys(view: View) -> dict[str | None, Keys]:
    """The claims by the reason that they are withheld for, and under None those that leave."""
    judged = view.session.table(
        f"""SELECT key, coalesce(withheld, '') AS reason FROM {view.judged}
        WHERE role = 'claim' ORDER BY coalesce(subject, key), subject NOTNULL, key"""
    )
    keys, reasons = judged["key"], judged["reason"]
    return {
        reason or None: np.asarray(keys.filter(equals(reasons, reason)), np.int64)
        for reason in sorted({"", *reasons.unique().to_pylist()})
    }


def claim_lines(view: View, keys: Sequence[int] | Keys) -> dict[int, ClaimLine]:
    session = view.session
    claims = session.table(
        f"""SELECT key, kind, role, coalesce(subject, key) AS subject, object, approval, inference, content
        FROM {view.visible} WHERE {session.among("key", keys)}"""
    )
    ends = {key for end in ("subject", "object") for key in claims[end].drop_null().to_pylist()}
    contents = dict(
        session.rows(f"SELECT key, content FROM {view.records} WHERE {session.among('key', [*ends])}")
    )
    among = session.among("content", [*contents.values(), *claims["content"].to_pylist()])
    words = {
        row[0]: row[1:] for row in session.rows(f"SELECT content, id, text, type FROM contents WHERE {among}")
    }
    lines = {}
    for key, kind, role, subject, target, approval, inference, content in _tuples(claims):
        claim_id, text, word = words[content]
        if kind == "relation":
            text = f"{word} → {words[contents[target]][1]}"
        elif kind == "entity":
            text = f"Entity of type {word}" if role == "claim" else "An undescribed entity"
        entity_id, entity, _ = words[contents[subject]]
        is_suggested = bool(inference) and approval != "approved"
        lines[key] = ClaimLine(claim_id, kind, entity_id, entity, text, approval, is_suggested)
    return lines


def count_withheld(view: View, keys: Keys) -> int:
    among = view.session.among("key", keys)
    return int(view.session.value(f"SELECT count(*) FROM {view.judged} WHERE withheld NOTNULL AND {among}"))


class Masks(NamedTuple):
    """What is taken out of the claims that leave, or put into them."""

    ids: Keys
    """The contents whose ids stay behind."""
    names: Keys
    """Likewise for names. An unreviewed claim has no say here, or anyone could strip a field by naming it."""
    cleared_names: Keys
    """Those whose names leave with a person's approval, whoever else bears them."""
    extras: dict[int, dict[str, Any]]


def read_masks(view: View) -> Masks:
    ids = view.session.keys(f"FROM {hidden_contents(view)}")
    if not len(ids):
        return Masks(ids, ids, ids, own_extras(view))
    ends = "SELECT unnest([subject, object]) FROM {} WHERE kind = 'relation' AND approval != 'unreviewed'"
    reviewed = f"kind = 'entity' AND if(role = 'claim', approval != 'unreviewed', key IN ({ends}))"
    names = f"SELECT content FROM {view.judged} WHERE withheld NOTNULL AND {reviewed.format(view.records)}"
    cleared = f"SELECT content FROM {view.visible} WHERE {reviewed.format(view.visible)}"
    return Masks(ids, view.session.keys(names), view.session.keys(cleared), own_extras(view))


def read_graph(
    store: Store, rows: pa.Table, masks: Masks, progress: Progress
) -> tuple[Graph, list[DroppedField]]:
    """Adds their words to `exported_rows`, less the fields that cite what is withheld, which it lists.

    Contents never change, so others may write between slices.
    """
    with store.read() as view:
        files = view.contents(rows["origin"].drop_null().unique().to_pylist())
        hidden = _ids_and_names(view, masks) if len(masks.ids) else set()
    origins = {n: decode_body(file.body).get("source", {}) for n, file in files.items()}
    entity_keys = rows["key"].filter(equals(rows["kind"], "entity")).combine_chunks()
    lists, citations, done = {}, [], 0
    for kind in ("entity", "observation", "relation"):
        own = rows.slice(done, pc.sum(equals(rows["kind"], kind), min_count=0).as_py())
        columns: dict[str, Any] = {name: own[name] for name in _COLUMNS} | {name: [] for name in _WORDS}
        dropped = []
        for start in range(0, len(own), _SLICE):
            progress("Reading the workspace", done + start, len(rows))
            words, found = _read_words(store, own.slice(start, _SLICE), masks, hidden)
            dropped += [(start + place, path, value) for place, path, value in found]
            for name in _WORDS:
                columns[name] += words[name].cast(pa.large_string()).chunks
        done += len(own)
        for end in ("subject", "object"):
            columns[end] = pc.index_in(own[end], entity_keys)
        if kind == "entity":
            columns["visibility"] = own["visibility"].fill_null(DEFAULT_VISIBILITY)
        entries = PackedEntries(_in_one_piece(columns), origins)
        citing = entries.at(place for place, _, _ in dropped)
        citations += [DroppedField(entry, *field[1:]) for entry, field in zip(citing, dropped, strict=True)]
        lists[kind] = cast(list[Entry], entries)
    return Graph("", lists["entity"], lists["observation"], lists["relation"]), citations


def _read_words(
    store: Store, rows: pa.Table, masks: Masks, hidden: set[str]
) -> tuple[pa.Table, list[tuple[int, str, Any]]]:
    """In the order of the rows, which are of one kind. Also each dropped field's row, path and value."""
    with store.read() as view:
        words = view.session.table(
            f"""SELECT {", ".join(_WORDS)} FROM {view.session.bind(rows.select(["key", "content"]))} r
            JOIN contents USING (content) ORDER BY r.key"""
        )
    dropped: list[tuple[int, str, Any]] = []
    if not (hidden or masks.extras):
        return words, dropped
    bodies = words["body"].to_pylist()
    for place, key in enumerate(rows["key"].to_pylist()):
        if key in masks.extras:
            bodies[place] = encode_body(with_evidence_extras(decode_body(bodies[place]), masks.extras[key]))
        if (
            hidden
            and (stored := bodies[place]) != EMPTY
            and drop_citations(body := decode_body(stored), hidden)
        ):
            dropped += [(place, *field) for field in _lost_fields(decode_body(stored), body)]
            bodies[place] = encode_body(body)
    return words.drop_columns("body").append_column("body", pa.array(bodies, pa.large_string())), dropped


def _in_one_piece(columns: dict[str, Any]) -> dict[str, pa.Array]:
    """Arrow would otherwise join a column's pieces for every pick from it. Each is let go once joined."""
    joined = {}
    for name in (*Entry._fields, "origin"):
        pieces = columns.pop(name)
        column = pa.chunked_array(pieces, pa.large_string()) if name in _WORDS else pieces
        joined[name] = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return joined


def _ids_and_names(view: View, masks: Masks) -> set[str]:
    """In lower case."""
    ids, names, cleared = (view.session.among("content", contents) for contents in masks[:3])
    found = view.session.table(
        f"""SELECT lower(id) FROM contents WHERE {ids} UNION ALL (
            SELECT lower(text) FROM contents WHERE {names}
            EXCEPT SELECT lower(text) FROM contents WHERE {cleared}
        )"""
    )
    return set(found.column(0).to_pylist())


def _tuples(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def _lost_fields(before: dict[str, Any], after: dict[str, Any]) -> list[tuple[str, Any]]:
    """Each one's path and value."""
    parts = ((part, fields) for part, fields in before.items() if fields != after[part])
    return [
        (f"{part}.{n}", value)
        for part, fields in parts
        for n, value in fields.items()
        if after[part].get(n, ...) != value
    ]
