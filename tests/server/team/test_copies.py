"""Members' copies, against a real server whose record is a file or PostgreSQL."""

import errno
import http.client
import io
import socket
import threading
from contextlib import closing
from itertools import count

import duckdb
import pytest

from memstudio import (
    BusyError,
    ClaimFilter,
    ConflictError,
    InputError,
    Origin,
    RefusedError,
    StorageError,
    Workspace,
)
from memstudio.core.features.team import serving
from memstudio.core.features.team.members import open_roster
from memstudio.core.model.team import AlteredHistoryError, OfflineError, TokenError
from memstudio.core.store import commit, database
from memstudio.core.store.commit import Commit
from memstudio.core.store.team import client, follower, pages, roster, wire
from memstudio.server.team import routes
from tests.samples import write_memory
from tests.teams import files_holding, waiting

pytestmark = pytest.mark.slow


def remember(agent, name, *observations):
    entity = {"name": name, "entityType": "note", "observations": observations}
    assert not agent("create_entities", entities=[entity])["isError"]


def test_a_proposal_reaches_everyone_and_a_decision_leaves_the_other_queues(team):
    bob, cy = team.join("bob", "reviewer"), team.join("cy", "auditor")
    planner, reader = team.agent("planner"), team.agent("reader")
    assert not cy.team.wait_for_news(0)
    remember(planner, "Ferry", "Leaves at nine\0sharp")
    assert cy.team.wait_for_news(20)
    bob.team.catch_up()
    change = bob.review.approve([waiting(bob)["Leaves at nine\0sharp"]])

    cy.team.catch_up()
    assert "Leaves at nine\0sharp" not in waiting(cy)
    assert reader("open_nodes", names=["Ferry"])["structuredContent"]["entities"]
    events = {event.actor: event for event in cy.audit.log().events}
    assert (events["user:bob"].seq, events["user:bob"].known_by) == (change.seq, "token")
    assert events["agent:planner"].known_by == "token"
    assert events["user:ada"].known_by.startswith("login:")
    assert cy.audit.verify().ok
    assert cy.audit.verify().head == bob.audit.verify().head


def test_everything_works_on_a_copy(team, tmp_path):
    dee = team.join("dee", "admin")
    before = dee.status().head.seq
    source = write_memory(tmp_path / "more.jsonl", {f"Buoy {n}": [f"Marks shoal {n}"] for n in range(60)}, [])
    dee.import_files(source)
    dee.review.approve(ClaimFilter())
    dee.undo()
    dee.redo()
    dee.compartments.create("Marks", permeability="closed")
    dee.compartments.add("Marks", ["Buoy 1"])
    dee.merges.apply("Buoy 2", ["Buoy 3"])
    dee.entities.update("Dredger", summary="Keeps the channel deep")
    dee.settings.set("snapshots.keep", 3)
    snapshot = dee.snapshots.create("before")
    dee.entities.delete("Dredger")
    dee.snapshots.restore(snapshot.path)
    dee.export.write(tmp_path / "out.jsonl", format="mcp")
    dee.audit.case_file(tmp_path / "case", claim="Dredger")
    dee.audit.revert(Origin(author="agent:default"))

    assert "Marks shoal 4" in (tmp_path / "out.jsonl").read_text()
    assert "Marks shoal 4" not in waiting(dee.as_of(before))
    team.record.team.catch_up()
    assert dee.audit.verify().ok
    assert dee.status() == team.record.status()


def test_a_linked_file_follows_a_colleague_s_decision(team, tmp_path):
    mia, bob = team.join("mia", "maintainer", "curator"), team.join("bob", "reviewer")
    notes = tmp_path / "notes" / "MEMORY.md"
    notes.parent.mkdir()
    notes.write_text("# Build\n\n- Run make first\n- Skip the tests\n")
    remember(team.agent("planner"), "Ferry", "Leaves at nine")
    mia.links.add(notes)
    bob.team.catch_up()
    bob.review.quarantine([waiting(bob)["Skip the tests"]])
    mia.team.catch_up()
    mia.links.sync()
    assert notes.read_text() == "# Build\n\n- Run make first\n"


