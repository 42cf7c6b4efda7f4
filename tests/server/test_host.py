"""What the service does for its agents and for the person, without its process."""

import json
import plistlib
import threading
from contextlib import closing, suppress
from pathlib import Path

import pytest

from memstudio.core.features.search.by_words import WordSearch
from memstudio.core.features.search.scopes import Scopes
from memstudio.core.features.search.text_index import TextIndex
from memstudio.core.shared_workspace import SharedWorkspace
from memstudio.core.store.locks import TurnLock, index_lock
from memstudio.server import chores, control, login
from memstudio.server.host import Guest, Host
from memstudio.server.notifications import notify_if_due

PIER = {"name": "Pier", "entityType": "Place", "observations": []}


class Died(BaseException):
    pass


def call(guest, tool, arguments, **more):
    request = {"do": "call", "tool": tool, "agent": "a", "project": None, "patience": 60} | more
    return json.loads(guest.answer(request, json.dumps(arguments).encode())[1])


@pytest.fixture
def host(workspace):
    with closing(Host(workspace.path)) as opened:
        yield opened


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize("name", ["Pier", " "], ids=["write", "refusal"])
def test_a_repeated_call_leaves_one_event(host, imported, name, is_saved):
    def keep(receipt):
        receipts.append(receipt)
        if not is_saved:
            raise Died

    receipts, before, arguments = [], imported.status().head.seq, {"entities": [PIER | {"name": name}]}
    with suppress(Died):
        call(Guest(host, keep), "create_entities", arguments)
    imported.entities.add(name="Buoy", type="Place")  # if the first was not saved, this takes its number
    result = call(Guest(host), "create_entities", arguments, receipt=receipts[0])
    assert imported.status().head.seq == before + 2
    assert result["isError"] if name == " " else result["structuredContent"]["entities"] == [PIER]


def test_a_call_gives_up_on_a_busy_workspace_by_its_own_patience(host, imported):
    imported.close()
    (holder := TurnLock(Path(f"{imported.path}.work"), "user:ada")).acquire()
    result = call(Guest(host), "create_entities", {"entities": [PIER]}, patience=0.1)
    holder.release()
    assert result["isError"] and "busy: user:ada" in result["content"][0]["text"]


def test_notifications_are_few_and_hold_no_words(imported, monkeypatch):
    def told_at(minute):
        shown = []
        with closing(SharedWorkspace(imported.path)) as shared:
            notify_if_due(shared, lambda *texts: shown.append(texts), lambda: 1e9 + minute * 60)
        return shown

    def agent_writes(text):
        with closing(SharedWorkspace(imported.path)) as shared:
            shared.serve("default").add_observations([("Dredger", [text])])

    monkeypatch.delenv("MEMSTUDIO_NOTIFICATIONS")
    assert told_at(0) == [("10 claims to review", "Open test.memdb in memstudio.")]
    agent_writes("Is yellow")
    assert told_at(1) == []
    agent_writes("The password is: hunter2Xk9!")
    assert told_at(2) == [
        ("1 new claim may hold a secret", "12 claims to review. Open test.memdb in memstudio.")
    ]
    agent_writes("The password is: hunter3Xk9!")
    assert (len(told_at(3)), len(told_at(8)), len(told_at(200))) == (0, 1, 0)
    agent_writes("Is loud")
    for choice, count in (("off", 0), ("secrets", 0), ("all", 1)):
        imported.settings.set("notifications", choice)
        assert len(told_at(300)) == count


def test_linked_files_are_left_to_an_open_window(workspace, tmp_path, monkeypatch):
    (notes := tmp_path / "MEMORY.md").write_text("- Tests run on Fridays\n")
    workspace.links.add(notes, approve=True)
    notes.write_text("- Tests run on Fridays\n- Releases are signed\n")
    checked = []
    monkeypatch.setattr(type(workspace.links), "watch", lambda *_: [None])
    monkeypatch.setattr(type(workspace.checks), "run", lambda *_, **__: checked.append(True))
    with closing(SharedWorkspace(workspace.path)) as shared:
        with control.standing_in(workspace.path):
            chores._keep_in_step(shared, threading.Event())
        assert (workspace.status().unreviewed, checked) == (0, [])
        chores._keep_in_step(shared, threading.Event())
        assert (workspace.status().unreviewed, checked) == (1, [True])


