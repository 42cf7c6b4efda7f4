"""Both directions, for a folder of Markdown."""

import os
import shutil

import pytest

from memstudio import ClaimFilter, InputError, Workspace
from tests.core.features.links.linked import (
    BUILD,
    INDEX,
    change,
    claim,
    contents,
    counts,
    read,
    waiting,
    write,
)
from tests.samples import every_claim


@pytest.fixture
def build(workspace, folder):
    write(folder / "MEMORY.md", INDEX)
    path = write(folder / "build.md", BUILD)
    workspace.links.add(folder)
    return path


@pytest.fixture
def approved(workspace, build):
    workspace.review.approve(ClaimFilter())
    return build


def test_linking_takes_claims_in_and_changes_no_byte(workspace, folder, build):
    assert contents(folder) == {"MEMORY.md": INDEX.encode(), "build.md": BUILD.encode()}
    assert claim(workspace, "[Build]").entity_name == "Build"
    assert claim(workspace, "Use British").entity_name == "Memory"
    nested = claim(workspace, "It lives in docs")
    assert (nested.provenance.author, nested.source.path, nested.source.line) == (
        "agent:default",
        "build.md",
        12,
    )
    place = workspace.links.place(nested.id)
    assert (place.path, place.line, place.lines, place.headings) == (
        build,
        12,
        ("  - It lives in docs",),
        ("Releases",),
    )
    assert counts(workspace.links.sync()) == (0, 0, 0, 0)
    assert workspace.undo().changed == 0
    workspace.close()
    assert str(folder).encode() not in workspace.path.read_bytes()


def test_decisions_change_exactly_their_lines_and_undo_restores_them(workspace, build):
    build.chmod(0o640)
    mode = build.stat().st_mode
    workspace.review.quarantine([claim(workspace, "CI runs"), claim(workspace, "| Go")])
    workspace.review.revise(claim(workspace, "The changelog"), note="The changelog is generated")
    expected = BUILD.replace("- CI runs on macos-13 runners  \n", "").replace("| Go | 1.24 |\n", "")
    assert read(build) == expected.replace("written by hand,\n  and wrapped at eighty columns", "generated")
    assert counts(workspace.links.sync()) == (0, 0, 0, 0)
    workspace.undo()
    workspace.undo()
    assert (read(build), build.stat().st_mode) == (BUILD, mode)


def test_a_topic_goes_with_its_index_line_but_an_index_stays(workspace, folder, build):
    workspace.review.quarantine([claim(workspace, "Build", "entity"), claim(workspace, "Memory", "entity")])
    assert contents(folder) == {"MEMORY.md": b"# Memory\n\n"}
    assert counts(workspace.links.sync()) == (0, 0, 0, 0)
    workspace.undo()
    assert contents(folder) == {"MEMORY.md": INDEX.encode(), "build.md": BUILD.encode()}


def test_a_draft_simply_changes_or_is_withdrawn(workspace, build):
    was = claim(workspace, "CI runs").id
    change(build, "macos-13", "macos-14")
    change(build, "- Releases are built with GoReleaser\n", "")
    write(build, read(build) + "\nTags are signed.\n")
    assert counts(workspace.links.sync(dry_run=True)) == (1, 1, 1, 0)
    assert counts(workspace.links.sync()) == (1, 1, 1, 0)
    assert claim(workspace, "CI runs on macos-14").id == was
    assert not any("GoReleaser" in text for text in waiting(workspace))


@pytest.mark.slow
def test_changes_to_approved_text_are_proposals_and_refusing_them_restores_the_bytes(workspace, approved):
    change(approved, "- CI runs on macos-13 runners  ", "* CI runs on macos-14 runners")
    change(approved, "The default branch is develop.\n\n", "")
    change(approved, "How releases are made", "'All about: releases'")
    edited = read(approved)
    assert counts(workspace.links.sync()) == (0, 2, 1, 0)
    assert claim(workspace, "Change “CI").changes == {
        "note": ("CI runs on macos-13 runners", "CI runs on macos-14 runners")
    }
    workspace.review.quarantine(ClaimFilter())
    assert read(approved) == BUILD
    workspace.undo()
    assert read(approved) == edited
    workspace.review.approve(ClaimFilter())
    assert (read(approved), waiting(workspace)) == (edited, [])


