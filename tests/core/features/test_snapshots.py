"""Snapshots are complete, compare by entity and field, and restore as one event."""

import hashlib
import json
import os
import threading

import pytest

from memstudio import ClaimFilter, InputError, NotFoundError, Workspace
from memstudio.core.features.snapshots import schedule
from memstudio.core.model import times
from tests.samples import claim_saying, every_claim, propose_citing, write_memory


def everything(workspace):
    claims = {
        key: claim.model_dump(exclude={"revision": True, "surroundings": True, "target": True})
        for key, claim in every_claim(workspace).items()
    }
    for claim in claims.values():
        del claim["provenance"]["updated_utc"]
    return claims, workspace.compartments.list(), workspace.agents.list(), workspace.settings.all()


@pytest.fixture
def rich(approved, scout, clerk):
    """With a record of every kind, and a citation of something retired."""
    propose_citing(scout, "Needs the gauge", "Pilot App", ("Tide Gauge", "Reports every six minutes"))
    for memory in (scout, clerk):
        memory.add_observations([("Dredger", ["Is yellow\n日本"])])
    scout.delete_observations([("Dredger", ["Works on Tuesdays"])])
    approved.claims.delete(claim_saying(approved, "Reports every six minutes"))
    approved.review.quarantine(claim_saying(approved, "Mounted on the north pier"), reason="South pier")
    approved.compartments.create("Sensors", permeability="closed", entities=["Tide Gauge"])
    approved.agents.set("scout", ["Sensors"])
    approved.flow.set_permeability("Dredger", "osmotic_inward")
    approved.settings.set("export.set_id", "harbour")
    return approved


@pytest.mark.slow
def test_restoring_is_one_undoable_event_that_reports_what_it_exposes(rich):
    rich.compartments.set("Sensors", permeability="open")
    then, snapshot = everything(rich), rich.snapshots.create("before")
    assert json.loads(snapshot.path.read_bytes())["head"]["hash"] == snapshot.head.hash
    assert rich.snapshots.restore("before").seq is None

    rich.entities.update("Pilot App", name="Pilot", summary="Renamed")
    rich.entities.delete("Dredger")
    rich.entities.add("Buoy", "Tool", observations=["Floats"])
    rich.compartments.delete("Sensors", force=True)
    rich.compartments.create("Vault", permeability="closed", entities=["Pilot"])
    rich.settings.set("export.set_id", None)
    later, head = everything(rich), rich.status().head
    assert rich.snapshots.restore("latest", dry_run=True).impact.widens and rich.status().head == head

    assert rich.snapshots.restore(snapshot.name).seq == head.seq + 1
    assert everything(rich) == then and rich.snapshots.diff("before").total == 0
    rich.undo()
    assert everything(rich) == later and rich.audit.verify().ok


@pytest.mark.slow
def test_a_snapshot_and_a_backup_each_rebuild_the_workspace_elsewhere(rich, memory_file, tmp_path):
    snapshot = rich.snapshots.create(out=tmp_path / "a snapshot é.json")
    head = rich.snapshots.backup(tmp_path / "copy.memdb")
    with (
        Workspace(tmp_path / "new.memdb", user="ada") as new,
        Workspace(tmp_path / "copy.memdb", user="ada") as copy,
    ):
        new.snapshots.restore(snapshot.path)
        assert everything(new) == everything(copy) == everything(rich)
        assert new.import_files(memory_file).already_decided == 1
        assert copy.audit.verify(head=head.hash).ok and copy.status().head == head
    if os.name == "posix":
        assert {path.stat().st_mode & 0o077 for path in (snapshot.path, tmp_path / "copy.memdb")} == {0}
    with pytest.raises(InputError, match="taken"):
        rich.snapshots.backup(tmp_path / "copy.memdb")
    assert "export.set_id" in rich.undo().description


