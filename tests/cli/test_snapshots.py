import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_snapshot_is_listed_compared_restored_and_undone(shell):
    shell.run("import memory.jsonl")
    made = shell.json("snapshot create first")
    assert (made["entities"], made["observations"], made["relations"]) == (3, 4, 3)
    assert shell.json("snapshot list")["snapshots"][0]["head"] == made["head"]
    shell.run(f"audit verify --head {made['head']['hash']}")
    assert shell.run("snapshot diff first").stdout == "No difference.\n"

    Path("more.jsonl").write_text(
        '{"type":"entity","name":"Buoy","entityType":"Tool","observations":["Red"]}'
    )
    shell.run("import more.jsonl")
    assert "Buoy\n  + entity: Buoy\n  + observation: Red\n" in shell.run("snapshot diff latest").stdout
    assert "--limit 0 lists all" in shell.run("snapshot diff first --limit 1").stdout
    assert shell.json("snapshot diff now memory.jsonl")["removed"] == 2

    assert shell.json("snapshot restore first --dry-run")["seq"] is None
    assert shell.json("status")["entities"] == 4
    shell.run("snapshot restore first")
    assert shell.json("status")["entities"] == 3
    shell.run("undo")
    assert shell.json("status")["entities"] == 4


def test_the_schedule_takes_one_only_when_it_is_due(shell):
    shell.run("import memory.jsonl")
    assert shell.json("snapshot create --if-due")["path"] is None
    shell.run("settings snapshots.every day")
    assert shell.json("snapshot create --if-due")["scheduled"]
    assert "No snapshot is due" in shell.run("snapshot create --if-due").stdout
    assert "(scheduled)" in shell.run("snapshot list").stdout
    shell.run("snapshot create nightly --if-due", 2)


def test_a_backup_opens_and_nothing_is_replaced_or_misread(shell, monkeypatch):
    assert "nothing to save" in shell.run("backup copy.memdb", 2).stderr
    shell.run("import memory.jsonl")
    shell.run("snapshot create --out saved.json")
    head = shell.json("backup copy.memdb")["head"]
    for line in ("backup copy.memdb", "snapshot create --out memory.jsonl"):
        assert "is taken" in shell.run(line, 2).stderr
    assert "no snapshot or file" in shell.run("snapshot diff absent", 2).stderr
    assert "not a memstudio snapshot" in shell.run("snapshot restore memory.jsonl", 2).stderr
    assert "restored and not imported" in shell.run("import saved.json", 2).stderr
    Path("saved.json").write_bytes(Path("saved.json").read_bytes().replace(b"Dredger", b"Trawler"))
    assert "checksum" in shell.run("snapshot restore saved.json", 2).stderr

    monkeypatch.setenv("MEMSTUDIO_WORKSPACE", "copy.memdb")
    assert shell.json("status")["head"] == head
    shell.run("audit verify")


def test_a_backups_own_record_is_not_reported_as_lost(shell):
    for line in ("import memory.jsonl", "backup friday.memdb"):
        shell.run(line)
    assert "Restored a backup as of event 1. What" in shell.run("restore-backup friday.memdb").stdout
    shell.run("backup monday.memdb")
    shell.run("entities add --name Buoy --type Tool")
    assert "event 2, without 1 event saved later" in shell.run("restore-backup monday.memdb").stdout


def test_a_replaced_file_is_reported_until_it_is_recovered_or_restored(shell):
    for line in ("import memory.jsonl", "backup friday.memdb", "entities add --name Buoy --type Tool"):
        shell.run(line)
    shutil.copy("friday.memdb", "test.memdb")
    assert "missing at least 2 events" in shell.run("status", 2).stderr
    assert shell.json("audit verify", 1)["ok"] is False
    assert shell.json("recover")["missing"] == 2
    assert "Restored a backup as of event 1" in shell.run("restore-backup friday.memdb").stdout
    assert "--delete-backups" not in shell.run("audit erase Dredger --dry-run").stdout
    shell.run("backup monday.memdb")
    assert [each["name"] for each in shell.json("audit erase Dredger --yes --delete-backups")["deleted"]] == [
        "monday.memdb"
    ]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/full")
def test_a_full_disk_is_a_plain_error_and_a_closed_pipe_is_none():
    reading, writing = os.pipe()
    os.close(reading)
    with open("/dev/full", "wb") as full, open(writing, "wb") as pipe:  # noqa: PTH123
        command = [sys.executable, "-m", "memstudio", "status"]
        ended = [subprocess.run(command, stdout=o, stderr=subprocess.PIPE, text=True) for o in (full, pipe)]
    (line,) = ended[0].stderr.splitlines()
    assert line.startswith("Error: Cannot write to standard output: No space left on device.")
    assert [each.returncode for each in ended] == [1, 1] and not ended[1].stderr
