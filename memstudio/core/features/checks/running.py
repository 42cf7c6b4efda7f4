"""Checking one repository's claims, and only what the last check does not still answer."""

from dataclasses import asdict
from pathlib import Path

from memstudio.core.features.checks.headings import is_explained, nearest
from memstudio.core.features.checks.pinned_lines import PinnedLines, describe_change
from memstudio.core.features.checks.reads import SavedPin, Wording
from memstudio.core.features.checks.stale import StaleReferences
from memstudio.core.formats.tracked_text import TrackedText
from memstudio.core.model.progress import Progress
from memstudio.core.store.saved_checks import CHANGED_LINES, STALE_REFERENCE, Result, SavedCheck


def check_repository(
    repository: TrackedText,
    claims: list[Wording],
    pins: list[SavedPin],
    files: dict[int, Path],
    last: SavedCheck | None,
    progress: Progress,
) -> SavedCheck:
    state, stamps = repository.state(), {each.stamp for each in claims} | {each.stamp for each in pins}
    if last is None or last["state"] != state:
        last = SavedCheck(state=state, checked=[], results={}, notes=[])
    results = {stamp: result for stamp, result in last["results"].items() if stamp in stamps}
    due, notes = stamps.difference(last["checked"]), last["notes"]
    if fresh := [claim for claim in claims if claim.stamp in due]:
        references = StaleReferences(repository.checkout, repository.memory_files, progress)
        found = references.find([claim.text for claim in fresh], [files.get(claim.key) for claim in fresh])
        for claim, gone in zip(fresh, found, strict=True):
            above = nearest(claim.headings)
            if findings := [each for each in gone if not is_explained(each, claim.text, above)]:
                reason = " ".join(each.message for each in findings)
                fields = [asdict(each) for each in findings]
                results[claim.stamp] = Result(
                    key=claim.key, flag=STALE_REFERENCE, reason=reason, findings=fields
                )
        notes = list(dict.fromkeys([*notes, *references.notes]))
    # A disk that is unplugged has changed no line.
    unread = [each for each in pins if each.stamp in due and repository.is_readable]
    lines = PinnedLines(repository)
    for done, each in enumerate(unread):
        progress("Following pinned lines", done, len(unread))
        if (now := lines.follow(each.pin)).status != "pinned":
            results[each.stamp] = Result(
                key=each.key, flag=CHANGED_LINES, reason=describe_change(now), findings=[]
            )
    return SavedCheck(state=state, checked=sorted(stamps), results=results, notes=notes)
