"""Unusual turns that could lose text, bring it back, leave it behind or queue it twice."""

import shutil
from contextlib import closing

import pytest

from memstudio import ClaimFilter
from memstudio.core.features.agents.api import AgentMemory
from memstudio.core.features.links import sync
from memstudio.core.features.links.write_back import WriteBack
from memstudio.core.formats.file_swap import FileSwap
from tests.core.features.links.chance import mishap_at
from tests.core.features.links.linked import BUILD, change, claim, contents, counts, read, waiting, write
from tests.samples import every_claim

pytestmark = pytest.mark.slow

NOTHING = (0, 0, 0, 0)
DOCS = "# Docs\n\n- Docs use Sphinx\n- Pages are in English\n- Figures are vectors\n"


def holders(workspace, word):
    workspace.close()
    return [name for name, data in contents(workspace.path.parent).items() if word.encode() in data]


@pytest.mark.parametrize("approve", [False, True])
def test_twin_lines_that_are_reworded_differently_both_stay(workspace, folder, approve):
    path = write(folder / "a.md", "## Web\n- Tests run on port 80\n## Api\n- Tests run on port 80\n")
    workspace.links.add(folder, approve=approve)
    write(path, text := "## Web\n- Tests run on port 81\n## Api\n- Tests run on port 82\n")
    workspace.links.sync()
    workspace.review.approve(ClaimFilter())
    assert (read(path), waiting(workspace)) == (text, [])


def test_twin_lines_that_are_reworded_alike_are_one_proposal(workspace, folder):
    path = write(folder / "a.md", text := "- Tests run on port 80\n- Other\n- Tests run on port 80\n")
    workspace.links.add(folder, approve=True)
    change(path, "80", "81")
    assert counts(workspace.links.sync()) == (0, 1, 0, 0)
    workspace.review.quarantine(ClaimFilter())
    assert read(path) == text


@pytest.mark.parametrize("in_two_steps", [False, True])
def test_a_file_that_the_agent_folds_into_another_stays_gone(workspace, folder, in_two_steps):
    old, docs = write(folder / "old.md", "# Old\n\n- Tags are signed\n"), write(folder / "docs.md", DOCS)
    workspace.links.add(folder, approve=True)
    write(docs, DOCS + "- Tags are signed\n")
    if in_two_steps:
        write(old, "# Old\n")
        workspace.links.sync()
    old.unlink()
    workspace.links.sync()
    workspace.review.approve(ClaimFilter())
    assert contents(folder) == {"docs.md": (DOCS + "- Tags are signed\n").encode()}


def test_merged_files_stay_apart_when_the_agent_moves_a_line_and_deletes_one(workspace, folder):
    old, docs = write(folder / "old.md", "# Old\n\n- Tags are signed\n"), write(folder / "docs.md", DOCS)
    workspace.links.add(folder, approve=True)
    workspace.merges.apply("Docs", "Old")
    write(docs, DOCS + "- Tags are signed\n")
    workspace.links.sync()
    old.unlink()
    workspace.links.sync()
    workspace.review.approve(ClaimFilter())
    assert contents(folder) == {"docs.md": (DOCS + "- Tags are signed\n").encode()}


def test_a_file_that_is_written_anew_without_its_title_is_no_longer_to_be_deleted(workspace, folder):
    path = write(folder / "docs.md", DOCS)
    workspace.links.add(folder, approve=True)
    path.unlink()
    workspace.links.sync()
    write(path, "- Something else entirely\n")
    assert counts(workspace.links.sync()) == (1, 0, 3, 0)
    workspace.review.approve(ClaimFilter())
    assert read(path) == "- Something else entirely\n"


def test_a_deleted_heading_does_not_return_with_an_old_proposal(workspace, folder):
    path = write(folder / "a.md", "# A\n- Port 80 is open\n## Old\n- Port 80 is open\n")
    workspace.links.add(folder, approve=True)
    change(path, "80", "81")
    workspace.links.sync()
    workspace.review.approve(ClaimFilter())
    write(path, "# A\n- Port 81 is open\n")
    assert (counts(workspace.links.sync()), read(path)) == (NOTHING, "# A\n- Port 81 is open\n")


