"""More to judge a claim by than the lines that match it: a definition's body, or what a file holds."""

import re
from collections.abc import Iterator

from memstudio.core.formats.tracked_text import TrackedText, lines_of
from memstudio.core.model.pins import Excerpt
from memstudio.core.text.content_flags import content_flags_in

LONGEST_LINE = 220
_MOST_LINES = 10
_MOST_FIRST_LINES = 5
_MOST_NAMES = 30
_MODIFIERS = r"(?:(?:export|default|pub(?:\(\w+\))?|public|internal|abstract|final|static|async|data) +)*"
_DECLARATION = re.compile(
    rf"\s{{0,4}}{_MODIFIERS}(?:def|class|function|func|fn|fun|struct|enum|interface|trait|protocol)"
    rf" +[(A-Za-z]|{_MODIFIERS}(?:type|model) +\w|(?:export|pub) +(?:const|default|mod)\b"
    r"|\s{2,4}(?:public|async) [^=;]*\(|(?:describe|(?:app|router)\.(?:get|post|put|patch|delete))\("
)
_OPEN_DOCSTRING = re.compile(r'\s*"""\w(?!.*""")')
_HEADING = re.compile(r"#{1,2} ")
_FILLER = re.compile(r"\s*(?:(?:import|from|use|using|package)\s|[\W_]*$)")


def what_follows(repository: TrackedText, excerpt: Excerpt, *, is_definition: bool) -> tuple[str, ...]:
    """The body of a definition, or else the next few lines."""
    rest = lines_of(repository.text(excerpt.path))[excerpt.line - 1 + len(excerpt.lines) :]
    depth, kept = indent_of(excerpt.lines[0]), list[str]()
    for line in filter(str.strip, _with_short_docstrings(rest) if is_definition else rest):
        # A long signature ends, and in some styles a body begins, at the depth of its first line.
        goes_on = not is_definition or line.lstrip().startswith((")", "{", "}:", "})"))
        if indent_of(line) < depth + (not goes_on) or len(kept) > _MOST_LINES:
            break
        kept.append(line)
    return _shown(kept if is_definition else kept[:3])


def _with_short_docstrings(lines: list[str]) -> Iterator[str]:
    """Each is cut to its first line, so that there is room for the code."""
    is_inside = False
    for line in lines:
        if is_inside:
            is_inside = '"""' not in line
        else:
            is_inside = bool(_OPEN_DOCSTRING.match(line))
            yield line + ' …"""' * is_inside


def outline_of(repository: TrackedText, place: str) -> tuple[str, ...]:
    """What a folder holds, what a file of code declares, a document's headings, or else how a file starts."""
    if place.endswith("/"):
        names = names_in_folder(repository, place)
        more = [f"and {len(names) - _MOST_NAMES:,} more"] * (len(names) > _MOST_NAMES)
        return (", ".join(names[:_MOST_NAMES] + more),)
    lines = lines_of(repository.text(place))
    telling = list(filter((_HEADING if place.endswith(".md") else _DECLARATION).match, lines))
    return (
        _shown(telling) if telling else _shown([n for n in lines if not _FILLER.match(n)], _MOST_FIRST_LINES)
    )


def names_in_folder(repository: TrackedText, folder: str) -> list[str]:
    """A folder's ends with a slash."""
    inside = (name.removeprefix(folder) for name in repository.listed if name.startswith(folder))
    return list(dict.fromkeys("".join(name.partition("/")[:2]) for name in inside))


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def _shown(lines: list[str], most: int = _MOST_LINES) -> tuple[str, ...]:
    first = lines[:most]
    if "secret" in content_flags_in("\n".join(line[: 20 * LONGEST_LINE] for line in first), "", "{}"):
        return ()
    cut = [line[:LONGEST_LINE] + "…" * (len(line) > LONGEST_LINE) for line in first]
    return tuple(cut + [" " * indent_of(line) + "…" for line in lines[most:][:1]])
