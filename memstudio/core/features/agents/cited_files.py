"""The lines that `propose` cites. Only whether git tracks a file bears on the answer, never its content."""

import posixpath
from collections.abc import Sequence
from pathlib import Path

from memstudio.core.formats.tracked_text import TrackedText
from memstudio.core.model.agent_calls import FileRef
from memstudio.core.model.errors import InputError
from memstudio.core.model.pins import MOST_PINNED_LINES, Pin, pin_of
from memstudio.core.store.gates import GateError
from memstudio.core.store.link_state import LinkState
from memstudio.core.store.store import Store

_MOST_FILES = 5


def pins_for(store: Store, agent: str, files: Sequence[FileRef]) -> list[Pin | None]:
    """None for a file that it may not cite. Call it outside the lease, since it runs git."""
    if not 0 < len(files) <= _MOST_FILES:
        return []
    with store.read() as view:
        own = [view.boundaries.walls[key].id for key in sorted(view.boundaries.actors.get(agent, ()))]
    with LinkState.open(store.path) as state:
        folders, memory_files = state.projects(), state.linked_files()
    repositories = [TrackedText(folders[wall], memory_files) for wall in own if wall in folders]
    return [next(filter(None, (_pin(each, file) for each in repositories)), None) for file in files]


def require_citable(files: Sequence[FileRef], pins: Sequence[Pin | None]) -> list[Pin]:
    if len(files) > _MOST_FILES:
        raise InputError(f"Cite at most {_MOST_FILES} places in files.")
    if any(
        file.end_line and not 0 < file.line <= file.end_line < file.line + MOST_PINNED_LINES for file in files
    ):
        raise InputError(f"Cite at most {MOST_PINNED_LINES} lines of a file, from `line` to `end_line`.")
    if None in pins:
        raise GateError(
            f"File {pins.index(None) + 1} of `files` is not one that git tracks in your project's "
            "repository, or is a memory file. Give its path from the repository's top, or leave it out.",
            "evidence",
        )
    return list(dict.fromkeys(filter(None, pins)))


def _pin(repository: TrackedText, file: FileRef) -> Pin | None:
    # The path is only compared with git's list, so nothing outside is ever looked at.
    name = posixpath.normpath(Path(file.path).as_posix()).removeprefix(f"{repository.checkout.as_posix()}/")
    if name not in repository.files:
        return None
    count = min(max(file.end_line - file.line + 1, 1), MOST_PINNED_LINES)
    return pin_of(repository.excerpt(name, file.line, count), repository.head)
