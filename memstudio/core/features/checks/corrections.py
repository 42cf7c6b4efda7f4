"""A claim's text with the new place of what has moved."""

from memstudio.core.features.checks.model import Finding
from memstudio.core.features.checks.references import LEAD, references_in
from memstudio.core.features.checks.removals import is_told_as_gone


def corrected(text: str, finding: Finding) -> str | None:
    """The text with the new place, or a script's new name. None if there is none that would fit."""
    if not finding.now:
        return None
    subject, now = finding.subject, finding.now
    lead = subject[: len(subject) - len(LEAD.sub("", subject, 1))]
    starts_alike = subject.removeprefix(lead).partition("/")[0] == now.partition("/")[0]
    if not starts_alike and lead not in ("", "./", "@"):
        if "../" in lead:
            return None  # it starts from a folder that the text does not tell
        lead = ""
    now = lead + now.rstrip("/") + "/" * subject.endswith("/")
    kind = "script" if finding.code == "script_gone" else "path"
    named = [each for each in references_in(text) if (each.kind, each.subject) == (kind, subject)]
    if len({each.folder for each in named}) > 1:
        return None  # drawn in two folders, it is two files
    mended = text
    for each in reversed(named):
        if not is_told_as_gone(text, each):
            written = now.replace(" ", "%20") if text.endswith("](", 0, each.start) else now
            mended = mended[: each.start] + written + mended[each.end :]
    return mended if mended != text else None