def test_a_decision_holds_although_the_head_has_moved_but_not_if_its_claim_has(team):
    bob, cy = team.join("bob", "reviewer"), team.join("cy", "reviewer")
    shown = waiting(bob)
    cy.review.quarantine([waiting(cy)["Works on Tuesdays"]])
    assert bob.review.approve([shown["Shows the next high water"]]).changed
    cy.review.quarantine([waiting(cy)["Reports every six minutes"]])
    with pytest.raises(ConflictError, match="after it was shown"):
        bob.review.approve([shown["Reports every six minutes"]])
    assert bob.claims.get(shown["Reports every six minutes"].id).approval == "quarantined"


def test_another_edit_is_planned_again_and_busy_agents_do_not_starve_it(team):
    bob, stop = team.join("bob", "reviewer"), threading.Event()

    def write_without_pause(name):
        agent, number = team.agent(name), 0
        while not stop.is_set():
            remember(agent, f"{name} {(number := number + 1)}")

    writers = [threading.Thread(target=write_without_pause, args=[name]) for name in "xyz"]
    for writer in writers:
        writer.start()
    try:
        for number in range(3):
            bob.team.catch_up()
            bob.team.wait_for_news(20)
            bob.entities.add(f"Lock {number}", type="place")
    finally:
        stop.set()
        for writer in writers:
            writer.join()
    team.join("cy", "reviewer").entities.add("Weir", type="place")
    with pytest.raises(RefusedError, match="Weir"):
        bob.entities.add("Weir", type="place")


@pytest.mark.parametrize("lost_after", [0, 1, 2], ids=["all", "the page", "the outcome"])
def test_an_edit_whose_answer_was_lost_is_applied_once(team, monkeypatch, lost_after):
    bob, read, reads = team.join("bob", "reviewer"), http.client.HTTPResponse.read, count()

    def cut_off_once(response, size=None):
        if next(reads) == lost_after:
            raise ConnectionResetError
        return read(response, size)

    before = bob.status().head.seq
    monkeypatch.setattr(http.client.HTTPResponse, "read", cut_off_once)
    assert bob.entities.add("Weir", type="place").seq == bob.status().head.seq == before + 1
    assert next(reads) > lost_after + 3
    assert bob.status().head == team.join("dee", "auditor").status().head


def test_a_copy_keeps_no_event_that_the_server_sent_but_failed_to_save(file_team, monkeypatch):
    def fail(*_):
        raise StorageError("The disk is full.")

    bob = file_team.join("bob", "reviewer")
    head, claim = bob.status().head, waiting(bob)["Dredger"]
    with monkeypatch.context() as patch, pytest.raises(StorageError, match=r"^The disk is full"):
        patch.setattr(Commit, "apply", fail)
        bob.review.approve(claim)
    assert bob.status().head == file_team.record.status().head == head
    assert "Dredger" in waiting(bob)
    assert bob.review.approve(claim).seq == head.seq + 1
    assert bob.status().head == file_team.record.status().head


@pytest.mark.parametrize(
    ("served", "failing"),
    [
        ("file_team", (pages, "append")),
        pytest.param("database_team", (commit, "append"), marks=pytest.mark.slow),
    ],
    ids=["the member's", "the server's"],
)
def test_a_change_that_only_a_copy_failed_to_keep_is_reported_as_saved(request, monkeypatch, served, failing):
    def fail(session, rows, created, changed, columns, tip, confirm, *_):
        confirm()
        raise OSError(errno.ENOSPC, "No space left on device")

    bob = request.getfixturevalue(served).join("bob", "reviewer")
    with monkeypatch.context() as patch, pytest.raises(StorageError, match=r"saved.* event 2,.*is full"):
        patch.setattr(*failing, fail)
        bob.entities.add("Weir", type="place")
    bob.team.catch_up()
    assert bob.entities.get("Weir")


def test_an_edit_is_not_sent_a_third_time_from_a_copy_that_has_moved_on(file_team, monkeypatch):
    def cut_off(response, size=None):
        if next(reads) in (0, 4):  # the first answer, and the page that follows the second
            raise ConnectionResetError
        return read(response, size)

    bob, read, reads = file_team.join("bob", "reviewer"), http.client.HTTPResponse.read, count()
    claim = waiting(bob)["Dredger"]
    for name in ("Weir", "Lock", "Quay"):
        file_team.record.entities.add(name, type="place")
    for module in (pages, serving):
        monkeypatch.setattr(module, "EVENTS_IN_A_PAGE", 2)
    monkeypatch.setattr(http.client.HTTPResponse, "read", cut_off)
    with pytest.raises(StorageError, match="The team saved the change, as event 5"):
        bob.review.approve(claim)


