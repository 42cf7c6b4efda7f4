"""A reviewer's own search of a repository, for when the best lines do not settle a claim."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from memstudio.core.features.checks.model import CodeSearch
from memstudio.core.features.checks.searched_text import SearchedText
from memstudio.core.features.checks.source_kinds import PROSE, TEST, definition_on
from memstudio.core.formats.tracked_text import TrackedText, lines_of
from memstudio.core.model.errors import InputError
from memstudio.core.model.pins import MOST_PINNED_LINES, Excerpt
from memstudio.core.model.strings import counted, quoted
from memstudio.core.text.secrets import find_sensitive

_WORD = re.compile(r'"([^"]+)"(?!\S)|(\S+)')
_PLACE = re.compile(r"(.+)(?::|#L)([1-9]\d{0,8})(?:-L?(\d{1,9}))?")
_FIRST_OF_A_FILE = 5
_FIRST_FILES = 5
_LONGEST_LINE = 2000


class _Match(NamedTuple):
    rank: tuple[bool, ...]
    """False is better."""
    path: str
    line: int


def words_in(query: str) -> list[str]:
    """In lower case. What stands in double quotes is one word."""
    return [phrase or word for phrase, word in _WORD.findall(query.lower())]


def search_code(repository: TrackedText, searched: SearchedText, query: str, limit: int) -> CodeSearch:
    if not (words := words_in(query)):
        raise InputError("Give a word or a path to search the code for.")
    lines = cache(lambda name: read_code(repository, name))
    place = _PLACE.fullmatch(query.strip())
    # `node:20` is no place, whatever files have that word in their names.
    if place and "." in place[1] and (files := _files(repository, [place[1].lower()])):
        found, notes = [(name, int(place[2])) for name in files], list[str]()
        file_count, line_count = len(files), 0
    else:
        files = _files(repository, words)
        named = [name for word in words if "." in word or "/" in word for name in _files(repository, [word])]
        texts, notes = searched.read(repository, named[:_FIRST_FILES])
        matches = _spread(sorted(each for name in texts for each in _matches(name, texts[name], words)))
        whole = [(name, 0) for name in files]
        # Many files are a folder's, and then they are what was asked for.
        ahead = len(files) if "/" in query else _FIRST_FILES
        found = [*whole[:ahead], *((each.path, each.line) for each in matches), *whole[ahead:]]
        file_count, line_count = len(files), len(matches)
    excerpts = [
        Excerpt(name, line, lines(name)[line - 1 : line]) if line else Excerpt(name)
        for name, line in found[: limit or None]
    ]
    return CodeSearch(excerpts, file_count, line_count, notes)


def read_code(repository: TrackedText, name: str) -> tuple[str, ...]:
    """A secret is masked line by line, so that every line keeps its number."""
    text = repository.text(name)
    for start, end, kind in reversed(find_sensitive(text)):
        if kind == "secret":
            text = text[:start] + re.sub(r"[^\n]+", "••••", text[start:end]) + text[end:]
    return tuple(line[:_LONGEST_LINE] + "…" * (len(line) > _LONGEST_LINE) for line in lines_of(text))


def lines_at(repository: TrackedText, place: str) -> Excerpt:
    if not (found := _PLACE.fullmatch(place.strip())):
        raise InputError(f"Give a file and its lines, such as src/retry.py:3-5, and not {quoted(place)}.")
    name, first, last = found[1].removeprefix("./"), int(found[2]), int(found[3] or found[2])
    if not 0 <= last - first < MOST_PINNED_LINES:
        raise InputError(f"Pin from 1 to {MOST_PINNED_LINES} lines.")
    if not (lines := read_code(repository, name)):
        raise InputError(f"{quoted(name)} is not a text file that git tracks there, or is a memory file.")
    if last > len(lines):
        raise InputError(f"{name} has only {counted(len(lines), 'line')}.")
    excerpt = repository.excerpt(name, first, last - first + 1)
    if excerpt.lines != lines[first - 1 : last]:
        raise InputError(f"{excerpt.place} seems to hold a secret, or is very long. Pin other lines.")
    if not "".join(excerpt.lines).strip():
        raise InputError(f"{excerpt.place} is blank.")
    return excerpt


def _files(repository: TrackedText, words: list[str]) -> list[str]:
    """Those whose path has every word. One that ends so comes first."""
    found = [name for name in repository.listed if all(word in f"./{name.lower()}" for word in words)]
    ending = f"/{words[-1].removeprefix('./')}"
    return sorted(found, key=lambda n: (not f"/{n.lower()}".endswith(ending), *_kind_of(n), n.count("/"), n))


def _matches(name: str, text: str, words: list[str]) -> Iterator[_Match]:
    """A word that the path has need not be on the line, so `retry config.py` looks in that file."""
    needed = [word for word in words if word not in name.lower()] or words
    if all(word in text for word in needed):
        patterns = [re.compile(rf"(?<!\w){re.escape(word)}(?!\w)") for word in needed]
        for number, line in enumerate(lines_of(text), 1):
            if all(word in line for word in needed):
                found = definition_on(line[:_LONGEST_LINE])
                defines = found and found[found.lastindex or 0] in needed
                is_whole = all(each.search(line) for each in patterns)
                yield _Match((*_kind_of(name), not defines, not is_whole), name, number)


def _kind_of(name: str) -> tuple[bool, bool]:
    """Code sorts before tests, and those before documents."""
    return bool(PROSE.search(name)), bool(TEST.search(name))


def _spread(matches: list[_Match]) -> list[_Match]:
    """One file's many lines would hide that other files have the words too."""
    seen, first, rest = Counter[str](), list[_Match](), list[_Match]()
    for each in matches:
        seen[each.path] += 1
        (first if seen[each.path] <= _FIRST_OF_A_FILE else rest).append(each)
    return first + rest
