"""A hidden folder in which an export is prepared, and the renames that put it in place.

The renames are listed in a plan on disk before the first is made. Undoing them goes by what is
on disk, so the same code serves an error in this run and, in the next, a run that was killed.
"""

import ctypes
import hashlib
import os
import secrets
import shutil
import sys
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, NamedTuple

from filelock import FileLock, Timeout
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from memstudio.core.folders import data_folder
from memstudio.core.model.errors import BusyError, StorageError
from memstudio.core.model.systems import cause_of

_AT_FDCWD = -100
_RENAME_EXCHANGE = _RENAME_SWAP = 2
_FEW_FILES = 32
_PREFIX = ".memstudio-"


def _check_plain(name: str) -> str:
    if name in ("", "..") or Path(name).name != name:
        raise ValueError("a plan names only what is in its folder")
    return name


def _check_path(path: str) -> str:
    return "/".join(map(_check_plain, path.split("/")))


_Name = Annotated[str, AfterValidator(_check_plain)]
_Path = Annotated[str, AfterValidator(_check_path)]


class _Plan(BaseModel):
    model_config = ConfigDict(defer_build=True)

    old: list[_Path]
    new: list[_Path]
    exchanged: _Name | None = None
    """The one folder among them, if the system can exchange it with its successor in one step."""
    inode: int = 0
    """The successor's, which tells whether the exchange has happened."""
    backup: _Name | None = None


class _Step(NamedTuple):
    source: Path
    target: Path
    is_exchange: bool = False


class Stage:
    def __init__(self, folder: Path, out: Path) -> None:
        self.folder = folder
        self.out = out
        self.new = folder / "new"
        self.old = folder / "old"
        self.plan = folder / "plan.json"
        self.lock = FileLock(folder / "lock", timeout=0)

    def free_backup_path(self) -> Path:
        """Hidden, so that a search for datasets passes it by."""
        number = 1
        while os.path.lexists(path := self.folder.with_name(f".{self.out.name[:50]}.backup-{number}")):
            number += 1
        return path

    def swap(self, old: Sequence[str], backup: Path | None) -> None:
        """Replaces the entries `old` of the target folder with everything that is staged."""
        new = sorted(self.new.iterdir(), key=lambda path: (path.is_file(), path.name))
        plan = _Plan(old=list(old), new=[path.name for path in new], backup=backup.name if backup else None)
        folders = [path for path in new if path.is_dir()]
        self.old.mkdir()
        if len(folders) == 1 and self._can_exchange(self.out / folders[0].name):
            plan.exchanged, plan.inode = folders[0].name, folders[0].stat().st_ino
        self._carry_out(plan)

    def swap_paths(self, paths: Sequence[str], backup: Path | None) -> None:
        """Puts these staged entries, at any depth, in place of their namesakes."""
        old = [path for path in paths if os.path.lexists(self.out / path)]
        for path in old:
            (self.old / path).parent.mkdir(parents=True, exist_ok=True)
        for path in paths:
            (self.out / path).parent.mkdir(parents=True, exist_ok=True)
        plan = _Plan(old=old, new=list(paths), backup=backup.name if backup else None)
        self._carry_out(plan, files={self.out / path for path in old if (self.new / path).is_file()})
        flush([], [(self.out / path).parent for path in paths])

    def _carry_out(self, plan: _Plan, files: Container[Path] = ()) -> None:
        """`files` stay where they are until their successors replace them, so they are never missing."""
        self.plan.write_text(plan.model_dump_json(), encoding="utf-8")
        flush([self.plan], [self.folder])
        for source, target, is_exchange in self._steps(plan):
            if is_exchange:
                exchange(source, target)
            elif target in files:
                source.replace(target)
            elif not (source in files and link_file(source, target)):
                source.rename(target)
        self.plan.unlink()
        flush([], [self.out, self.folder.parent, self.folder])

    def _can_exchange(self, folder: Path) -> bool:
        if folder.is_symlink() or not folder.is_dir():
            return False
        (probe := self.folder / "probe").mkdir()
        try:
            exchange(probe, self.old)
        except OSError:
            return False
        return True

    def _steps(self, plan: _Plan) -> list[_Step]:
        if (folder := plan.exchanged) is None:
            steps = [_Step(self.out / name, self.old / name) for name in plan.old]
            steps += [_Step(self.new / name, self.out / name) for name in plan.new]
        else:
            # Only one entry can be exchanged at a time, so the index rides inside the folder of chunks.
            # Readers go by content: after every step they find one whole dataset, the old or the new.
            def inside(root: Path, name: str) -> Path:
                return root / folder / f"{self.folder.name[-8:]}.{name}"

            old, new = ([name for name in names if name != folder] for names in (plan.old, plan.new))
            steps = [
                *(_Step(self.new / name, inside(self.new, name)) for name in new),
                *(_Step(self.out / name, inside(self.out, name)) for name in old),
                _Step(self.new / folder, self.out / folder, is_exchange=True),
                *(_Step(inside(self.out, name), self.out / name) for name in new),
                _Step(self.new / folder, self.old / folder),
                *(_Step(inside(self.old, name), self.old / name) for name in old),
            ]
        return [*steps, _Step(self.old, self.folder.with_name(plan.backup))] if plan.backup else steps

    def discard(self) -> None:
        """Takes back an unfinished swap, then removes the stage. If that fails, the stage stays."""
        try:
            self._take_back()
        except OSError as error:
            raise StorageError(
                f"An unfinished export to {self.out} could not be taken back: {cause_of(error)}. "
                f"The missing files are in {self.folder}; the next export puts them back."
            ) from error
        finally:
            self.lock.release()
        shutil.rmtree(self.folder, ignore_errors=True)
        with suppress(OSError):
            (_notes() / self.folder.name).unlink()

    def _take_back(self) -> None:
        if not self.plan.exists():
            return
        try:
            plan = _Plan.model_validate_json(self.plan.read_bytes())
        except ValidationError:
            return  # the plan was never complete, so the swap did not begin
        roots = (self.out, self.old, self.new)
        if any(find_link(root, Path(path).parent) for root in roots for path in plan.old + plan.new):
            return  # no export renames through a link, so this plan is not to be trusted
        for source, target, is_exchange in reversed(self._steps(plan)):
            if not os.path.lexists(target):
                continue
            if is_exchange:
                if target.lstat().st_ino == plan.inode and source.is_dir():
                    exchange(source, target)
            elif not os.path.lexists(source) and source.parent.is_dir():
                target.rename(source)
        self.plan.unlink()