def test_a_turn_that_cannot_be_ended_does_not_make_a_saved_edit_seem_lost(file_team, monkeypatch):
    def fail(*_):
        raise OfflineError("The team's database cannot be reached, so nothing can be saved.")

    bob = file_team.join("bob", "reviewer")
    file_team.record.entities.add("Lock", type="place")
    monkeypatch.setattr(roster.Roster, "end_turn", fail)
    assert bob.entities.add("Weir", type="place").seq == file_team.record.status().head.seq == 3


@pytest.mark.parametrize(
    ("head", "error"),
    [
        (b"HTTP/1.0 200 OK\r\n\r\n", InputError),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n", client.UnconfirmedError),
    ],
)
def test_a_garbled_answer_is_an_error_and_its_connection_is_not_used_again(head, error, monkeypatch):
    team = client.TeamClient("http://127.0.0.1:8765", "token")
    connection = http.client.HTTPConnection("127.0.0.1")
    connection.sock, far_end = socket.socketpair()
    monkeypatch.setattr(team, "_connection", lambda: connection)
    with far_end, pytest.raises(error):
        far_end.sendall(head + b"<!DOCTYPE html>\r\n")
        team._send_edit(io.BytesIO(), keep=None)
    assert connection.sock is None


def test_offline_a_copy_is_read_but_nothing_is_queued(file_team):
    bob = file_team.join("bob", "reviewer")
    file_team.stop()
    with pytest.raises(OfflineError, match="can only be read"):
        bob.review.approve([waiting(bob)["Works on Tuesdays"]])
    file_team.start()
    bob.team.catch_up()
    assert "Works on Tuesdays" in waiting(bob)


def test_a_copy_writes_only_as_its_member(file_team):
    bob = file_team.join("bob", "reviewer")
    bob.close()
    with Workspace(bob.path) as again:
        assert again.user == "user:bob"
    with (
        Workspace(bob.path, user="alice") as other,
        pytest.raises(RefusedError, match="signed in as user:bob"),
    ):
        other.review.approve(ClaimFilter())


def test_a_token_ends_when_it_is_revoked_replaced_or_expired(team, monkeypatch):
    from memstudio.core.model import times

    bob, cy = team.join("bob", "reviewer"), team.join("cy", "reviewer")
    team.record.team.remove("bob")
    with pytest.raises(TokenError, match="removed"):
        bob.review.approve(ClaimFilter())
    renewed = team.record.team.add("cy", expires=times.to_datetime(times.now() + times.DAY))
    with pytest.raises(TokenError, match="does not know"):
        cy.team.catch_up()
    assert cy.team.join(renewed.text).roles == ("reviewer",)
    tomorrow = times.now() + 2 * times.DAY
    monkeypatch.setattr(times, "now", lambda: tomorrow)
    with pytest.raises(TokenError, match="expired"):
        cy.team.catch_up()
    assert [entry.kind for entry in team.record.team.log()].count("denied") == 3
    team.record.close()  # Windows lets nobody read an open workspace
    assert not files_holding(team.record.path.parent, renewed.token[-48:], but=team.folder)


def test_joining_leaves_other_workspaces_and_makes_nothing_for_a_wrong_token(file_team, tmp_path):
    token = file_team.record.team.add("bob", roles=["reviewer"]).token
    with Workspace(tmp_path / "own.memdb", user="bob") as own:
        with pytest.raises(TokenError):
            own.team.join(file_team.url, token[:-4] + "0000")
        assert not own.path.exists()
        own.entities.add("Mine", type="note")
        with pytest.raises(RefusedError, match="history of its own"):
            own.team.join(file_team.url, token)
        assert own.team.membership() is None
        assert own.entities.add("Also mine", type="note").changed
    with pytest.raises(InputError, match="belongs to a team's server"):
        file_team.record.team.join(file_team.url, token)
    with Workspace(tmp_path / "new.memdb") as new, pytest.raises(InputError, match="unencrypted"):
        new.team.join("http://memory.invalid", token)


