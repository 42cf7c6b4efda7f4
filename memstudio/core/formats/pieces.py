"""A file cut into pieces that join to the same text, so that one claim can be changed in place."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from memstudio.core.model.graph import Entry, Problem

Quoting = Literal["markdown", "run-on", "line", "plain", "json", "yaml"]
"""`run-on` is Markdown that only its bold label sets apart from the paragraph on the line above."""

BOLD_LABEL = re.compile(r"\*\*[^*\n]{1,60}(?:[:\uff1a]\*\*|\*\*[:\uff1a])")
_LINE_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_FENCE = re.compile(r"(?:^|\n)(?=```|~~~|<[!A-Za-z])")
_PLAIN_YAML = re.compile(r"\w[^:#\n]*(?<! )")
_GAP = re.compile(r"([ \t]*[\r\n][ \t\r\n>]*|[ \t]+)")
_OPENS_A_BLOCK = re.compile(
    rf"(?:\W+|_+|\d+[.)]|user:|assistant:)(?: |$)|[<>•✅❌⚠✓✗]|```|~~~|\[\^|{BOLD_LABEL.pattern}"
)


class Span(NamedTuple):
    """Where in a piece a value is written, and how."""

    start: int
    end: int
    quoting: Quoting


@dataclass(frozen=True)
class Piece:
    raw: str
    kind: str = ""
    """That of the claim that it states or belongs to. Empty for headings, blank lines and the like."""
    subject: str = ""
    """The key in `Document.entities` of the entity that it is about."""
    values: dict[str, str] = field(default_factory=dict)
    """What it says, by field: `text`, `type`, `summary`, and a relation's `from` and `to`."""
    spans: dict[str, Span] = field(default_factory=dict)
    separator: str = ""
    """For an item of a list, what stands between it and the item before."""
    ends_line: bool = True
    line: int = 0
    headings: tuple[str, ...] = ()
    """For a table's row, the last is the table's header."""
    parents: tuple[str, ...] = ()
    """The bullets that it is nested in."""
    comment: str = ""
    """One that stands before it and belongs to it."""
    listed: str = ""
    """For a line of an index, the file that it lists. It belongs to that file's entity."""
    links: tuple[str, ...] = ()
    """The other files that its text refers to, as written."""
    date: int | None = None

    @property
    def identity(self) -> tuple[str, ...]:
        """The same after the piece has been moved or wrapped anew."""
        if self.kind == "entity":
            return (self.kind, self.subject, *self.values, str(self.ends_line))
        if self.subject and not self.kind:  # a document's frame, whose time changes with every write
            return ("", self.subject)
        said = self.values.values() if self.kind else [self.raw]
        return (self.kind, self.subject, *map(unwrapped, said))

    @property
    def is_claim(self) -> bool:
        """An observation or a relation. An entity can have several pieces, or none."""
        return self.kind in ("observation", "relation")

    def entry(self) -> Entry:
        """Its claim, without its ends. A parent bullet is not quoted, since it may come to be quarantined."""
        context = {"section": list(self.headings), "depth": len(self.parents), "comment": self.comment}
        extra = {name: value for name, value in context.items() if value}
        text, verb = self.values.get("text", ""), self.values.get("type", "")
        return Entry(text, verb, line=self.line, body={"extra": extra} if extra else None, created=self.date)


@dataclass
class Document:
    pieces: list[Piece]
    entities: dict[str, Entry]
    """A Markdown file is one entity, under the key "". A memory file's are under their names."""
    problems: list[Problem] = field(default_factory=list)


def unwrapped(text: str) -> str:
    return " ".join(text.split())


def lines_of(text: str) -> list[str]:
    """With their ends. `str.splitlines` would also cut at characters that end no line in a file."""
    return _LINE.findall(text)


def line_end_of(text: str) -> str:
    found = _LINE_END.search(text)
    return found[0] if found else "\n"


