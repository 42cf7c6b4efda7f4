"""The file: who may open it, what happens to strangers' files, and what survives a crash."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import textwrap
import threading
import time
from types import SimpleNamespace

import duckdb
import pytest

from memstudio import BusyError, InputError, StorageError, Workspace
from memstudio.core.lookups import Lookups
from memstudio.core.store import locks, schema
from memstudio.core.store.storage_errors import explain
from tests.samples import every_claim, files_in, tamper, write_memory

pytestmark = pytest.mark.as_shipped


def start(workspace, script, *arguments):
    prelude = "import os, sys, memstudio\nworkspace = memstudio.Workspace(sys.argv[1], user='other')\n"
    command = [sys.executable, "-c", prelude + textwrap.dedent(script), workspace.path, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


@pytest.mark.slow
def test_processes_take_turns_and_lose_nothing(imported):
    script = "for n in range(10): workspace.entities.add(f'{sys.argv[2]} {n}', 'Run')"
    writers = [start(imported, script, name) for name in ("left", "right")]
    own = 0
    while any(writer.poll() is None for writer in writers):
        own += imported.entities.add(f"own {own}", "Run").changed
    assert [(writer.communicate(), writer.returncode)[1] for writer in writers] == [0, 0]
    assert imported.status().entities == 3 + 20 + own
    assert imported.audit.verify().ok
    assert Lookups(imported).last_announced() == imported.status().head.seq


def test_threads_share_a_workspace(workspace):
    def add(name):
        for n in range(5):
            workspace.entities.add(f"{name} {n}", "Run")

    threads = [threading.Thread(target=add, args=[name]) for name in "abc"]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert workspace.status().entities == 15


def test_an_idle_workspace_is_one_file_that_others_can_open(imported, monkeypatch):
    monkeypatch.setattr("memstudio.core.store.lease._IDLE", 0.02)
    log = imported.path.with_name(imported.path.name + ".wal")
    deadline = time.monotonic() + 30
    while (
        log.exists() or any(t.name == "lease" for t in threading.enumerate())
    ) and time.monotonic() < deadline:
        time.sleep(0.01)
    with duckdb.connect(imported.path, read_only=True) as connection:
        assert connection.execute("SELECT count(*) FROM events").fetchone() == (1,)


@pytest.mark.posix("signals, limits or permissions")
def test_a_stuck_holder_is_named_and_its_death_frees_the_file(imported, monkeypatch):
    imported.close()
    holder = start(imported, "with workspace._store.read(): print(flush=True); import time; time.sleep(60)")
    try:
        holder.stdout.readline()
        monkeypatch.setattr(locks, "PATIENCE", 0.1)
        with pytest.raises(BusyError, match=f"user:other.*process {holder.pid}"):
            imported.status()
    finally:
        holder.kill()
        holder.communicate()
    assert imported.status().entities == 3


def test_a_waiter_that_stopped_at_the_turnstile_is_named_rather_than_the_last_holder(tmp_path, monkeypatch):
    holder, waiter, third = (locks.TurnLock(tmp_path, name) for name in ("holder", "waiter", "third"))

    def stop(seconds):
        holder.release()
        monkeypatch.setattr(locks, "PATIENCE", -1)
        with pytest.raises(BusyError, match="busy: waiter"):
            third.acquire()

    holder.acquire()
    monkeypatch.setattr(locks, "time", SimpleNamespace(monotonic=time.monotonic, sleep=stop))
    waiter.acquire()
    waiter.release()


@pytest.mark.slow
@pytest.mark.posix("signals, limits or permissions")
@pytest.mark.parametrize(("dies_in", "entities"), [("appending._update_records", 3), ("Session.unbind", 303)])
def test_an_import_killed_around_its_commit_is_absent_or_whole(imported, tmp_path, dies_in, entities):
    file = write_memory(tmp_path / "big.jsonl", {f"E{n}": ["note"] for n in range(300)})
    script = f"""
        from memstudio.core.store import appending
        from memstudio.core.store.session import Session
        def arm(stage, done, total):
            if stage == "Saving":
                {dies_in} = lambda *_: os.kill(os.getpid(), 9)
        workspace.import_files(sys.argv[2], progress=arm)
    """
    importer = start(imported, script, file)
    importer.communicate()
    assert importer.returncode == -signal.SIGKILL
    assert imported.status().entities == entities
    assert imported.audit.verify().ok


@pytest.mark.slow
@pytest.mark.posix("signals, limits or permissions")
def test_a_disk_that_takes_no_more_leaves_the_workspace_and_the_export_whole(imported, tmp_path):
    imported.export.kglite(tmp_path / "set")
    exported, claims = files_in(tmp_path / "set"), every_claim(imported)
    imported.close()
    file = write_memory(tmp_path / "big.jsonl", {f"E{n}": [os.urandom(100).hex()] for n in range(300)})
    script = """
        import resource, signal
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        for job in (
            lambda: workspace.import_files(sys.argv[2]),
            lambda: workspace.export.kglite(sys.argv[3], include_unreviewed=True),
        ):
            try:
                job()
            except memstudio.StorageError as error:
                print(error)
    """
    output, _ = start(imported, script, file, tmp_path / "set").communicate()
    assert output.count("File too large") == 2
    assert (files_in(tmp_path / "set"), every_claim(imported)) == (exported, claims)
    assert imported.audit.verify().ok


@pytest.mark.posix("signals, limits or permissions")
def test_the_file_is_private(imported):
    for path in imported.path.parent.glob("test.memdb*"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_a_newer_format_is_refused_untouched(imported):
    tamper(imported, f"UPDATE memstudio SET format = {schema.FORMAT + 1}")
    before = imported.path.read_bytes()
    with pytest.raises(StorageError, match=r"newer memstudio.*Upgrade"):
        imported.status()
    assert imported.path.read_bytes() == before


@pytest.mark.parametrize("succeeds", [True, False])
def test_a_migration_keeps_a_backup_and_is_all_or_nothing(imported, monkeypatch, succeeds):
    claims, old = every_claim(imported), schema.FORMAT
    imported.close()
    monkeypatch.setattr(schema, "FORMAT", old + 2)
    monkeypatch.setitem(schema.MIGRATIONS, old, "CREATE TABLE added (n INTEGER)")
    monkeypatch.setitem(
        schema.MIGRATIONS, old + 1, f"INSERT INTO {'added' if succeeds else 'absent'} VALUES (1)"
    )
    if succeeds:
        assert every_claim(imported) == claims
    else:
        with pytest.raises(StorageError):
            imported.status()
    found = tamper(
        imported,
        "SELECT format, (SELECT count(*) FROM duckdb_tables WHERE table_name = 'added') FROM memstudio",
    )
    assert found == [(old + 2, 1) if succeeds else (old, 0)]
    assert imported.path.with_name(f"test.memdb.format-{old}.bak").exists()


def test_a_strangers_file_is_refused_untouched(memory_file, tmp_path):
    with duckdb.connect(tmp_path / "sales.duckdb") as connection:
        connection.execute("CREATE TABLE events (n INTEGER)")
    for path in (memory_file, tmp_path / "sales.duckdb", tmp_path):
        before = path.is_file() and path.read_bytes()
        with Workspace(path) as workspace, pytest.raises(StorageError, match="not a memstudio workspace"):
            workspace.entities.add("A", "Tool")
        assert before == (path.is_file() and path.read_bytes())


def test_a_truncated_or_damaged_workspace_is_refused_untouched(imported):
    imported.close()
    whole = imported.path.read_bytes()
    for damaged in (whole[:20_000], whole[:20_000].ljust(len(whole), b"x")):
        imported.path.write_bytes(damaged)
        with pytest.raises(StorageError, match=r"test\.memdb is cut short or damaged"):
            imported.status()
        assert imported.path.read_bytes() == damaged


@pytest.mark.posix("signals, limits or permissions")
def test_no_write_goes_to_a_file_that_left_its_place_while_open(imported, tmp_path, monkeypatch):
    monkeypatch.setattr("memstudio.core.store.lease._IDLE", 60)
    imported.close()
    older = shutil.copy(imported.path, tmp_path / "older.memdb")
    imported.entities.add("Before the move", "Tool")
    moved = imported.path.rename(tmp_path / "moved.memdb")
    with pytest.raises(StorageError, match="moved or deleted"):
        imported.entities.add("Refused", "Tool")
    moved.rename(imported.path)
    assert imported.status().entities == 4
    older.replace(imported.path)
    with pytest.raises(StorageError, match="missing at least 1 event"):
        imported.entities.add("Refused", "Tool")
    imported.snapshots.recover()
    imported.entities.add("In the older copy", "Tool")
    imported.close()
    assert imported.status().entities == 4


def test_a_full_disk_is_named_even_if_it_is_a_backups(tmp_path):
    workspace = tmp_path / "test.memdb"
    for written, place in (
        (f"{workspace}.wal", workspace),
        (tmp_path / "stick" / ".draft-1" / "draft", tmp_path / "stick"),
    ):
        error = duckdb.IOException(f'Detached.\nCould not write file "{written}": No space left on device')
        assert f"The disk that holds {place} is full" in str(explain(error, workspace))


def test_a_workspace_that_vanishes_is_not_silently_made_anew(imported, tmp_path):
    imported.close()
    imported.path.rename(tmp_path / "moved.memdb")
    with pytest.raises(StorageError, match="moved or deleted"):
        imported.entities.add("A", "Tool")


def test_a_read_only_workspace_can_be_read_and_verified(imported, monkeypatch):
    imported.close()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # root may write anywhere
    assert imported.audit.verify().ok
    assert len(every_claim(imported)) == 10
    with pytest.raises(StorageError, match="read-only"):
        imported.review.approve("Dredger")


@pytest.mark.parametrize(
    "name", ["my café's #1 *.memdb", "records.memdb", "memstudio.memdb", "main.memdb", "x.json"]
)
def test_any_file_name_serves(tmp_path, memory_file, name):
    name = name.replace("*", "") if os.name == "nt" else name
    with Workspace(tmp_path / "new folder" / name) as workspace:
        workspace.import_files(memory_file)
        workspace.close()
        assert workspace.audit.verify().events == 1


@pytest.mark.parametrize(("name", "cause"), [("what?.memdb", "question mark"), ("caf\udce9.memdb", "UTF-8")])
def test_a_path_that_the_database_cannot_take_is_refused(tmp_path, name, cause):
    with pytest.raises(StorageError, match=cause), Workspace(tmp_path / name) as workspace:
        workspace.entities.add("A", "Tool")


class TestSettings:
    def test_the_name_comes_from_the_argument_then_the_settings_then_the_login(self, workspace, monkeypatch):
        monkeypatch.setenv("LOGNAME", "login")
        assert Workspace().user == "user:login"
        workspace.settings.set("user", "bo")
        assert (Workspace().user, Workspace(user="cy").user) == ("user:bo", "user:cy")
        assert not workspace.path.exists()

    def test_an_agent_cannot_open_a_workspace_as_its_curator(self):
        with pytest.raises(InputError, match="names an agent"):
            Workspace(user="agent:planner")

    def test_a_workspaces_setting_is_part_of_its_history(self, workspace):
        workspace.settings.set("limits.json_depth", "8")
        workspace.settings.set("limits.json_depth", None)
        assert workspace.settings.get("limits.json_depth") == 64
        workspace.undo()
        assert workspace.settings.get("limits.json_depth") == 8

    @pytest.mark.parametrize(
        ("key", "value"),
        [("colour", "red"), ("theme", "pink"), ("limits.json_depth", "0"), ("alias.verb.uses", "Tool")],
    )
    def test_a_bad_setting_saves_none_of_the_others(self, workspace, key, value):
        with pytest.raises(InputError, match=key):
            workspace.settings.update({"user": "bo", key: value})
        assert workspace.settings.get("user") == ""