@pytest.mark.as_shipped
@pytest.mark.parametrize(
    "tampering",
    [
        "UPDATE contents SET text = 'Works on Fridays' WHERE text = 'Rests on Sundays'",
        "UPDATE contents SET salt = NULL, id = '', text = '[withheld]' WHERE text = 'Rests on Sundays'",
        "UPDATE versions SET approval = 'quarantined' WHERE seq = 2",
        "DELETE FROM versions WHERE seq = 2",
        "UPDATE events SET actor = 'user:eve' WHERE seq = 2",
        "UPDATE events SET hash = md5(hash) || md5(hash) WHERE seq = 1",
    ],
)
def test_a_server_that_alters_the_history_is_caught(file_team, tampering):
    bob = file_team.join("bob", "reviewer")
    head = bob.status().head
    file_team.record.entities.update("Dredger", observations=["Rests on Sundays"])
    file_team.stop()
    file_team.record.close()
    with duckdb.connect(file_team.record.path) as connection:
        connection.execute(tampering)
    file_team.start()
    with pytest.raises(AlteredHistoryError):
        bob.team.catch_up()
    with pytest.raises(AlteredHistoryError):
        file_team.join("cy", "auditor")
    assert bob.audit.verify().ok
    assert bob.status().head == head


def test_after_a_restored_backup_a_copy_refuses_until_it_is_replaced(file_team, tmp_path):
    bob = file_team.join("bob", "reviewer")
    file_team.record.snapshots.backup(tmp_path / "backup.memdb")
    bob.review.approve(ClaimFilter())
    bob.entities.add("Weir", type="place")
    file_team.stop()
    file_team.record.snapshots.restore_backup(tmp_path / "backup.memdb")
    file_team.start()
    with pytest.raises(AlteredHistoryError, match="--replace"):
        bob.team.catch_up()
    assert bob.team.join(file_team.url, file_team.tokens["bob"], replace=True).head.seq == 2
    assert [*bob.path.parent.glob("*.kept/*/copy.memdb")]


def test_an_erasure_reaches_every_copy_and_its_indexes(team):
    secret = "The gate code is 7391-KESTREL-55"
    dee, bob = team.join("dee", "admin"), team.join("bob", "reviewer")
    planner = team.agent("planner")
    remember(planner, "Gate", secret)
    for copy in (dee, bob):
        copy.team.catch_up()
        assert copy.search.text("kestrel").results
    with pytest.raises(RefusedError, match="admin"):
        bob.audit.erase(waiting(bob)[secret].id)

    report = dee.audit.erase(waiting(dee)[secret].id)
    assert report.seq == dee.status().head.seq
    bob.review.approve([waiting(bob)["Works on Tuesdays"]])
    team.record.team.catch_up()
    assert "KESTREL" not in str(planner("read_graph"))
    for copy in (dee, bob, team.join("cy", "auditor")):
        assert copy.audit.verify().ok
    team.close()
    team.record.close()
    assert not files_holding(team.record.path.parent, "kestrel")


@pytest.mark.parametrize("learns_by", ["catching up", "syncing"])
def test_a_copy_that_missed_two_erasures_clears_what_it_knows_of_linked_files(
    file_team, tmp_path, caplog, learns_by
):
    record, mia = file_team.record, file_team.join("mia", "maintainer")
    (tmp_path / "notes").mkdir()
    notes = tmp_path / "notes" / "MEMORY.md"
    notes.write_text("# Gate\n\n- The code is 7391-KESTREL-55\n- Ask for osprey at the gate\n- Shut it\n")
    mia.links.add(notes)
    record.audit.erase(waiting(record)["The code is 7391-KESTREL-55"].id)
    record.audit.erase(waiting(record)["Works on Tuesdays"].id, texts=["osprey"])
    if learns_by == "syncing":
        notes.write_text(notes.read_text() + "- Oil it\n")
    else:
        mia.team.catch_up()
    assert mia.links.sync().problems == []
    assert "not brought up to date" not in caplog.text
    assert ("Oil it" in waiting(mia)) == (learns_by == "syncing")
    assert "- Ask for [erased] at the gate\n- Shut it\n" in notes.read_text()
    assert mia.audit.verify().ok
    mia.close()
    assert files_holding(mia.path.parent, "kestrel") + files_holding(mia.path.parent, "osprey") == []


def test_a_copy_that_is_stopped_in_a_rewrite_stays_whole_and_does_it_again(file_team, monkeypatch):
    record, bob = file_team.record, file_team.join("bob", "reviewer")
    head = bob.status().head
    record.audit.erase(waiting(record)["Works on Tuesdays"].id)

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(database, "move_into_place", stop)
        bob.team.catch_up()
    assert bob.audit.verify().head == head
    bob.team.catch_up()
    bob.close()
    assert not files_holding(bob.path.parent, "Tuesdays")