@pytest.mark.posix("paths with forward slashes")
def test_a_login_entry_keeps_an_odd_path_whole():
    path = Path('/a b/"50%" $x\n.memdb')
    _, entry = login._entry(path, "linux")
    assert entry.splitlines()[3].endswith(rb'"start" "--workspace" "/a b/\\"50%%\\" \\$x\n.memdb"')
    file, job = login._entry(path, "darwin")
    assert file.parent == Path.home() / "Library/LaunchAgents"
    assert plistlib.loads(job)["ProgramArguments"][-4:] == ["service", "start", "--workspace", str(path)]


def test_a_clients_log_is_told_once_that_reads_cannot_be_logged(host, workspace):
    Path(f"{workspace.path}.reads").mkdir()
    guest = Guest(host)
    call(guest, "create_entities", {"entities": [PIER]})
    request = {"do": "call", "tool": "read_graph", "agent": "a", "project": None, "patience": 60}
    (first, result), (second, _) = (guest.answer(request, b"{}") for _ in range(2))
    guest.leave()
    assert b"Pier" in result and "missing from the access log" in first["log"] and "log" not in second


@pytest.fixture
def recaller(host):
    """A guest that has recalled, and so is warmed for."""
    guest = Guest(host)
    call(guest, "create_entities", {"entities": [PIER]})
    call(guest, "recall", {"context": "pier"})
    finish_warming()
    yield guest
    guest.leave()


def finish_warming():
    for thread in threading.enumerate():
        if thread.name == "warming":
            thread.join()


def observe(guest, text, **more):
    return call(
        guest, "add_observations", {"observations": [{"entityName": "Pier", "contents": [text]}]}, **more
    )


@pytest.mark.posix("an index that stays mapped between searches")
def test_a_write_is_indexed_for_the_next_recall_while_the_agent_thinks(recaller, monkeypatch):
    observe(recaller, "Is tarred")
    finish_warming()
    monkeypatch.setattr(TextIndex, "update", None)
    assert "Is tarred" in call(recaller, "recall", {"context": "tarred"})["structuredContent"]["text"]


def test_warming_leaves_the_index_alone_while_nothing_changes(recaller, monkeypatch):
    """On Windows each use maps its files anew, which would stand in the way of an erasure."""
    uses = []
    monkeypatch.setattr(WordSearch, "_ask", lambda *_: uses.append(1))
    call(recaller, "open_nodes", {"names": ["Pier"]})
    finish_warming()
    assert not uses


@pytest.fixture
def stuck_warming(host, recaller, monkeypatch):
    """It waits for the index, which another process has, and it would wait for an hour."""
    waits, real = threading.Event(), Scopes.lock
    monkeypatch.setattr(Scopes, "lock", lambda *arguments: waits.set() or real(*arguments))
    monkeypatch.setattr("memstudio.server.host._SHORT_PATIENCE", 3600)
    with index_lock(host.shared.path):
        observe(recaller, "Is tarred")
        assert waits.wait(60)
        yield


def test_a_call_does_not_wait_for_a_warming_that_waits_for_the_index(recaller, stuck_warming):
    assert not observe(recaller, "Is long", patience=10)["isError"]


def test_no_warming_outlasts_its_host(host, stuck_warming):
    host.close()
    assert "warming" not in [thread.name for thread in threading.enumerate()]


def test_a_bug_in_warming_quotes_no_claim_in_the_log_and_is_not_met_after_every_call(recaller, monkeypatch):
    def fail(*_):
        tries.append(1)
        raise RuntimeError("Is tarred")

    tries, logged = [], []
    monkeypatch.setattr(threading, "excepthook", logged.append)
    monkeypatch.setattr(TextIndex, "update", fail)
    for text in ("Is tarred", "Is long"):
        observe(recaller, text)
        finish_warming()
    assert (logged, tries) == ([], [1])
