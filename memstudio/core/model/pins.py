"""Lines of a repository as evidence for a claim, and the hashes by which they are pinned."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple

from memstudio.core.model.bodies import decode_body, encode_body
from memstudio.core.model.rows import Content

PINNED_LINES = "pinned_lines"
"""The kind of record. Its subject is the claim, and its author pinned or cited the lines."""
MOST_PINNED_LINES = 40
_DIGITS = 16


@dataclass(frozen=True)
class Excerpt:
    """Without `lines` it says only that the file or folder is there, unless its `status` is "gone"."""

    path: str
    """From the top of the repository. A folder's ends with a slash."""
    line: int = 0
    lines: tuple[str, ...] = ()
    """As they are now, from `line` on."""
    status: Literal["found", "pinned", "changed", "gone"] = "found"
    pinned_by: str = ""
    """The reviewer who approved with these lines, or the agent that cited them."""
    then: tuple[str, ...] = ()
    """What changed or gone lines said. Empty if git does not hold them, as when they were never committed."""
    times: int = 1
    """How often the file has these lines."""
    is_loose: bool = False
    """They only mention the claim's words, and define nothing that it names. Approving does not pin them."""
    context: tuple[str, ...] = ()
    """What follows `lines`, or without them an outline of the file or folder. It is never pinned."""

    @property
    def place(self) -> str:
        return place_of(self.path, self.line, len(self.lines))

    def covers(self, other: "Excerpt") -> bool:
        return self.path == other.path and (not other.lines or 0 <= other.line - self.line < len(self.lines))


@dataclass(frozen=True)
class Evidence:
    """What a claim's repository says. Hand it to `review.approve` to pin what was shown."""

    claim: str
    """Its id."""
    repository: Path | None = None
    commit: str = ""
    excerpts: list[Excerpt] = field(default_factory=list)
    """Pinned and cited lines first, then the best matches."""
    missing: list[str] = field(default_factory=list)
    """The paths and identifiers that the claim names, and that no tracked file has."""
    notes: list[str] = field(default_factory=list)

    def with_lines(self, *chosen: Excerpt) -> "Evidence":
        """The lines that a reviewer chose come first, in place of the matches that start among them."""
        kept = [e for e in self.excerpts if e.status != "found" or not any(c.covers(e) for c in chosen)]
        return replace(self, excerpts=[*dict.fromkeys(chosen), *kept])


class Pin(NamedTuple):
    """It holds no code, so none reaches a snapshot, a case file or an export. Git tells what it stood for."""

    path: str
    line: int
    hashes: tuple[str, ...]
    times: int
    commit: str

    @property
    def place(self) -> str:
        return place_of(self.path, self.line, len(self.hashes))

    def content(self, record_id: str) -> Content:
        body = {"line": self.line, "hashes": list(self.hashes), "times": self.times, "commit": self.commit}
        return Content(record_id, self.path, body=encode_body(body))


def read_pin(path: str, stored: str) -> Pin:
    """An erasure leaves no body."""
    body = decode_body(stored)
    hashes = tuple(body.get("hashes", ()))
    return Pin(path, body.get("line", 0), hashes, body.get("times", 1), body.get("commit", ""))


def pin_of(excerpt: Excerpt, commit: str) -> Pin:
    return Pin(excerpt.path, excerpt.line, line_hashes(excerpt.lines), excerpt.times, commit)


def line_hashes(lines: Iterable[str]) -> tuple[str, ...]:
    """White space does not count, since code that moves is often indented anew."""
    return tuple(sha256("".join(line.split()).encode()).hexdigest()[:_DIGITS] for line in lines)


def place_of(path: str, line: int, count: int) -> str:
    return path + f":{line}" * (count > 0) + f"-{line + count - 1}" * (count > 1)
