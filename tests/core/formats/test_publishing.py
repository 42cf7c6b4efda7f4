import errno
import hashlib
import itertools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from memstudio.core.formats import staging
from memstudio.core.formats.kglite import read_datasets, render_dataset, validate
from memstudio.core.formats.publishing import publish_file, publish_folder
from memstudio.core.model.errors import BusyError, CancelledError, InputError, RefusedError, StorageError
from memstudio.core.model.graph import Entry, Graph
from memstudio.core.model.ontology import Ontology

# For each N on its input, forks an export that kills itself just before its Nth change to the disk.
KILLER = """
import os, signal, sys
from pathlib import Path
from memstudio.core.formats import publishing, staging

def countdown(event, arguments=()):
    global left
    creates = event == "open" and arguments[1] in ("x", "w")
    if creates or event in ("os.rename", "os.mkdir", "os.remove", "exchange"):
        left -= 1
        if left == 0:
            os.kill(os.getpid(), signal.SIGKILL)

def exchange(one, other, real=staging.exchange):
    if sys.argv[3] == "False":
        raise OSError
    countdown("exchange")
    real(one, other)

staging.exchange = exchange
source, out = map(Path, sys.argv[1:3])
files = [(path.relative_to(source).as_posix(), path.read_bytes()) for path in source.rglob("*.json")]
for line in sys.stdin:
    if os.fork() == 0:
        left = int(line)
        sys.addaudithook(countdown)
        if out.is_file():
            publishing.publish_file(out, [b"ne", b"w"], owned=(), force=True, record=len)
        else:
            publishing.publish_folder(out, files, owned=(), force=True, record=len)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def dataset(name, set_id="orchard"):
    graph = Graph(entities=[Entry(name)])
    return dict(render_dataset(graph, set_id=set_id, set_version="1", ontology=Ontology()))


OLD, NEW, RENAMED = dataset("old"), dataset("new"), dataset("new", "grove")
UNRELATED = {"README.md": b"# Orchard", ".git/HEAD": b"ref"}
OWNED = {hashlib.sha256(data).hexdigest() for data in [*OLD.values(), *NEW.values(), b"old"]}


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def tree(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def publish(out, files, *, owned=OWNED, force=False, record=len):
    files = files.items() if isinstance(files, dict) else files
    return publish_folder(out, files, owned=owned, force=force, record=record)


def cancel(digests):
    raise CancelledError


def no_space(*arguments, **options):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.fixture
def out(tmp_path):
    return write(tmp_path / "out", OLD | UNRELATED)


@pytest.fixture(params=[True, False], ids=["exchange", "renames"])
def exchanges(request, monkeypatch):
    if not request.param:
        monkeypatch.setattr(staging, "exchange", no_space)
    return request.param


def test_a_first_export_creates_its_folders_and_records_its_digests(tmp_path):
    recorded = {}
    assert publish(tmp_path / "a/b", NEW, record=recorded.update) is None
    assert tree(tmp_path) == {f"a/b/{name}": data for name, data in NEW.items()}
    assert recorded == {name: hashlib.sha256(data).hexdigest() for name, data in NEW.items()}


@pytest.mark.parametrize("files", [NEW, RENAMED], ids=["same", "renamed"])
def test_own_files_are_replaced_and_others_stay(out, exchanges, files):
    write(out, {"chunks/signals.p0009.json": b"old"})
    inode, seen = out.stat().st_ino, []
    assert publish(out, files, force=True, record=lambda digests: seen.append(tree(out))) is None
    assert seen[0].items() > OLD.items()
    assert (tree(out), out.stat().st_ino) == (files | UNRELATED, inode)
    assert list(out.parent.iterdir()) == [out]


def test_identical_files_need_no_owner(out):
    assert publish(out, OLD, owned=()) is None


@pytest.mark.parametrize("name", ["chunks/meta.json", "chunks/more/notes.txt", "other.index.json"])
def test_foreign_files_need_force_which_keeps_a_backup(out, exchanges, name):
    before = tree(write(out, {name: b"mine"}))
    with pytest.raises(RefusedError, match=f"{name}.*--force") as refusal:
        publish(out, NEW, record=cancel)
    assert (refusal.value.code, tree(out)) == ("foreign_files", before)
    backup = publish(out, NEW, force=True)
    assert (tree(out), tree(backup)) == (NEW | UNRELATED, OLD | {name: b"mine"})
    assert validate(out.parent, strict=True).datasets == ["orchard@1"]
    assert publish(out, OLD, owned=(), force=True) not in (None, backup)


@pytest.mark.posix("symbolic links")
def test_a_linked_chunks_folder_is_not_written_through(out):
    elsewhere = (out / "chunks").rename(out.parent / "elsewhere")
    (out / "chunks").symlink_to(elsewhere)
    before = tree(elsewhere)
    with pytest.raises(RefusedError, match="chunks"):
        publish(out, NEW)
    publish(out, NEW, force=True)
    assert (tree(out), tree(elsewhere)) == (NEW | UNRELATED, before)


def test_a_folder_that_renames_cannot_leave_is_staged_inside(out, monkeypatch):
    def rename(source, target):
        if not Path(target).is_relative_to(out):
            raise OSError(errno.EXDEV, "Another device")
        os.rename(source, target)  # noqa: PTH104
        return target

    monkeypatch.setattr(Path, "rename", rename)
    publish(out, NEW)
    assert tree(out) == NEW | UNRELATED


def test_a_cancel_or_a_failed_record_changes_nothing(out):
    def cancelled_files():
        yield "chunks/meta.json", b"{}"
        raise CancelledError

    before = tree(out.parent)
    for target in (out, out.parent / "fresh"):
        for files, record in [(cancelled_files(), len), (NEW, cancel)]:
            with pytest.raises(CancelledError):
                publish(target, files, record=record)
    assert (tree(out.parent), list(out.parent.iterdir())) == (before, [out])


def test_a_full_disk_at_any_step_changes_nothing(out, exchanges, monkeypatch):
    def failing(real):
        return lambda *arguments, **options: (no_space if next(calls) == step else real)(
            *arguments, **options
        )

    for step in itertools.count():
        calls = itertools.count()
        try:
            with monkeypatch.context() as patch:
                for method in ("rename", "mkdir", "open"):
                    patch.setattr(Path, method, failing(getattr(Path, method)))
                patch.setattr("memstudio.core.formats.publishing.open", failing(open), raising=False)
                backup = publish(out, NEW, owned=(), force=True)
        except StorageError as error:
            assert "No space left" in str(error)
            assert tree(out) == OLD | UNRELATED
        else:
            shutil.rmtree(backup)
            assert tree(out) == NEW | UNRELATED
            if next(calls) <= step:
                break
            write(out, OLD)
    assert step > 20


def test_a_full_disk_found_on_flushing_changes_nothing(out, monkeypatch):
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(StorageError, match="No space left"):
        publish(out, NEW, record=cancel)
    with pytest.raises(StorageError, match="No space left"):
        publish_file(out / "README.md", [b"new"], owned=(), force=True, record=cancel)
    assert (tree(out), list(out.parent.iterdir())) == (OLD | UNRELATED, [out])


def kills(source, out, exchanges):
    """Yields after each killed export, until one gets through."""
    command = [sys.executable, "-c", KILLER, source, out, str(exchanges)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, env=environment, **pipes) as killer:
        for step in itertools.count(1):
            print(step, file=killer.stdin, flush=True)
            if (status := int(killer.stdout.readline())) == 0:
                assert step > 3
                return
            assert status == -signal.SIGKILL
            yield


@pytest.mark.slow
@pytest.mark.posix("fork")
@pytest.mark.parametrize("files", [NEW, RENAMED], ids=["same", "renamed"])
def test_a_kill_at_any_step_leaves_a_whole_dataset(tmp_path, out, exchanges, files):
    for _ in kills(write(tmp_path / "source", files), out, exchanges):
        if exchanges:
            (graph,) = read_datasets(out, strict=True)
            assert graph.entities[0].text in ("old", "new")
        with pytest.raises(CancelledError):
            publish(out, NEW, force=True, record=cancel)
        assert tree(out) in (OLD | UNRELATED, files | UNRELATED)
        assert not list(tmp_path.rglob(".memstudio-*"))
        publish(out, OLD, force=True)
    assert tree(out) == files | UNRELATED


@pytest.mark.posix("fork")
def test_a_kill_at_any_step_leaves_a_whole_file(tmp_path):
    (out := tmp_path / "memory.jsonl").write_bytes(b"old")
    for _ in kills(tmp_path, out, True):
        assert out.read_bytes() in (b"old", b"new")
        publish_file(out, [b"old"], owned=(), force=True, record=len)
        assert not list(tmp_path.glob(".memstudio-*"))
    assert out.read_bytes() == b"new"


def test_two_exports_to_one_place_do_not_mix(out):
    def second_export(digests):
        with pytest.raises(BusyError):
            publish(out, RENAMED)

    publish(out, NEW, record=second_export)
    assert tree(out) == NEW | UNRELATED


def test_a_file_is_replaced_only_if_owned_or_forced(tmp_path):
    out, recorded = tmp_path / "memory.jsonl", {}
    assert publish_file(out, [b"o", b"ld"], owned=(), force=False, record=recorded.update) is None
    assert recorded == {"memory.jsonl": hashlib.sha256(b"old").hexdigest()}
    out.chmod(0o600)
    mode = out.stat().st_mode
    assert publish_file(out, [b"new"], owned=OWNED, force=False, record=len) is None
    with pytest.raises(RefusedError, match=r"memory\.jsonl.*--force"):
        publish_file(out, [b"newer"], owned=OWNED, force=False, record=cancel)
    with pytest.raises(CancelledError):
        publish_file(out, [b"newer"], owned=OWNED, force=True, record=cancel)
    assert tree(tmp_path) == {"memory.jsonl": b"new"}
    backup = publish_file(out, [b"newer"], owned=OWNED, force=True, record=len)
    assert (out.read_bytes(), backup.read_bytes(), out.stat().st_mode) == (b"newer", b"new", mode)


def test_a_wrong_path_is_bad_input(out):
    with pytest.raises(InputError, match="not a folder"):
        publish(out / "README.md", NEW, force=True)
    with pytest.raises(InputError, match="not a file"):
        publish_file(out, [b""], owned=(), force=True, record=len)
    with pytest.raises(InputError, match="leads out"):
        publish(out, {"../x.json": b"{}"})
