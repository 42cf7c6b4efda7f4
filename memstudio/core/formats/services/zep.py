"""Zep and Graphiti: nodes are entities, and facts are relations that keep their sentence and validity."""

from pathlib import Path
from typing import Any, NamedTuple

from memstudio.core.formats.memory_file.keys import CREATED, Members
from memstudio.core.formats.node_link import read_node_link
from memstudio.core.formats.property_graph import columns
from memstudio.core.formats.property_graph.raw_graph import Declared, RawGraph, Row
from memstudio.core.formats.services.export_file import ExportFile, body_of
from memstudio.core.model.graph import Entry, Graph, Limits
from memstudio.core.model.ontology import fold
from memstudio.core.model.progress import Progress
from memstudio.core.model.strings import as_text
from memstudio.core.model.times import format_time

_COMMON_LABELS = ("entity", "node")
_SIDES = ("source", "target")


class _Fact(NamedTuple):
    sentence: str
    validity: dict[str, str]
    rest: Members
    line: int


def _classify(keys: set[str]) -> str | None:
    if "fact" in keys:
        return "fact"
    is_named = "name" in keys and "uuid" in keys
    return "node" if is_named and keys.isdisjoint(("content", "sourcenodeuuid")) else None


def read_zep(path: Path, *, limits: Limits, progress: Progress) -> Graph | RawGraph:
    file = ExportFile.read(path, "zep", _classify, limits, progress)
    raw, rows = file.raw, _once_each(file.records.get("fact", []))
    if not rows and (file.unread["edges"] or file.unread["links"]):  # only its nodes looked like Zep's
        return read_node_link(path, limits=limits, progress=progress)
    raw.nodes = [_map_node(file, row) for row in _once_each(file.records.get("node", []))]
    facts = _read_facts(file, rows)
    if not raw.nodes and not any(fact.rest.has(("sourcenodeuuid",)) for fact in facts):
        return _as_observations(file, facts)
    alike: dict[tuple[str, ...], list[_Fact]] = {}
    known = {row.fields["id"] for row in raw.nodes}
    for row, fact in zip(rows, facts, strict=True):
        ends = [fact.rest.take_word((f"{side}nodeuuid",)) or "" for side in _SIDES]
        if not all(ends):
            raw.leave_out(row, "This fact has no “source_node_uuid” or no “target_node_uuid”.")
            continue
        for side, end in zip(_SIDES, ends, strict=True):
            name, labels = fact.rest.take_word((f"{side}nodename",)), fact.rest.take((f"{side}nodelabels",))
            if name and end not in known:
                known.add(end)
                raw.nodes.append(
                    _map_node(file, Row({"uuid": end, "name": name, "labels": labels}, row.line))
                )
        alike.setdefault((*ends, fact.rest.take_word(("name",)) or ""), []).append(fact)
    raw.edges = _map_edges(raw, alike)
    # The service lists nodes and facts apart, so each may be looking for the other's file.
    raw.table = columns.EDGES if not raw.nodes else None if raw.edges else columns.NODES
    file.report_unread()
    return raw


def restate_facts(raw: RawGraph, progress: Progress) -> None:
    """Graphiti's database is exported with other tools, which give every fact the verb RELATES_TO."""
    rows = [row for row in raw.edges if _is_fact(row)]
    if not rows:
        return
    file = ExportFile(raw, progress)
    alike: dict[tuple[str, ...], list[_Fact]] = {}
    for row, fact in zip(rows, _read_facts(file, rows), strict=True):
        fields = columns.find_ends(tuple(row.fields)) or ()
        ends = (row.declared and row.declared.ends) or [fact.rest.rest.pop(field) for field in fields]
        alike.setdefault((*ends, fact.rest.rest.pop("name")), []).append(fact)
    raw.edges = [row for row in raw.edges if not _is_fact(row)] + _map_edges(raw, alike)
    for node in raw.nodes:
        file.unread["vectors"] += bool(node.fields.pop("name_embedding", None))
    file.report_unread()


