"""The records in a service's JSON, however a script has wrapped them."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from memstudio.core.formats.input_files import NoGraphError, read_as_utf8
from memstudio.core.formats.json_stream import JsonStream
from memstudio.core.formats.memory_file.dates import parse_date
from memstudio.core.formats.memory_file.graph_builder import GraphBuilder
from memstudio.core.formats.memory_file.keys import Members
from memstudio.core.formats.property_graph.raw_graph import RawGraph, Row
from memstudio.core.model.graph import Graph, Limits
from memstudio.core.model.ontology import fold
from memstudio.core.model.progress import Progress
from memstudio.core.model.strings import as_text, first_few, quoted

Classifier = Callable[[set[str]], str | None]
"""Given the folded keys of an object, the kind of record that it is."""
Around = tuple[dict[str, Any], ...]
"""The objects that hold a record, from the inside out."""

_LISTS = frozenset(
    (
        "results",
        "memories",
        "relations",
        "nodes",
        "entities",
        "edges",
        "facts",
        "episodes",
        "agents",
        "blocks",
    )
)


class _Dialect:
    record_start = rb'\{\s*+"(?:id|uuid)"\s*+:'

    def __init__(self, classify: Classifier) -> None:
        self._classify = classify
        self.take_plain_line: Callable[[bytes, int], bool] = lambda text, line: False

    def is_section(self, key: str) -> bool:
        return fold(key) in _LISTS

    def is_record(self, members: dict[str, Any], section: str) -> bool:
        keys = set(map(fold, members))
        # With its keys sorted, a fact has its list of episodes before its sentence.
        is_fact = "createdat" in keys and fold(section) == "episodes"
        return is_fact or bool(self._classify(keys))


class ExportFile:
    """`raw` collects the problems, also for a reader whose records go by name and so into `builder`."""

    def __init__(self, raw: RawGraph, progress: Progress) -> None:
        self.raw, self._progress = raw, progress
        graph = Graph(raw.format, problems=raw.problems, sha256=raw.sha256, header=raw.header)
        self.builder = GraphBuilder(graph, raw.name)
        self.records: dict[str, list[Row]] = {}
        self.unread: Counter[str] = Counter()

    @classmethod
    def read(
        cls,
        path: Path,
        format: str,
        classify: Classifier,
        limits: Limits,
        progress: Progress,
        shared: Collection[str] = (),
    ) -> "ExportFile":
        """A record that lacks one of the `shared` keys takes it from the object around it."""
        data, sha256, problems = read_as_utf8(path, limits)
        file = cls(RawGraph(path, format, sha256, limits, problems=problems), progress)
        if data.lstrip().startswith(b'"'):
            try:
                data = json.loads(data).encode()
            except ValueError as error:
                raise NoGraphError(f"{path}: this is a JSON string that cannot be read ({error}).") from None
        stream = JsonStream(
            path, data, _Dialect(classify), limits=limits, problems=file.raw.problems, progress=progress
        )
        documents: defaultdict[int, dict[str, Any]] = defaultdict(dict)
        found = []
        for value, line, _, section, key in stream:
            # It may be filled later, since a document can name its user after its lists.
            document = documents[stream.documents] if section or key is not None else {}
            if key is not None and not section and not isinstance(value, dict | list):
                file.raw.header[key] = document[key] = value
            else:
                place = section or key or "other records"
                found += [(line, *each) for each in _records_in(value, place, (document,), classify)]
        for line, kind, place, record, around in found:
            if not kind:
                file.unread[place] += 1
                continue
            for outer in around:
                record |= {key: outer[key] for key in shared if key in outer and record.get(key) is None}
            file.records.setdefault(kind, []).append(Row(record, line))
        return file

    def take_time(self, row: Row, members: Members, spellings: tuple[str, ...]) -> int | None:
        """One that cannot be read stays among the other fields."""
        if (key := members.find(spellings)) is None or members.rest[key] in (None, ""):
            return None
        if (time := parse_date(members.rest[key])) is not None:
            del members.rest[key]
            return time
        message = f"{quoted(as_text(members.rest[key]))} is ambiguous or not a date. It was kept as a field."
        self.raw.warn(row.line or None, message, kind="date")
        return None

    def report_unread(self) -> None:
        if counts := [f"{what} ({count:,})" for what, count in self.unread.items() if count]:
            self.raw.warn(None, f"These are no memories, and were not read: {first_few(counts, 12)}.")

    def finish(self) -> Graph:
        self.builder.finish(self._progress)
        self.report_unread()
        if not self.builder.graph.entities:
            if errors := [each for each in self.raw.problems if each.severity == "error"]:
                raise NoGraphError(f"{self.raw.path}: no memory could be read. {errors[0]}")
            self.raw.warn(None, "The file holds no memories.")
        return self.builder.graph


def body_of(members: Members) -> dict[str, Any] | None:
    """The fields that are left, as extra ones."""
    extra = {name: value for name, value in members.rest.items() if value not in (None, "", [], {})}
    return {"extra": extra} if extra else None


def _records_in(
    value: Any, place: str, around: Around, classify: Classifier
) -> Iterator[tuple[str | None, str, Any, Around]]:
    """Each with its kind and the key that it is under. What holds no record comes whole, without a kind."""
    if isinstance(value, list):
        for item in value:
            yield from _records_in(item, place, around, classify)
    elif isinstance(value, dict) and (kind := classify(set(map(fold, value)))):
        yield kind, place, value, around
    elif isinstance(value, dict):
        nested = ((key, item) for key, item in value.items() if isinstance(item, dict | list))
        inner = [each for key, item in nested for each in _records_in(item, key, (value, *around), classify)]
        if any(kind for kind, *_ in inner):
            yield from inner
        elif value:
            yield None, place, value, around
    elif value is not None:
        yield None, place, value, around
