"""The part of an envelope's file that is on screen. It is cut out in a task, as a file may be large."""

import json
from contextlib import suppress
from dataclasses import dataclass

from memstudio.core.model.envelopes import Fault
from memstudio.core.model.json_pointers import find_lines
from memstudio.ui.plain_text import reveal
from memstudio.ui.widgets.source_view import NumberedText

PAGE_LINES = 2_000
_LONGEST_LINE = 20_000
_LONGEST_LONE_LINE = 400
_PAGE_CHARACTERS = 200_000
_LEAD_LINES = 200


@dataclass(frozen=True)
class Excerpt(NumberedText):
    total: int
    """How many lines the file has."""
    indented: bool
    """The file has no useful line breaks, so these lines are not its own."""


def cut_excerpt(text: str, fault: Fault | None, first: int | None = None) -> Excerpt:
    """From the line `first`, or else from a little before the fault."""
    indented = False
    if len(text) > _LONGEST_LONE_LINE and "\n" not in text.strip():
        with suppress(ValueError, RecursionError):
            text, indented = json.dumps(json.loads(text), indent=2, ensure_ascii=False), True
    marked = None
    if fault:
        marked = (fault.line, fault.line) if fault.line else find_lines(text, fault.pointer)
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    if marked:
        marked = min(marked[0], len(lines)), min(marked[1], len(lines))
    if first is None:
        first = 1
        if marked and len(_page(lines, first)) < marked[0]:
            first = max(1, marked[0] - _LEAD_LINES)
            first = first if first + len(_page(lines, first)) > marked[0] else marked[0]
    page = _page(lines, first := min(first, len(lines)))
    return Excerpt("\n".join(map(reveal, page)), first, first + len(page) - 1, marked, len(lines), indented)


def _page(lines: list[str], first: int) -> list[str]:
    page, room = [], _PAGE_CHARACTERS
    for line in lines[first - 1 : first - 1 + PAGE_LINES]:
        rest = len(line) - _LONGEST_LINE
        page.append(f"{line[:_LONGEST_LINE]}… ({rest:,} more characters)" if rest > 0 else line)
        if (room := room - len(page[-1])) < 0:
            break
    return page
