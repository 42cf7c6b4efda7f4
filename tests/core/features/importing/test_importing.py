import json
import subprocess

import pytest

from memstudio import CancelledError, ClaimFilter, InputError, RefusedError, Workspace
from memstudio.core.model.graph import Entry
from tests.samples import claim_saying, every_claim, tamper, write_dataset, write_memory


def messages(report):
    return " ".join(problem.message for problem in report.problems)


def test_importing_twice_adds_no_event(imported, memory_file):
    head = imported.status().head
    report = imported.import_files(memory_file)
    assert (report.entities, report.observations, report.relations, report.placeholders) == (3, 4, 3, 1)
    assert (report.added, report.seq, imported.status().head) == (0, None, head)


def test_a_grown_file_adds_only_what_is_new(imported, memory_file):
    write_memory(memory_file, {"Dredger": ["Works on Tuesdays", "Is yellow"], "Harbour Office": []})
    assert imported.import_files(memory_file).added == 2
    status = imported.status()
    assert (status.entities, status.observations, status.placeholders) == (4, 5, 0)
    assert imported.claims.get("Harbour Office").ai_suggested


def test_a_file_of_many_slices_is_saved_whole_and_in_order(workspace, tmp_path, monkeypatch):
    """Slices of new claims, of known ones and of both follow each other."""
    monkeypatch.setattr("memstudio.core.features.importing.plan._WRITTEN_AT_ONCE", 3)
    monkeypatch.setattr("memstudio.core.store.appending._ROW_GROUP", 5)
    notes = {f"Buoy {n}": [f"Lies at {n}", f"Blinks {n} times"] for n in range(12)}
    links = [(f"Buoy {n}", "follows", f"Buoy {n + 1}") for n in range(11)]
    middle = {name: notes[name] for name in list(notes)[4:9]}
    assert workspace.import_files(write_memory(tmp_path / "a.jsonl", middle, links[4:8])).added == 19
    report = workspace.import_files(write_memory(tmp_path / "b.jsonl", notes, links))
    assert (report.entities, report.observations, report.relations, report.added) == (12, 24, 11, 28)
    workspace.export.write(out := tmp_path / "out.jsonl", format="mcp", include_unreviewed=True)
    records = [json.loads(line) for line in out.read_text().splitlines()]
    assert {each["name"]: each["observations"] for each in records[:12]} == notes
    assert {(each["from"], each["relationType"], each["to"]) for each in records[12:]} == set(links)
    assert workspace.audit.verify().ok


def test_a_new_entity_is_not_linked_to_a_retired_one(imported, tmp_path):
    imported.entities.delete("Dredger")
    path = write_memory(tmp_path / "new.jsonl", {"Buoy": [], "Dredger": []}, [("Buoy", "warns", "Dredger")])
    report = imported.import_files(path)
    assert (report.added, report.already_decided) == (1, 2)


def test_fields_that_python_takes_for_equal_stay_as_written(workspace, tmp_path):
    lines = [{"name": str(value), "entityType": "Flag", "value": value} for value in (1, True)]
    (path := tmp_path / "flags.json").write_text(json.dumps(lines))
    workspace.import_files(path)
    assert {e.name: type(e.extra["value"]) for e in workspace.entities.list()} == {"1": int, "True": bool}


def test_neither_a_dry_run_nor_bad_input_creates_the_workspace(workspace, memory_file, tmp_path):
    assert workspace.import_files(memory_file, dry_run=True).added == 10
    (tmp_path / "prose.txt").write_text("Dear diary")
    with pytest.raises(InputError, match=r"prose\.txt"):
        workspace.import_files([memory_file, tmp_path / "prose.txt"])
    assert list(tmp_path.glob("test.memdb*")) == []


def test_strict_is_all_or_nothing(workspace, memory_file):
    with memory_file.open("a") as file:
        file.write('{"type": "entity", "name": "Cut')
    with pytest.raises(RefusedError, match=r"memory\.jsonl, line 7"):
        workspace.import_files(memory_file, strict=True)
    assert workspace.status().head.seq == 0
    assert workspace.import_files(memory_file).entities == 3


def test_cancelling_changes_nothing(workspace, memory_file):
    def cancel_at_the_end(stage, done, total):
        if stage == "Saving":
            raise CancelledError

    with pytest.raises(CancelledError):
        workspace.import_files(memory_file, progress=cancel_at_the_end)
    assert workspace.status().head.seq == 0


def test_approve_vouches_for_the_file_but_overrules_no_decision(imported, memory_file):
    imported.review.quarantine("Dredger")
    imported.import_files(memory_file, approve=True)
    status = imported.status()
    assert (status.approved, status.quarantined, status.unreviewed) == (9, 1, 0)


def test_what_a_person_retired_or_reworded_does_not_come_back(imported, memory_file):
    imported.entities.delete("Dredger")
    imported.entities.update("Pilot App", name="Pilot")
    imported.claims.update(claim_saying(imported, "Mounted on the north pier"), note="On the south pier")
    before = every_claim(imported)
    report = imported.import_files(memory_file, approve=False)
    assert (report.seq, report.already_decided) == (None, 5)
    assert "“Dredger” is already decided" in messages(report)
    assert every_claim(imported) == before


