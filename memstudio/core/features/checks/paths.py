"""Whether a path that a claim names is still in the working tree, and if not, where it went."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from memstudio.core.features.checks.code_words import MANIFEST
from memstudio.core.features.checks.endings import Endings
from memstudio.core.features.checks.history import History, is_common_name
from memstudio.core.features.checks.references import MODULES, Reference, folder_of
from memstudio.core.features.checks.scripts import manifest_kind
from memstudio.core.formats.git import is_inner, run_git

_PLACEHOLDER = re.compile(r"<[^/<>]*>|\{[^/{},]*\}")
_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")
_NOT_SOURCE = re.compile(r"(?:^|/)(?:node_modules|site-packages|Pods|\.?(?:te?mp|scratch)|test-results)/")
_ASIDE = re.compile(r"(?i)(?:\A|/)[._]*(?:tests?|mocks?|fixtures?|archived?|backup|old)(?![a-z])[^/]*/")
_ROUTE = re.compile(r"/[^.]*[^./]")
_MOST_NAMESAKES = 20
_RECURRING = 3
CONVENTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "SKILL.md", "Info.plist", ".env")
_LITTER = {"__pycache__", ".DS_Store"}


class GonePath(NamedTuple):
    path: str
    """From the top of the repository. A folder's ends with a slash."""
    commit: str | None
    now: str | None
    has_heirs: bool = False
    """Some of it has moved, though there is no one place to name."""
    later: tuple[str | None, ...] = ()
    """If `commit` only moved it, the commit that then deleted it."""
    rivals: tuple[str, ...] = ()
    """Other lost paths that fit the name as well."""


