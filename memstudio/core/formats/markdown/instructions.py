"""The marked block that memstudio keeps in a file such as AGENTS.md. No byte outside it is changed."""

import codecs
import hashlib
from collections.abc import Container, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memstudio.core.formats.markdown.files import is_markdown
from memstudio.core.formats.markdown.pieces import BEGIN_MARK, DEFAULT_TYPE, END_MARK, split_markdown
from memstudio.core.formats.markdown.writer import by_subject, extra_of, sections
from memstudio.core.formats.pieces import Document, line_end_of, lines_of, unwrapped
from memstudio.core.formats.publishing import Recorder, Revision, revise_file
from memstudio.core.model.errors import InputError, RefusedError
from memstudio.core.model.graph import Entry, Graph, Problem
from memstudio.core.model.packed_entries import texts_of
from memstudio.core.model.strings import counted, first_few, printable, quoted

_OPENING = ("<!-- Written by memstudio. Change these claims there, and export again. -->", "## From memory")
# UTF-32's mark begins with UTF-16's.
_MARKED_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
    b"": "utf-8",
}
_ANY_BYTES = "latin-1"


class _Text(NamedTuple):
    byte_order_mark: bytes
    encoding: str
    text: str


def publish_instructions(
    out: Path, graph: Graph, *, owned: Container[str], force: bool, record: Recorder
) -> Path | None:
    """What is recorded and owned is the block alone. Returns the backup, if `force` was needed."""
    return revise_file(out, partial(_revise, out, graph, owned, force), record=record)


def _revise(out: Path, graph: Graph, owned: Container[str], force: bool, data: bytes) -> Revision:
    mark, encoding, text = _decode(out, data)
    line_end = line_end_of(text)
    before, old, after = _cut(out, text, line_end)
    block = "\n\n".join([*_OPENING, *_describe(graph, split_markdown(text, out.name), printable(out.name))])
    block = block.replace("<!-- memstudio:", "&lt;!-- memstudio:").replace("\0", "\ufffd") + "\n\n"
    if encoding == _ANY_BYTES and not block.isascii():
        block = block.encode("ascii", "xmlcharrefreplace").decode()
        message = "It is not UTF-8, so letters outside ASCII were written as references such as &#233;."
        graph.problems.append(Problem(None, message, printable(out.name)))
    is_foreign = bool(old.strip()) and _digest(old) != _digest(block) and _digest(old) not in owned
    if is_foreign and not force:
        kept = set(map(unwrapped, lines_of(block)))
        lost = [quoted(line) for line in map(unwrapped, lines_of(old)) if line and line not in kept]
        raise RefusedError(
            f"The memstudio block in {out} was changed by hand, or written by another workspace. "
            + (f"These lines would be lost: {first_few(lost, 3)}. " if lost else "")
            + "Move what should stay out of the block, and empty the block. "
            "Export somewhere else, or use --force, which keeps a backup.",
            code="foreign_files",
        )
    revised = before + block.replace("\n", line_end) + after
    return Revision(mark + revised.encode(encoding), _digest(block), is_foreign)


def _decode(out: Path, data: bytes) -> _Text:
    """A code page is never guessed: its bytes pass through as they are."""
    mark, encoding = next(each for each in _MARKED_ENCODINGS.items() if data.startswith(each[0]))
    for attempt in (encoding, _ANY_BYTES) if encoding == "utf-8" else (encoding,):
        try:
            text = data[len(mark) :].decode(attempt)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return _Text(mark, attempt, text)
    raise InputError(f"{out} is binary data, or text in an unknown encoding. Name a Markdown file.")


def _cut(out: Path, text: str, line_end: str) -> tuple[str, str, str]:
    """Up to the block's content, that content, and the rest. A file without a block gets one at its end."""
    lines = lines_of(text)
    marks = [(n, line.strip()) for n, line in enumerate(lines) if line.strip() in (BEGIN_MARK, END_MARK)]
    if not marks:
        if text.lstrip().startswith(("{", "<?xml")) and not is_markdown(out):
            raise InputError(f"{out} holds JSON or XML, which a block would break. Name a Markdown file.")
        gap = 0 if not lines else (not text.endswith(("\n", "\r"))) + bool(lines[-1].strip())
        return text + line_end * gap + BEGIN_MARK + line_end, "", END_MARK + line_end
    if [mark for _, mark in marks] != [BEGIN_MARK, END_MARK]:
        found = first_few([f"{mark} on line {n + 1}" for n, mark in marks])
        raise InputError(
            f"{out} has {found}. It needs one line {BEGIN_MARK} and then one line {END_MARK}, or neither. "
            "Mend the markers and export again."
        )
    start, end = marks[0][0] + 1, marks[1][0]
    return "".join(lines[:start]), "".join(lines[start:end]), "".join(lines[end:])


def _digest(block: str) -> str:
    """Git and editors change line ends and trim lines, which is nobody's edit."""
    return hashlib.sha256("\n".join(filter(None, map(str.rstrip, lines_of(block)))).encode()).hexdigest()


def _describe(graph: Graph, file: Document, name: str) -> Iterator[str]:
    """Leaves out what came from Markdown and stands in the file outside the block."""
    said = {unwrapped(text) for piece in file.pieces for text in piece.values.values()}
    linked = {piece.values["type"] for piece in file.pieces if piece.kind == "relation"}
    notes, relations, repeats = by_subject(graph.observations), by_subject(graph.relations), 0
    names = texts_of(graph.entities)
    for index, entity in enumerate(graph.entities):
        is_a_file, given = _is_from_markdown(entity), notes.get(index, [])
        own = [note for note in given if not (_is_from_markdown(note) and unwrapped(note.text) in said)]
        repeats += len(given) - len(own)
        summary = unwrapped((entity.body or {}).get("summary") or "")
        if summary and not (is_a_file and summary in said):
            own.insert(0, Entry(summary, approval=entity.approval))
        for relation in relations.get(index, []):
            target = names[relation.object or 0]
            is_stated = relation.type == "links_to" or (relation.type in linked and target in said)
            if not (is_stated and _is_from_markdown(relation)):
                own.append(Entry(f"{entity.text} {relation.type} {target}", approval=relation.approval))
        if own or (entity.role == "claim" and not is_a_file):
            kind = "" if entity.type in ("", DEFAULT_TYPE) else f" ({entity.type})"
            yield f"### {unwrapped(_marked(entity, entity.text + kind))}"
            yield from sections(entity, [n._replace(text=_marked(n, n.text)) for n in own], level=4)
    if repeats:
        message = f"The block leaves out {counted(repeats, 'claim')} that the file already states."
        graph.problems.append(Problem(None, message, name))


def _is_from_markdown(entry: Entry) -> bool:
    return "section" in extra_of(entry) or is_markdown(
        ((entry.body or {}).get("source") or {}).get("path", "")
    )


def _marked(entry: Entry, text: str) -> str:
    return f"(Unreviewed) {text}" if entry.approval == "unreviewed" else text
