"""Letta's agent files: agents and their memory blocks. Tools, messages and secrets are never taken."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memstudio.core.formats.memory_file.keys import CREATED, UPDATED, Members
from memstudio.core.formats.pieces import lines_of
from memstudio.core.formats.property_graph.raw_graph import Row
from memstudio.core.formats.services.export_file import ExportFile, body_of
from memstudio.core.model.errors import InputError
from memstudio.core.model.graph import Entry, Graph, Limits
from memstudio.core.model.progress import Progress
from memstudio.core.model.strings import quoted

_HEADING = re.compile(r"(#{1,6})\s+(.+)")
_PLAIN = 7
_MARKER = re.compile(r"(?:[-*+•]|#{1,6}|\d{1,3}[.)])\s+")


def _classify(keys: set[str]) -> str | None:
    if not keys.isdisjoint(("blockids", "corememory")):
        return "agent"
    return "block" if {"label", "value"} <= keys and not keys.isdisjoint(("id", "limit")) else None


def read_letta(path: Path, *, limits: Limits, progress: Progress) -> Graph:
    file = ExportFile.read(path, "letta", _classify, limits, progress)
    blocks: dict[str, Row] = {}
    for number, row in enumerate(file.records.get("block", ())):
        key = Members(row.fields).take_word(("id",)) or str(number)
        if blocks.setdefault(key, row).fields != row.fields:
            raise InputError(
                f"{path}, line {row.line}: two blocks have the id {quoted(key)}, so their agents are "
                "in doubt. If agent files were joined, import them as separate files."
            )
    agents: Counter[str] = Counter()
    exported = file.take_time(Row({}, 0), Members(file.raw.header), CREATED)
    names: dict[str, str] = {}
    for row in file.records.get("agent", ()):
        members = Members(row.fields)
        name = (members.take_word(("name",)) or "").strip() or "Letta agent"
        agents[name] += 1
        if agents[name] > 1:
            name = f"{name} ({agents[name]})"
            file.raw.warn(row.line, f"Two agents have one name. This one was named {quoted(name)}.")
        created = file.take_time(row, members, CREATED) or exported
        file.builder.add_entity(
            Entry(name, "Agent", line=row.line, body=_summary(members) or None, created=created), []
        )
        own = [
            _add_block(file, Row(block, row.line), name, created)
            for key in ("corememory", "memoryblocks")
            for block in _list(members.take((key,)))
            if isinstance(block, dict)
        ]
        for key in map(str, _list(members.take(("blockids",)))):
            if key not in blocks:
                file.raw.leave_out(
                    Row({"agent": name, "block": key}, row.line), "This block is not in the file."
                )
                continue
            # A block that several agents share is named after the first.
            names[key] = names.get(key) or _add_block(file, blocks[key], name, created)
            own.append(names[key])
        for block in own:
            file.builder.add_relation(name, block, Entry("", "has_memory", line=row.line, created=created))
        file.unread["system prompts"] += bool(members.take(("system",)))
        for what in ("messages", "tools"):
            file.unread[what] += len(_list(members.take((what,))))
    for key, row in blocks.items():
        if key not in names:
            _add_block(file, row, "", exported)
    return file.finish()


def _add_block(file: ExportFile, row: Row, agent: str, date: int | None) -> str:
    members = Members(row.fields)
    name = ": ".join(filter(None, [agent, (members.take_word(("label",)) or "").strip() or "block"]))
    created, updated = file.take_time(row, members, CREATED) or date, file.take_time(row, members, UPDATED)
    notes = [
        Entry(
            text,
            line=row.line,
            body={"extra": {"section": headings}} if headings else None,
            created=updated or created,
        )
        for text, headings in _split(members.take_word(("value",)) or "")
    ]
    members.take(("id",))  # it counts the blocks of this one file
    members.rest = {key: value for key, value in members.rest.items() if value is not False}
    body = _summary(members) | (body_of(members) or {})
    file.builder.add_entity(
        Entry(name, "Memory block", line=row.line, body=body or None, created=created), notes
    )
    return name


def _split(value: str) -> Iterator[tuple[str, list[str]]]:
    """Each line with the headings above it. A heading with nothing under it is a line like any other."""
    lines = list(_lines(value))
    levels = [len(found[1]) if (found := _HEADING.fullmatch(line)) else _PLAIN for line in lines]
    headings: dict[int, str] = {}
    for line, level, following in zip(lines, levels, [*levels[1:], 0], strict=False):
        headings = {above: title for above, title in headings.items() if above < level}
        text = line[marker.end() :] if (marker := _MARKER.match(line)) else line
        if level < following:
            headings[level] = text
        else:
            yield text, list(headings.values())


def _lines(value: str) -> Iterator[str]:
    """An agent appends by the line. A code fence stays whole."""
    fence = ""
    for line in lines_of(value):
        text = line.strip()
        if fence and text.startswith("```"):
            yield (fence + line).strip()
            fence = ""
        elif fence or (text.startswith("```") and text.count("```") == 1):
            fence += line
        elif text.strip("-=*_ "):
            yield text
    if fence:
        yield fence.strip()


def _summary(members: Members) -> dict[str, Any]:
    return {"summary": text} if (text := (members.take_word(("description",)) or "").strip()) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