def _is_fact(row: Row) -> bool:
    fields = row.fields
    if "fact" not in fields or fields.keys().isdisjoint(("uuid", "valid_at", "invalid_at")):
        return False
    ends = (row.declared and row.declared.ends) or [
        fields[end] for end in columns.find_ends(tuple(fields)) or ()
    ]
    return bool(ends) and all(
        isinstance(each, str) and each for each in (*ends, fields["fact"], fields.get("name"))
    )


def _once_each(rows: list[Row]) -> list[Row]:
    """The results of several searches overlap, and a list of triplets repeats its nodes."""
    return list({as_text(row.fields): row for row in rows}.values())


def _map_node(file: ExportFile, row: Row) -> Row:
    members = Members(row.fields)
    labels = members.take(("labels",)) or []
    own = [
        each
        for each in (labels if isinstance(labels, list) else [labels])
        if fold(str(each)) not in _COMMON_LABELS
    ]
    file.unread["vectors"] += bool(members.take(("nameembedding",)))
    fields = {
        "id": members.take_word(("uuid",)),
        "name": members.take(("name",)),
        "entity_type": own[0] if own else "Entity",
        "labels": own[1:] or None,
        "summary": members.take(("summary",)),
    }
    return Row(_said(members) | fields, row.line)


def _read_facts(file: ExportFile, rows: list[Row]) -> list[_Fact]:
    facts = [_read_fact(file, row) for row in rows]
    if ended := sum("until" in fact.validity for fact in facts):
        file.raw.warn(None, f"Facts that no longer hold: {ended:,}. Each keeps the time at which it ended.")
    return facts


def _read_fact(file: ExportFile, row: Row) -> _Fact:
    members = Members(row.fields)
    file.unread["vectors"] += bool(members.take(("factembedding",)))
    since, until = (file.take_time(row, members, (key,)) for key in ("validat", "invalidat"))
    if until is None:  # the service dropped it, without knowing when it stopped being true
        until = file.take_time(row, members, ("expiredat",))
    validity = {
        end: format_time(at) for end, at in {"since": since, "until": until}.items() if at is not None
    }
    return _Fact((members.take_word(("fact",)) or "").strip(), validity, members, row.line)


def _map_edges(raw: RawGraph, alike: dict[tuple[str, ...], list[_Fact]]) -> list[Row]:
    if joined := sum(map(len, alike.values())) - len(alike):
        raw.warn(None, f"Facts with the ends and the verb of another: {joined:,}. They share its relation.")
    return [_map_edge(key, same) for key, same in alike.items()]


def _map_edge(key: tuple[str, ...], facts: list[_Fact]) -> Row:
    """A workspace holds a relation once. It says what still holds, and lists all its facts."""
    shown = [fact for fact in facts if "until" not in fact.validity] or facts
    starts, ends = (
        [fact.validity[end] for fact in shown if end in fact.validity] for end in ("since", "until")
    )
    validity = ({"since": min(starts)} if starts else {}) | ({"until": max(ends)} if ends else {})
    fields = _said(shown[0].rest)
    fields |= {"notes": list(dict.fromkeys(fact.sentence for fact in shown)), "temporal": validity or None}
    if len(facts) > 1:
        fields["facts"] = [_said(fact.rest) | {"fact": fact.sentence} | fact.validity for fact in facts]
    source, target, verb = key
    return Row(fields, facts[0].line, declared=Declared(words=(verb,), ends=(source, target)))


def _as_observations(file: ExportFile, facts: list[_Fact]) -> Graph:
    """Graphiti's search gives facts without their ends."""
    for sentence, validity, members, line in facts:
        row = Row(dict(members.rest), line)
        if not sentence:
            file.raw.leave_out(row, "This fact has no sentence.")
            continue
        owner = (members.take_word(("groupid",)) or "").strip() or "Zep facts"
        created = file.take_time(row, members, CREATED)
        members.rest |= validity
        note = Entry(sentence, line=line, body=body_of(members), created=created)
        file.builder.add_entity(Entry(owner, "Memory", line=line), [note])
    return file.finish()


def _said(members: Members) -> dict[str, Any]:
    return dict((body_of(members) or {}).get("extra", {}))
