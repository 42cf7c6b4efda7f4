"""Canonical JSON: the one spelling of a value that is hashed."""

import hashlib
import json
from typing import Any

# The standard's hashes are defined by this encoder's spelling of floats; faster libraries differ.
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


def canonical_json(value: Any) -> str:
    return _ENCODER.encode(value)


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
