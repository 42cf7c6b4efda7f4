"""The file paths that claims mention, in the one spelling under which they are indexed."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from urllib.parse import unquote

from memstudio.core.model.graph import Graph

# A target is in angle brackets, or else may hold spaces and one level of parentheses, as people type it.
_LINK = re.compile(r"\]\([ \t]*+(?:<([^<>\n]*+)>[^()\n]*+|((?:[^()\n]++|\([^()\n]*+\)|(?!))*+))\)")
_TITLE = re.compile(r"""\s(?:"[^"]*+"|'[^']*+')\Z""")
_LINE = re.compile(r"(?::\d{1,9}(?:-\d{1,9})?){1,2}\Z")
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]++://|//|(?:mailto|data|tel|urn|doi):")


def normalise_path(path: str) -> str:
    """In lower case, with forward slashes and without `:line`. Empty for a web address."""
    path = path.strip().lower()
    if _ADDRESS.match(path) and not path.startswith("file://"):
        return ""
    return "/".join(segments_of(_LINE.sub("", path.removeprefix("file://")).replace("\\", "/")))


def normalise_fragment(text: str) -> str:
    """Part of a path, as it is looked for. A slash at either end stays, to mark where a segment ends."""
    text = text.strip().lower().replace("\\", "/")
    if not (inner := normalise_path(text)):
        return text
    return "/" * text.startswith("/") + inner + "/" * text.endswith("/")


def segments_of(path: str) -> list[str]:
    return [segment for segment in path.split("/") if segment not in ("", ".")]


def linked_paths(text: str) -> Iterator[str]:
    """The targets of Markdown links, normalised and without their `#anchor`."""
    for link in _LINK.finditer(text):
        target = link[1] or _TITLE.sub("", (link[2] or "").rstrip())
        if path := normalise_path(unquote(target.partition("#")[0])):
            yield path


def index_paths(graph: Graph) -> dict[str, list[int]]:
    """In order, each path with the entities that link to it in an observation or have it as a source."""
    found: dict[str, set[int]] = {}
    unlisted = set()
    normalise = lru_cache(maxsize=4096)(normalise_path)  # most claims share their source
    owners = chain(enumerate(graph.entities), ((note.subject, note) for note in graph.observations))
    for owner, entry in owners:
        if entry.subject is None and entry.role != "claim":
            unlisted.add(owner)
        if owner is None or entry.role != "claim" or owner in unlisted:
            continue
        paths = [] if entry.subject is None else list(linked_paths(entry.text))
        if source := ((entry.body or {}).get("source") or {}).get("path"):
            paths.append(normalise(source))
        for path in filter(None, paths):
            found.setdefault(path, set()).add(owner)
    return {path: sorted(found[path]) for path in sorted(found)}
