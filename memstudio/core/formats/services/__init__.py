"""The exports of memory services: mem0, Zep and Graphiti, and Letta."""

import re
from collections.abc import Callable

from memstudio.core.formats.property_graph.raw_graph import RawGraph
from memstudio.core.formats.services.letta import read_letta
from memstudio.core.formats.services.mem0 import read_mem0, read_mem0_history
from memstudio.core.formats.services.zep import read_zep
from memstudio.core.model.graph import Graph
from memstudio.core.model.ontology import fold

_JSON = re.compile(r'(?:\s++|(?://|#|```)[^\n]*+|(?!))*+[\[\s]*+(\{|"\s*+\{)')
_KEY = re.compile(r'"([A-Za-z][\w -]{1,24})"\s*:\s*(["\[]?)')
_FLAT = r'"(?:[^"\\]++|\\.|(?!))*+"|[^{}"]++|(?!)'
# Users choose the keys in these, so they say nothing of the format.
_USERS_FIELDS = re.compile(rf'"(?:metadata|attributes)"\s*+:\s*+\{{(?:\{{(?:{_FLAT})*+\}}|{_FLAT})*+\}}')
_OF_OTHER_FORMATS = re.compile(
    r'"(?:entityType|relationType|memstudio_fields)"\s*:|"type"\s*:\s*"(?:entity|node|relationship)"'
)


def find_service_reader(head: bytes, text: str) -> Callable[..., Graph | RawGraph] | None:
    """Goes by the keys in the start of a file. The reader takes the path, `limits` and `progress`."""
    if head.startswith(b"SQLite format 3\0"):
        return read_mem0_history
    if not (start := _JSON.match(text)):
        return None
    if start[1] != "{":  # some agent files are one string that holds the JSON
        return read_letta if re.search(r'\\"(?:core_memory|block_ids)\\"', text) else None
    text = _USERS_FIELDS.sub("", text)
    found = {(fold(key), opener) for key, opener in set(_KEY.findall(text))}
    keys = {key for key, _ in found}
    if (("agents", "[") in found and "blockids" in keys) or (
        ("corememory", "[") in found and "label" in keys
    ):
        return read_letta
    if _OF_OTHER_FORMATS.search(text):
        return None
    if "uuid" in keys and keys.isdisjoint(("target", "to", "links", "observations")):
        is_fact = "fact" in keys and not keys.isdisjoint(("sourcenodeuuid", "validat", "invalidat"))
        if is_fact or ({"name", "summary"} <= keys and not keys.isdisjoint(("labels", "groupid"))):
            return read_zep
    if {"fact", "sourcenodeuuid"} <= keys and "target" not in keys:
        return read_zep
    is_memory = ("memory", '"') in found and not keys.isdisjoint(
        ("userid", "agentid", "runid", "hash", "createdat", "event")
    )
    is_mem0 = is_memory or ("memoryid" in keys and not keys.isdisjoint(("newmemory", "newvalue")))
    return read_mem0 if is_mem0 and found.isdisjoint({("nodes", "["), ("observations", "[")}) else None