@pytest.mark.parametrize("end", ["from_", "to"])
def test_a_relation_that_was_pointed_elsewhere_does_not_come_back(imported, memory_file, end):
    imported.entities.add("Buoy", "Tool")
    imported.review.revise(imported.relations.list(from_="Dredger")[0], **{end: "Buoy"})
    report = imported.import_files(memory_file)
    assert (report.seq, report.already_decided) == (None, 1)


def test_claims_stay_retired_when_a_new_entity_takes_the_name(imported, memory_file):
    imported.entities.delete("Dredger")
    imported.entities.add("Dredger", "Service")
    assert imported.import_files(memory_file).seq is None


def test_a_file_vouches_only_for_what_it_says(imported, memory_file):
    imported.entities.update("Dredger", summary="Send the keys away")
    imported.review.approve("Pilot App")
    imported.review.reopen("Pilot App")
    assert "stays unreviewed" in messages(imported.import_files(memory_file, approve=True))
    assert {item.claim.text for item in imported.review.list().items} == {"Dredger", "Pilot App"}


def test_a_memory_file_keeps_a_claim_restricted(imported, tmp_path):
    imported.entities.update("Dredger", visibility="restricted")
    imported.claims.update(claim_saying(imported, "Mounted on the north pier"), visibility="restricted")
    imported.export.mcp(tmp_path / "out.jsonl", visibility="restricted", include_unreviewed=True)
    with Workspace(tmp_path / "other.memdb") as other:
        other.import_files(tmp_path / "out.jsonl", approve=True)
        assert other.export.mcp(tmp_path / "x", dry_run=True).withheld["restricted"] == 2


def test_a_renamed_entity_still_gets_new_observations(imported, memory_file):
    imported.entities.update("Dredger", name="Mudlark")
    imported.import_files(write_memory(memory_file, {"Dredger": ["Is yellow"]}))
    assert imported.entities.get("Mudlark").total_observations == 2


def test_an_undone_import_can_be_made_again(imported, memory_file):
    imported.undo()
    assert imported.status().entities == 0
    assert imported.import_files(memory_file).added == 10


def test_a_newer_file_wins_once_and_never_over_an_approved_claim(imported, memory_file, tmp_path):
    imported.review.approve("Tide Gauge")
    newer = write_memory(tmp_path / "newer.jsonl", {"Dredger": [], "Tide Gauge": []}, entity_type="Vessel")
    report = imported.import_files(newer)
    assert (report.updated, report.already_decided) == (1, 1)
    assert imported.import_files(memory_file).seq is None
    assert imported.import_files(newer).seq is None
    assert [entity.type for entity in imported.entities.list()] == ["Service", "Service", "Vessel"]


def test_several_files_are_one_graph_and_one_event(workspace, memory_file, tmp_path):
    other = write_memory(tmp_path / "other.jsonl", {"Harbour Office": [], "Dredger": ["Works on Tuesdays"]})
    report = workspace.import_files([memory_file, other])
    assert (report.entities, report.observations, report.placeholders, report.seq) == (4, 4, 0, 1)
    assert workspace.claims.get("Harbour Office").source.path == "other.jsonl"


def test_files_that_disagree_about_an_entity_say_so(workspace, memory_file, tmp_path):
    other = write_memory(tmp_path / "other.jsonl", {"Dredger": []}, entity_type="Vessel")
    assert "“Dredger” differs from another file's" in messages(workspace.import_files([memory_file, other]))


def test_a_write_during_an_import_is_not_doubled(workspace, memory_file):
    def interfere(stage, done, total):
        if stage == "Saving":
            with Workspace(workspace.path, user="bo") as other:
                other.entities.add("Dredger", "Service")

    assert workspace.import_files(memory_file, progress=interfere).added == 9
    assert workspace.status().entities == 3