def join(pieces: Iterable[Piece], line_end: str) -> str:
    parts: list[str] = []
    last = None
    for piece in pieces:
        if not piece.raw and not piece.separator:
            continue
        if last and last.separator:
            # In a list of entities, only the last piece of one ends an item.
            if last.kind == piece.kind and (last.kind != "entity" or last.ends_line):
                parts.append(piece.separator)
        elif last and last.ends_line and not last.raw.endswith(("\n", "\r")):
            parts.append(line_end)  # it was once the last line of a file that had no final line end
        parts.append(piece.raw)
        last = piece
    return "".join(parts)


def reworded(piece: Piece, values: dict[str, str], line_end: str) -> Piece:
    """With only the characters of the values that differ replaced."""
    raw, spans, shift = piece.raw, {}, 0
    for name, (start, end, quoting) in sorted(piece.spans.items(), key=lambda each: each[1]):
        start, end = start + shift, end + shift
        written = raw[start:end]
        if values[name] != piece.values[name]:
            old, new = (
                _quoted(each[name], quoting, raw[:start], line_end) for each in (piece.values, values)
            )
            written = _wrapped_like(written, old, new) if quoting in ("markdown", "run-on") else new
        raw = raw[:start] + written + raw[end:]
        spans[name] = Span(start, start + len(written), quoting)
        shift += len(written) - (end - start)
    return replace(piece, raw=raw, values=values, spans=spans)


def with_line_end(piece: Piece, line_end: str) -> Piece:
    def moved(place: int) -> int:
        return len(_LINE_END.sub(line_end, piece.raw[:place]))

    spans = {name: Span(moved(start), moved(end), how) for name, (start, end, how) in piece.spans.items()}
    raw, separator = (_LINE_END.sub(line_end, text) for text in (piece.raw, piece.separator))
    return replace(piece, raw=raw, spans=spans, separator=separator)


def _wrapped_like(written: str, old: str, new: str) -> str:
    """`new` with the line breaks and spacing that `written` has beyond `old`, which says the same."""
    kept, before, after = (_GAP.split(text) for text in (written, old, new))
    was, words = before[::2], after[::2]
    if kept == before or kept[::2] != was or len(lines_of(old)) != len(lines_of(new)):
        return new
    gaps = after[1::2]
    for _, start, end, new_start, new_end in SequenceMatcher(None, was, words).get_opcodes():
        count, new_count = end - start, new_end - new_start
        # Fewer words than before would be left one to a line.
        for place in range(max(start, 1), end if new_count >= count else start + 1):
            now = new_start + (place - start) * new_count // count
            gap, usual = kept[2 * place - 1], before[2 * place - 1]
            if not 0 < now < len(words) or gaps[now - 1] != usual:
                continue
            # At the start of a line, a word such as "-" would begin another claim.
            is_as_before = usual != " " or words[now] == was[place]
            if is_as_before or not _OPENS_A_BLOCK.match(" ".join(words[now : now + 30])):
                gaps[now - 1] = gap
    return "".join(word + gap for word, gap in zip(words, [*gaps, ""], strict=True))


def _quoted(value: str, quoting: Quoting, before: str, line_end: str) -> str:
    match quoting:
        case "yaml" if _PLAIN_YAML.fullmatch(value):
            return value
        case "json" | "yaml":
            return json.dumps(value, ensure_ascii=False)
        case "line":
            return unwrapped(value)
        case "run-on":
            gap = "" if BOLD_LABEL.match(value) else line_end + _LINE_END.split(before)[-1]
            return gap + _quoted(value, "markdown", before, line_end)
        case "markdown":
            # A blank line or a list marker in its prose would make two claims of it.
            prose, *code = _FENCE.split(value, 1)
            value = "\n".join(filter(None, [unwrapped(prose), *code]))
    # Further lines start where the first one's text does, so that they stay in their bullet or quotation.
    indent = re.sub(r"[^>\t]", " ", _LINE_END.split(before)[-1]) if quoting == "markdown" else ""
    first, *rest = _LINE_END.split(value)
    return line_end.join([first, *(indent + line if line else indent.rstrip() for line in rest)])
