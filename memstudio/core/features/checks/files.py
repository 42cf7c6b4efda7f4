"""`check`: the findings of memory files where they lie, without a workspace."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from urllib.parse import unquote

from memstudio.core.features.checks.headings import is_explained
from memstudio.core.features.checks.memories import Memory, find_repository, list_memories, read_memory
from memstudio.core.features.checks.model import CheckReport, FileFinding
from memstudio.core.features.checks.records import (
    FindingInARecord,
    announces_a_record,
    is_a_record,
    is_in_a_past_section,
)
from memstudio.core.features.checks.stale import StaleReferences
from memstudio.core.features.checks.text_faults import faults_in
from memstudio.core.formats.git import commit_named, committed_bytes, run_git, tracked_files
from memstudio.core.formats.pieces import lines_of
from memstudio.core.model.errors import InputError
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.strings import counted

_IGNORE = "memstudio:ignore"
_STALE = ("moved", "deleted", "script_gone", "symbol_gone")


def check(
    *paths: str | Path,
    repo: str | Path | None = None,
    since: str | None = None,
    records: bool = False,
    progress: Progress = silent,
) -> CheckReport:
    """Checks memory files and folders, or else the repository's memories. It writes nothing.

    `since` keeps to what came about after that commit, in the code or in the memory. `records` also
    reports what is gone from records of past work, which are otherwise only counted in a note.
    """
    named = [Path(path) for path in paths]
    repository = find_repository(named, None if repo is None else Path(repo))
    files, notes = list_memories(named, repository)
    stale = StaleReferences(repository, files, progress)
    start = commit_named(repository, since) if since is not None and stale.head else None
    if since is not None and stale.head and not start:
        raise InputError(
            f"{repository} has no commit {since!r}. Name a commit, branch or tag that has been fetched."
        )
    memories = []
    for done, file in enumerate(files):
        progress("Reading the memory", done, len(files))
        try:
            memories.append(read_memory(file))
        except InputError as error:
            if len(files) == 1 or any(file == path.resolve() for path in named):
                raise
            notes.append(f"Skipped: {error}")
    findings = [finding for memory in memories for finding in faults_in(memory, repository)]
    broken = {(each.file, each.line, each.subject) for each in findings}
    gone = [*_stale_in(memories, stale, repository)]
    findings += [each for each, _ in gone if (each.file, each.line, each.subject) not in broken]
    marked = {
        (memory.file, number)
        for memory in memories
        for number, line in enumerate(lines_of(memory.text), 1)
        if _IGNORE in line
    }
    # Whoever hides text could as well add the mark.
    findings = [f for f in findings if (f.file, f.line) not in marked or f.code == "hidden_characters"]
    if start:
        findings = _new_since(start, findings, memories, repository)
    findings = sorted(dict.fromkeys(findings), key=lambda each: (each.file, each.line))
    present = {each for each, is_past in gone if not is_past}
    past = [each for each in findings if each.code in _STALE and each not in present]
    if past and not records:
        findings = [each for each in findings if each.code not in _STALE or each in present]
        notes.append(
            f"Left out {counted(len(past), 'finding')} in records of past work, such as on line "
            f"{past[0].line} of {past[0].file}. `--records` reports those too."
        )
    return CheckReport(findings, [memory.file for memory in memories], repository, notes + stale.notes)


def _stale_in(
    memories: Sequence[Memory], stale: StaleReferences, repository: Path
) -> Iterator[tuple[FileFinding, bool]]:
    """Each with whether it is in a record of past work."""
    records = {each.file for each in memories if is_a_record(each.file, each.text, repository)}
    passages = [(memory.file, passage) for memory in memories for passage in memory.passages]
    texts, files = [passage.text for _, passage in passages], [file for file, _ in passages]
    for (file, passage), findings in zip(passages, stale.find(texts, files, records=True), strict=True):
        is_past = bool(findings) and (
            file in records
            or any(map(announces_a_record, passage.context))
            or is_in_a_past_section(file, passage.headings, passage.raw)
        )
        for finding in findings:
            if is_explained(finding, passage.text, passage.context):
                continue
            whole = re.compile(rf"(?<![\w/-]){re.escape(finding.subject)}(?![\w/-])", re.ASCII)
            places = (n for n, line in enumerate(lines_of(passage.raw)) if whole.search(line))
            placed = FileFinding(**asdict(finding), file=file, line=passage.line + next(places, 0))
            yield placed, is_past or isinstance(finding, FindingInARecord)


def _new_since(
    start: str, findings: list[FileFinding], memories: Sequence[Memory], repository: Path
) -> list[FileFinding]:
    """In a file that git does not track, only what changes to the code have made stale is known as new."""
    commits = {None, *(run_git(repository, "rev-list", "HEAD", f"^{start}", "--") or b"").decode().split()}
    tracked = tracked_files(repository) & {each.file for each in findings}
    now = {memory.file: lines_of(memory.text) for memory in memories if memory.file in tracked}
    then = {
        file: lines_of((committed_bytes(repository, start, file) or b"").decode("utf-8-sig", "replace"))
        for file in tracked
    }
    old_lines = {file: set(map(str.strip, lines)) for file, lines in then.items()}

    def is_new(finding: FileFinding) -> bool:
        file = finding.file
        if finding.code in _STALE and finding.commit in commits:
            return True
        if file not in tracked:
            return False
        if finding.code == "over_limit":
            return sum(len(line.strip()) for line in now[file]) > sum(
                len(line.strip()) for line in then[file]
            )
        if finding.code == "broken_link":
            target = Path(os.path.normpath(file.parent / unquote(finding.subject)))
            if target.is_relative_to(repository) and committed_bytes(repository, start, target) is not None:
                return True
        return now[file][finding.line - 1].strip() not in old_lines[file]

    return list(filter(is_new, findings))
