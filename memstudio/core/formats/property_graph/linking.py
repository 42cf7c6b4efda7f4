"""Turns raw nodes and edges into graphs: gives each node a safe id, and looks up the ends of each edge."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from memstudio.core.formats.property_graph import columns
from memstudio.core.formats.property_graph.foreign_records import Edge, ForeignRecords, Node
from memstudio.core.formats.property_graph.own_records import OwnRecord, is_own
from memstudio.core.formats.property_graph.raw_graph import RawGraph, Row
from memstudio.core.model.audience import with_guards_of
from memstudio.core.model.canonical import canonical_sha256
from memstudio.core.model.errors import InputError
from memstudio.core.model.graph import Entry, Graph
from memstudio.core.model.ids import ALIAS_PREFIX, is_well_formed
from memstudio.core.model.progress import Progress
from memstudio.core.model.strings import quoted

_COUNTER = re.compile(r"(?:(?:n|v|node)[_ -]?)?\d+(?:\.0)?(?:::n\d+)*", re.IGNORECASE)
_UUID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_REPEATS = "repeats"
_PROGRESS_ROWS = 8192


def link(raw_graphs: Sequence[RawGraph], progress: Progress) -> dict[RawGraph, Graph]:
    """A graph for each raw one, except for the lists that turn out to hold no nodes.

    An end that lies in another file is a placeholder with that entity's id or name.
    """
    for raw in raw_graphs:
        if raw.table == columns.NODES_AND_EDGES and not (raw.nodes and raw.edges):
            raw.table = columns.NODES if raw.nodes else columns.EDGES
    builders = [_Builder(raw, progress) for raw in raw_graphs]
    node_tables = [each for each in builders if each.raw.table in (columns.NODES, columns.POSSIBLE_NODES)]
    referring = [each for each in builders if each.raw.table in (columns.EDGES, columns.OWN_NOTES)]
    for builder in builders:
        if builder in referring:
            builder.add_claims(node_tables, scope=sorted({each.raw.sha256 for each in referring}))
        else:
            builder.add_claims([builder], scope=[builder.raw.sha256])
    return {
        each.raw: each.finish()
        for each in builders
        if each.raw.table != columns.POSSIBLE_NODES or each.is_referred_to
    }


class _Builder:
    def __init__(self, raw: RawGraph, progress: Progress) -> None:
        self.raw, self._progress = raw, progress
        self.is_referred_to = False
        self._has_ids = False
        self.by_key: dict[str, list[int]] = {}
        self.by_name: dict[str, list[int]] = {}
        self._graph = Graph(raw.format, problems=raw.problems, sha256=raw.sha256, header=raw.header)
        self._foreign = ForeignRecords(raw)
        self._claims: dict[tuple[Any, ...], int] = {}
        self._labels: dict[str, str] = {}
        """For the ends of memstudio's own rows, whose ids hold in any workspace."""
        self._add_nodes()

    def add_claims(self, tables: Sequence["_Builder"], scope: list[str]) -> None:
        edges, notes = list(self._read_edges()), list(self._read_notes())
        lines: dict[str, int | None] = {}
        for source, target, entry in edges + notes:
            lines.setdefault(source, entry.line)
            lines.setdefault(target, entry.line)
        # A year or an amount among the targets is a name like any other.
        is_numbered = bool(edges) and all(_COUNTER.fullmatch(edge.source) for edge in edges)
        places = self._find_ends(lines, tables, scope, is_numbered)
        for source, target, entry in edges + notes:
            start, end = places[source], places[target]
            if start is None or end is None:
                name = source if start is None else target
                cause = f"Several nodes are labelled {quoted(name)}, and this edge does not say which by id."
                self.raw.leave_out(Row({}, entry.line or 0, f"{source} → {entry.type} → {target}"), cause)
            else:
                self._add_claim(entry._replace(subject=start, object=None if entry.text else end))

    def finish(self) -> Graph:
        if not self._graph.entities and not self.raw.problems:
            self.raw.warn(None, "The file holds no records yet.")
        self.raw.order_problems()
        return self._graph

    def _watch(self, rows: list[Row]) -> Iterator[Row]:
        for done, row in enumerate(rows):
            if not done % _PROGRESS_ROWS:
                self._progress("Linking", done, len(rows))
            yield row

    def _add_nodes(self) -> None:
        nodes = [node for row in self._watch(self.raw.nodes) if (node := self._read_node(row))]
        # Where the ids are the names, the file knows only names, as a memory file does.
        is_numbered = 2 * sum(bool(_COUNTER.fullmatch(node.key or "")) for node in nodes) > len(nodes)
        self._has_ids = is_numbered or any(key not in (None, entry.text) for key, entry, _ in nodes)
        entities = self._graph.entities
        for key, entry, notes in nodes:
            if self._has_ids and not entry.id:
                entry = entry._replace(id=_derive_id(key or entry.text, entry.text, [self.raw.sha256]))
            places = self.by_key.setdefault(key or entry.text, [])
            if places:
                entities[places[0]] = self._merge(
                    entities[places[0]], entry, f"The node {quoted(key or entry.text)}"
                )
            else:
                places.append(len(entities))
                self.by_name.setdefault(entry.text, []).append(len(entities))
                entities.append(entry)
            for note in notes:
                self._add_claim(note._replace(subject=places[0]))

    def _read_node(self, row: Row) -> Node | None:
        return OwnRecord(self.raw, row).as_node() if is_own(row) else self._foreign.read_node(row)

    def _read_edges(self) -> Iterator[Edge]:
        for row in self._watch(self.raw.edges):
            if not is_own(row):
                if edge := self._foreign.read_edge(row):
                    yield edge
                continue
            record = OwnRecord(self.raw, row)
            source, target = self._take_end(record, "source"), self._take_end(record, "target")
            if source and target:
                yield record.as_edge(source, target)
            else:
                self.raw.leave_out(row, f"This edge has no {'target' if source else 'source'}.")

    def _read_notes(self) -> Iterator[Edge]:
        """Each as an edge from its entity to the same."""
        for row in self._watch(self.raw.notes):
            record = OwnRecord(self.raw, row)
            if not (owner := self._take_end(record, "entity")):
                self.raw.leave_out(row, "This observation has no “entity”.")
            elif note := record.as_note():
                yield Edge(owner, owner, note)

    def _take_end(self, record: OwnRecord, column: str) -> str:
        key, label = record.take_end(column)
        if key.strip() and label.strip():
            self._labels[key] = label
        return key if key.strip() else label.strip()

    def _find_ends(
        self, lines: dict[str, int | None], tables: Sequence["_Builder"], scope: list[str], is_numbered: bool
    ) -> dict[str, int | None]:
        """Where each end is among the entities; None if it could be several."""
        found = self._look_up(lines, tables)
        is_alone = not self.raw.nodes and not found
        numbers_are_ids = is_numbered or any(table._has_ids for table, _ in found.values())
        if is_alone and is_numbered and not self._labels:
            self.raw.warn(
                None, "The ends are numbered. For their names, import the node table with this one."
            )
        elif is_alone and lines and not self._labels and all(map(_UUID.fullmatch, lines)):
            self.raw.warn(None, "The ends are ids. For their names, import the nodes with this file.")
        elif is_alone and lines and tables and self.raw.table:
            self.raw.warn(None, "No node table has any of these ends, so they were read as names.")
        entities = self._graph.entities
        places: dict[str, int | None] = {}
        for end, line in lines.items():
            if end in found:
                table, matches = found[end]
                table.is_referred_to = True
                if table is self or len(matches) > 1:
                    places[end] = matches[0] if len(matches) == 1 else None
                    continue
                entity = table._graph.entities[matches[0]]
                # Whichever file comes first makes a placeholder, so each must have all that is known of it.
                known = entity if entity.role == "placeholder" else Entry(entity.text, id=entity.id)
                entry = known._replace(line=line, role="placeholder")
            else:
                entry = self._describe_missing(end, line, is_alone, scope if numbers_are_ids else None)
            places[end] = len(entities)
            entities.append(entry)
        return places

    def _look_up(
        self, ends: dict[str, int | None], tables: Sequence["_Builder"]
    ) -> dict[str, tuple["_Builder", list[int]]]:
        """By id, else by label. A table in the same workbook comes first, then one in the same folder."""
        found: defaultdict[str, list[tuple[tuple[bool, ...], _Builder, list[int]]]] = defaultdict(list)
        for table in tables:
            is_far = table.raw.path.absolute().parent != self.raw.path.absolute().parent
            is_apart = table.raw.path != self.raw.path
            for by_label, index in enumerate((table.by_key, table.by_name)):
                for end in ends:
                    if matches := index.get(end) or index.get(_respell_number(end)):
                        found[end].append(((is_far, is_apart, bool(by_label)), table, matches))
        chosen = {}
        for end in filter(found.__contains__, ends):
            rank, table, matches = min(found[end], key=lambda candidate: candidate[0])
            for other_rank, other, others in found[end]:
                if other_rank == rank and other._identify(others[0]) != table._identify(matches[0]):
                    raise InputError(
                        f"{self.raw.title}, {self.raw.place(ends[end])}: {quoted(end)} is one node in "
                        f"{table.raw.name} and another in {other.raw.name}. Import each edge "
                        "table with its own node table only, or put each pair in a folder of its own."
                    )
            chosen[end] = table, matches
        return chosen

    def _identify(self, place: int) -> str:
        entity = self._graph.entities[place]
        return entity.id or entity.text

    def _describe_missing(self, end: str, line: int | None, is_alone: bool, scope: list[str] | None) -> Entry:
        if end in self._labels:
            entry = Entry(self._labels[end], line=line, id=end)
        else:
            is_id = (scope and _COUNTER.fullmatch(end)) or is_well_formed(end) or _UUID.fullmatch(end)
            entry = Entry(end, line=line, id=_derive_id(end, end, scope or []) if is_id else None)
        if is_alone:
            return entry
        message = f"{quoted(entry.text)} is not among the nodes. It became a placeholder."
        self.raw.warn(line, message, kind="placeholder")
        return entry._replace(role="placeholder")

    def _add_claim(self, entry: Entry) -> None:
        claims = self._graph.observations if entry.object is None else self._graph.relations
        place = self._claims.setdefault(entry[:4], len(claims))
        if place == len(claims):
            claims.append(entry)
        elif entry.object is not None or entry.body:
            what = "This observation" if entry.object is None else "This edge"
            claims[place] = self._merge(claims[place], entry, what)
        else:
            claims[place] = with_guards_of(claims[place], entry)

    def _merge(self, first: Entry, again: Entry, what: str) -> Entry:
        """A workspace holds a claim once, so what a repeat says differently becomes an extra field."""
        message = f"{what} repeats {self.raw.place(first.line)}, and was read as the same."
        if (again.text, again.type, again.body) != (first.text, first.type, first.body):
            body = first.body or {}
            extra = body.setdefault("extra", {})
            if not isinstance(extra.setdefault(_REPEATS, []), list):
                extra[_REPEATS] = [extra[_REPEATS]]
            words = {"name": (again.text, first.text), "type": (again.type, first.type)}
            differing = {name: word for name, (word, kept) in words.items() if word not in ("", kept)}
            extra[_REPEATS].append(differing | (again.body or {}))
            first = first._replace(body=body, role="claim")
            message += f" Its fields were kept under {quoted(_REPEATS)}."
        self.raw.warn(again.line, message, kind="repeat")
        return with_guards_of(first, again)


def _respell_number(key: str) -> str:
    """pandas writes 3 as 3.0 in any column that has an empty cell."""
    if not key.removesuffix(".0").isdigit():
        return key
    return key.removesuffix(".0") if key.endswith(".0") else f"{key}.0"


def _derive_id(key: str, name: str, scope: list[str]) -> str:
    """The same on every import. Most ids mean something only in their own file, so the name is added.

    A bare number has no name to tell it from another file's, and is tied to the files that it came in.
    """
    if is_well_formed(key):
        return key
    if _UUID.fullmatch(key):
        return ALIAS_PREFIX + canonical_sha256([key.lower()])
    is_bare = _COUNTER.fullmatch(name) and name == key.partition(" (")[0]
    return ALIAS_PREFIX + canonical_sha256([key, scope if is_bare else name])
