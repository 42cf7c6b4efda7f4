"""Finds what claims name that git once held, and the working tree no longer does."""

import fnmatch
import hashlib
import os
import posixpath
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from itertools import zip_longest
from pathlib import Path

from memstudio.core.features.checks.code_words import bare_spellings, defines, is_code, words_of
from memstudio.core.features.checks.examples import is_example, need_not_exist
from memstudio.core.features.checks.history import History
from memstudio.core.features.checks.model import Finding
from memstudio.core.features.checks.paths import CONVENTIONS, GonePath, Paths
from memstudio.core.features.checks.records import FindingInARecord, is_in_a_record
from memstudio.core.features.checks.references import Reference, folder_of, references_in
from memstudio.core.features.checks.removals import is_told_as_gone
from memstudio.core.features.checks.scripts import MANIFESTS, installs, manifest_kind, scripts_in
from memstudio.core.features.checks.support import Support
from memstudio.core.formats.git import commit_named, git_program, read_blobs, run_git
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.strings import printable

_LARGEST_FILE = 8 * 1024**2
_UNCHECKED = "so paths, scripts and identifiers were not checked."


class StaleReferences:
    """Each `find` sees the working tree as it is then, and the history up to `head`."""

    def __init__(
        self, checkout: Path, memory_files: Collection[Path] = (), progress: Progress = silent
    ) -> None:
        """`memory_files` are no evidence that something exists."""
        self._checkout, self._progress = checkout.resolve(), progress
        self._name_of, self._scripts_in = cache(self._inner_name), cache(scripts_in)
        self._memory = set(map(self._name_of, memory_files)) - {""}
        self.notes: list[str] = []
        """What could not be checked, and why."""
        is_checkout = os.path.lexists(self._checkout / ".git")
        self.head = commit_named(self._checkout, "HEAD") if is_checkout else None
        self._history = History(self._checkout, self.head or "", self._note, progress)
        if not is_checkout:
            self._note(f"{checkout} is not a git repository, {_UNCHECKED}")
        elif not git_program():
            self._note(f"Git is not installed, {_UNCHECKED}")
        elif not self.head:
            self._note(f"Git finds no commit in {checkout}, or may not read it, {_UNCHECKED}")
        elif run_git(self._checkout, "rev-parse", "--is-shallow-repository") == b"true\n":
            self._note(
                "This is a shallow clone, so what went before its first commit is missed. "
                "`git fetch --unshallow` gets the rest."
            )

    def find(
        self, texts: Sequence[str], files: Sequence[Path | None] = (), *, records: bool = False
    ) -> list[list[Finding]]:
        """The findings of each text. Give all texts at once, since a call may read the whole history.

        `files` has the memory that holds each text, where there is one.
        `records` adds the findings in sentences that only tell of past work.
        """
        if not self.head:
            return [[] for _ in texts]
        paths = Paths(self._checkout, self._history)
        support = Support(self._checkout, self.head, self._memory, self._history)
        named = [references_in(text, self._name_of(file)) for text, file in zip_longest(texts, files)]
        distinct = {each.key: each for references in named for each in references}.values()
        gone = paths.gone_among(distinct)
        lost = self._symbol_findings({each.name for each in distinct if each.kind == "identifier"}, paths)
        symbols = {finding.subject: finding for finding in lost}
        found = {each.key: _path_finding(each.subject, path) for each, path in gone.items()}
        read = cache(self._content)
        for each in distinct:
            if each.kind == "script" and (finding := self._script_finding(each, paths, read)):
                found[each.key] = finding
            elif each.kind == "identifier" and each.name in symbols:
                found[each.key] = symbols[each.name]
        places = {each.key: path for each, path in gone.items()}
        findings = []
        for text, references in zip(texts, named, strict=True):
            meant = (
                FindingInARecord(**asdict(finding)) if is_past else finding
                for each, finding in _relied_on(text, references, found, places)
                if (not (is_past := is_in_a_record(text, each)) or records)
                and support.holds(text, each, places.get(each.key), finding.commit)
            )
            findings.append(list(dict.fromkeys(meant)))
        return findings

    def _inner_name(self, file: Path | None) -> str:
        """From the top of the checkout. Empty for a file that lies elsewhere."""
        if file and (file := file.resolve()).is_relative_to(self._checkout):
            return file.relative_to(self._checkout).as_posix()
        return ""

    def _note(self, note: str) -> None:
        if (note := printable(note)) not in self.notes:
            self.notes.append(note)

    def _content(self, path: str) -> bytes:
        """Empty unless it is a text file inside the checkout."""
        file = self._checkout / path
        with suppress(OSError):
            if (
                os.path.realpath(file) == str(file)
                and file.is_file()
                and file.stat().st_size <= _LARGEST_FILE
            ):
                content = file.read_bytes()
                return b"" if b"\0" in content[:8000] else content
        return b""

    def _script_finding(
        self, script: Reference, paths: Paths, read: Callable[[str], bytes]
    ) -> Finding | None:
        """In a repository of several packages, any package may be the one that has it."""
        runner, name = script.runner, script.name
        if runner == "make" and "CMakeLists" in paths.stems:
            return None  # its targets are in a Makefile that the build writes
        kinds = MANIFESTS[runner]
        current: dict[str, dict[str, str]] = {}
        for path, kind in paths.manifests.items():
            if kind in kinds:
                scripts = self._scripts_in(kind, read(path))
                if scripts is None or (runner != "npm" and installs(read(path), name)):
                    return None
                if any(fnmatch.fnmatchcase(name, each.replace("%", "*")) for each in scripts if each != "%"):
                    return None
                current[path] = scripts
        # A subproject's instructions do not mean the scripts of another.
        home = script.home if script.memory.endswith(CONVENTIONS) and script.memory[0] != "." else ""
        holders = [
            (commit, path, before) for commit, path, before in self._history.old_scripts if name in before
        ]
        # If several manifests had it, the one beside the memory is meant.
        for commit, path, before in sorted(holders, key=lambda old: folder_of(old[1]) != home):
            is_near = path.startswith(home) or home.startswith(folder_of(path))
            if manifest_kind(path) in kinds and is_near and not paths.is_untracked(path):
                renamed = [
                    new
                    for new, command in current.get(path, {}).items()
                    if command and command == before[name] and new not in before
                ]
                now = renamed[0] if len(renamed) == 1 and renamed[0].isprintable() else None
                what = f"was renamed to {now} in" if now else "was removed from"
                message = f"The script {name} {what} {path} {_when(commit)}."
                return Finding("script_gone", name, printable(message), commit, now)
        return None

    def _symbol_findings(self, names: set[str], paths: Paths) -> Iterator[Finding]:
        # The name of a file, such as a component's, is checked as a path.
        missing = {name.encode() for name in names - paths.stems}
        committed = self._history.head_blobs if missing else {}
        unchanged = set()
        code = [path for path in paths.tracked if is_code(path) and path not in self._memory]
        for done, path in enumerate(code):
            if not missing:
                return
            self._progress("Reading the code", done, len(code))
            content = self._content(path)
            missing -= words_of(content, missing)
            if (content and _blob_name(content, len(self.head or "")) == committed.get(path)) or (
                not content and os.path.lexists(self._checkout / path)
            ):
                unchanged.add(path)
        changed = [
            path for path in committed if is_code(path) and path not in unchanged and path not in self._memory
        ]
        lost: dict[bytes, tuple[str | None, str]] = {}
        held = set()
        blobs = read_blobs(self._checkout, [committed[path] for path in changed]) if missing else {}
        for path in changed:
            content = blobs.get(committed[path], b"")
            words = words_of(content, missing)
            held |= words
            # What is only left out of a sparse checkout, or moved and not yet added, is not lost.
            if not paths.is_elsewhere(path):
                lost |= {word: (None, path) for word in words if defines(content, word)}
        lost |= self._history.lost_words(missing - held, self._memory)
        for word, (commit, path) in lost.items():
            if word.startswith(b"--") and any(map(bare_spellings(word).search, map(self._content, code))):
                continue
            message = f"{word.decode()} is no longer in the code. It left {path} {_when(commit)}."
            yield Finding("symbol_gone", word.decode(), printable(message), commit)


