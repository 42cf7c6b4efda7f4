"""Records of past work. They say what was so at the time, and stay true when the code moves on."""

import re
from pathlib import Path

from memstudio.core.features.checks.references import Reference, sentence_around

_DATE = r"(?<!\d)20\d\d[-_/]?[01]\d[-_/]?[0-3]\d(?!\d)"
_ENTRY = re.compile(rf"\W*(?:(?<=\[)x\] |{_DATE})", re.IGNORECASE)
# "Implemented in `a.py`" and "Created by `a.py`" describe the present.
_DEED = re.compile(
    r"\W*(?:Added|Created|Fixed|Implemented|Modified|Refactored|Updated)[*:]* "
    r"(?!(?:in|into|by|via|with|from|at|on|as|to|when|using|through|under|\w+ly)\b)"
)
_OF_DEEDS = re.compile(
    rf"(?i)\W*(?:{_DATE}|recent changes|(?:recently )?completed\b|(?:new )?files (?:chang|creat|modifi)ed)"
)
_LOG_OR_ARCHIVE = re.compile(r"(?i)(?:\A|/)[_.]?(?:archive[ds]?|retired)/|(?:change|decision|work)[-_]?log\.")


def is_in_a_record(text: str, reference: Reference) -> bool:
    """A task that is ticked off, an entry that starts with its date, or a sentence such as "Added a.py"."""
    return bool(_ENTRY.match(text) or _DEED.match(sentence_around(text, reference)[0] + reference.subject))


def announces_a_record(heading: str) -> bool:
    return bool(_OF_DEEDS.match(heading))


def is_log_or_archive(memory: Path, repository: Path) -> bool:
    inner = memory.relative_to(repository).as_posix() if repository in memory.parents else memory.name
    return bool(_LOG_OR_ARCHIVE.search(inner))
