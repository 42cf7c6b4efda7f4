"""Who was given which claim, and the gravity that follows from it."""

import sqlite3
import stat
from contextlib import closing

import pytest

from memstudio import MemstudioError, NotFoundError, StorageError
from memstudio.core.model import times
from memstudio.core.store import access_log, access_log_file
from memstudio.core.store.database import reads_file_of
from tests.samples import claim_saying

SECRET = "The pilots' password is hunter2-Xq91"


@pytest.fixture
def pass_days(monkeypatch):
    real, passed = times.time.time_ns, [0]
    monkeypatch.setattr(times.time, "time_ns", lambda: real() + passed[0] * times.DAY * 1000)
    return lambda days: passed.__setitem__(0, passed[0] + days)


@pytest.fixture
def secret(approved):
    approved.entities.update("Pilot App", observations=[SECRET])
    return claim_saying(approved, SECRET).id


def calls(workspace, **wanted):
    return [(read.agent, read.tool) for read in workspace.audit.reads(**wanted).reads]


def read_steps(workspace, claim):
    return [(s.title, s.facts.get("Said")) for s in workspace.audit.trace(claim).steps if s.kind == "read"]


def logged_bytes(workspace):
    return b"".join(path.read_bytes() for path in access_log_file.files_of(workspace.path) if path.exists())


def test_every_tool_that_gives_a_claim_is_logged_by_id_and_moves_no_head(approved, secret, scout, clerk):
    head = approved.status().head
    scout.read_graph()
    scout.search_nodes("password")
    scout.open_nodes(["Pilot App"])
    scout.recall("the pilots' password", 500)
    scout.cite(["Pilot App"])
    scout.query({"op": "open", "id": "Pilot App"})
    scout.query({"op": "search", "text": "password"})
    clerk.open_nodes(["Dredger"])
    clerk.open_nodes(["Nothing of that name"])
    tools = ["query", "query", "cite", "recall", "open_nodes", "search_nodes", "read_graph"]
    assert calls(approved, claim=secret) == [("agent:scout", tool) for tool in tools]
    assert (
        calls(approved, agent="clerk")
        == calls(approved, agent="agent:clerk")
        == [("agent:clerk", "open_nodes")]
    )
    assert approved.status().head == head
    found = approved.audit.reads(limit=2)
    assert (found.total, len(found.reads)) == (8, 2) and "linked files and exports" in found.notes[0]
    assert b"hunter2" not in logged_bytes(approved) and b"Pilot" not in logged_bytes(approved)
    assert stat.S_IMODE(reads_file_of(approved.path).stat().st_mode) & 0o077 == 0 or approved.path.drive
    with pytest.raises(NotFoundError):
        approved.audit.reads(claim="No such claim")


def test_only_what_fitted_in_the_reply_is_logged_and_a_repeated_list_is_stored_once(approved, secret, scout):
    approved.settings.set("agents.reply_characters", 300)
    for _ in range(3):
        graph = scout.read_graph().result
    given = len(graph["relations"]) + sum(1 + len(each["observations"]) for each in graph["entities"])
    assert SECRET not in str(graph) and calls(approved, claim=secret) == []
    assert [len(read.claims) for read in approved.audit.reads().reads] == [given] * 3
    with closing(sqlite3.connect(reads_file_of(approved.path))) as database:
        assert database.execute("SELECT count(*) FROM lists").fetchone() == (1,)


def test_a_note_that_quotes_a_correction_is_a_read(approved, scout):
    approved.entities.update("Dredger", observations=["Draws four metres when laden"])
    claim = claim_saying(approved, "Draws four metres when laden").id
    approved.claims.update(claim, note="Draws six metres when laden")
    assert "six" in str(scout.add_observations([("Dredger", ["Draws four metres when laden"])]).notes)
    assert calls(approved, claim=claim) == [("agent:scout", "add_observations")]


def test_a_trace_says_who_was_given_which_wording(approved, secret, scout, clerk):
    scout.open_nodes(["Pilot App"])
    scout.read_graph()
    before = approved.status().head.seq
    approved.claims.update(secret, note="The password is in the vault")
    clerk.open_nodes(["Pilot App"])
    assert read_steps(approved, secret) == [
        ("Given to scout 2 times", SECRET),
        ("Given to clerk", "The password is in the vault"),
    ]
    assert calls(approved, since=before + 1) == [("agent:clerk", "open_nodes")]
    assert calls(approved.as_of(before)) == []


def test_reads_and_gravity_follow_a_merge_and_its_undoing(approved, scout, pass_days):
    pass_days(60)
    scout.open_nodes(["Dredger"])
    approved.merges.apply("Tide Gauge", "Dredger")
    assert read_steps(approved, "Tide Gauge") == [("Given to scout, before a merge", "Dredger")]
    assert calls(approved, claim="Tide Gauge") and approved.gravity.of("Tide Gauge").gravity == 1
    approved.undo()
    assert not calls(approved, claim="Tide Gauge") and approved.gravity.of("Tide Gauge").faded


