"""What the headings and bullets above a claim say of the names in it."""

import re
from collections.abc import Sequence

from memstudio.core.features.checks.examples import announces_examples
from memstudio.core.features.checks.model import Finding
from memstudio.core.features.checks.removals import announces_removals

_OLD_AND_NEW = re.compile(
    r"(?i)\|[^\w|]*(?:(?:old|before|previous)\b|[旧舊原]|変更前|기존)[^|]*\|\W*(?:(?:new|after)\b|新|変更後|신규)"
)


def nearest(headings: Sequence[str]) -> Sequence[str]:
    """The two that bear on a claim, or else the title."""
    return headings[1:][-2:] or headings


def is_explained(finding: Finding, text: str, above: Sequence[str]) -> bool:
    """Whether they say that it is gone, or only an example. Whoever follows an example runs its script."""
    is_example = any(announces_examples(each, finding.subject) for each in above)
    is_gone = any(announces_removals(each) or finding.subject in _old_cell(text, each) for each in above)
    return is_gone or (is_example and finding.code != "script_gone")


def _old_cell(row: str, header: str) -> str:
    """In a table of old and new names. The new one can still go stale."""
    old = _OLD_AND_NEW.search(header)
    return "".join(row.split("|")[header.count("|", 0, old.start() + 1) :][:1]) if old else ""
