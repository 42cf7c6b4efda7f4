"""Puts an export in place all at once, and never over files that the workspace did not write.

`owned` holds the SHA-256 of every file that the workspace has exported before. `record` is handed
the new files' digests once they are safely staged; if it raises, nothing is replaced.
"""

import hashlib
import os
import shutil
import stat
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from memstudio.core.formats.kglite.layout import INDEX_SUFFIX, leads_out
from memstudio.core.formats.staging import Stage, find_link, flush, link_file, open_stage
from memstudio.core.model.errors import ConflictError, InputError, RefusedError, StorageError
from memstudio.core.model.strings import first_few
from memstudio.core.model.systems import cause_of

Recorder = Callable[[dict[str, str]], None]

_BLOCK_BYTES = 1024**2


def publish_folder(
    out: Path, files: Iterable[tuple[str, bytes]], *, owned: Container[str], force: bool, record: Recorder
) -> Path | None:
    """Replaces the dataset in `out`: its indexes, and whole each folder that `files` has a path in.

    Returns the backup, if `force` was needed.
    """
    with _staged(out, is_folder=True) as stage:
        out = stage.out
        digests = _stage_files(stage, files)
        if not out.exists():
            _create_folder(stage, digests, record)
            return None
        names = {name.partition("/")[0] for name in digests}
        indexes = {path.name for path in out.glob(f"[!.]*{INDEX_SUFFIX}") if not path.is_dir()}
        old = sorted(name for name in names | indexes if os.path.lexists(out / name))
        if all(_is_same(out, name, digests) for name in names | indexes):
            record(digests)
            return None
        replaced = (file for name in old for file in _files_under(out, name))
        needs_backup = _check_ownership(out, replaced, owned, set(digests.values()), force)
        backup = stage.free_backup_path() if needs_backup else None
        record(digests)
        stage.swap(old, backup)
        return backup


def publish_notes(
    out: Path,
    files: Iterable[tuple[str, bytes]],
    *,
    is_exported: Callable[[Path], bool],
    owned: Container[str],
    force: bool,
    record: Recorder,
) -> Path | None:
    """Puts `files` among the others in the folder `out`, and takes away those left from an earlier export.

    Returns the backup, if `force` was needed.
    """
    with _staged(out, is_folder=True) as stage:
        out = stage.out
        digests = _stage_files(stage, files)
        if not out.exists():
            _create_folder(stage, digests, record)
            return None
        same = {name for name, digest in digests.items() if file_digest(out / name) == digest}
        # Without case, since on some systems that is the file that a new one would replace.
        taken = {name.casefold() for name in digests}
        listed = (path for path in sorted(out.iterdir()) if path.name not in same)
        old = [path for path in listed if path.name.casefold() in taken or is_exported(path)]
        replaced = (file for path in old for file in _files_under(out, path.name))
        needs_backup = _check_ownership(out, replaced, owned, set(digests.values()), force)
        backup = stage.free_backup_path() if needs_backup else None
        record(digests)
        for name in same.intersection(path.name for path in out.iterdir()):
            (stage.new / name).unlink()
        stage.swap([path.name for path in old], backup)
        return backup


def _create_folder(stage: Stage, digests: dict[str, str], record: Recorder) -> None:
    record(digests)
    stage.new.rename(stage.out)
    flush([], [stage.out.parent])


class Revision(NamedTuple):
    data: bytes
    digest: str
    """Of the part that the export owns."""
    needs_backup: bool


def revise_file(out: Path, revise: Callable[[bytes], Revision], *, record: Recorder) -> Path | None:
    """Replaces a file that others write too with what `revise` makes of it. Returns any backup."""
    name = out.name
    with _staged(out, is_folder=False) as stage:
        out = stage.out

        def read() -> bytes | None:
            return out.read_bytes() if out.exists() else None

        data = read()
        revision = revise(data or b"")
        _write(stage.new, [revision.data])
        flush([stage.new], [])
        if data is not None:
            shutil.copymode(out, stage.new)
        backup = stage.free_backup_path() if revision.needs_backup else None
        if backup:
            _keep_copy(out, stage.old)
        record({name: revision.digest})
        if read() != data:
            raise ConflictError(f"{out} changed during the export, and was left as it is. Export again.")
        if backup:
            stage.old.rename(backup)
        if revision.data != data:
            stage.new.replace(out)
            flush([], [out.parent])
        return backup


