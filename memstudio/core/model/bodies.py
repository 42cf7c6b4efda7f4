"""A claim's optional fields, between the JSON that is stored and the values that are meant."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from memstudio.core.model.ontology import TIER_TRUST

EMPTY = "{}"


def encode_body(body: dict[str, Any] | None) -> str:
    from memstudio.core.model.canonical import canonical_json

    return canonical_json(body) if body else EMPTY


def decode_body(stored: str) -> dict[str, Any]:
    return {} if stored == EMPTY else dict(json.loads(stored))


def other_names_in(stored: str) -> tuple[list[str], list[str]]:
    """An entity's aliases, and in lower case the ids of those that were merged into it."""
    if '"aliases"' not in stored and '"merged_ids"' not in stored:
        return [], []
    body = decode_body(stored)
    return body.get("aliases", []), [each.lower() for each in body.get("merged_ids", [])]


def with_defaults(kind: str, body: dict[str, Any]) -> dict[str, Any]:
    """`body` with what it leaves unsaid. Trust starts from the tier."""
    complete = _defaults(kind) | body
    if kind == "entity" and "trust" not in body:
        complete["trust"] = TIER_TRUST[complete["tier"]]
    return complete


@cache
def _defaults(kind: str) -> dict[str, Any]:
    from memstudio.core.model.records import BODIES

    fields = BODIES[kind].model_fields
    return {
        name: field.get_default(call_default_factory=True)
        for name, field in fields.items()
        if name != "source"
    }


def source_of(body: dict[str, Any], origin: dict[str, Any] | None, line: int | None) -> dict[str, Any]:
    """A claim's own source if it names one, else the place in the file that it was imported from."""
    if body.get("source") or not origin:
        return dict(body.get("source") or {})
    return origin if line is None else {**origin, "line": line}


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