def test_a_name_that_a_person_gave_to_a_file_without_a_title_is_kept(workspace, folder):
    path = write(folder / "a.md", "- First\n")
    workspace.links.add(folder, approve=True)
    workspace.claims.update("a.md", name="Notes")
    write(path, "- First\n- Second\n")
    workspace.links.sync()
    assert waiting(workspace) == ["Second"]


@pytest.mark.parametrize("approve", [False, True])
def test_front_matter_that_changed_since_an_import_is_taken_in(workspace, folder, approve):
    path = write(folder / "build.md", BUILD)
    workspace.import_files(folder, approve=approve)
    workspace.claims.update("Build", name="Releases")
    change(path, "How releases are made", "Signing and shipping")
    workspace.links.add(folder)
    assert read(path).startswith("---\nname: Releases\ndescription: Signing and shipping\n")


@pytest.mark.parametrize("news", [("How releases are made", "Signing"), ("## Releases", "## Ask Ops first")])
def test_a_topic_is_not_removed_with_words_that_nobody_has_seen(workspace, folder, news):
    path = write(folder / "build.md", BUILD)
    workspace.links.add(folder, approve=True)
    change(path, *news)
    workspace.review.quarantine("Build")
    assert news[1] in read(path) and "GoReleaser" not in read(path)
    assert waiting(workspace) == ["Build"]


def test_a_proposed_name_outlasts_other_changes_to_the_front_matter(workspace, folder):
    path = write(folder / "build.md", BUILD)
    workspace.links.add(folder, approve=True)
    change(path, "name: Build", "name: Shipping")
    workspace.links.sync()
    change(path, "description: How releases are made\n", "")
    assert counts(workspace.links.sync()) == NOTHING
    assert "name: Shipping" in read(path)


def test_hold_leaves_an_empty_file_alone(workspace, folder):
    workspace.links.add(folder, mode="hold")
    path = write(folder / "new.md", "")
    workspace.links.sync()
    write(path, read(path) + "- Unreviewed\n")
    workspace.links.sync()
    assert read(path) == ""
    workspace.review.approve(ClaimFilter())
    assert read(path) == "- Unreviewed\n"


def test_a_file_that_is_empty_for_a_moment_leaves_nothing_in_the_queue(workspace, folder):
    path = write(folder / "build.md", BUILD)
    workspace.links.add(folder, approve=True)
    for text in ("", BUILD):
        write(path, text)
        workspace.links.sync()
        assert read(path) == text
    assert waiting(workspace) == []


def test_a_file_passes_from_one_link_to_another_that_overlaps_it(workspace, folder):
    path = write(folder / "inner" / "build.md", BUILD)
    workspace.links.add(path.parent, approve=True)
    workspace.review.quarantine(claim(workspace, "| Go"))
    assert workspace.links.add(folder).added == 0
    workspace.links.remove(path.parent)
    assert counts(workspace.links.sync()) == NOTHING
    assert workspace.links.add(path.parent).added == 0
    workspace.undo()
    assert (counts(workspace.links.sync()), read(path), waiting(workspace)) == (NOTHING, BUILD, [])


@pytest.mark.posix("symbolic links")
def test_a_folder_that_becomes_a_symbolic_link_waits_until_its_target_is_linked(workspace, folder, tmp_path):
    write(folder / "build.md", BUILD)
    workspace.links.add(folder, approve=True)
    folder.symlink_to(moved := folder.rename(tmp_path / "elsewhere"))
    workspace.review.quarantine(claim(workspace, "| Go"))
    report = workspace.links.sync()
    assert (counts(report), report.pending, read(moved / "build.md")) == (NOTHING, 1, BUILD)
    assert "symbolic link" in report.problems[0].message
    assert workspace.links.add(moved).added == 0
    assert ("| Go" in read(moved / "build.md"), workspace.links.pending()) == (False, [])


