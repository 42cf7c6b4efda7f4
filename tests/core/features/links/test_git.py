"""Linked files that git tracks."""

import os
import subprocess

import pytest

from memstudio import ClaimFilter
from tests.core.features.links.linked import claim, contents, counts, read, waiting, write

pytestmark = pytest.mark.git

MAIN = "- Uses Go\n- Deploys on Fridays\n"


@pytest.fixture
def git(folder):
    def run(*arguments, date="2020-03-04T05:06:07Z"):
        who = ["-c", "user.name=Ada", "-c", "user.email=ada@example.org"]
        dates = {"GIT_AUTHOR_DATE": date} if date else {}
        subprocess.run(
            ["git", *who, *arguments], cwd=folder, env=os.environ | dates, capture_output=True, check=True
        )

    run("init", "-b", "old")
    for branch, files in (
        ("old", {"a.md": "- Uses Perl\n", "old.md": "- Ancient\n"}),
        ("main", {"a.md": MAIN, "b.md": "- Recent\n"}),
    ):
        if branch == "main":
            run("checkout", "-b", branch)
            run("rm", "old.md")
        for name, text in files.items():
            write(folder / name, text)
        run("add", ".")
        run("commit", "-m", branch)
    return run


@pytest.fixture
def notes(workspace, folder, git):
    workspace.links.add([folder], approve=True)
    return folder / "a.md"


def test_a_claim_is_as_old_as_its_commit(workspace, notes):
    assert claim(workspace, "Uses Go").provenance.created_utc.isoformat() == "2020-03-04T05:06:07+00:00"


def test_checking_out_another_branch_queues_nothing_and_writes_nothing(workspace, folder, git, notes):
    git("checkout", "old")
    before = contents(folder)
    report = workspace.links.sync()
    workspace.review.quarantine(claim(workspace, "Deploys"))
    assert (counts(report), contents(folder)) == ((0, 0, 0, 0), before)
    assert "2 of its claims came with this git branch" in report.problems[0].message
    git("checkout", "main")
    assert counts(workspace.links.sync()) == (0, 0, 0, 1)
    assert (read(notes), waiting(workspace)) == ("- Uses Go\n", [])


def test_linking_again_takes_the_branch_as_it_is(workspace, folder, git, notes):
    git("checkout", "old")
    workspace.links.sync()
    workspace.links.add(folder)
    assert {"Ancient", "Delete “b.md”", "Delete “Deploys on Fridays”"} <= set(waiting(workspace))


def test_what_an_agent_commits_on_a_branch_of_its_own_is_queued(workspace, git, notes):
    git("checkout", "-b", "feature")
    write(notes, MAIN + "- Tests need Docker\n")
    git("commit", "-am", "Learn", date="2099-01-01T00:00:00Z")
    workspace.links.sync()
    assert waiting(workspace) == ["Tests need Docker"]


def test_nothing_is_read_or_written_in_the_middle_of_a_rebase(workspace, folder, notes):
    (folder / ".git" / "rebase-merge").mkdir()
    write(notes, "<<<<<<< HEAD\n" + MAIN)
    workspace.review.quarantine(ClaimFilter(state="approved", kind="observation"))
    assert (counts(workspace.links.sync()), read(notes)) == ((0, 0, 0, 0), "<<<<<<< HEAD\n" + MAIN)
