"""A graph as a folder of notes that Obsidian and Basic Memory read, in the Open Knowledge Format."""

import hashlib
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from memstudio.core.formats.markdown.pieces import (
    BEGIN_MARK,
    CATEGORY,
    DEFAULT_TYPE,
    END_MARK,
    PRODUCER,
    split_markdown,
)
from memstudio.core.formats.pieces import lines_of, unwrapped
from memstudio.core.model.graph import Entry, Graph, Problem
from memstudio.core.model.packed_entries import texts_of
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.strings import quoted
from memstudio.core.model.times import format_time

_SIGNATURE = re.compile(rf"---\r?\n(?:(?!---).*\n)*?generated:\s+by: {PRODUCER}\s".encode())
_HEAD_BYTES = 256 * 1024
_LONGEST_STEM_BYTES = 100
# What a file system refuses, and what has a meaning inside a wikilink.
_UNSAFE = re.compile(r'[<>:"/\\|?*#^\[\]%`]')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³]) *(?:\.|$)", re.IGNORECASE)
# The format keeps the first two for itself, and agents take files with the other names for instructions.
_RESERVED = ("index", "log", "memory", "agents", "claude", "claude-local", "gemini")
_PLAIN = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[^\W\d_](?: ?[\w./-])*", re.IGNORECASE)
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_HAS_CATEGORY = re.compile(r"\[[^\[\]()]{2,}\] +\S")
_FENCE = re.compile(r"^(?=[ \t]*(?:```|~~~))", re.MULTILINE)
_STARTS_A_BLOCK = re.compile(r"(\d{1,9})(?=[.)](?:\s|$))|(?=[<>]|```|~~~|#+(?:\s|$)|[-+*](?:\s|$)|[-*_ ]+$)")


def render_markdown(graph: Graph, *, progress: Progress = silent) -> Iterator[tuple[str, bytes]]:
    """A note for each entity. What the format cannot hold is appended to `graph.problems` on the way."""
    stems, names = _name_files(graph.entities), texts_of(graph.entities)
    notes, relations = by_subject(graph.observations), by_subject(graph.relations)
    for index, entity in enumerate(graph.entities):
        if index % 1024 == 0:
            progress("Writing", index, len(graph.entities))
        own, links = notes.pop(index, []), relations.pop(index, [])
        if entity.role != "claim" and not (own or links):
            continue
        parts = [_front_matter(entity, stems[index], [*own, *links]), f"# {unwrapped(entity.text)}"]
        parts += sections(entity, own, level=2, category=CATEGORY)
        if links:
            parts += ["## Relations", "\n".join(_relation(link, graph, stems, names) for link in links)]
        yield f"{stems[index]}.md", ("\n\n".join(parts) + "\n").encode()


def is_exported_note(path: Path) -> bool:
    """Whether an export wrote it, even if someone has changed it since."""
    if path.suffix != ".md" or path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_SIGNATURE.match(file.read(_HEAD_BYTES)))


def by_subject(entries: Iterable[Entry]) -> dict[int | None, list[Entry]]:
    grouped = defaultdict(list)
    for entry in entries:
        grouped[entry.subject].append(entry)
    return grouped


def sections(entity: Entry, notes: list[Entry], *, level: int, category: str = "") -> Iterator[str]:
    """Headings and lists of bullets. A claim that came from Markdown stays under the headings that it had."""
    grouped: dict[tuple[str, ...], list[Entry]] = {(): []}
    for note in notes:
        given = extra_of(note).get("section")
        headings = [unwrapped(str(each)) for each in given] if isinstance(given, list) else []
        is_title = headings[:1] == [unwrapped(entity.text)]
        grouped.setdefault(tuple(filter(None, headings[is_title:])), []).append(note)
    # Depth first, so that no heading is written twice.
    firsts = dict.fromkeys(path[: n + 1] for path in grouped for n in range(len(path)))
    order = {path: place for place, path in enumerate(firsts)}
    for path in sorted([(), *order], key=lambda path: [order[path[: n + 1]] for n in range(len(path))]):
        if path:
            yield f"{'#' * min(level + len(path) - 1, 6)} {path[-1]}"
        if path in grouped and (lines := list(_nested(grouped[path], category))):
            yield "\n".join(lines)


def _nested(notes: list[Entry], category: str) -> Iterator[str]:
    """A bullet whose parent stays behind is not put under another."""
    above: list[int | None] = []
    for note in notes:
        source, depth = (note.body or {}).get("source") or {}, extra_of(note).get("depth")
        if parent := source.get("parent_line"):
            depth = above.index(parent) + 1 if parent in above else 0
        del above[max(depth, 0) if isinstance(depth, int) else 0 :]
        yield from (line and "  " * len(above) + line for line in _bullet(note.text, category).split("\n"))
        above.append(source.get("line"))


