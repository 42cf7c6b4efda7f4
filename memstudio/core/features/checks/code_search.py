"""A reviewer's own search of a repository, for when the best lines do not settle a claim."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from memstudio.core.features.checks.context import names_in_folder
from memstudio.core.features.checks.references import MODULES
from memstudio.core.features.checks.searched_text import SearchedText
from memstudio.core.features.checks.source_kinds import PROSE, TEST, definition_on
from memstudio.core.formats.tracked_text import TrackedText, lines_of
from memstudio.core.model.errors import InputError
from memstudio.core.model.pins import MOST_PINNED_LINES, Excerpt
from memstudio.core.model.progress import Progress
from memstudio.core.model.strings import counted, quoted
from memstudio.core.text.secrets import find_sensitive

_PLACE = re.compile(r"(.+)(?::|#L)([1-9]\d{0,8})(?:-L?(\d{1,9}))?", re.IGNORECASE)
_ASSIGNS = re.compile(r"[\w\s.]+ = ")
_FIRST_OF_A_FILE = 5
_FIRST_FILES = 5
_LONGEST_LINE = 2000


@dataclass(frozen=True)
class CodeSearch:
    excerpts: list[Excerpt]
    """The best matches. One without a line is a file or a folder whose path matches."""
    files: int
    lines: int
    """How many of each match in all."""
    notes: list[str]

    @property
    def summary(self) -> str:
        counts = ((self.files, "path"), (self.lines, "line"))
        found, total = " and ".join(counted(*each) for each in counts if each[0]), self.files + self.lines
        if not total:
            return "Nothing matches. Memory files, generated files and files over 500 KB were left out."
        cut = f" These are the first {len(self.excerpts):,}." * (len(self.excerpts) < total)
        return f"{found} {'matches' if total == 1 else 'match'}.{cut}"


class _Match(NamedTuple):
    rank: tuple[bool, ...]
    """False is better."""
    path: str
    line: int


def search_code(
    repository: TrackedText, searched: SearchedText, words: Sequence[str], limit: int, progress: Progress
) -> CodeSearch:
    if not (words := [word.lower() for word in words if word.strip()]):
        raise InputError("Give a word or a path to search the code for.")
    lines = cache(lambda name: read_code(repository, name))
    if (place := _PLACE.fullmatch(" ".join(words))) and (files := _called(repository, place[1])):
        found, notes = [(name, int(place[2])) for name in files], list[str]()
        matches = list[_Match]()
    else:
        files = _holding(repository, words)
        texts, notes = searched.read(repository, [n for word in words for n in _called(repository, word)])
        matches = []
        for done, name in enumerate(texts):
            progress("Searching the code", done, len(texts))
            matches += _matches(name, texts[name], words)
        whole = [(name, 0) for name in files]
        # With a slash, the files are what was asked for.
        ahead = len(files) if "/" in "".join(words) else _FIRST_FILES
        found = [*whole[:ahead], *((each.path, each.line) for each in _in_order(matches)), *whole[ahead:]]
    excerpts = [
        Excerpt(name, line, lines(name)[line - 1 : line]) if line else Excerpt(name)
        for name, line in found[: limit or None]
    ]
    return CodeSearch(excerpts, len(files), len(matches), notes)


def read_code(repository: TrackedText, name: str) -> tuple[str, ...]:
    """A file's lines, or the names in a folder. A secret is masked line by line, so no line is lost."""
    if name.endswith("/"):
        return tuple(names_in_folder(repository, name))
    text = repository.text(name)
    for start, end, kind in reversed(find_sensitive(text)):
        if kind == "secret" and not (name.endswith(MODULES) and _is_a_variable(text, start, end)):
            text = text[:start] + re.sub(r"[^\n]+", "••••", text[start:end]) + text[end:]
    return tuple(line[:_LONGEST_LINE] + "…" * (len(line) > _LONGEST_LINE) for line in lines_of(text))


def _is_a_variable(text: str, start: int, end: int) -> bool:
    """As in `self.password = password`. A program has its secrets in quotes or comments."""
    is_unquoted = _ASSIGNS.fullmatch(text, text.rfind("\n", 0, start) + 1, start)
    return bool(is_unquoted) and not find_sensitive(text[start:end])


def lines_at(repository: TrackedText, place: str) -> Excerpt:
    if not (found := _PLACE.fullmatch(place.strip())):
        raise InputError(f"Give a file and its lines, such as src/retry.py:3-5, and not {quoted(place)}.")
    name, first, last = found[1].removeprefix("./"), int(found[2]), int(found[3] or found[2])
    if not 0 <= last - first < MOST_PINNED_LINES:
        raise InputError(f"Pin from 1 to {MOST_PINNED_LINES} lines.")
    if name.endswith("/") or not (lines := read_code(repository, name)):
        raise InputError(f"{quoted(name)} is not a text file that git tracks there, or is a memory file.")
    if last > len(lines):
        raise InputError(f"{name} has only {counted(len(lines), 'line')}.")
    excerpt = repository.excerpt(name, first, last - first + 1)
    if excerpt.lines != lines[first - 1 : last]:
        raise InputError(f"{excerpt.place} seems to hold a secret, or is very long. Pin other lines.")
    if not "".join(excerpt.lines).strip():
        raise InputError(f"{excerpt.place} is blank.")
    return excerpt


def _called(repository: TrackedText, word: str) -> list[str]:
    """The files, or with a slash the folders, of which it is the name or the end of the path."""
    ending = f"/{word.removeprefix('./')}"
    names: Iterable[str] = repository.listed
    if word.endswith("/"):
        names = {name[: slash.end()] for name in names for slash in re.finditer("/", name)}
    return sorted((name for name in names if f"/{name.lower()}".endswith(ending)), key=_rank_of)


def _holding(repository: TrackedText, words: list[str]) -> list[str]:
    """The files whose path has every word, after any folder that the last one names."""
    called = set(_called(repository, words[-1]))
    found = [name for name in {*called, *repository.listed} if all(w in f"./{name.lower()}" for w in words)]
    return sorted(found, key=lambda name: (name not in called, _rank_of(name)))


def _matches(name: str, text: str, words: list[str]) -> Iterator[_Match]:
    """A word that the path has need not be on the line, so `retry config.py` looks in that file."""
    needed = [word for word in words if word not in name.lower()] or words
    if all(word in text for word in needed):
        kind, patterns = _kind_of(name), [re.compile(rf"(?<!\w){re.escape(w)}(?!\w)") for w in needed]
        for number, line in enumerate(lines_of(text), 1):
            if all(word in line for word in needed):
                is_whole = all(each.search(line) for each in patterns)
                found = is_whole and definition_on(line[:_LONGEST_LINE])
                defines = found and found[found.lastindex or 0] in needed
                has_all = all(word in line for word in words)
                yield _Match((*kind, not defines, not has_all, not is_whole), name, number)


def _kind_of(name: str) -> tuple[bool, bool]:
    """Code sorts before tests, and those before documents."""
    return bool(PROSE.search(name)), bool(TEST.search(name))


def _rank_of(name: str) -> tuple[tuple[bool, bool], int, str]:
    return _kind_of(name), name.count("/"), name


def _in_order(matches: list[_Match]) -> list[_Match]:
    """One file's many lines would hide that other files have the words too."""
    seen, first, rest = Counter[str](), list[_Match](), list[_Match]()
    for each in sorted(matches):
        seen[each.path] += 1
        (first if seen[each.path] <= _FIRST_OF_A_FILE else rest).append(each)
    return first + rest
