"""Canonical JSON: the one spelling of a value that is hashed."""

import hashlib
import json
from typing import Any

import orjson

# The standard's hashes are defined by this encoder's spelling of floats; faster libraries differ.
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


def canonical_json(value: Any) -> str:
    return _ENCODER.encode(value)


def indented_json(value: Any) -> bytes:
    """With sorted keys, for a file that people read and compare."""
    try:
        return orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:  # an integer of more than 64 bits
        return json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False).encode()


def canonical_sha256(value: Any) -> str:
    return hashlib.sha256(canonical_json(value).encode()).hexdigest()


def depth_of(value: Any) -> int:
    depth, level = 0, [value]
    while level := [
        v
        for held in level
        if isinstance(held, dict | list)
        for v in (held.values() if isinstance(held, dict) else held)
    ]:
        depth += 1
    return depth