def _bullet(text: str, category: str = "") -> str:
    """One bullet, whatever the text holds. Its line breaks are kept as far as it stays one claim."""
    text, flat = text.strip(), unwrapped(text)
    # Basic Memory takes a bullet for an observation only if it has a category.
    label = "" if _HAS_CATEGORY.match(text) and not text.startswith(CATEGORY) else category
    if len(lines := lines_of(text)) > 1 and BEGIN_MARK not in text and END_MARK not in text:
        prose, *code = _FENCE.split("\n".join(line.rstrip("\r\n") for line in lines), 1)
        for words in (re.sub(r"\s*\n\s*", "\n", prose.strip()), unwrapped(prose)):
            start = label if words else ""
            first, *rest = (start + "\n".join(filter(None, [words, *code]))).split("\n")
            written = "\n".join([f"- {first}", *(f"  {line}" if line else "" for line in rest)])
            pieces = split_markdown(f"{written}\n", "").pieces
            if [unwrapped(piece.values.get("text", "")) for piece in pieces] == [start + flat]:
                return written
    if not label and (block := _STARTS_A_BLOCK.match(flat)):
        flat = f"{block[0]}\\{flat[block.end() :]}"
    return f"- {label}{flat}"


def extra_of(entry: Entry) -> dict[str, Any]:
    return (entry.body or {}).get("extra") or {}


def _relation(relation: Entry, graph: Graph, stems: dict[int, str], names: list[str]) -> str:
    assert relation.object is not None
    verb = unwrapped(re.sub(r'["\[\]`]', " ", relation.type)) or "relates_to"
    if verb != relation.type:
        message = f"The verb {quoted(relation.type)} was written as {quoted(verb)}."
        graph.problems.append(Problem(None, message))
    stem, name = stems[relation.object], names[relation.object]
    shown = unwrapped(re.sub(r"[\[\]|`]", " ", name))
    verb = verb if re.fullmatch(r"[a-z][\w-]*", verb) else f'"{verb}"'
    return f"- {verb} [[{stem}]]" if shown in (stem, "") else f"- {verb} [[{stem}|{shown}]]"


def _name_files(entities: list[Entry]) -> dict[int, str]:
    """The oldest of a name keeps it, and the others add a mark of their id: a new entity renames nothing."""
    stems, taken = {}, {"", *_RESERVED}
    for index, entity in sorted(enumerate(entities), key=lambda each: each[1].role != "claim"):
        name = _UNSAFE.sub(" ", unicodedata.normalize("NFC", entity.text))
        name = unwrapped("".join(letter if letter.isprintable() else " " for letter in name))
        name = name.encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore").strip(". ")
        stem = name = re.sub(r"(?i)(?:[. ]*\.(?:mdc?|markdown))+$", "", name)
        if is_device := bool(_DEVICE.match(name)):
            name = unwrapped(name.replace(".", " "))
        mark = entity.id or entity.text
        while is_device or _slug(stem) in taken:
            mark, is_device = hashlib.sha256(mark.encode()).hexdigest(), False
            stem = f"{name} {mark[:8]}".strip()
        taken.add(_slug(stem))
        stems[index] = stem
    return stems


def _slug(stem: str) -> str:
    """The same for two names that some file system or reader would confuse."""
    letters = unicodedata.normalize("NFKD", stem.upper().casefold())
    return "-".join(re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c))))


def _front_matter(entity: Entry, stem: str, claims: list[Entry]) -> str:
    body, extra, claims = entity.body or {}, dict(extra_of(entity)), [entity, *claims]
    if isinstance(extra.get("front_matter"), dict):
        extra |= extra.pop("front_matter")
    is_reviewed = all(claim.approval == "approved" for claim in claims if claim.role == "claim")
    at = format_time(max(claim.updated or claim.created or 0 for claim in claims))
    expires = min((claim.expires for claim in claims if claim.expires), default=None)
    fields: dict[str, Any] = {
        "type": entity.type or DEFAULT_TYPE,
        "title": entity.text,
        "generated": {"by": PRODUCER, "at": at},
        "verified": {"by": "human:reviewer", "at": at} if is_reviewed else None,
        "status": extra.get("status", "stable") if is_reviewed else "draft",
        "stale_after": format_time(expires)[:10] if expires else extra.get("stale_after"),
        "description": body.get("summary"),
        "tags": body.get("labels") or extra.get("tags"),
        "aliases": body.get("aliases") or extra.get("aliases"),
        # Basic Memory would otherwise add one, and the next export would find the note changed.
        "permalink": _slug(stem),
        "visibility": "restricted" if any(claim.visibility == "restricted" for claim in claims) else None,
        "name": None,  # a reader would take it for the title
    }
    lines = []
    for key, value in (fields | {k: v for k, v in sorted(extra.items()) if k not in fields}).items():
        if key in ("generated", "verified") and value:
            lines += [f"{key}:", f"  by: {value['by']}", f"  at: {_yaml(value['at'])}"]
        elif value not in (None, "", []):
            lines.append(f"{_yaml(key)}: {_yaml(value)}")
    return "\n".join(["---", *lines, "---"])


def _yaml(value: Any) -> str:
    """On one line. JSON is YAML, but for a few characters."""
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    written = json.dumps(value, ensure_ascii=False, sort_keys=True)
    return _NOT_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", written)
