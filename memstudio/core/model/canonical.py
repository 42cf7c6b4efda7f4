"""Canonical JSON: the one spelling of a value that is hashed."""

import hashlib
import json
import re
from typing import Any

import orjson

# The standard's hashes are defined by this encoder's spelling of floats; faster libraries differ.
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
# orjson differs only below 0.0001, as in 0.00001 and 1e-7. For speed, each pattern starts with a rare
# byte, and passes over the times and ids that look alike.
_ZEROS, _EXPONENT = re.compile(rb"\.0000\d++(?!Z)"), re.compile(rb"-(?<=\de-)\d(?![\w-])")


def canonical_json(value: Any) -> str:
    return _ENCODER.encode(value)


def canonical_bytes(value: Any) -> bytes:
    """`canonical_json` in UTF-8, several times quicker, for what is known to be JSON: it overlooks NaN."""
    try:
        data = orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:  # an integer of more than 64 bits
        return canonical_json(value).encode()
    return canonical_json(value).encode() if _ZEROS.search(data) or _EXPONENT.search(data) else data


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
