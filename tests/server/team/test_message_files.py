"""The files that carry large messages: they are let go of, and a fault in them loses nothing."""

import errno
import gc
import io
import shutil
import tempfile
import weakref
from contextlib import nullcontext

import pytest

from memstudio import RefusedError, StorageError
from memstudio.core.store.team import pages, wire
from tests.teams import files_holding, waiting

LONG = "water " * 400_000 + "weed"


@pytest.fixture
def maps(monkeypatch):
    """Without the collector, which a server may not run for hours."""
    made, mmap = [], wire.mmap.mmap

    def noting(*given, **how):
        made.append(weakref.ref(mapped := mmap(*given, **how)))
        return mapped

    monkeypatch.setattr(wire.mmap, "mmap", noting)
    gc.disable()
    yield made
    gc.enable()


@pytest.mark.parametrize("role", ["reviewer", "auditor"], ids=["saved", "refused"])
def test_the_server_lets_go_of_a_large_edits_file(file_team, maps, role):
    bob = file_team.join("bob", role)
    with pytest.raises(RefusedError) if role == "auditor" else nullcontext():
        bob.entities.add("Weir", type="place", summary=LONG)
    bob.team.catch_up()
    assert [each() for each in maps] == [None]


@pytest.mark.posix("deleting a folder that is in use")
def test_a_large_edit_is_saved_after_the_servers_work_folder_was_deleted(file_team):
    bob = file_team.join("bob", "reviewer")
    with file_team.record._store.shut():  # so that the server has let go of its locks
        pass
    shutil.rmtree(file_team.record._store.work_folder)
    bob.entities.add("Weir", type="place", summary=LONG)
    assert file_team.record.entities.get("Weir").entity.summary == LONG


class FullFile(io.BytesIO):
    def write(self, data):
        if self.tell() + len(data) > 1_500_000:
            raise OSError(errno.ENOSPC, "No space left on device")
        return super().write(data)


@pytest.mark.parametrize("whose", ["member", "server"])
@pytest.mark.parametrize("fault", ["is full", "Check the permissions"])
def test_a_work_folder_that_takes_no_file_stops_only_large_edits(file_team, monkeypatch, whose, fault):
    bob, temporary_file = file_team.join("bob", "reviewer"), tempfile.TemporaryFile
    folder = (bob if whose == "member" else file_team.record)._store.work_folder

    def failing(**how):
        if how["dir"] != str(folder):
            return temporary_file(**how)
        if fault == "is full":
            return FullFile()
        raise OSError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(tempfile, "TemporaryFile", failing)
    head = bob.status().head
    with pytest.raises(StorageError, match=fault):
        bob.entities.add("Weir", type="place", summary=LONG)
    assert bob.status().head == file_team.record.status().head == head
    assert bob.review.approve(waiting(bob)["Works on Tuesdays"]).seq == head.seq + 1


def test_no_piece_of_a_page_has_withheld_words(file_team, monkeypatch):
    monkeypatch.setattr(wire, "_KEPT_IN_MEMORY", 500)
    monkeypatch.setattr(pages, "_LARGE_EVENT", 2)
    monkeypatch.setattr(pages, "_ROWS_IN_A_PIECE", 2)
    record = file_team.record
    record.entities.add("Vault", type="place", observations=[f"Canary {n}" for n in range(7)])
    record.entities.add("Canary cage", type="thing")
    record.compartments.create("Dock", entities=["Dredger"])
    lee = file_team.join("lee", "reviewer", compartments=["Dock"])
    page = pages.Page.unpacked(
        lee._store.server.client.post("history", {"since": 0, "content": 0, "turn": 0})
    )
    assert "Dredger" in repr(page.contents.to_pylist()) and "Canary" not in repr(page.contents.to_pylist())
    assert lee.status().head == record.status().head and lee.audit.verify().ok
    lee.close()
    assert files_holding(lee.path.parent, "Canary") == []