@pytest.mark.slow
def test_an_agent_that_changes_its_mind_takes_its_proposals_back(workspace, approved):
    change(approved, "macos-13", "macos-14")
    change(approved, "| Go | 1.24 |\n", "")
    workspace.links.sync()
    write(approved, BUILD)
    workspace.links.sync()
    assert (waiting(workspace), read(approved)) == ([], BUILD)


@pytest.mark.slow
def test_a_deleted_file_is_one_proposal_and_returns_if_it_is_refused(workspace, approved):
    approved.unlink()
    assert counts(workspace.links.sync()) == (0, 0, 1, 0)
    workspace.review.quarantine(claim(workspace, "Delete “Build”"))
    assert read(approved) == BUILD


def test_a_deleted_draft_file_is_withdrawn_and_leaves_its_index_line(workspace, folder, build):
    build.unlink()
    workspace.links.sync()
    assert waiting(workspace) == [
        "Memory",
        "Use British spelling",
        "[Build](build.md) — how releases are made",
    ]
    assert contents(folder) == {"MEMORY.md": INDEX.encode()}


@pytest.mark.slow
def test_moving_wrapping_renaming_and_line_ends_change_nothing(workspace, folder, approved):
    change(approved, "by hand,\n  and wrapped", "by\n  hand, and wrapped")
    change(approved, "- Releases are built with GoReleaser\n", "")
    change(folder / "MEMORY.md", "- Use British", "- Releases are built with GoReleaser\n- Use British")
    write(approved, read(approved).replace("\n", "\r\n"))
    assert counts(workspace.links.sync()) == (0, 0, 0, 0)
    moved = approved.rename(folder / "releases.md")
    assert counts(workspace.links.sync())[1:] == (0, 0, 0)
    workspace.review.quarantine([claim(workspace, "Releases are"), claim(workspace, "| Go")])
    assert read(folder / "MEMORY.md") == INDEX
    assert read(moved).endswith("|---|---|\r\n")


@pytest.mark.slow
def test_what_was_turned_down_is_taken_out_again_and_a_rewording_is_flagged(workspace, folder, approved):
    workspace.review.quarantine(claim(workspace, "Releases are built"))
    clean = read(approved)
    write(approved, BUILD)
    write(folder / "other.md", "- Releases are built with GoReleaser\n- Nothing else\n")
    report = workspace.links.sync()
    assert (report.returned, report.written, workspace.links.list()[0].returned) == (2, 2, 2)
    assert (read(approved), read(folder / "other.md")) == (clean, "- Nothing else\n")
    change(approved, "- CI", "- Releases are always built with GoReleaser\n- CI")
    workspace.links.sync()
    assert "repeats_quarantined" in claim(workspace, "Releases are always").flags


def test_a_quarantined_topic_does_not_swallow_what_is_written_there_next(workspace, build):
    workspace.review.quarantine(claim(workspace, "Build", "entity"))
    write(build, "# Build\n\n- Releases are built with GoReleaser\n- Docs are built with Sphinx\n")
    workspace.links.sync()
    assert read(build) == "# Build\n\n- Docs are built with Sphinx\n"
    assert "Docs are built with Sphinx" in waiting(workspace)


@pytest.mark.slow
def test_a_file_never_receives_the_text_of_another(workspace, folder, approved):
    workspace.entities.update("Build", observations=["Signed by the release key"])
    workspace.merges.apply("Memory", "Build")
    assert contents(folder) == {"MEMORY.md": INDEX.encode(), "build.md": BUILD.encode()}
    write(approved, BUILD + "\nTags are signed.\n")
    workspace.links.sync()
    assert claim(workspace, "Tags are").entity_name == "Memory"


def test_links_between_files_are_relations(workspace, folder):
    write(folder / "a.md", "# Auth\n\n- depends_on [[Billing]]\n- See [[c]] too\n")
    workspace.links.add(folder)
    write(folder / "b.md", "# Billing\n")
    write(folder / "c.md", "# Cache\n")
    workspace.links.sync()
    relations = [each for each in every_claim(workspace).values() if each.kind == "relation"]
    assert sorted(each.text for each in relations) == [
        "Auth → depends_on → Billing",
        "Auth → links_to → Cache",
    ]
    assert not any(each.flags for each in relations)
    workspace.review.quarantine(relations)
    assert read(folder / "a.md") == "# Auth\n\n- See [[c]] too\n"