def _relied_on(
    text: str,
    references: list[Reference],
    found: dict[tuple[str, ...], Finding],
    places: dict[tuple[str, ...], GonePath],
) -> list[tuple[Reference, Finding]]:
    """The findings of one text, without those that it knows of or does not need."""
    stale = [(each, found[each.key]) for each in references if each.key in found]
    told = {each.subject for each, _ in stale if is_told_as_gone(text, each)}
    # A claim that also names the new place knows of the move.
    names = {each.name for each in references}
    in_paths = {at for each, _ in stale if each.kind == "path" for at in range(each.start, each.end)}
    return [
        (each, finding)
        for each, finding in stale
        if each.subject not in told
        and names.isdisjoint(_new_names(each, finding, places.get(each.key)))
        and (each.kind == "path" or each.start not in in_paths)
        and not is_example(text, each)
        and not (each.kind == "path" and need_not_exist(text, each, places[each.key].path))
    ]


def _new_names(old: Reference, finding: Finding, gone: GonePath | None) -> set[str]:
    """The new place, and the new name of a file that was renamed."""
    now = finding.now or ""
    if gone and now.endswith("/") and gone.path.startswith(now):
        return set()  # the folder that it lay in was always there
    renamed = {posixpath.basename(now)} - {posixpath.basename(old.name)}
    return {now.rstrip("/"), *renamed}


def _path_finding(subject: str, gone: GonePath) -> Finding:
    # A fix writes the new place into a memory, so it may hold no line break and nothing hidden.
    if gone.now and gone.now.isprintable():
        message = f"{subject} moved to {gone.now} {_when(gone.commit)}."
        return Finding("moved", subject, printable(message), gone.commit, gone.now)
    if gone.rivals:
        first, *more = gone.rivals
        others = f", {first} and others" if more else f" and {first}"
        message = f"{subject} fits {gone.path}{others}, which are gone. The last went {_when(gone.commit)}."
        return Finding("deleted", subject, printable(message), gone.commit)
    whole = "" if gone.path.rstrip("/") == subject.strip("/") else f" ({gone.path})"
    what = "was moved or deleted" if gone.has_heirs or gone.now else "was deleted"
    if gone.later:
        what = f"was moved {_when(gone.commit)}, and deleted"
    when = _when(gone.later[0] if gone.later else gone.commit)
    return Finding("deleted", subject, printable(f"{subject}{whole} {what} {when}."), gone.commit)


def _when(commit: str | None) -> str:
    return f"in commit {commit[:8]}" if commit else "in a change that is not committed yet"


def _blob_name(content: bytes, digits: int) -> str:
    """Worked out here, since git would first pass the file through the repository's filters."""
    method = "sha1" if digits == 40 else "sha256"
    return hashlib.new(method, b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
