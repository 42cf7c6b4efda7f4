"""Which files `check` reads, against which repository, and the passages in them."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memstudio.core.features.checks.headings import nearest
from memstudio.core.features.projects.discovery import find_memories
from memstudio.core.features.projects.places import repository_spots
from memstudio.core.features.projects.repositories import folder_named, repository_of
from memstudio.core.formats.git import checkout_of
from memstudio.core.formats.input_files import read_as_utf8
from memstudio.core.formats.markdown.files import is_entry_list, is_markdown, is_vault, list_markdown
from memstudio.core.formats.markdown.pieces import split_markdown
from memstudio.core.formats.memory_file.pieces import split_memory_file
from memstudio.core.formats.pieces import lines_of
from memstudio.core.model.errors import InputError
from memstudio.core.model.graph import DEFAULT_LIMITS

_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


class Passage(NamedTuple):
    """A claim, a heading or the front matter."""

    text: str
    raw: str
    line: int
    """Where `raw` starts."""
    context: tuple[str, ...] = ()
    """Its two nearest headings, or else the title, and the bullets that it is nested in."""
    headings: tuple[str, ...] = ()
    """All that are above it."""


class Memory(NamedTuple):
    file: Path
    text: str
    passages: list[Passage]


def find_repository(paths: Sequence[Path], named: Path | None) -> Path:
    """The one named, else the one that the paths belong to, else that of the current folder."""
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110, since Path's own raises if forbidden
            raise InputError(f"{path} does not exist. Check the path.")
    if named is not None and not os.path.isdir(named):  # noqa: PTH112
        raise InputError(f"{named} is not a folder. Name the repository's folder.")
    owners = set() if named else set(filter(None, (_owner(path.resolve()) for path in paths)))
    if len(owners) > 1:
        first, second, *_ = sorted(owners)
        raise InputError(
            f"These memories belong to both {first} and {second}. Check one repository at a time."
        )
    folder = next(iter(owners), None) or (named or Path.cwd()).resolve()
    return checkout_of(folder) or folder


def _owner(path: Path) -> Path | None:
    for folder in (path, *path.parents):
        if folder.match("projects/*/memory") and (project := folder_named(folder.parent.name, [Path.cwd()])):
            return checkout_of(project.resolve()) or project.resolve()
    checkout = checkout_of(path)
    # A home that is kept in git is not what the memories in it are about.
    return None if checkout and Path.home().resolve().is_relative_to(checkout) else checkout


def list_memories(paths: Sequence[Path], repository: Path) -> tuple[list[Path], list[str]]:
    """With notes on what was left out."""
    files: dict[Path, None] = {}
    notes = []
    places = [] if paths else _memories_of(repository)
    for path in paths:
        # `check .` means the project's memories, and not its change log.
        is_project = path.resolve() == repository and not is_vault(path)
        places += (is_project and _memories_of(repository)) or [path]
    for place in places:
        if not place.is_dir():
            files[place.resolve()] = None
            continue
        listing = list_markdown(place, DEFAULT_LIMITS)
        found = [Path(each) for _, each in sorted(listing.files.items())]
        found += [file.resolve() for file in sorted(place.glob("memory.json*")) if not file.is_symlink()]
        if not found and place in paths:
            raise InputError(
                f"{place} holds no Markdown and no memory.jsonl. Name a memory's file or folder."
            )
        files |= dict.fromkeys(found)
        notes += [f"{place / (each.file or '')}: {each.message}" for each in listing.skipped]
    if not files:
        notes.append(f"Found no memory of {repository}. Name its files or folders to check them.")
    return list(files), notes


def _memories_of(checkout: Path) -> list[Path]:
    if not (main := repository_of(checkout)):
        return []
    found = [each.path for each in find_memories([main], main)]
    if main == checkout:
        return found
    # A worktree has its own copies of the files, and shares the memory that is kept outside.
    own = (spot.path.resolve() for spot in repository_spots(checkout))
    return [path for path in found if not path.is_relative_to(main)] + [
        path for path in own if path.is_relative_to(checkout) and path.exists()
    ]


def read_memory(file: Path) -> Memory:
    limit = DEFAULT_LIMITS.record_bytes
    if is_markdown(file) and os.path.isfile(file) and file.stat().st_size > limit:  # noqa: PTH113
        raise InputError(f"{file} is over the limit of {limit:,} bytes for a Markdown file. Split it.")
    text = read_as_utf8(file, DEFAULT_LIMITS).data.decode()
    return Memory(file, text, list(_in_markdown(file, text)) if is_markdown(file) else _in_other(text))


def _in_markdown(file: Path, text: str) -> Iterator[Passage]:
    line = 1
    for piece in split_markdown(text, file.name, entries=is_entry_list(file)).pieces:
        line = piece.line if piece.separator else line
        if piece.raw.strip():
            words = piece.values["text"] if piece.kind == "observation" else piece.raw
            context = (*nearest(piece.headings), *piece.parents)
            yield Passage(words, piece.raw, line, context, piece.headings)
        line += len(lines_of(piece.raw))


def _in_other(text: str) -> list[Passage]:
    """A file that the official server did not write is read line by line."""
    with suppress(InputError):
        pieces = split_memory_file(text).pieces
        if any(piece.kind for piece in pieces):
            return [Passage("\n".join(each.values.values()) or each.raw, "", each.line) for each in pieces]
    return [Passage(_JSON_STRING.sub(_unescaped, line), "", n) for n, line in enumerate(lines_of(text), 1)]


def _unescaped(string: re.Match[str]) -> str:
    with suppress(ValueError):
        return f'"{json.loads(string[0])}"'
    return string[0]