@pytest.mark.posix("symbolic links")
def test_an_inner_folder_that_moves_and_leaves_a_symbolic_link_is_not_queued_again(workspace, folder):
    inner = write(folder / "inner" / "build.md", BUILD).parent
    workspace.links.add(folder, approve=True)
    inner.symlink_to(inner.rename(folder / "moved"))
    assert counts(workspace.links.sync()) == NOTHING


def test_an_erased_topic_leaves_nothing_behind(workspace, folder):
    write(folder / "MEMORY.md", "# Memory\n\n- [Walrus](topic.md) — a walrus\n- Use tabs\n")
    write(
        folder / "topic.md", "# Walrus file\n\n## The walrus diet\n\n- A walrus eats clams\n\n## No walrus\n"
    )
    workspace.links.add(folder)
    workspace.audit.erase(claim(workspace, "Walrus file").id)
    assert contents(folder) == {"MEMORY.md": b"# Memory\n\n- Use tabs\n"}
    assert holders(workspace, "alrus") == []


def test_an_erased_entity_leaves_a_memory_file(workspace, memory_file):
    workspace.links.add(memory_file)
    workspace.review.quarantine(claim(workspace, "Reports every"))
    workspace.audit.erase(claim(workspace, "Tide Gauge", "entity").id)
    assert counts(workspace.links.sync()) == NOTHING
    assert holders(workspace, "Tide Gauge") == holders(workspace, "six minutes") == []


@pytest.mark.parametrize("mode", ["read-only", "normal"])
def test_erased_text_that_leaves_its_file_only_later_is_not_kept(workspace, folder, mode):
    text = "- Stays\n- The vault opens with\n  tangerine-4471\n- Again: The vault opens with tangerine-4471\n"
    path = write(folder / "a.md", text)
    workspace.links.add(folder, mode=mode, approve=True)
    path.chmod(0o444)
    erasure = workspace.audit.erase(claim(workspace, "The vault").id)
    assert len(erasure.holders) == 1
    assert len(workspace.links.pending()) == (mode == "normal")
    path.chmod(0o644)
    if mode == "read-only":
        write(path, "- Stays\n")
    workspace.links.sync()
    assert holders(workspace, "tangerine") == []


def test_restoring_a_snapshot_takes_back_decisions_and_removes_no_text(workspace, folder):
    workspace.entities.add("Unrelated", "note")
    before_linking = workspace.snapshots.create().path
    path = write(folder / "build.md", BUILD)
    workspace.links.add(folder, approve=True)
    linked = workspace.snapshots.create().path
    write(path, text := BUILD + "\nTags are signed.\n")
    workspace.review.quarantine(claim(workspace, "| Go"))
    workspace.snapshots.restore(linked)
    workspace.links.sync()
    assert (read(path), waiting(workspace)) == (text, ["Tags are signed."])
    workspace.snapshots.restore(before_linking)
    workspace.links.sync()
    assert read(path) == text
    workspace.review.quarantine(claim(workspace, "| Go"))
    assert "| Go" not in read(path)


def test_a_server_agent_of_the_same_name_cannot_take_text_out_of_a_file(workspace, folder):
    path = write(folder / "docs.md", DOCS)
    workspace.links.add(folder)
    with closing(AgentMemory(workspace.path)) as agent:
        agent.delete_observations([("Docs", ["Docs use Sphinx"])])
        workspace.links.sync()
        assert read(path) == DOCS
        agent.delete_entities(["Docs"])
    workspace.links.sync()
    assert (read(path), len(waiting(workspace))) == (DOCS, 4)


