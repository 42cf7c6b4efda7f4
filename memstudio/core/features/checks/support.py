"""Whether a name that fits something lost was meant as that, or is a plan, history or an example."""

import os
import posixpath
import re
from collections.abc import Collection
from functools import cache, cached_property
from pathlib import Path

from memstudio.core.features.checks.code_words import MANIFEST, NOT_CODE
from memstudio.core.features.checks.examples import is_place
from memstudio.core.features.checks.history import History
from memstudio.core.features.checks.paths import CONVENTIONS, GonePath
from memstudio.core.features.checks.references import Reference
from memstudio.core.features.checks.removals import may_be_history
from memstudio.core.formats.git import read_blobs, run_git

_BRIEF = 100
_BETWEEN_WORDS = re.compile(r"^[ \t>]*+\d++[.)] |[^\w\n]", re.MULTILINE)
_BLAMED = re.compile(r"^([0-9a-f]{40,64}) \d+ \d+.*?^\t([^\n]*)", re.MULTILINE | re.DOTALL)


class Support:
    """A vague name counts only if the thing was there when the memory came to name it.

    Of a line that git does not hold, that is not known, so it counts.
    """

    def __init__(self, checkout: Path, head: str, memory: Collection[str], history: History) -> None:
        self._checkout, self._head, self._memory, self._history = checkout, head, memory, history
        notes = (file for file in memory if "/" in file and posixpath.basename(file) not in CONVENTIONS)
        self._memory_folders = tuple({f"{posixpath.dirname(file)}/" for file in notes})
        self._blame = cache(self._read_blame)
        self._holders = cache(self._find_holders)
        self._git = cache(lambda *arguments: run_git(checkout, *arguments))

    def holds(self, text: str, reference: Reference, gone: GonePath | None, departure: str | None) -> bool:
        """`gone` is the lost path, if it names one, and `departure` the commit that took the thing away."""
        path = gone.path if gone else ""
        # `lib/a.ts` may have meant `web/lib/a.ts` all along, if that is older than the line.
        namesake = gone.now if gone and gone.now and gone.now.endswith(f"/{path}") else None
        if namesake and self._knows_of(reference.memory, namesake.removesuffix(path)):
            return False
        is_vague = self._is_vague(text, reference, path)
        if not departure or not (is_vague or namesake):
            return True
        lines = self._lines_of(text, reference)
        if lines and namesake and all(self._tree_had(commit, namesake) for _, commit, _ in lines):
            return False
        return (
            not (lines and is_vague)
            or any(self._had(commit, reference, path) for _, commit, _ in lines)
            or any(self._is_reworded(file, departure, line, reference) for file, _, line in lines)
        )

    def _knows_of(self, memory: str, subproject: str) -> bool:
        """A memory that names `web/` knows of it, and may leave it out of the paths that lie there."""
        named = re.compile(rf"(?<![\w/-]){re.escape(subproject)}|`{re.escape(subproject[:-1])}`")
        inside = (file.removeprefix(subproject) for file in self._history.head_blobs if subproject in file)
        text, _ = self._committed.get(memory, ("", ""))
        return bool(named.search(text)) and any(map(MANIFEST.fullmatch, inside))

    def _is_vague(self, text: str, reference: Reference, path: str) -> bool:
        """A script is wrong whenever written. So is a file that is drawn, or briefly named by its whole path.

        A longer claim about what was already gone often tells its history, in words that no rule knows.
        """
        if reference.kind != "path":
            return reference.kind == "identifier"
        inner = (path.removeprefix(start) for start in ("", reference.home))
        is_whole = any(each.count("/") == reference.name.count("/") for each in inner)
        is_brief = len(text) - len(reference.subject) <= _BRIEF
        is_plain = reference.folder or ("/" in reference.name and is_whole and is_brief)
        is_note = path.startswith(self._memory_folders)
        return is_note or is_place(reference, path) or not is_plain or may_be_history(text, reference)

    def _lines_of(self, text: str, reference: Reference) -> list[tuple[str, str, str]]:
        """Each committed line that names it in this claim or in a copy, after its file and commit."""
        claim, files = self._holders(_line_around(text, reference))
        return [
            (file, commit, line)
            for file in files
            for commit, line in self._blame(file)
            if reference.subject in line and (claim in (own := _words(line)) or own in claim)
        ]

    def _find_holders(self, line: str) -> tuple[str, list[str]]:
        """The claim's words, and the committed memories that hold them.

        Only words are compared, since a claim has lost its bullet, and its wrapped lines are joined.
        """
        claim = _words(line)
        return claim, [file for file, (_, words) in self._committed.items() if claim in words]

    @cached_property
    def _committed(self) -> dict[str, tuple[str, str]]:
        """The text of each memory file, and its words."""
        blobs = {file: blob for file in self._memory if (blob := self._history.head_blobs.get(file))}
        read = read_blobs(self._checkout, set(blobs.values())) if blobs else {}
        texts = {file: read.get(blob, b"").decode(errors="replace") for file, blob in blobs.items()}
        return {file: (text, _words(text)) for file, text in texts.items()}

    def _read_blame(self, file: str) -> list[tuple[str, str]]:
        """Each line after its commit."""
        options = ("--porcelain", "-w", "--no-textconv", "--no-ignore-revs-file")
        blame = self._git("blame", *options, self._head, "--", file) or b""
        return _BLAMED.findall(blame.decode(errors="replace"))

    def _had(self, commit: str, reference: Reference, path: str) -> bool:
        """A namesake in another folder will do, as it does for the claim."""
        if reference.kind == "identifier":
            return self._code_had(commit, reference.name)
        # `path` is only one file of a pattern, and may be younger than the line.
        fixed = reference.pattern_folder
        if fixed and self._tree_had(commit, fixed) and not self._tree_had(self._head, fixed):
            return True
        parts = path.rstrip("/").split("/")[-1 - reference.name.count("/") :]
        return self._tree_had(commit, "/".join(parts) + "/" * path.endswith("/")) is not False

    def _tree_had(self, commit: str, ending: str) -> bool | None:
        """Whether a file or a folder ended so. None if this clone cannot tell."""
        if (listed := self._git("ls-tree", "-r", "-z", "--name-only", commit)) is None:
            return None
        end = os.fsencode(ending) + (b"" if ending.endswith("/") else b"\0")
        return listed.startswith(end) or b"/" + end in listed or b"\0" + end in listed

    def _code_had(self, commit: str, word: str) -> bool:
        options = ("-l", "-z", "-I", "-w", "-F", "--no-color", "--no-textconv", "--no-recurse-submodules")
        code = (f":(exclude,icase){pattern}" for pattern in NOT_CODE)
        # Joined to its option, so that git cannot take `--dry-run` for one of its own.
        found = self._git("--no-literal-pathspecs", "grep", *options, f"-e{word}", commit, "--", *code) or b""
        files = (os.fsdecode(each).partition(":")[2] for each in found.split(b"\0") if each)
        return any(file not in self._memory for file in files)

    def _is_reworded(self, file: str, departure: str, line: str, reference: Reference) -> bool:
        """The file named it before it went, in a line that has been edited but keeps half of its words."""
        before = (self._git("cat-file", "blob", f"{departure}^:{file}") or b"").decode(errors="replace")
        earlier = [_words(each) for each in before.splitlines() if reference.subject in each]
        words = set(_words(line.replace(reference.subject, " ")).split())
        return _words(line) not in earlier and any(
            2 * len(words.intersection(each.split())) >= len(words) for each in earlier
        )


def _line_around(text: str, reference: Reference) -> str:
    return text[text.rfind("\n", 0, reference.start) + 1 :].partition("\n")[0]


def _words(text: str) -> str:
    return " ".join(_BETWEEN_WORDS.sub(" ", text).split())
