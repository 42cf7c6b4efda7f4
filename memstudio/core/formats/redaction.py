"""A copy of a graph that is fit to publish."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count
from typing import Any

from memstudio.core.model.graph import Entry, Graph
from memstudio.core.model.packed_entries import changed_by
from memstudio.core.text.secrets import find_sensitive, is_secret_field

_MARKS = {"email": "[email]", "home_path": "[home path]", "secret": "[secret]"}
_AUTHOR_FIELDS = ("author", "provenance.author")
_CONTEXT = 12
_LONGEST_PATH_SHOWN = 80


Witness = Callable[[Entry, str, str, Any, str], None]
"""Told of each redaction: the entry as it was, the field, the rule, what stood there and what does now."""


def redact(
    graph: Graph, fields: Sequence[str], witness: Witness | None = None
) -> tuple[Graph, dict[str, int]]:
    """Replaces sensitive text and drops `fields`, leaving `graph` as it is.

    A field is a dotted path into a record's body or into its extra fields, in any letter case, or
    `author`. The counts are by "email", "home_path", "secret" and "field"; a kind not met is absent.
    """
    redactor = _Redactor(graph, fields, witness)

    def each(entries: list[Entry], text_field: str, type_field: str) -> list[Entry]:
        return changed_by(entries, lambda entry: redactor.redact_entry(entry, text_field, type_field))

    redacted = replace(
        graph,
        header=redactor.redact_members(graph.header, "extra."),
        entities=each(graph.entities, "name", "type"),
        observations=each(graph.observations, "observation", "type"),
        relations=each(graph.relations, "text", "verb"),
        problems=list(graph.problems),
    )
    return redacted, dict(sorted(redactor.counts.items()))


class _Redactor:
    def __init__(self, graph: Graph, fields: Sequence[str], witness: Witness | None) -> None:
        self.counts: defaultdict[str, int] = defaultdict(int)
        self._witness = witness
        self._entry = Entry("")
        paths = {field.strip().casefold() for field in fields}
        self._dropped = paths | {f"extra.{path}" for path in paths}
        self._drops_author = not paths.isdisjoint(_AUTHOR_FIELDS)
        self._longest_path = max([_LONGEST_PATH_SHOWN, *map(len, self._dropped)])
        self._spare_ids = _list_spare_ids(graph)
        # Types, authors, keys and source paths repeat in every record.
        self._find = lru_cache(maxsize=4096)(find_sensitive)

    def redact_entry(self, entry: Entry, text_field: str, type_field: str) -> Entry:
        self._entry = entry
        return entry._replace(
            text=self._redact_text(entry.text, text_field),
            type=self._redact_text(entry.type, type_field),
            author=entry.author and self._redact_author(entry.author),
            id=entry.id and self._redact_id(entry.id),
            body=entry.body and self.redact_members(entry.body, ""),
        )

    def redact_members(self, members: dict[str, Any], prefix: str) -> dict[str, Any]:
        kept: dict[str, Any] = {}
        suffixes = count(2)
        for key, value in members.items():
            path = (prefix + key)[: self._longest_path + 1]
            if path.casefold() in self._dropped:
                self._note(path, "field", value, "")
                continue
            name = clean = self._redact_text(key, path)
            while name in kept or (name != key and name in members):
                name = f"{clean} ({next(suffixes)})"
            kept[name] = self._redact_value(key, value, path)
        return kept

    def _redact_value(self, key: str, value: Any, path: str) -> Any:
        if isinstance(value, dict):
            return self.redact_members(value, path + ".")
        if isinstance(value, list):
            return [self._redact_value(key, item, path) for item in value]
        if type(value) in (str, int) and is_secret_field(key, str(value)):
            return self._note(path, "secret", value, _MARKS["secret"])
        return self._redact_text(value, path) if isinstance(value, str) else value

    def _redact_text(self, text: str, field: str) -> str:
        findings = self._find(text)
        if not findings:
            return text
        pieces, position = [], 0
        next_starts = [start for start, _, _ in findings[1:]] + [len(text)]
        for (start, end, kind), next_start in zip(findings, next_starts, strict=True):
            pieces += [text[position:start], _MARKS[kind]]
            # The words around it stop short of its neighbours, which would show unredacted.
            first, last = max(position, start - _CONTEXT), min(next_start, end + _CONTEXT)
            left = "…" * (first > 0) + text[first:start]
            right = text[end:last] + "…" * (last < len(text))
            self._note(field, kind, left + text[start:end] + right, left + _MARKS[kind] + right)
            position = end
        return "".join(pieces) + text[position:]

    def _redact_author(self, author: str) -> str:
        if not self._drops_author:
            return self._redact_text(author, "author")
        role = author.partition(":")[0]
        return self._note(
            "author", "field", author, f"{role}:redacted" if role in ("user", "agent") else "redacted"
        )

    def _redact_id(self, record_id: str) -> str:
        if not (findings := self._find(record_id)):
            return record_id
        # A number, not a hash: the hash of an address can be checked against guesses.
        spare = next(self._spare_ids)
        for _, _, kind in findings:
            self._note("id", kind, record_id, spare)
        return spare

    def _note(self, field: str, rule: str, before: Any, after: str) -> str:
        self.counts[rule] += 1
        if self._witness:
            self._witness(self._entry, field, rule, before, after)
        return after


def _list_spare_ids(graph: Graph) -> Iterator[str]:
    entries = chain(graph.entities, graph.observations, graph.relations)
    taken = {entry.id.casefold() for entry in entries if entry.id and entry.id[:9].casefold() == "redacted:"}
    yield from (spare for number in count(1) if (spare := f"redacted:{number}") not in taken)