class Paths:
    def __init__(self, checkout: Path, history: History) -> None:
        self._checkout, self._history = checkout, history
        listed = (
            run_git(checkout, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard") or b""
        )
        states = {os.fsdecode(entry[2:]).rstrip("/"): entry[:1] for entry in listed.split(b"\0")}
        states = {path: state for path, state in states.items() if is_inner(path)}
        # A sparse checkout leaves out, and marks S, files that the project still has.
        self._files = {
            path for path, state in states.items() if state == b"S" or os.path.lexists(f"{checkout}/{path}")
        }
        self._unstaged = [path for path in states if path not in self._files]
        self._untracked = dict.fromkeys(path for path, state in states.items() if state == b"?")
        self.tracked = [path for path, state in states.items() if state != b"?" and path in self._files]
        self._trace, self._is_on_disk = cache(self._follow), cache(self._look_on_disk)
        self._present = Endings([*self._files, *self._files_with_submodules()])

    def _files_with_submodules(self) -> list[str]:
        if ".gitmodules" not in self._files:
            return []
        listed = run_git(self._checkout, "ls-files", "-z", "--recurse-submodules") or b""
        return sorted(filter(is_inner, set(os.fsdecode(listed).split("\0")).difference(self._unstaged)))

    @cached_property
    def _departures(self) -> dict[str, tuple[str | None, str | None]]:
        """The files that are gone, newest first, each with its commit and its next place."""
        untracked = Endings(self._untracked)
        gone: dict[str, tuple[str | None, str | None]] = {}
        for path in self._unstaged:
            heirs = untracked.like(posixpath.basename(path))
            gone[path] = (None, heirs[0] if len(heirs) == 1 else None)
        for path, change in self._history.departures.items():
            if path not in self._files:
                gone.setdefault(path, (change.commit, change.new_path))
        return gone

    @cached_property
    def _gone(self) -> Endings:
        return Endings(path for path in self._departures if not _NOT_SOURCE.search(path))

    @cached_property
    def manifests(self) -> dict[str, str]:
        """The tracked files that can define scripts, each with its kind."""
        return {path: kind for path in self.tracked if (kind := manifest_kind(path))}

    @cached_property
    def stems(self) -> set[str]:
        """The names of the files and folders, without their suffixes."""
        return {posixpath.basename(path.rstrip("/")).partition(".")[0] for path in self._present.all}

    def is_untracked(self, path: str) -> bool:
        return path in self._untracked

    def is_elsewhere(self, path: str) -> bool:
        """Whether the project has the file, though not on disk or not yet under git's eye."""
        if path in self._files:
            return self.is_untracked(path) or not os.path.lexists(self._checkout / path)
        return self._last_place(path) in self._untracked

    def gone_among(self, references: Iterable[Reference]) -> dict[Reference, GonePath]:
        found = {each: gone for each in references if each.kind == "path" and (gone := self._look_for(each))}
        # What git is told to ignore is made by a build or by each person, even if it was once committed.
        # A folder is asked for by a file in it, since to git a blank line with a CR ignores any `folder/`.
        asked = {each: os.fsencode(re.sub(r"/\Z", "/file", f"./{gone.path}")) for each, gone in found.items()}
        given = b"".join(path + b"\0" for path in asked.values())
        asking = ("--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin")
        ignored = set((run_git(self._checkout, *asking, given=given) or b"").split(b"\0"))
        return {each: gone for each, gone in found.items() if asked[each] not in ignored}

    def _look_for(self, reference: Reference) -> GonePath | None:
        name = reference.name.removeprefix(f"{self._checkout.as_posix().lstrip('/')}/")
        # A drawing of the tree starts with the repository's own name.
        if name in CONVENTIONS or name.lower() == self._checkout.name.lower():
            return None
        if "/" not in reference.name and _ROUTE.fullmatch(reference.subject):
            return None  # `/data` may be a folder of the system
        if reference.memory and posixpath.normpath(reference.home + reference.subject).startswith("../"):
            return None  # it is in another repository
        choices = list(_choices(_PLACEHOLDER.sub("*", name)))
        if "*.{" in name and any(map(self._present.like, choices)):
            return None  # `src/*.{ts,md}` asks for whichever kinds there are
        for choice in choices:
            if "*" in choice and "/" not in choice.lstrip("*/"):
                continue  # `*.log` is a kind of file, and no place
            # `store/` is a folder, and so not `store.ts`. A submodule or a link is listed as a file.
            like = self._present.like(choice)
            if any(not (reference.subject.endswith("/") and path.endswith(MODULES)) for path in like):
                gone = self._despite_namesakes(reference, name) if choice == name else None
            else:
                gone = self._among_the_gone(reference, name, choice)
            if gone:
                return gone
        return None

    def _despite_namesakes(self, reference: Reference, name: str) -> GonePath | None:
        """The memory's subproject may have lost its own. Or `lib/a.ts` went with `lib/` into `web/`."""
        if "/" not in name or self._is_beside(reference, name):
            return None
        for path in (reference.home + name, name):
            for whole in {path, f"{path}/"} & self._gone.all.keys():
                gone = self._trace(whole)
                return gone if gone.now or path != name else None
        return None

    def _among_the_gone(self, reference: Reference, name: str, choice: str) -> GonePath | None:
        """`choice` is one of the paths or patterns that `name` stands for."""
        is_folder = reference.subject.endswith("/")
        paths = [path for path in self._gone.like(choice) if path.endswith("/") or not is_folder]
        if "vendor/" not in choice:  # a library's file is not meant by its name alone
            paths = [path for path in paths if "/vendor/" not in f"/{path}"]
        if not paths or any(map(self._is_on_disk, paths)) or self._is_beside(reference, choice):
            return None
        if "/" not in choice and not reference.folder and _recur(paths):
            return None
        paths = [path for path in paths if path.startswith(reference.home)] or paths
        if exact := [path for path in paths if path.rstrip("/") in (choice, reference.home + choice)]:
            paths = exact
        elif name != reference.name or _needs_its_whole_path(reference):
            return None
        else:
            paths = [path for path in paths if self._may_mean(reference, path)]
        if not paths:
            return None
        first, *equals = _likeliest(reference, paths)
        # A move after which the name still fitted did not make it stale.
        fitting = {path for path in self._gone.like(choice) if reference.folder in ("", *path.split("/"))}
        gone = self._trace([first, *takewhile(fitting.__contains__, self._places_of(first)[1:])][-1])
        if gone.now and (choice != name or "*" in name):
            return gone._replace(now=self._moved(name, gone), has_heirs=True)
        # A new place may be written into the memory, so for that even the unlikely have a say.
        gone = self._agreed(gone, paths)
        return gone if gone.now or "*" in choice else gone._replace(rivals=self._rivals(first, equals))

    def _rivals(self, path: str, namesakes: list[str]) -> tuple[str, ...]:
        """What only moved from one of these places to another counts once."""
        rivals, seen = [], self._ends_of(path) if namesakes else set()
        for each in namesakes[:_MOST_NAMESAKES]:
            if seen.isdisjoint(ends := self._ends_of(each)):
                rivals.append(each)
            seen |= ends
        return tuple(rivals)

    def _ends_of(self, path: str) -> set[str]:
        """The last place of the file, or of each that the folder held."""
        files = (file for file in self._departures if file.startswith(path)) if path.endswith("/") else [path]
        return {self._places_of(file)[-1] for file in files}

    def _is_beside(self, reference: Reference, name: str) -> bool:
        """A memory gives paths from its own folder, or from one above that."""
        starts = re.finditer(r"\A|/", reference.home)
        return any(self._is_on_disk(reference.home[: start.end()] + name) for start in starts)

    def _may_mean(self, reference: Reference, path: str) -> bool:
        """Not if it is drawn in a folder that never held it, or lay in a subproject beside the memory's."""
        places = self._places_of(path)
        if reference.folder and not any(reference.folder in place.split("/") for place in places):
            return False
        # A layout is that of the memory's own subproject, but a sentence may point to another's file.
        if not (reference.folder or path.endswith("/")) or not (own := self._subproject_of(reference.home)):
            return True
        owners = [self._subproject_of(place) for place in places]
        is_named = any(f"/{owner}".endswith(f"/{reference.folder}/") for owner in owners)
        return is_named or any(own.startswith(owner) or owner.startswith(own) for owner in owners)

    def _subproject_of(self, path: str) -> str:
        """The nearest folder above it that has or had a manifest, under its present name."""
        above = [path[: slash.end()] for slash in re.finditer("/", path)]
        return next(filter(None, map(self._subprojects.get, reversed(above))), "")

    @cached_property
    def _subprojects(self) -> dict[str, str]:
        manifests = filter(MANIFEST.search, (*self._departures, *self._files))
        return {folder_of(file): folder_of(self._places_of(file)[-1]) for file in manifests}

    def _agreed(self, gone: GonePath, namesakes: list[str]) -> GonePath:
        """If files of that name went to different places, all that is sure is a new name that they share."""
        places = {gone.now, *(self._trace(path).now for path in namesakes[:_MOST_NAMESAKES])} - {None}
        if not gone.now or len(places) == 1:
            return gone
        names = {posixpath.basename(place or "") for place in places}
        return gone._replace(now=(names.pop() or None) if len(names) == 1 else None, has_heirs=True)

    def _moved(self, pattern: str, gone: GonePath) -> str | None:
        """The pattern in its new place, if its fixed folder has moved as a whole."""
        folder = re.split(r"[*{<]", pattern)[0].rpartition("/")[0] + "/"
        start = f"/{gone.path}".find(f"/{folder}")
        whole = gone.path[:start] + folder
        if start < 0 or whole in self._present.all:
            return None
        now = self._trace(whole).now
        return now and now + pattern.removeprefix(folder)

    def _look_on_disk(self, path: str) -> bool:
        """Also as an ignored file, behind a symbolic link, or in a submodule that is not checked out."""
        above = (path[: slash.start()] for slash in re.finditer("/(?=.)", path))
        if path in self._present.all or not self._files.isdisjoint(above):
            return True
        try:
            return not _LITTER.issuperset(os.listdir(f"{self._checkout}/{path}"))  # noqa: PTH208, for names
        except OSError:
            return os.path.lexists(f"{self._checkout}/{path}")

    def _follow(self, path: str) -> GonePath:
        if not path.endswith("/"):
            now = self._last_place(path)
            return GonePath(path, self._departures[path][0], now, False, () if now else self._end_of([path]))
        files = [file for file in self._departures if file.startswith(path)]
        commit = self._departures[files[0]][0]
        # A folder went where most of its last files did. Those deleted since then have no say.
        last = [file for file in files if self._departures[file][0] == commit]
        places = {file.removeprefix(path): self._last_place(file) for file in last}
        votes = Counter(
            now.removesuffix(inner) for inner, now in places.items() if now and now.endswith(f"/{inner}")
        )
        moved = sum(bool(self._departures[file][1]) for file in last)
        for folder, count in votes.most_common(1):
            if 2 * count > sum(map(bool, places.values())) and 2 * moved >= len(last):
                return GonePath(path, commit, folder)
        has_heirs = any(places.values())
        # It may stand elsewhere under its name, though the files that went there have all been replaced.
        heir, *others = {(self._departures[path + inner][1] or "").removesuffix(inner) for inner in places}
        if not (has_heirs or others) and heir in self._present.like(posixpath.basename(path[:-1])):
            return GonePath(path, commit, heir)
        return GonePath(path, commit, None, has_heirs, () if has_heirs else self._end_of(last))

    def _end_of(self, files: list[str]) -> tuple[str | None, ...]:
        """The commit that deleted the last of these files, if that had moved first."""
        ends = {self._places_of(file)[-1] for file in files}.difference(files)
        return next(((commit,) for path, (commit, _) in self._departures.items() if path in ends), ())

    def _places_of(self, path: str) -> list[str]:
        """It, and each place that it moved to in turn."""
        places = [path]
        while (place := self._departures.get(places[-1], (None, None))[1]) and place not in places:
            places.append(place)
        return places

    def _last_place(self, path: str) -> str | None:
        return place if (place := self._places_of(path)[-1]) in self._files else None


def _needs_its_whole_path(reference: Reference) -> bool:
    """`/api/users` and `/users/` may be routes, and `./kiln` a program that was built.

    A bare `index.ts` is mostly a convention, unless drawn in a folder.
    """
    name = reference.name
    is_usual = "/" not in name and not reference.folder and is_common_name(name) and name.endswith(MODULES)
    subject = reference.subject if "/" in name else reference.subject.rstrip("/").removeprefix(".")
    return is_usual or bool(_ROUTE.fullmatch(subject))


def _likeliest(reference: Reference, paths: list[str]) -> list[str]:
    """Those in most of the folders that the text gives with it. Tests and archives mirror what is meant."""
    ranks = {
        path: (len(reference.near.intersection(path.split("/"))), not _ASIDE.search(path.rstrip("/")))
        for path in paths
    }
    best = max(ranks.values())
    return [path for path in paths if ranks[path] == best]


def _recur(namesakes: list[str]) -> bool:
    """What several folders side by side each had, such as each feature's `tasks.md`, is a convention."""
    parts = [path.split("/") for path in namesakes if not path.endswith((*MODULES, "/"))]
    forms = Counter((*each[:at], "*", *each[at + 1 :]) for each in parts for at in range(len(each)))
    return max(forms.values(), default=0) >= _RECURRING


def _choices(name: str) -> Iterator[str]:
    """`a/{b,c}.py` names two files."""
    if braces := _CHOICE.search(name):
        rest = _CHOICE.sub("*", name[braces.end() :])
        yield from (name[: braces.start()] + choice + rest for choice in braces[1].split(","))
    else:
        yield name