@pytest.mark.slow
def test_a_diff_goes_by_entity_and_field_between_snapshots_datasets_and_now(approved, tmp_path):
    approved.snapshots.create("one")
    approved.export.kglite(tmp_path / "one")
    approved.export.write(tmp_path / "tables", format="csv")
    assert (
        approved.snapshots.diff(tmp_path / "one").total
        == approved.snapshots.diff(tmp_path / "tables").total
        == 0
    )
    approved.entities.update("Dredger", name="Digger", tier="T2", trust=0.1, observations=["Is yellow"])
    approved.relations.delete("Pilot App", "reads from", "Tide Gauge")
    approved.compartments.create("Fleet", permeability="open", entities=["Digger"])
    approved.snapshots.create("two")
    approved.export.kglite(tmp_path / "two")

    def told(difference):
        return [
            (
                r.entity_name,
                r.change,
                r.text,
                [(f.field, f.before, f.after) for f in r.fields] if r.change == "changed" else None,
            )
            for r in difference.records
        ]

    claims = [
        ("Digger", "changed", "Digger", [("name", "Dredger", "Digger"), ("tier", "T0", "T2")]),
        ("Digger", "added", "Is yellow", None),
        ("Pilot App", "removed", "Pilot App → reads from → Tide Gauge", None),
    ]
    assert told(approved.snapshots.diff(tmp_path / "one", tmp_path / "two")) == claims
    walls = [("", "added", "Fleet", None), ("Digger", "added", "Digger is in Fleet", None)]
    assert told(approved.snapshots.diff("one", "two")) == [walls[0], *claims[:2], walls[1], claims[2]]
    cut = approved.snapshots.diff("one", limit=1)
    assert (cut.added, cut.removed, cut.changed, len(cut.records)) == (3, 1, 1, 1)
    files = [write_memory(tmp_path / f"{n}.jsonl", {"A": ["same", n]}) for n in "xy"]
    assert told(approved.snapshots.diff(*files)) == [("A", "added", "y", None), ("A", "removed", "x", None)]


def test_a_snapshot_shows_one_event_while_an_agent_writes(approved, scout):
    def write_between_slices(stage, done, total):
        scout.add_observations([("Dredger", [f"{stage} {done}"])])

    before = approved.status()
    snapshot = approved.snapshots.create(progress=write_between_slices)
    assert (snapshot.head, snapshot.observations) == (before.head, before.observations)
    assert approved.snapshots.diff("latest").added == approved.status().observations - before.observations > 0


def test_a_damaged_snapshot_is_refused_and_changes_nothing(approved, tmp_path):
    data, path = approved.snapshots.create().path.read_bytes(), tmp_path / "bad.json"
    approved.review.reopen(ClaimFilter(state="approved"))

    def resealed(old, new):
        body = data[: data.rindex(b"]")].replace(old, new)
        return body + b'],"sha256":"%s"}\n' % hashlib.sha256(body).hexdigest().encode()

    for damaged, cause in (
        (data[:-200], "cut short"),
        (data.replace(b"Dredger", b"Dodger"), "edited"),
        (data.replace(b'snapshot":1', b'snapshot":2'), "newer"),
        (b"{}", "not a memstudio snapshot"),
        (resealed(b'"subject":1', b'"subject":99'), "subject is missing"),
        (resealed(b'"body":"{}"', b'"body":"[]"'), "no JSON object"),
        (resealed(b'"line":', b'"lion":'), "damaged"),
    ):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=cause):
            approved.snapshots.restore(path)
    with pytest.raises(NotFoundError):
        approved.snapshots.restore("nothing")
    assert approved.status().approved == 0
    path.write_bytes(data.replace(b"\n", b"\r\n"))
    approved.settings.set("snapshots.every", "day")
    assert approved.snapshots.restore(path, dry_run=True).impact.released == 10
    assert approved.snapshots.restore(path).changed == approved.status().approved > 0


def test_the_schedule_saves_what_changed_and_prunes_only_its_own(approved, monkeypatch):
    snapshots, real, hours = approved.snapshots, times.now, [0]
    monkeypatch.setattr(times, "now", lambda: real() + hours[0] * times.DAY // 24)
    snapshots.create("mine")
    assert snapshots.create_if_due() is None
    approved.settings.update({"snapshots.every": "hour", "snapshots.keep": 1})
    assert snapshots.create_if_due() is None
    hours[0] = 2
    first = snapshots.create_if_due()
    hours[0] = 4
    assert first and snapshots.create_if_due() is None

    approved.entities.delete("Dredger")
    done, create = threading.Event(), type(snapshots).create_if_due
    monkeypatch.setattr(type(snapshots), "create_if_due", lambda *a, **k: (create(*a, **k), done.set()))
    monkeypatch.setattr(schedule, "FIRST_LOOK", 0)
    with schedule.keeping_schedule(
        lambda progress: approved.snapshots.create_if_due(progress=progress), print
    ):
        assert done.wait(30)
    assert [(s.label, s.scheduled, s.entities) for s in snapshots.list()] == [
        ("", True, 2),
        ("mine", False, 3),
    ]
