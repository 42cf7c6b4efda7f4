"""A copy of a graph that is fit to publish."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count
from typing import Any

from memstudio.core.model.graph import Entry, Graph
from memstudio.core.model.secrets import find_sensitive, is_secret_field

_MARKS = {"email": "[email]", "home_path": "[home path]", "secret": "[secret]"}
_AUTHOR_FIELDS = ("author", "provenance.author")


def redact(graph: Graph, fields: Sequence[str]) -> tuple[Graph, dict[str, int]]:
    """Replaces sensitive text and drops `fields`, leaving `graph` as it is.

    A field is a dotted path into a record's body or into its extra fields, in any letter case, or
    `author`. The counts are by "email", "home_path", "secret" and "field"; a kind not met is absent.
    """
    redactor = _Redactor(graph, fields)
    redacted = replace(
        graph,
        entities=[redactor.redact_entry(entry) for entry in graph.entities],
        observations=[redactor.redact_entry(entry) for entry in graph.observations],
        relations=[redactor.redact_entry(entry) for entry in graph.relations],
        header=redactor.redact_members(graph.header, "extra."),
        problems=list(graph.problems),
    )
    return redacted, dict(sorted(redactor.counts.items()))


class _Redactor:
    def __init__(self, graph: Graph, fields: Sequence[str]) -> None:
        self.counts: defaultdict[str, int] = defaultdict(int)
        paths = {field.strip().casefold() for field in fields}
        self._dropped = paths | {f"extra.{path}" for path in paths}
        self._drops_author = not paths.isdisjoint(_AUTHOR_FIELDS)
        self._longest_path = max(map(len, self._dropped), default=0)
        self._spare_ids = _list_spare_ids(graph)
        # Types, authors, keys and source paths repeat in every record.
        self._find = lru_cache(maxsize=4096)(find_sensitive)

    def redact_entry(self, entry: Entry) -> Entry:
        return entry._replace(
            text=self._redact_text(entry.text),
            type=self._redact_text(entry.type),
            author=entry.author and self._redact_author(entry.author),
            id=entry.id and self._redact_id(entry.id),
            body=entry.body and self.redact_members(entry.body, ""),
        )

    def redact_members(self, members: dict[str, Any], prefix: str) -> dict[str, Any]:
        kept: dict[str, Any] = {}
        suffixes = count(2)
        for key, value in members.items():
            path = (prefix + key.casefold())[: self._longest_path + 1]
            if path in self._dropped:
                self.counts["field"] += 1
                continue
            name = clean = self._redact_text(key)
            while name in kept or (name != key and name in members):
                name = f"{clean} ({next(suffixes)})"
            kept[name] = self._redact_value(key, value, path + ".")
        return kept

    def _redact_value(self, key: str, value: Any, prefix: str) -> Any:
        if isinstance(value, dict):
            return self.redact_members(value, prefix)
        if isinstance(value, list):
            return [self._redact_value(key, item, prefix) for item in value]
        if type(value) in (str, int) and is_secret_field(key, str(value)):
            self.counts["secret"] += 1
            return _MARKS["secret"]
        return self._redact_text(value) if isinstance(value, str) else value

    def _redact_text(self, text: str) -> str:
        findings = self._find(text)
        if not findings:
            return text
        pieces, position = [], 0
        for start, end, kind in findings:
            pieces += [text[position:start], _MARKS[kind]]
            position = end
            self.counts[kind] += 1
        return "".join(pieces) + text[position:]

    def _redact_author(self, author: str) -> str:
        if not self._drops_author:
            return self._redact_text(author)
        self.counts["field"] += 1
        role = author.partition(":")[0]
        return f"{role}:redacted" if role in ("user", "agent") else "redacted"

    def _redact_id(self, record_id: str) -> str:
        # A number, not a hash: the hash of an address can be checked against guesses.
        return record_id if self._redact_text(record_id) == record_id else next(self._spare_ids)


def _list_spare_ids(graph: Graph) -> Iterator[str]:
    entries = chain(graph.entities, graph.observations, graph.relations)
    taken = {entry.id.casefold() for entry in entries if entry.id}
    yield from (spare for number in count(1) if (spare := f"redacted:{number}") not in taken)
