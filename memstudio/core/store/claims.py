"""Stored rows as the models that callers see."""

from collections.abc import Sequence
from typing import Any

from memstudio.core.model.bodies import decode_body, source_of, with_defaults
from memstudio.core.model.ontology import Ontology
from memstudio.core.model.records import Claim, Entity, Observation, Relation
from memstudio.core.model.rows import Content
from memstudio.core.model.settings import ontology_from
from memstudio.core.model.times import to_datetime
from memstudio.core.model.vocabulary import DEFAULT_VISIBILITY
from memstudio.core.store.browsing import compartment_names
from memstudio.core.store.flagging import flagged_claims
from memstudio.core.store.own_records import stored_settings
from memstudio.core.store.view import View

_NOTHING = Content()


def fetch_claims(view: View, keys: Sequence[int]) -> dict[int, Claim]:
    """The visible ones of those records, by key, in the order given."""
    session = view.session
    rows = session.table(f"FROM {flagged_claims(view, session.among('key', keys))}").to_pylist()
    end_keys = {row[end] for row in rows for end in ("subject", "object") if row[end]}
    end_rows = view.rows(list(end_keys)).to_pylist()
    end_contents = {row["key"]: row["content"] for row in end_rows}
    if view.is_whole:
        session.recent.note_claims(rows, end_rows)
    notes = {row[column] for row in rows for column in ("origin", "reason") if row[column]}
    words = view.contents([*notes, *end_contents.values()])
    ends = {key: words[content] for key, content in end_contents.items()}
    origins = {number: decode_body(words[number].body).get("source") for number in notes}
    ontology = ontology_from(stored_settings(view))
    for row, names in zip(rows, compartment_names(view, [row["key"] for row in rows]), strict=True):
        row["compartments"] = names
    claims = {
        row["key"]: _claim(
            row, ends, origins.get(row["origin"]), words.get(row["reason"], _NOTHING), ontology
        )
        for row in rows
    }
    return {key: claims[key] for key in map(int, keys) if key in claims}


def _claim(
    row: dict[str, Any],
    ends: dict[int, Content],
    origin: dict[str, Any] | None,
    reason: Content,
    ontology: Ontology,
) -> Claim:
    body = decode_body(row["body"])
    fields = with_defaults(row["kind"], body) | {
        "id": row["id"],
        "source": source_of(body, origin, row["line"]),
        "provenance": {
            "created_utc": to_datetime(row["created"]),
            "updated_utc": to_datetime(row["updated"]),
            "author": row["author"],
            "approval": row["approval"],
        },
        "visibility": row["visibility"],
        "expires_utc": None if row["expires"] is None else to_datetime(row["expires"]),
        "inference": row["inference"],
        "reason": reason.text,
        "flags": row["flags"].split(),
        "revision": row["content"],
    }
    if row["kind"] == "entity":
        return Entity(
            **fields | {"visibility": row["visibility"] or DEFAULT_VISIBILITY},
            name=row["text"],
            type=row["type"],
            standard_type=ontology.standard_type(row["type"]),
            placeholder=row["role"] == "placeholder",
            compartments=row["compartments"],
            permeability=row["permeability"] or "open",
        )
    subject = ends[row["subject"]]
    if row["kind"] == "observation":
        return Observation(**fields, entity=subject.id, entity_name=subject.text, note=row["text"])
    target = ends[row["object"]]
    return Relation(
        **fields,
        from_=subject.id,
        from_name=subject.text,
        to=target.id,
        to_name=target.text,
        rel=row["type"],
        standard_rel=ontology.standard_verb(row["type"]),
        permeability=row["permeability"] or "open",
    )