def test_read_only_never_writes(workspace, folder):
    path = write(folder / "build.md", BUILD)
    workspace.links.add(folder, mode="read-only")
    workspace.review.quarantine(claim(workspace, "| Go"))
    assert (counts(workspace.links.sync()), read(path), workspace.links.pending()) == (
        (0, 0, 0, 0),
        BUILD,
        [],
    )
    workspace.links.add(folder)
    assert "| Go" not in read(path)


def test_hold_keeps_new_text_out_until_it_is_approved(workspace, folder):
    path = write(folder / "build.md", BUILD)
    workspace.links.add(folder, mode="hold")
    write(path, BUILD + "| Node | 22 |\n")
    write(folder / "auth.md", "# Auth\n\n- Tokens last an hour\n- Cookies are strict\n")
    workspace.links.sync()
    assert contents(folder) == {"build.md": BUILD.encode()}
    workspace.review.approve([claim(workspace, "| Node"), claim(workspace, "Tokens")])
    assert (read(path), read(folder / "auth.md")) == (
        BUILD + "| Node | 22 |\n",
        "# Auth\n\n- Tokens last an hour\n",
    )


def test_a_file_that_cannot_be_written_leaves_the_decision_pending(workspace, build):
    build.chmod(0o444)
    workspace.review.quarantine(claim(workspace, "| Go"))
    (problem,) = workspace.links.pending()
    assert (problem.file, read(build), workspace.links.list()[0].pending) == (str(build), BUILD, 1)
    assert "read-only" in problem.message
    build.chmod(0o644)
    assert (workspace.links.sync().written, workspace.links.pending()) == (1, [])


def test_a_missing_folder_is_no_deletion(workspace, folder, approved):
    away = folder.rename(folder.with_name("unplugged"))
    workspace.review.quarantine(claim(workspace, "| Go"))
    report = workspace.links.sync()
    assert (counts(report), report.pending, folder.exists()) == ((0, 0, 0, 0), 1, False)
    away.rename(folder)
    assert counts(workspace.links.sync()) == (0, 0, 0, 1)


@pytest.mark.posix("symbolic links and pipes")
def test_bad_files_are_named_and_skipped(workspace, folder, approved, tmp_path):
    workspace.settings.set("limits.record_bytes", 2000)
    write(approved, b"\0\1\2\3" * 9)
    write(folder / "large.md", "- word\n" * 1000)
    (folder / "out.md").symlink_to(write(tmp_path / "private.md", "- Not the agent's\n"))
    (folder / "loop.md").symlink_to("loop.md")
    os.mkfifo(folder / "pipe.md")
    write(folder / "good.md", "- Fine\n")
    report = workspace.links.sync()
    named = {os.path.split(problem.file)[1] for problem in report.problems}
    assert (named, counts(report)) == ({"build.md", "large.md", "out.md", "loop.md", "pipe.md"}, (2, 0, 0, 0))
    for path in (folder / "out.md", folder / "absent.md", approved, write(folder / "a.csv", "from,to\n")):
        with pytest.raises(InputError, match="cannot be linked"):
            workspace.links.add(path)