def test_gravity_outlasts_expiry_also_in_the_past(approved, scout, pass_days):
    approved.settings.set("agents.access_log_days", 5)
    pass_days(60)
    unread = times.to_datetime(times.now())
    scout.open_nodes(["Dredger"])
    pass_days(30)
    between = times.to_datetime(times.now())
    scout.open_nodes(["Dredger"])
    assert len(calls(approved)) == 1
    pass_days(30)
    assert calls(approved) == []
    assert rows_of(approved, "reads") == rows_of(approved, "lists") == []
    access_log._known.clear()
    held = [
        each.gravity.of("Dredger").gravity
        for each in (approved.as_of(unread), approved.as_of(between), approved)
    ]
    assert held == [0.25, 0.5, 0.5]


def rows_of(workspace, table):
    with closing(sqlite3.connect(reads_file_of(workspace.path))) as database:
        return database.execute(f"SELECT * FROM {table}").fetchall()


def test_a_long_log_is_summed_up_without_changing_gravity(approved, scout, pass_days, monkeypatch):
    monkeypatch.setattr(access_log, "_LONGEST_TAIL", 1)
    pass_days(60)
    scout.open_nodes(["Dredger"])
    scout.open_nodes(["Pilot App"])
    scout.cite(["Tide Gauge"])
    for _ in range(2):
        assert [approved.gravity.of(n).gravity for n in ("Dredger", "Pilot App", "Tide Gauge")] == [
            1,
            1,
            0.25,
        ]
        access_log._known.clear()
    assert len(rows_of(approved, "latest")) == 2


def test_an_erasure_names_who_was_given_the_claim_or_a_copy(approved, secret, scout, clerk):
    approved.entities.update("Dredger", observations=[f"Somebody said: {SECRET}"])
    scout.search_nodes("high water")
    scout.open_nodes(["Pilot App"])
    clerk.open_nodes(["Dredger"])
    for dry_run in (True, False):
        readers = approved.audit.erase(secret, dry_run=dry_run).readers
        assert [(r.agent, r.reads, r.tools) for r in readers] == [
            ("agent:scout", 2, ["open_nodes", "search_nodes"]),
            ("agent:clerk", 1, ["open_nodes"]),
        ]
    assert read_steps(approved, secret) == [("Given to scout 2 times", "[erased]")]


@pytest.mark.parametrize("is_cut_short", [False, True])
def test_an_id_that_is_erased_leaves_the_log(workspace, connect, tmp_path, monkeypatch, is_cut_short):
    source = tmp_path / "graph.json"
    source.write_text('{"nodes": [{"id": "hunter2-Xq91", "name": "Gate"}], "links": []}')
    workspace.import_files(source, approve=True)
    scout = connect("scout")
    scout.open_nodes(["Gate"])
    old = claim_saying(workspace, "Gate").id
    assert old.encode() in logged_bytes(workspace)
    if is_cut_short:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(access_log, "finish_renaming", lambda *_: 1 / 0)
            workspace.audit.erase(old)
    erasure = workspace.audit.erase("[erased]" if is_cut_short else old)
    assert old.encode() not in logged_bytes(workspace) and erasure.holders == []
    assert [reader.agent for reader in erasure.readers] == ["agent:scout"]
    assert workspace.audit.reads().reads[0].claims == [erasure.claims[0].id]


def test_a_log_that_cannot_be_written_fails_no_read_and_is_reported(approved, secret, scout, caplog):
    log = reads_file_of(approved.path)
    log.write_bytes(b"not a database" * 100)
    for _ in range(2):
        assert SECRET in str(scout.open_nodes(["Pilot App"]).result)
    assert caplog.text.count("Reads are missing from the access log") == 1
    with pytest.raises(StorageError, match="move it away"):
        approved.audit.reads()
    assert approved.gravity.of("Dredger").gravity == 1
    assert read_steps(approved, secret) == [("Reads may be missing", None)]
    assert "not known" in approved.audit.erase(secret, dry_run=True).log_notes[0]
    log.unlink()
    scout.read_graph()
    found = approved.audit.reads()
    assert found.total == 1 and "2 reads by scout could not be logged" in found.notes[1]


def test_an_export_cannot_overwrite_the_log(approved, scout):
    scout.read_graph()
    with pytest.raises(MemstudioError, match="workspace"):
        approved.export.mcp(reads_file_of(approved.path), force=True)
    assert calls(approved) == [("agent:scout", "read_graph")]


def test_reads_keep_their_claims_when_a_restored_backup_uses_keys_again(approved, connect, tmp_path):
    approved.snapshots.backup(tmp_path / "backup.memdb")
    approved.entities.update("Dredger", observations=["Lost with the restore"])
    lost = claim_saying(approved, "Lost with the restore").id
    with closing(connect("scout")) as scout:
        scout.open_nodes(["Dredger"])
    approved.snapshots.restore_backup(tmp_path / "backup.memdb")
    approved.entities.update("Dredger", observations=["Written afterwards"])
    assert calls(approved, claim=claim_saying(approved, "Written afterwards").id) == []
    assert lost in approved.audit.reads(claim="Dredger").reads[0].claims
