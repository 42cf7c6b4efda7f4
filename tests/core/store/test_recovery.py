"""Nothing that was acknowledged goes missing in silence, and there is a way to go on."""

import os
import shutil
import stat
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from memstudio import InputError, StorageError, Workspace
from memstudio.core.features.agents.api import AgentMemory
from memstudio.core.model.errors import BusyError, MissingEventsError
from memstudio.core.store import locks
from tests.samples import tamper

pytestmark = pytest.mark.posix("signals, links and permissions")

_CRASH = """
import os, memstudio
workspace = memstudio.Workspace("w.memdb", user="ada")
workspace.entities.add("First", "Tool")
workspace.snapshots.backup("backup.memdb")
workspace.close()
memstudio.core.store.lease._IDLE = 60
for n in range(10):
    workspace.entities.add(f"Run {n}", "Run")
os.kill(os.getpid(), 9)
"""


@pytest.fixture(scope="module")
def crash(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crash")
    environment = os.environ | {"MEMSTUDIO_HOME": str(tmp_path_factory.mktemp("home"))}
    assert subprocess.run([sys.executable, "-c", _CRASH], cwd=folder, env=environment).returncode == -9
    return folder


@pytest.fixture
def crashed(crash, tmp_path):
    """Twelve events, of which the last ten are only in the log. It is a copy, in another place."""
    with Workspace(shutil.copytree(crash, tmp_path / "copy") / "w.memdb", user="ada") as workspace:
        yield workspace


def log_of(workspace):
    return workspace.path.with_name("w.memdb.wal")


def flip(workspace, offset):
    data = bytearray(log_of(workspace).read_bytes())
    data[offset] ^= 0xFF
    log_of(workspace).write_bytes(data)
    return bytes(data)


def entries_in(log):
    """Where each begins: after the header, an entry is its size, its checksum and its bytes."""
    commit = log[-19:]
    return [at + len(commit) for at in range(len(log) - len(commit)) if log.startswith(commit, at)]


@pytest.mark.as_shipped
@pytest.mark.parametrize(("commits", "into"), [(0, 0), (0, 8), (4, 2), (4, 30), (9, 9)])
def test_a_flipped_byte_is_reported_until_someone_recovers_and_the_log_is_kept(crashed, commits, into):
    starts = [0, *entries_in(log_of(crashed).read_bytes())]
    assert len(starts) == 10
    damaged = flip(crashed, starts[commits] + into)
    with pytest.raises(MissingEventsError, match="memstudio recover"):
        crashed.status()
    with closing(AgentMemory(crashed.path, "scout")) as agent, pytest.raises(MissingEventsError):
        agent.read_graph()
    assert "missing" in crashed.audit.verify().faults[0]
    assert log_of(crashed).read_bytes() == damaged

    done = crashed.snapshots.recover()
    assert (done.missing, crashed.status().entities) == (10 - commits, 1 + commits)
    assert (done.kept / "w.memdb.wal").read_bytes() == damaged
    result = crashed.audit.verify()
    assert result.ok and f"without {10 - commits} event" in result.notes[0]
    assert crashed.snapshots.recover() is None


@pytest.mark.parametrize("notes", [[], ["acknowledged"], ["acknowledged", "head"]])
def test_a_sound_log_opens_whatever_notes_lie_beside_it(crashed, notes):
    for note in notes:
        (crashed.path.parent / "w.memdb.work" / note).unlink()
    with log_of(crashed).open("ab") as log:
        log.write(b"\x40\0\0")  # a commit that the kill cut short, and nobody was told of
    assert crashed.status().entities == 11


def test_the_head_that_an_earlier_release_noted_is_enough(crashed):
    (crashed.path.parent / "w.memdb.work" / "acknowledged").unlink()
    flip(crashed, 0)
    with pytest.raises(MissingEventsError, match="at least 10 events"):
        crashed.status()


def test_a_deleted_log_is_reported_and_an_orphaned_one_is_kept(crashed):
    log = log_of(crashed).read_bytes()
    log_of(crashed).unlink()
    with pytest.raises(MissingEventsError, match="at least 10 events"):
        crashed.entities.add("Refused", "Tool")
    log_of(crashed).write_bytes(log)
    crashed.path.unlink()
    assert crashed.entities.add("Anew", "Tool").seq == 1
    assert [kept.read_bytes() for kept in crashed.path.parent.glob("w.memdb.kept/*/*")] == [log]


def test_another_workspace_may_take_the_files_place(imported, tmp_path):
    imported.entities.add("Second event", "Tool")
    with Workspace(tmp_path / "other.memdb") as other:
        other.entities.add("Other", "Tool")
    imported.close()
    other.path.replace(imported.path)
    assert imported.entities.add("More", "Tool").seq == 2


def test_a_backup_copied_over_a_crashed_workspace_is_explained(crashed):
    shutil.copy(crashed.path.with_name("backup.memdb"), crashed.path)
    with pytest.raises(MissingEventsError, match=r"a copy is put over w\.memdb after a crash"):
        crashed.status()
    assert crashed.snapshots.recover().missing == 11 and crashed.status().entities == 1


@pytest.mark.slow
@pytest.mark.as_shipped
def test_restoring_a_backup_keeps_what_it_replaces_and_can_be_taken_back(crashed):
    backup = crashed.path.with_name("backup.memdb")
    before = backup.read_bytes()
    done = crashed.snapshots.restore_backup(backup)
    assert (done.missing, crashed.status().entities, backup.read_bytes()) == (10, 1, before)
    assert stat.S_IMODE(done.kept.stat().st_mode) == 0o700
    crashed.snapshots.restore_backup(done.kept / "w.memdb")
    assert crashed.status().entities == 11 and crashed.audit.verify().ok

    crashed.close()
    crashed.path.write_bytes(b"nothing like a database")
    assert (crashed.snapshots.restore_backup(backup).kept / "w.memdb").read_bytes().startswith(b"nothing")
    assert crashed.status().entities == 1


def test_only_a_sound_backup_is_restored(imported, memory_file, tmp_path):
    imported.snapshots.backup(forged := tmp_path / "forged.memdb")
    tamper(Workspace(forged), "UPDATE contents SET text = 'Forged'")
    (cut := tmp_path / "cut.memdb").write_bytes(forged.read_bytes()[:20_000])
    for file, cause in (
        (forged, "does not hold"),
        (cut, "cut.memdb is cut short"),
        (memory_file, "not a memstudio workspace"),
        (tmp_path / "absent", "no backup"),
        (imported.path, "the workspace itself"),
    ):
        with pytest.raises((InputError, StorageError), match=cause):
            imported.snapshots.restore_backup(file)
    with pytest.raises(InputError, match="no backup is restored over it"):
        Workspace(memory_file).snapshots.restore_backup(forged)
    assert imported.status().head.seq == 2 and not list(tmp_path.glob("*.kept"))


def test_hard_links_are_refused(imported, tmp_path):
    imported.close()
    (link := tmp_path / "link.memdb").hardlink_to(imported.path)
    for workspace in (imported, Workspace(link)):
        with pytest.raises(StorageError, match="hard links"):
            workspace.status()
    link.unlink()
    assert imported.status().entities == 3


@pytest.mark.as_shipped
def test_what_spills_is_private_and_swept(imported, tmp_path):
    imported.close()
    spill, old = tmp_path / "test.memdb.work" / "spill", tmp_path / "test.memdb.tmp"
    old.mkdir()
    for folder in (spill, old):
        (folder / "duckdb_temp_storage_DEFAULT-0.tmp").write_text("left by a kill")
    with imported._store.read() as view:
        assert view.session.value("SELECT current_setting('temp_directory')") == str(spill)
    assert (list(spill.iterdir()), stat.S_IMODE(spill.stat().st_mode), old.exists()) == ([], 0o700, False)


def test_a_long_wait_takes_few_looks_and_a_new_turn_is_watched_closely(tmp_path, monkeypatch):
    holder, pauses = locks.TurnLock(tmp_path, "holder"), []

    def sleep(seconds):
        pauses.append(seconds)
        if len(pauses) == 300:
            os.utime(tmp_path / "holder", (1, 1))

    holder.acquire()
    monkeypatch.setattr(locks, "time", SimpleNamespace(monotonic=lambda: sum(pauses), sleep=sleep))
    with pytest.raises(BusyError):
        locks.TurnLock(tmp_path, "waiter").acquire()
    holder.release()
    assert len(pauses) < 800 and pauses[0] == pauses[300] == 0.002 and max(pauses) <= 0.1