@pytest.mark.posix("symbolic links")
def test_a_symbolic_link_is_counted_once_and_written_through(workspace, folder):
    target = write(folder / "AGENTS.md", "- Run the linter\n- Use tabs\n")
    (folder / "CLAUDE.md").symlink_to("AGENTS.md")
    assert workspace.links.add([folder / "CLAUDE.md", target, folder]).observations == 2
    workspace.review.quarantine(claim(workspace, "Use tabs"))
    assert ((folder / "CLAUDE.md").is_symlink(), read(target)) == (True, "- Run the linter\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_encoding_is_kept(workspace, folder, encoding):
    text = "- Le café est très apprécié à l'école\r\n- La crème brûlée est réservée à l'été"
    path = write(folder / "a.md", text.encode(encoding))
    workspace.links.add(path)
    workspace.review.revise(claim(workspace, "La crème"), note="Le thé est préféré")
    assert path.read_bytes() == (text[: text.index("La crème")] + "Le thé est préféré").encode(encoding)


@pytest.mark.slow
def test_a_correction_cannot_add_claims_or_swallow_its_neighbours(workspace, folder):
    path = write(folder / "a.md", "Prose\n- first\n```\nls\n```\nAfter\n- second\n")
    workspace.links.add(path)
    workspace.review.quarantine(claim(workspace, "first"))
    workspace.review.revise(claim(workspace, "second"), note="one\n\n- two")
    assert (read(path), counts(workspace.links.sync())) == ("Prose\n\nAfter\n- one - two\n", (0, 0, 0, 0))
    workspace.undo()
    workspace.undo()
    assert read(path) == "Prose\n- first\n```\nls\n```\nAfter\n- second\n"


def test_hermes_entries_keep_their_separators_and_its_lock_is_left_in_place(workspace, folder):
    path = write(folder / "MEMORY.md", "Likes tea\n§\nLives in Leeds\n§\nHas a cat")
    lock = write(folder / "MEMORY.md.lock", "")
    workspace.links.add(folder)
    workspace.review.quarantine([claim(workspace, "Likes"), claim(workspace, "Has a")])
    assert (read(path), lock.exists()) == ("Lives in Leeds", True)


@pytest.mark.slow
def test_erased_text_leaves_the_file_and_all_that_is_kept_of_it(workspace, folder, build):
    secret = "The vault opens with tangerine-4471-walrus"
    change(build, "- CI", f"- {secret}\n  - Ask before using it\n- CI")
    workspace.links.sync()
    workspace.review.quarantine(claim(workspace, "Ask before"))
    workspace.audit.erase(claim(workspace, "The vault").id)
    workspace.close()
    assert read(build) == BUILD
    assert [name for name, data in contents(folder.parent).items() if b"tangerine" in data] == []


@pytest.mark.slow
def test_text_survives_a_workspace_that_has_forgotten_it(workspace, folder, build, tmp_path):
    workspace.close()
    shutil.copy(workspace.path, tmp_path / "backup")
    change(build, "macos-13", "macos-14")
    edited = read(build)
    workspace.links.sync()
    workspace.review.quarantine(claim(workspace, "| Go"))
    workspace.close()
    shutil.copy(tmp_path / "backup", workspace.path)
    shutil.rmtree(f"{workspace.path}.work")
    with Workspace(workspace.path, user="ada") as restored:
        restored.links.sync()
        assert read(build) == edited
        assert "CI runs on macos-14 runners" in waiting(restored)


def test_unlinking_stops_both_directions_and_linking_again_goes_on(workspace, folder, approved):
    workspace.links.remove(folder)
    workspace.review.quarantine(claim(workspace, "| Go"))
    assert (workspace.links.list(), read(approved)) == ([], BUILD)
    assert workspace.links.add(folder).added == 0
    assert "| Go" not in read(approved)


def test_two_projects_each_have_their_own_entities(workspace, tmp_path):
    for project in ("shop", "site"):
        workspace.links.add(write(tmp_path / project / "build.md", BUILD), project=project, approve=True)
    assert [link.project for link in workspace.links.list()] == ["shop", "site"]
    assert [(each.members, each.permeability) for each in workspace.compartments.list()] == [
        (1, "osmotic_inward")
    ] * 2
    assert waiting(workspace) == []


@pytest.mark.slow
def test_every_published_sample_is_restored_exactly(workspace, folder, shared_data):
    shutil.copytree(shared_data / "markdown", folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    before = contents(folder)
    workspace.links.add(folder)
    assert (counts(workspace.links.sync()), contents(folder)) == ((0, 0, 0, 0), before)
    claims = list(every_claim(workspace).values())
    # Every claim takes minutes, which only the full run of the checks spends.
    for each in claims[:: 1 if os.environ.get("MEMSTUDIO_THOROUGH") else 25]:
        # An index whose lines all belong to other files' entities has only its heading, which stays.
        is_bare = each.kind == "entity" and not workspace.entities.observations([each.id])
        workspace.review.quarantine(each.id)
        assert workspace.links.pending() == []
        assert each.kind == "relation" or is_bare or contents(folder) != before, each.text
        workspace.undo()
        assert contents(folder) == before, each.text


def test_a_folder_that_has_moved_keeps_its_claims_and_its_project(workspace, folder):
    write(folder / "build.md", BUILD)
    workspace.links.add(folder, project="shop")
    assert workspace.undo().changed == 0
    moved = folder.rename(folder.with_name("moved"))
    workspace.links.remove(folder)
    assert workspace.links.add(moved, project="shop").added == 0