def publish_file(
    out: Path, chunks: Iterable[bytes], *, owned: Container[str], force: bool, record: Recorder
) -> Path | None:
    """Replaces the file `out`. Returns the backup, if `force` was needed."""
    name = out.name
    with _staged(out, is_folder=False) as stage:
        out = stage.out
        digest = _write(stage.new, chunks)
        flush([stage.new], [])
        backup = None
        if file_digest(out) == digest:
            record({name: digest})
            return None
        if out.exists():
            shutil.copymode(out, stage.new)
            if _check_ownership(out.parent, [out.name], owned, {digest}, force):
                _keep_copy(out, stage.old)
                backup = stage.free_backup_path()
        record({name: digest})
        if backup:
            stage.old.rename(backup)
        stage.new.replace(out)
        flush([], [out.parent])
        return backup


class SharedTree:
    """A folder in which an export has only some of the files, and adds to logs that others write too."""

    def __init__(self, stage: Stage) -> None:
        self.out = stage.out
        self._stage = stage
        self._digests: dict[str, str] = {}

    def stage(self, files: Iterable[tuple[str, bytes | Iterable[bytes]]]) -> dict[str, str]:
        """Returns the digests of all that is staged so far."""
        self._digests |= _stage_files(self._stage, files)
        return self._digests

    def rename(self, name: str, to: str) -> None:
        (self._stage.new / name).rename(self._stage.new / to)
        self._digests[to] = self._digests.pop(name)

    def publish(
        self,
        *,
        whole: str,
        appended: Mapping[str, Iterable[bytes]],
        owned: Container[str],
        force: bool,
        record: Recorder,
    ) -> Path | None:
        """Replaces the staged files that differ, and the folder `whole` as one. Returns any backup."""
        stage, out, digests = self._stage, self.out, self._digests
        entries = [whole, *(name for name in digests if not name.startswith(f"{whole}/"))]
        for entry in entries:
            _require_place(out, Path(entry).parent, is_folder=True)
        changed = [entry for entry in entries if not _is_same(out, entry, digests)]
        replaced = (
            file for name in changed if os.path.lexists(out / name) for file in _files_under(out, name)
        )
        needs_backup = _check_ownership(out, replaced, owned, set(digests.values()), force)
        backup = stage.free_backup_path() if needs_backup else None
        lines = _stage_files(stage, appended.items())
        record(
            digests | {name: digest for name, digest in lines.items() if (stage.new / name).stat().st_size}
        )
        is_new = not out.exists()
        with ExitStack() as undo:
            for name in () if is_new else appended:
                _append(out / name, stage.new / name, undo)
            if is_new:
                stage.new.rename(out)
                flush([], [out.parent])
            else:
                stage.swap_paths(changed, backup)
            undo.pop_all()
        return backup


@contextmanager
def open_tree(out: Path, *, logs: Sequence[str], folders: Sequence[str]) -> Iterator[SharedTree]:
    """Keeps other exports out, and makes sure that `logs` and `folders` can be read without leaving `out`."""
    with _staged(out, is_folder=True) as stage:
        for name in (*logs, *folders):
            _require_place(stage.out, Path(name), is_folder=name in folders)
        yield SharedTree(stage)


def _require_place(out: Path, path: Path, *, is_folder: bool) -> None:
    if link := find_link(out, path):
        raise RefusedError(
            f"{link} is a link, and an export never writes through one. "
            "Put a copy in its place, or export somewhere else.",
            code="outside_folder",
        )
    for place in (path, *path.parents):
        wanted = "folder" if is_folder or place != path else "file"
        found = out / place
        if found.exists() and not (found.is_dir() if wanted == "folder" else found.is_file()):
            raise InputError(f"{found} is not a {wanted}, and this format needs one. Move it away.")


def _is_same(out: Path, entry: str, digests: Mapping[str, str]) -> bool:
    found = 0
    for name in _files_under(out, entry):
        if name not in digests or file_digest(f"{out}/{name}") != digests[name]:
            return False
        found += 1
    return found == sum(f"{name}/".startswith(f"{entry}/") for name in digests)


def _append(log: Path, lines: Path, undo: ExitStack) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    if log.exists() and not lines.stat().st_size:
        return
    with log.open("a+b") as file, lines.open("rb") as source:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 1, 0))
        gap = b"" if file.read(1) in (b"", b"\n") else b"\n"
        undo.callback(_truncate_log, log, size, size + len(gap) + lines.stat().st_size)
        file.write(gap)
        # Whole lines at a time, so that another writer's cannot land in the middle of one.
        while block := source.readlines(_BLOCK_BYTES):
            file.write(b"".join(block))
            file.flush()
    flush([log], [log.parent])