def test_a_line_can_go_while_a_server_agent_has_built_on_its_claim(workspace, folder):
    path = write(folder / "docs.md", DOCS)
    workspace.links.add(folder)
    workspace.review.approve(claim(workspace, "Figures"))
    with (
        closing(AgentMemory(workspace.path)) as agent,
        closing(AgentMemory(workspace.path, "other")) as other,
    ):
        agent.add_observations([("Docs", ["From the server"])])
        other.add_observations([("Docs", ["Docs use Sphinx"])])
        other.delete_observations([("Docs", ["Figures are vectors"])])
        agent.recall("Pages in English", 500)
    path.unlink()
    report = workspace.links.sync()
    assert (report.problems, contents(folder)) == ([], {})
    assert "From the server" in waiting(workspace)


def test_a_folded_copy_goes_only_if_its_agent_can_still_read_what_was_kept(workspace, folder, tmp_path):
    line = "Releases are built with GoReleaser"
    ours = write(folder / "a.md", f"# Build\n- {line}\n- {line}.\n")
    theirs = write(tmp_path / "theirs.md", text := f"# Build\n- {line}!\n")
    workspace.links.add([folder, theirs])
    entities = [each.id for each in every_claim(workspace).values() if each.kind == "entity"]
    workspace.merges.apply(*entities)
    for cluster in workspace.duplicates.find().clusters:
        workspace.duplicates.keep(cluster, claim(workspace, f"{line}.").id)
    (kept,) = [each for each in every_claim(workspace).values() if each.kind == "observation"]
    assert (line in read(ours), read(theirs)) == (True, text)
    workspace.review.quarantine(kept)
    assert read(ours) == read(theirs) == "# Build\n"


def test_consolidating_takes_no_fact_out_of_the_files(workspace, folder):
    front = "---\nname: {}\ndescription: Releases are built with GoReleaser on every tag\n---\n"
    for name, fact in (("Release build", "Tags are signed"), ("Release builds", "Notes are written by hand")):
        write(folder / f"{name}.md", f"{front.format(name)}- {fact}\n")
    workspace.links.add(folder, approve=True)
    before = contents(folder)
    assert not workspace.consolidation.apply(workspace.consolidation.plan(passes=3)).changed
    assert (counts(workspace.links.sync()), contents(folder)) == (NOTHING, before)


def test_a_backup_in_the_workspaces_place_does_not_bring_back_what_the_agent_deleted(workspace, folder):
    path = write(folder / "docs.md", DOCS)
    workspace.links.add(folder, approve=True)
    workspace.snapshots.backup(backup := folder.parent / "backup.memdb")
    change(path, "- Docs use Sphinx\n", "")
    workspace.links.sync()
    workspace.close()
    shutil.copy(backup, workspace.path)
    shutil.rmtree(f"{workspace.path}.work")
    with type(workspace)(workspace.path, user="ada") as restored:
        assert counts(restored.links.sync()) == (0, 0, 1, 0)


def test_a_kill_leaves_no_copy_beside_a_file_that_needs_no_writing_afterwards(workspace, folder):
    path = write(folder / "docs.md", DOCS)
    workspace.links.add(folder)
    with mishap_at(FileSwap, "prepare", 0, True, None):
        workspace.review.quarantine(claim(workspace, "Docs use"))
    workspace.undo()
    assert contents(folder) == {path.name: DOCS.encode()}


def test_a_decision_made_during_a_dry_run_is_written(workspace, folder):
    path = write(folder / "build.md", BUILD)
    workspace.links.add(folder)
    with sync.syncing(workspace._store, dry_run=True):
        workspace.review.quarantine(claim(workspace, "| Go"))
    assert "| Go" not in read(path)


def test_a_fault_of_ours_does_not_hide_that_the_decision_is_saved(workspace, folder, monkeypatch):
    write(folder / "build.md", BUILD)
    workspace.links.add(folder)
    monkeypatch.setattr(WriteBack, "plan", lambda *_: 1 / 0)
    assert workspace.review.quarantine(claim(workspace, "| Go")).changed == 1
    assert len(workspace.links.pending()) == 1