@contextmanager
def open_stage(out: Path) -> Iterator[Stage]:
    """A stage for `out`, after clearing up what killed runs have left."""
    prefix = f"{_PREFIX}{hashlib.sha256(os.fsencode(out.name)).hexdigest()[:8]}-"
    stage = Stage(_make_folder(out, prefix + secrets.token_hex(4)), out)
    try:
        stage.lock.acquire()
        with suppress(OSError):
            _notes().mkdir(mode=0o700, parents=True, exist_ok=True)
            (_notes() / stage.folder.name).write_bytes(os.fsencode(stage.folder.absolute()))
        for place in (out.parent, out) if out.is_dir() else (out.parent,):
            for folder in list(place.glob(prefix + "*")):
                if folder != stage.folder and folder.is_dir() and not folder.is_symlink():
                    _clear_up(Stage(folder, out))
        yield stage
    finally:
        stage.discard()


def sweep_stages(beside: Path, *, dry_run: bool) -> list[Path]:
    """Removes the stages that this user's killed exports have left anywhere, and any in the folder `beside`.

    Returns those that stay: of an export under way, or of one killed mid-swap, which hold what it replaced.
    """
    folders = set(beside.glob(f"{_PREFIX}*-*"))
    for note in _notes().glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if (folder := Path(os.fsdecode(note.read_bytes()))).name == note.name:
                folders.add(folder)
    staying = []
    for folder in sorted(folders):
        stage = Stage(folder, folder)
        if os.path.islink(folder) or not (os.path.lexists(stage.new) or os.path.lexists(stage.old)):  # noqa: PTH114
            continue
        with suppress(OSError), stage.lock:  # Timeout is an OSError
            if not stage.plan.exists():
                if dry_run:
                    continue
                stage.discard()
        if folder.exists():
            staying.append(folder)
    return staying


def _notes() -> Path:
    """Has a file for each stage that says where it is, since a killed export is in no history."""
    return data_folder() / "stages"


def _make_folder(out: Path, name: str) -> Path:
    """Beside `out` if a rename can get there from inside it: not so for a mount or a read-only parent."""
    if not out.is_dir():
        out.parent.mkdir(parents=True, exist_ok=True)
        (out.parent / name).mkdir()
        return out.parent / name
    (out / name).mkdir()
    with suppress(OSError):
        return (out / name).rename(out.parent / name)
    return out / name


def _clear_up(stage: Stage) -> None:
    try:
        stage.lock.acquire()
    except Timeout:
        raise BusyError(f"Another export to {stage.out} is under way. Try again when it has ended.") from None
    stage.discard()


def find_link(root: Path, path: Path) -> Path | None:
    """The first link or junction on the way from `root` down the relative `path`."""
    real = Path(os.path.realpath(root))
    for part in path.parts:
        root, real = root / part, real / part
        if root.is_symlink() or Path(os.path.realpath(root)) != real:
            return root
    return None


def link_file(file: Path | str, second_name: Path | str) -> bool:
    try:
        if os.path.islink(file):  # noqa: PTH114
            return False
        os.link(file, second_name)
    except OSError:
        return False
    return True


def exchange(one: Path, other: Path) -> None:
    """Swaps two entries in one step. Raises OSError where the system or the file system cannot."""
    if sys.platform != "win32":
        system, first, second = ctypes.CDLL(None, use_errno=True), os.fsencode(one), os.fsencode(other)
        if hasattr(system, "renameat2"):
            return _check(system.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _RENAME_EXCHANGE))
        if hasattr(system, "renamex_np"):
            return _check(system.renamex_np(first, second, _RENAME_SWAP))
    raise OSError("This system cannot exchange two folders.")


def flush(files: Sequence[Path | str], folders: Sequence[Path]) -> None:
    """Waits until they are on disk. For many files, one call for the file system is far quicker."""
    if len(files) > _FEW_FILES and _flush_file_system(files[0]):
        return
    for file in files:
        with _descriptor(file, os.O_RDWR) as descriptor:
            os.fsync(descriptor)
    for folder in folders:
        # Windows and some network file systems cannot flush a folder.
        with suppress(OSError), _descriptor(folder, os.O_RDONLY) as descriptor:
            os.fsync(descriptor)


def _flush_file_system(file: Path | str) -> bool:
    if sys.platform == "linux":
        with _descriptor(file, os.O_RDONLY) as descriptor:
            _check(ctypes.CDLL(None, use_errno=True).syncfs(descriptor))
    elif sys.platform != "win32":
        os.sync()
    return sys.platform != "win32"


@contextmanager
def _descriptor(path: Path | str, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _check(result: int) -> None:
    if result != 0:
        raise OSError(code := ctypes.get_errno(), os.strerror(code))