def test_a_member_who_has_nothing_left_to_write_gives_up_the_turn(file_team, monkeypatch):
    monkeypatch.setattr(follower, "_SHORTEST_TURN", 100)
    bob, cy = file_team.join("bob", "reviewer"), file_team.join("cy", "reviewer")
    cy.entities.add("Weir", type="place")
    with pytest.raises(RefusedError, match="Weir"):
        bob.entities.add("Weir", type="place")
    with closing(open_roster(file_team.record._store)) as roster:
        assert roster.whose_turn() is None
        with bob._store.together(at_head=True):
            assert roster.whose_turn() == "user:bob"
        assert roster.whose_turn() is None


def test_a_busy_server_does_not_make_a_saved_edit_seem_lost(file_team, monkeypatch):
    bob, send = file_team.join("bob", "reviewer"), client.TeamClient._send_edit
    faults = [BusyError("Nothing was saved."), client.UnconfirmedError("The connection was lost.")]

    def fail_twice(self, message, keep):
        if faults:
            message.seek(0)
            self._exchange("edits", message.read())
            raise faults.pop()
        return send(self, message, keep)

    monkeypatch.setattr(client.TeamClient, "_send_edit", fail_twice)
    assert bob.entities.add("Weir", type="place").seq == file_team.record.status().head.seq == 2


def test_an_auditor_needs_no_turn_and_cannot_hold_up_the_team(file_team, tmp_path):
    cy = file_team.join("cy", "auditor")
    with cy._store.together(at_head=True), closing(open_roster(file_team.record._store)) as roster:
        assert roster.whose_turn() is None
    file_team.record.entities.add("Weir", type="place")
    cy.audit.case_file(tmp_path / "case", claim="Dredger", include_unreviewed=True)
    assert cy.status().head.seq == 3


def test_a_large_history_travels_compressed_and_in_pieces(file_team, monkeypatch):
    monkeypatch.setattr(wire, "_MANY_ROWS", 3)
    monkeypatch.setattr(wire, "_KEPT_IN_MEMORY", 500)
    monkeypatch.setattr(pages, "_LARGE_EVENT", 2)
    monkeypatch.setattr(pages, "_ROWS_IN_A_PIECE", 2)
    monkeypatch.setattr(routes, "_PIECE", 100)
    bob = file_team.join("bob", "reviewer")
    bob.entities.add("Weir", type="place")
    assert bob.review.approve(ClaimFilter()).changed > 3
    bob.entities.add("Lock", type="place")
    cy = file_team.join("cy", "auditor")
    assert cy.status().head == bob.status().head == file_team.record.status().head
    assert cy.audit.verify().ok


def test_a_large_edit_goes_through_files_that_leave_nothing(file_team, monkeypatch):
    mapped, mmap = [], wire.mmap.mmap
    monkeypatch.setattr(wire.mmap, "mmap", lambda *given, **how: mapped.append(given) or mmap(*given, **how))
    bob, summary = file_team.join("bob", "reviewer"), "water " * 400_000 + "weed"
    before = [sorted(each._store.work_folder.iterdir()) for each in (bob, file_team.record)]
    bob.entities.add("Weir", type="place", summary=summary)
    assert len(mapped) == 1
    assert file_team.record.entities.get("Weir").entity.summary == summary
    assert [sorted(each._store.work_folder.iterdir()) for each in (bob, file_team.record)] == before


def test_an_edit_far_over_the_limit_is_refused_by_name(imported, serve):
    bob = serve(imported, edit_bytes=50_000).join("bob", "reviewer")
    with pytest.raises(InputError, match="limit of 50,000 bytes"):
        bob.entities.add("Weir", type="place", summary="water " * 2_000_000)


def test_the_limit_on_an_edit_counts_its_full_size(imported, serve, monkeypatch):
    monkeypatch.setattr(wire, "_MANY_ROWS", 1)
    bob = serve(imported, edit_bytes=50_000).join("bob", "reviewer")
    with pytest.raises(InputError, match="limit of 50,000 bytes"):
        bob.entities.add("Weir", type="place", summary="water " * 10_000)