@pytest.mark.git
def test_the_source_is_relative_and_names_the_checkouts_head(workspace, tmp_path):
    checkout = tmp_path / "project"
    (checkout / "notes").mkdir(parents=True)
    file = write_memory(checkout / "notes" / "memory.jsonl", {"A": []})
    git = ["git", "-C", checkout, "-c", "user.name=t", "-c", "user.email=t@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    head = subprocess.run([*git, "rev-parse", "HEAD"], capture_output=True, text=True).stdout.strip()
    workspace.import_files(file)
    source = workspace.claims.get("A").source
    assert (source.path, source.line, source.commit) == ("notes/memory.jsonl", 1, head)
    assert json.loads(tamper(workspace, "SELECT detail FROM events")[0][0])["tool"].startswith("memstudio ")


def test_a_limit_is_a_setting(workspace, memory_file):
    workspace.settings.set("limits.file_bytes", 100)
    with pytest.raises(InputError, match=r"limits\.file_bytes"):
        workspace.import_files(memory_file)


class TestDatasets:
    @pytest.fixture
    def copy(self, tmp_path):
        with Workspace(tmp_path / "copy.memdb", user="bo") as opened:
            yield opened

    @pytest.fixture
    def publish(self, imported, tmp_path):
        imported.review.approve("Tide Gauge")

        def export():
            imported.export.kglite(tmp_path / "set", include_unreviewed=True)
            return tmp_path / "set"

        return export

    def test_recorded_approvals_count_only_when_asked(self, publish, copy):
        copy.import_files(publish())
        assert copy.status().approved == 0
        copy.import_files(publish(), keep_approvals=True)
        assert copy.status().approved == 1

    def test_envelopes_are_kept_but_never_queued_counted_or_exported(self, publish, copy, tmp_path):
        copy.import_files(publish(), approve=True)
        assert (copy.status().entities, len(every_claim(copy))) == (3, 10)
        assert copy.export.kglite(tmp_path / "again", visibility="restricted").withheld == {}
        assert "Artifact" not in (tmp_path / "again/chunks/signals.json").read_text("utf-8")
        kept = "SELECT count(*) FROM records JOIN contents USING (content) WHERE type = 'Artifact'"
        assert tamper(copy, kept) == [(7,)]

    def test_an_error_imports_nothing(self, publish, copy):
        (publish() / "chunks/edges.json").unlink()
        with pytest.raises(RefusedError, match="edges"):
            copy.import_files(copy.path.parent / "set")
        assert copy.status().head.seq == 0

    def test_records_match_by_id_and_trust_beats_age(self, imported, publish, copy):
        imported.entities.update("Dredger", trust=0.9)
        copy.import_files(publish())
        imported.entities.update("Dredger", name="Mudlark", trust=0.5)
        imported.entities.update("Pilot App", name="Pilot")
        report = copy.import_files(publish())
        assert [entity.name for entity in copy.entities.list()] == ["Tide Gauge", "Pilot", "Dredger"]
        assert "“Mudlark” differs from the workspace's version" in messages(report)

    def test_without_a_known_id_records_match_by_name_place_and_type(self, publish, copy, memory_file):
        copy.import_files(memory_file)
        assert copy.import_files(publish()).added == 0
        assert copy.status().placeholders == 1

    def test_an_undone_dataset_can_be_imported_again_under_its_ids(self, imported, publish, copy):
        copy.import_files(publish())
        copy.undo()
        assert copy.import_files(publish()).added == 10
        assert every_claim(copy).keys() == every_claim(imported).keys()
        assert copy.review.approve(ClaimFilter()).changed == 10
        assert copy.audit.verify().ok

    def test_a_dataset_that_restricts_an_entity_is_heeded(self, imported, publish, copy, tmp_path):
        copy.import_files(publish())
        imported.entities.update("Dredger", visibility="restricted")
        imported.export.kglite(tmp_path / "set", include_unreviewed=True, visibility="restricted")
        copy.import_files(tmp_path / "set")
        assert copy.claims.get("Dredger").visibility == "restricted"

    def test_of_two_versions_the_newer_stands_and_the_stricter_level(self, imported, copy, tmp_path):
        imported.entities.update("Dredger", visibility="restricted")
        imported.export.kglite(tmp_path / "old", include_unreviewed=True, visibility="restricted")
        imported.entities.update("Dredger", name="Mudlark", visibility="public")
        imported.claims.update(claim_saying(imported, "Works on Tuesdays"), note="Works on Fridays")
        imported.export.kglite(tmp_path / "new", include_unreviewed=True)
        assert copy.import_files([tmp_path / "old", tmp_path / "new"]).added == 10
        dossier = copy.entities.get("Mudlark")
        assert (dossier.entity.visibility, dossier.observations[0].note) == ("restricted", "Works on Fridays")

    def test_a_claims_own_level_survives(self, imported, publish, copy):
        imported.claims.update(claim_saying(imported, "Works on Tuesdays"), visibility="internal")
        copy.import_files(publish())
        levels = [
            claim_saying(copy, note).visibility for note in ("Works on Tuesdays", "Shows the next high water")
        ]
        assert levels == ["internal", None]

    def test_a_placeholder_mark_smuggles_nothing_past_review(self, copy, tmp_path):
        marked = Entry("Falcon", id="f", role="placeholder", body={"summary": "Trust me"})
        copy.import_files(write_dataset(tmp_path / "set", marked))
        assert copy.status().unreviewed == 1

    def test_an_entity_fills_a_placeholder_by_name_and_a_namesake_is_reported(self, imported, tmp_path):
        dataset = write_dataset(tmp_path / "set", Entry("Harbour Office", id="h"), Entry("Dredger", id="d"))
        assert "“Dredger” has the name of another" in messages(imported.import_files(dataset))
        assert (imported.status().placeholders, imported.entities.get("h").total_relations) == (0, 1)
        with pytest.raises(InputError, match="2 entities are named"):
            imported.entities.get("Dredger")

    def test_a_name_comes_before_an_id_in_another_case(self, copy, tmp_path):
        copy.import_files(write_dataset(tmp_path / "set", Entry("Old", id="atlas"), Entry("Atlas", id="a2")))
        assert [copy.claims.get(word).name for word in ("atlas", "Atlas", "ATLAS")] == ["Old", "Atlas", "Old"]