def _truncate_log(log: Path, size: int, grown: int) -> None:
    """Takes back the lines of a failed export, unless someone else has written after them."""
    with suppress(OSError):
        if log.stat().st_size <= grown:
            os.truncate(log, size)


@contextmanager
def _staged(out: Path, *, is_folder: bool) -> Iterator[Stage]:
    try:
        if out.exists() and not (out.is_dir() if is_folder else out.is_file()):
            wanted = "folder" if is_folder else "file"
            raise InputError(f"{out} is not a {wanted}, and this format needs one. Choose another path.")
        with open_stage(Path(os.path.realpath(out))) as stage:
            yield stage
    except OSError as error:
        raise StorageError(
            f"Cannot write {out}: {cause_of(error)}. Nothing was replaced. "
            "Check the free space and the permissions, or export somewhere else."
        ) from error


def _stage_files(stage: Stage, files: Iterable[tuple[str, bytes | Iterable[bytes]]]) -> dict[str, str]:
    """A file that is already in place is not written but linked to, so that it keeps its times."""
    stage.new.mkdir(exist_ok=True)
    digests: dict[str, str] = {}
    has_old: dict[str, bool] = {}
    written = []
    for name, data in files:
        if leads_out(name):
            raise InputError(f"An export cannot hold {name!r}: the path leads out of its folder.")
        # Plain texts, since a Path for each of a dataset's files costs as much as writing it.
        path, old, folder = f"{stage.new}/{name}", f"{stage.out}/{name}", name.rpartition("/")[0]
        if folder not in has_old:
            (stage.new / folder).mkdir(parents=True, exist_ok=True)
            has_old[folder] = (stage.out / folder).is_dir() and not find_link(stage.out, Path(folder))
        if isinstance(data, bytes) and has_old[folder] and _holds(old, data) and link_file(old, path):
            digests[name] = hashlib.sha256(data).hexdigest()
        else:
            digests[name] = _write(path, [data] if isinstance(data, bytes) else data)
            written.append(path)
    flush(written, [stage.new, *(stage.new / folder for folder in has_old)])
    return digests


def _holds(path: str, data: bytes) -> bool:
    if _plain_size(path) != len(data):
        return False
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return file.readall() == data


def _write(path: Path | str, chunks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    with open(path, "xb") as file:  # noqa: PTH123
        for chunk in chunks:
            digest.update(chunk)
            file.write(chunk)
    return digest.hexdigest()


def _files_under(root: Path, name: str) -> Iterator[str]:
    """Their paths from `root`. A link counts as a file."""
    if (root / name).is_symlink() or not (root / name).is_dir():
        yield name
        return
    with os.scandir(root / name) as listing:
        entries = [(f"{name}/{entry.name}", entry.is_dir(follow_symlinks=False)) for entry in listing]
    for child, is_folder in entries:
        yield from _files_under(root, child) if is_folder else [child]


def _check_ownership(
    folder: Path, replaced: Iterable[str], owned: Container[str], new: Container[str], force: bool
) -> bool:
    """Whether someone else's files would be lost, which only `force` allows."""
    foreign = sorted(
        name
        for name in replaced
        if (digest := file_digest(f"{folder}/{name}")) is None or not (digest in new or digest in owned)
    )
    if foreign and not force:
        raise RefusedError(
            f"The export would replace files in {folder} that this workspace did not write, or that were "
            f"changed since: {first_few(foreign)}. "
            "Export somewhere else, or use --force, which keeps a backup.",
            code="foreign_files",
        )
    return bool(foreign)


def file_digest(path: Path | str) -> str | None:
    """None for what no export writes, such as a link."""
    if (size := _plain_size(path)) is None:
        return None
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        is_small = size < _BLOCK_BYTES
        return (
            hashlib.sha256(file.readall()) if is_small else hashlib.file_digest(file, "sha256")
        ).hexdigest()


def _plain_size(path: Path | str) -> int | None:
    """None unless it is an ordinary file."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def _keep_copy(path: Path, copy: Path) -> None:
    shutil.copy2(path, copy)
    with suppress(PermissionError):  # the copy of a read-only file cannot be opened for flushing
        flush([copy], [])
