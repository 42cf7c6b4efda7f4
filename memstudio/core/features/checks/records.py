"""Records of past work. They say what was so at the time, and stay true when the code moves on."""

import re
from collections.abc import Sequence
from pathlib import Path

from memstudio.core.features.checks.model import Finding
from memstudio.core.features.checks.paths import CONVENTIONS
from memstudio.core.features.checks.references import Reference, sentence_around

_DATE = r"(?<!\d)20\d\d[-_/]?[01]\d[-_/]?[0-3]\d(?!\d)"
_ENTRY = re.compile(rf"\W*(?:(?<=\[)x\] |{_DATE})", re.IGNORECASE)
_UNTICKED = re.compile(r"\W*\[ \]")
# "Implemented in `a.py`" and "Created by `a.py`" describe the present.
_DEED = re.compile(
    r"\W*(?:Added|Created|Fixed|Implemented|Modified|Refactored|Updated)[*:]* "
    r"(?!(?:in|into|by|via|with|from|at|on|as|to|when|using|through|under|\w+ly)\b)"
)
_OF_DEEDS = re.compile(
    rf"(?i)\W*(?:{_DATE}|recent changes|(?:recently )?completed\b|(?:new )?files (?:chang|creat|modifi)ed)"
)
_LOG_OR_ARCHIVE = re.compile(
    r"(?i)(?:\A|/)[_.]?(?:archive[ds]?|retired|(?:tasks[-_])?(?:completed|done)(?:[-_]tasks)?)/"
    r"|(?:change|decision|work|daily|review|session)[-_]?log\."
)
_DONE = r"(?:completed?|done|finished|closed|archived|terminée?s?|concluíd[oa]|已完成|完了|완료)"
_STATUS = re.compile(r"(?im)^\W*(?:\w+_)?status\W*?:(.*)")
_IS_DONE = re.compile(rf"(?i)\W*(?:fully |100% )?{_DONE}\b")
_OF_A_TASK = re.compile(r"(?i)(?<![a-z])(?:task|plan|issue|ticket|stor(?:y|ie)|implement)s?(?![a-z])")
# "Complete guide", "Definition of done", "When a task is done" and "40% complete" are not marked as done.
_MARKED_DONE = re.compile(
    rf"(?i)\A(?!.*\b(?:when|once|after|before|until|if)\b).*(?<!\d% )(?<!of )(?<!not )\b{_DONE}\W*(?:\(.*)?\Z"
)
_DATED = re.compile(
    rf"{_DATE}|\b\d\d?/\d\d?/20\d\d|\b\d\d? [^\W\d]{{3,9}} 20\d\d|\b[A-Z][a-z]+ \d\d?, 20\d\d"
)
_DESCRIPTION = re.compile(r"(?i)architecture|patterns|structure|overview|tech[-_]?context")
_DIARY = re.compile(r"(?i)progress|active[-_]?context|history")
_OPEN = re.compile(
    r"(?i)\b(?:current|active|in progress|next|to-?do|remaining|pending|open|known|planned"
    r"|as of|what works)\b"
)


class FindingInARecord(Finding):
    """The thing is gone, but its sentence only tells of past work."""


def is_in_a_record(text: str, reference: Reference) -> bool:
    """A task that is ticked off, an entry that starts with its date, or a sentence such as "Added a.py"."""
    return bool(_ENTRY.match(text) or _DEED.match(sentence_around(text, reference)[0] + reference.subject))


def announces_a_record(heading: str) -> bool:
    return bool(_OF_DEEDS.match(heading))


def is_in_a_past_section(memory: Path, headings: Sequence[str], text: str) -> bool:
    """Under a heading that is marked as done, or a dated one in a diary, unless it is open."""
    is_of_the_present = memory.name in CONVENTIONS or _DESCRIPTION.search(memory.name)
    if is_of_the_present or _UNTICKED.match(text) or any(map(_OPEN.search, headings[1:])):
        return False
    is_diary = _DIARY.search(memory.name)
    return any(_MARKED_DONE.match(each[:200]) or (is_diary and _DATED.search(each)) for each in headings)


def is_a_record(memory: Path, text: str, repository: Path) -> bool:
    """A log, a file in an archive, or a task whose status, given at its top, says that it is done."""
    inner = memory.relative_to(repository).as_posix() if repository in memory.parents else memory.name
    status = _STATUS.search(text.partition("\n## ")[0][:1000])
    is_done = status and _IS_DONE.match(status[1]) and _OF_A_TASK.search(inner)
    return bool(is_done or _LOG_OR_ARCHIVE.search(inner))
