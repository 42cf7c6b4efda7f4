"""A workspace's claims against their repository: flags, evidence, pins, and the lines that agents cite."""

import shutil
import subprocess
import sys
from hashlib import sha1
from threading import Event, Timer

import pytest

from memstudio import ClaimFilter, Workspace, check, verify_case
from memstudio.core.features.checks import running
from memstudio.core.features.links import disk, watching
from memstudio.core.model.agent_calls import EvidencePack, FileRef
from memstudio.core.model.errors import InputError, RefusedError
from tests.core.features.links.linked import change, claim, read, write

pytestmark = pytest.mark.git

LIMIT = "MAX_RETRIES = 7  # per quay"
FILES = {
    "src/net/retry.py": f"import time\n\n{LIMIT}\n\n\ndef back_off(attempt):\n    time.sleep(attempt)\n",
    "src/client.py": "from net.retry import MAX_RETRIES, back_off\n\nback_off(MAX_RETRIES)\n",
    "src/tides.py": "".join(f"HEIGHT_{n} = {n}\n" for n in range(20)),
    "docs/guide.md": "See `MAX_RETRIES` and `back_off`.\n",
    ".github/workflows/ci.yml": "on:\n  push:\n    branches: [main]\njobs:\n  test:\n    runs-on: macos-14\n",
    "go.mod": "module harbour\n\ngo 1.25.5\n",
    "Makefile": "build: lint\n",
    "web/package.json": '{"scripts": {\n  "build": "vite"\n}}\n',
    "notes/a.md": """# Harbour

- `MAX_RETRIES` is 7
- Waiting is done by `back_off`
- Tables are in `src/tides.py`
- The default branch is develop
- CI runs on macos-13
- Needs Go 1.21
- Built with `make build`
- Prefers short answers
""",
}


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "SETTLING", 0)
    path = tmp_path / "harbour"
    for name, text in FILES.items():
        write(path / name, text)
    git(path, "init", "-b", "main")
    commit(path)
    return path


@pytest.fixture
def linked(workspace, repo):
    workspace.links.add(repo / "notes")
    return workspace


@pytest.fixture
def pinned(linked):
    approve(linked, "`MAX")
    return linked


@pytest.fixture
def agent(workspace, repo, connect):
    return connect(workspace.projects.create("Harbour", repo).agent.removeprefix("agent:"))


def git(repo, *arguments):
    who = ["-c", "user.name=Ada", "-c", "user.email=ada@example.org"]
    subprocess.run(["git", *who, *arguments], cwd=repo, capture_output=True, check=True)


def commit(repo):
    git(repo, "add", "-A")
    git(repo, "commit", "-m", "Work")


def shown(workspace, start):
    return workspace.checks.evidence(claim(workspace, start)).excerpts


def approve(workspace, start):
    found = claim(workspace, start)
    return workspace.review.approve(found, pin=[workspace.checks.evidence(found)])


def flagged(workspace, flag):
    workspace.checks.run()
    items = workspace.review.list(ClaimFilter(state=None, flag=flag)).items
    return {item.claim.text: item.claim.flag_reasons[flag] for item in items}


def beside(workspace):
    files = workspace.path.parent.glob(f"{workspace.path.name}*")
    return b"".join(p.read_bytes() for each in files for p in [each, *each.rglob("*")] if p.is_file())


@pytest.mark.parametrize(
    ("heading", "is_flagged"), [("## Files to delete", False), ("## Example", False), ("## Layout", True)]
)
def test_a_heading_excuses_a_claim_as_it_does_for_check(workspace, repo, heading, is_flagged):
    write(repo / "notes/a.md", f"# Harbour\n\n{heading}\n\n- See `src/tides.py`\n")
    git(repo, "rm", "src/tides.py")
    workspace.links.add(repo / "notes")
    assert bool(flagged(workspace, "stale_reference")) == is_flagged == (not check(repo / "notes").ok)


def test_what_is_gone_ranks_first_before_any_decision_and_after_approving_the_like(linked, repo):
    git(repo, "rm", "src/tides.py", "src/net/retry.py", "src/client.py", "docs/guide.md")
    commit(repo)
    gone = flagged(linked, "stale_reference")
    items = linked.review.list(order="suspicion").items
    assert {item.claim.text for item in items if item.suspicion > 0.5} == set(gone) >= {items[0].claim.text}
    linked.review.approve([claim(linked, "`MAX"), claim(linked, "Waiting")])
    first, second, *_ = linked.review.list(order="suspicion").items
    assert first.claim.text.startswith("Tables") and first.suspicion > 0.5 > 0.1 > second.suspicion
    assert linked.review.reasons(first.claim.id) == ["It is flagged: gone from the code."]


def test_a_moved_path_is_flagged_and_fixed_in_one_event(linked, repo):
    git(repo, "mv", "src/tides.py", "src/net/tides.py")
    commit(repo)
    (reason,) = flagged(linked, "stale_reference").values()
    assert "moved to src/net/tides.py in commit" in reason
    assert linked.checks.correction(claim(linked, "Tables")) == {"note": "Tables are in `src/net/tides.py`"}
    linked.checks.fix(claim(linked, "Tables"))
    assert (claim(linked, "Tables").approval, claim(linked, "Tables").flags) == ("approved", ())
    assert "`src/net/tides.py`" in read(repo / "notes/a.md")
    assert linked.checks.fix(claim(linked, "Tables")).seq is None
    linked.undo()
    assert read(repo / "notes/a.md") == FILES["notes/a.md"]
    assert [*flagged(linked, "stale_reference")] == ["Tables are in `src/tides.py`"]


def test_an_approved_claim_is_flagged_until_the_path_returns(linked, repo):
    linked.review.approve(ClaimFilter())
    head = linked.status().head
    (repo / "src/tides.py").unlink()
    assert len(flagged(linked, "stale_reference")) == 1
    assert claim(linked.view_as("default"), "Tables").flags == ()
    git(repo, "checkout", "src")
    assert flagged(linked, "stale_reference") == {}
    assert linked.status().head == head


def test_only_what_changed_is_checked_again(workspace, agent, monkeypatch):
    asked, find = [], running.StaleReferences.find
    cite(agent, text="One")
    workspace.checks.run()
    monkeypatch.setattr(
        running.StaleReferences, "find", lambda s, texts, files: asked.append(texts) or find(s, texts, files)
    )
    assert not workspace.checks.run().is_different
    cite(agent, text="Two")
    assert (workspace.checks.run().claims, asked) == (2, [["Two"]])


@pytest.mark.parametrize("link", ["web/notes", "web/notes/a.md"])
def test_a_linked_claim_gives_paths_from_around_its_file(workspace, repo, link):
    write(repo / "web/notes/a.md", "- Tables are in `src/tides.py`\n")
    git(repo, "mv", "src", "web/src")
    write(repo / "notes/a.md", "- Heights are in `src/tides.py`\n")
    workspace.links.add(repo / link)
    workspace.links.add(repo / "notes")
    assert workspace.checks.run().stale_references == 1
    assert workspace.checks.findings(claim(workspace, "Heights").id)


def test_erasing_a_claim_leaves_nothing_of_it_among_the_findings(linked, repo):
    (repo / "src/tides.py").unlink()
    linked.checks.run()
    linked.audit.erase(claim(linked, "Tables").id)
    linked.checks.run()
    assert b"src/tides.py" not in beside(linked)


@pytest.mark.parametrize(
    ("start", "place", "lines"),
    [
        ("`MAX", "src/net/retry.py:3", (LIMIT,)),
        ("Waiting", "src/net/retry.py:6", ("def back_off(attempt):",)),
        ("Needs", "go.mod:3", ("go 1.25.5",)),
        ("Built", "Makefile:1", ("build: lint",)),
        ("Tables", "src/tides.py", ()),
        ("The default", ".github/workflows/ci.yml:3", ("    branches: [main]",)),
        ("CI runs", ".github/workflows/ci.yml:6", ("    runs-on: macos-14",)),
    ],
)
def test_the_line_that_decides_a_claim_comes_first(linked, start, place, lines):
    first = shown(linked, start)[0]
    assert (first.place, first.lines) == (place, lines)


def test_a_claim_is_about_the_file_that_its_heading_or_parent_names(linked, repo):
    write(repo / "notes/b.md", "# B\n\n## `retry.py`\n\n- Is patient\n- `client.py`\n  - Is short\n")
    linked.links.sync()
    paths = [shown(linked, start)[0].path for start in ("Is patient", "Is short")]
    assert paths == ["src/net/retry.py", "src/client.py"]


def test_what_no_tracked_file_holds_is_named(linked, repo):
    write(
        repo / "notes/b.md",
        "- `back_off` and `give_up` are in `src/policies/`, says `notes/a.md` (reads/writes)\n",
    )
    linked.links.sync()
    assert linked.checks.evidence(claim(linked, "`back_off` and")).missing == ["give_up", "src/policies/"]


@pytest.mark.posix("symbolic links")
def test_only_tracked_text_inside_the_repository_is_evidence(linked, repo, tmp_path):
    words = "short_answers = 'prefers short answers'\n"
    (repo / "link.py").symlink_to(write(tmp_path / "outside/swapped.py", words))
    write(repo / "lib/swapped.py", "")
    write(repo / "binary.py", words + "\0")
    write(repo / "huge.py", words + "\n" * 600_000)
    write(repo / "CLAUDE.md", words)
    commit(repo)
    write(repo / "untracked.py", words)
    (repo / "lib").rename(tmp_path / "lib")
    (repo / "lib").symlink_to(tmp_path / "outside")
    assert shown(linked, "Prefers") == []
    git(repo, "add", "untracked.py")
    assert [each.path for each in shown(linked, "Prefers")] == ["untracked.py"]


@pytest.mark.slow
def test_changed_lines_bring_the_claim_back_until_it_is_approved_again(pinned, repo):
    assert flagged(pinned, "changed_lines") == {}
    change(repo / "src/net/retry.py", "= 7", "= 3")
    (reason,) = flagged(pinned, "changed_lines").values()
    assert "said “MAX_RETRIES = 7" in reason and "now says “MAX_RETRIES = 3" in reason
    first = shown(pinned, "`MAX")[0]
    assert (first.status, first.then, first.lines) == ("changed", (LIMIT,), (LIMIT.replace("7", "3"),))
    assert approve(pinned, "`MAX").description.startswith("Re-based the evidence of 1 observation")
    assert claim(pinned, "`MAX").flags == ()
    assert approve(pinned, "`MAX").seq is None
    pinned.undo()
    assert len(flagged(pinned, "changed_lines")) == 1


@pytest.mark.slow
def test_only_lines_that_settle_a_claim_are_pinned(linked, repo):
    write(
        repo / "notes/b.md", "- Tests go on macos-14 in CI, says runs-on\n- Push daily\n- Requires Go 1.25\n"
    )
    linked.links.sync()
    places = {}
    for start in ("`MAX", "Built", "Tests go", "Requires", "Push daily", "Needs"):
        assert shown(linked, start)
        approve(linked, start)
        places[start] = [each.place for each in shown(linked, start) if each.pinned_by]
    assert places == {
        "`MAX": ["src/net/retry.py:3"],
        "Built": ["Makefile:1"],
        "Tests go": [".github/workflows/ci.yml:6"],
        "Requires": ["go.mod:3"],
        "Push daily": [],
        "Needs": [],
    }
    write(repo / "src/client.py", "")
    write(repo / "docs/guide.md", "")
    assert flagged(linked, "changed_lines") == {}


def test_a_secret_in_a_changed_line_is_neither_said_nor_saved(pinned, repo):
    secret = "AKIA" + "Q7R2M9XW4T6B3ZKD"
    change(repo / "src/net/retry.py", LIMIT, f"{LIMIT} {secret}")
    (reason,) = flagged(pinned, "changed_lines").values()
    assert "src/net/retry.py:3" in reason and secret not in reason and secret.encode() not in beside(pinned)


def test_a_forged_index_leads_to_no_file_outside(workspace, agent, repo, tmp_path):
    write(tmp_path / "outside.py", "GIVE_UP = 1\n")
    write(repo / ".git/inside.py", "GIVE_UP = 2\n")
    for name in ("aa/outside.py", "bbbb/inside.py"):
        write(repo / name, "")
    git(repo, "-c", "index.version=2", "add", "-A")
    index = (repo / ".git/index").read_bytes()[:-20].replace(b"aa/", b"../").replace(b"bbbb/", b".git/")
    (repo / ".git/index").write_bytes(index + sha1(index).digest())
    cite(agent, text="`GIVE_UP` is set")
    assert shown(workspace, "`GIVE") == [] and workspace.checks.evidence(claim(workspace, "`GIVE")).missing
    with pytest.raises(RefusedError):
        cite(agent, FileRef("../outside.py", 1))


@pytest.mark.parametrize("kind", ["no commit", "worktree", "submodule", "bytes"])
def test_odd_repositories(workspace, repo, tmp_path, kind):
    odd = tmp_path / "odd"
    if kind == "worktree":
        git(repo, "worktree", "add", odd)
    elif kind == "submodule":
        git(tmp_path, "init", "outer")
        git(tmp_path / "outer", "-c", "protocol.file.allow=always", "submodule", "add", repo, "odd")
        odd = tmp_path / "outer/odd"
    elif kind == "bytes":
        if sys.platform != "linux":
            pytest.skip("Only there can a name be any bytes.")
        odd = repo
        write(odd / "src/caf\udce9.py", "MAX_RETRIES = 1\n")
        commit(odd)
    else:
        odd = shutil.copytree(repo, odd, ignore=shutil.ignore_patterns(".git"))
        git(odd, "init")
        git(odd, "add", "-A")
    workspace.links.add(odd / "notes")
    approve(workspace, "`MAX")
    change(odd / "src/net/retry.py", "= 7", "= 3")
    (odd / "src/tides.py").unlink()
    summary = workspace.checks.run()
    assert (summary.changed_lines, summary.stale_references) == (1, kind != "no commit")
    assert not workspace.checks.run().is_different


def test_a_repository_whose_path_is_not_unicode_is_refused(workspace, tmp_path):
    with pytest.raises(InputError, match="not valid Unicode"):
        workspace.projects.create("Cafe", tmp_path / "caf\udce9")
    assert workspace.projects.list() == []


def test_the_reason_shows_where_a_long_line_differs(linked, repo):
    change(repo / "src/net/retry.py", "per quay", "per quay" * 15 + " at dawn")
    commit(repo)
    approve(linked, "`MAX")
    change(repo / "src/net/retry.py", "dawn", "dusk")
    (reason,) = flagged(linked, "changed_lines").values()
    assert "dawn" in reason and "dusk" in reason


def test_lines_that_only_move_change_nothing(pinned, repo):
    change(repo / "src/net/retry.py", LIMIT, f"class Limits:\n    {LIMIT}")
    assert flagged(pinned, "changed_lines") == {}
    change(repo / "src/net/retry.py", LIMIT, "pass")
    write(repo / "src/limits.py", f"{LIMIT}\n")
    commit(repo)
    assert flagged(pinned, "changed_lines") == {}
    assert (shown(pinned, "`MAX")[0].place, shown(pinned, "`MAX")[0].status) == ("src/limits.py:1", "pinned")


def test_a_copy_that_was_there_all_along_is_no_move(linked, repo):
    write(repo / "tests/copy.py", f"{LIMIT}\n")
    commit(repo)
    approve(linked, "`MAX")
    change(repo / "src/net/retry.py", LIMIT, "")
    assert "is gone from src/net/retry.py" in flagged(linked, "changed_lines")["`MAX_RETRIES` is 7"]


def test_lines_that_were_committed_after_the_approval_can_be_told(linked, repo):
    change(repo / "src/net/retry.py", "= 7", "= 8")
    approve(linked, "`MAX")
    commit(repo)
    change(repo / "src/net/retry.py", "= 8", "= 9")
    assert shown(linked, "`MAX")[0].then == (LIMIT.replace("7", "8"),)


def test_undoing_the_approval_takes_the_pins_back(pinned):
    pinned.undo()
    assert claim(pinned, "`MAX").approval == "unreviewed"
    assert {each.status for each in shown(pinned, "`MAX")} == {"found"}


def test_another_claims_evidence_is_refused(linked):
    with pytest.raises(InputError, match="not being approved"):
        linked.review.approve(claim(linked, "CI"), pin=[linked.checks.evidence(claim(linked, "`MAX"))])


def test_the_lines_shown_for_an_edit_are_pinned_to_its_target(pinned, repo):
    change(repo / "src/net/retry.py", "= 7", "= 3")
    change(repo / "notes/a.md", "is 7", "is 3")
    pinned.links.sync()
    approve(pinned, "Change")
    assert flagged(pinned, "changed_lines") == {}
    assert shown(pinned, "`MAX")[0].pinned_by == pinned.user


@pytest.mark.slow
def test_pins_are_in_the_history_without_code_or_absolute_paths(pinned, repo, tmp_path):
    found = claim(pinned, "`MAX")
    assert any("pinned src/net/retry.py:3" in step.title for step in pinned.audit.trace(found.id).steps)
    pinned.audit.case_file(tmp_path / "case.html", claim=found.id, include_unreviewed=True)
    assert verify_case(tmp_path / "case.html").ok
    case = (tmp_path / "case.html").read_bytes()
    assert b"src/net/retry.py" in case and b"per quay" not in case
    pinned.export.mcp(tmp_path / "out.jsonl")
    assert "retry.py" not in read(tmp_path / "out.jsonl")
    snapshot = pinned.snapshots.create("pinned")
    pinned.rebuild()
    assert pinned.audit.verify().ok
    with Workspace(tmp_path / "other.memdb") as other:
        other.snapshots.restore(snapshot.path)
        other.links.add(repo / "notes", mode="read-only")
        assert shown(other, "`MAX")[0].status == "pinned"
    pinned.close()
    assert b"per quay" not in beside(pinned) and bytes(repo) not in pinned.path.read_bytes()
    pinned.audit.erase(found.id, delete_backups=True)
    assert b"net/retry.py" not in beside(pinned)
    assert pinned.audit.verify().ok


def test_without_git_there_is_a_note(workspace, tmp_path, connect):
    (tmp_path / "plain").mkdir()
    agent = connect(workspace.projects.create("Plain", tmp_path / "plain").agent.removeprefix("agent:"))
    made = agent.propose(EvidencePack(), claim="Built by `src/make.py`").result["id"]
    assert "not a git repository" in workspace.checks.run().notes[0]
    assert "Git cannot read" in workspace.checks.evidence(made).notes[0]


def test_a_shallow_clone_gives_a_note_and_the_checks_that_remain(workspace, repo, tmp_path):
    git(repo, "commit", "--allow-empty", "-m", "More")
    git(tmp_path, "clone", "--depth", "1", repo.as_uri(), "shallow")
    workspace.links.add(tmp_path / "shallow/notes")
    approve(workspace, "`MAX")
    change(tmp_path / "shallow/src/net/retry.py", "= 7", "= 3")
    summary = workspace.checks.run()
    assert "shallow clone" in summary.notes[0] and summary.changed_lines == 1


def test_a_commit_wakes_the_watcher(workspace, repo, agent, monkeypatch):
    monkeypatch.setattr(watching, "_LOOK_AT_LINKS", 0.05)
    stop = Event()
    (giving_up := Timer(30, stop.set)).start()
    wakes = workspace.links.watch(stop)
    next(wakes)
    git(repo, "commit", "--allow-empty", "-m", "Nothing")
    assert next(wakes, "never") is None
    giving_up.cancel()
    wakes.close()


def cite(agent, *files, text="Three tries are too few", **more):
    return agent.propose(EvidencePack(files=files), claim=text, **more)


def test_an_agent_cites_lines_for_the_reviewer(workspace, agent, repo):
    reply = cite(agent, FileRef("src/net/retry.py", 6, 7))
    assert "attempt" not in repr(reply)
    first = shown(workspace, "Three")[0]
    assert (first.place, first.pinned_by) == ("src/net/retry.py:6-7", agent.agent)
    assert "missing_evidence" not in claim(workspace, "Three").flags
    workspace.review.approve(ClaimFilter())
    change(repo / "src/net/retry.py", "sleep(attempt)", "sleep(2**attempt)")
    assert (
        "now says “time.sleep(2**attempt)”" in flagged(workspace, "changed_lines")["Three tries are too few"]
    )


@pytest.mark.posix("symbolic links")
def test_every_file_that_cannot_be_cited_gets_the_same_refusal(workspace, agent, scout, repo, tmp_path):
    (repo / "link.py").symlink_to(outside := write(tmp_path / "outside.py", "x = 1\n"))
    write(repo / "CLAUDE.md", "- Three tries\n")
    commit(repo)
    write(repo / "untracked.py", "x = 1\n")
    names = ["nothing.py", "../outside.py", str(outside), "link.py", "untracked.py", ".git/HEAD", "CLAUDE.md"]
    refusals = set()
    for who, name in [*((agent, name) for name in [*names, "", "a\0b"]), (scout, "src/client.py")]:
        with pytest.raises(RefusedError) as refusal:
            cite(who, FileRef(name, 1))
        refusals.add(str(refusal.value))
    assert len(refusals) == 1 and workspace.status().unreviewed == 0


def test_an_agent_cannot_tell_how_long_a_file_is(agent):
    inside = cite(agent, FileRef("src/client.py", 1), text="One")
    assert cite(agent, FileRef("src/client.py", 9000), text="Two").notes == inside.notes


def test_a_merge_hands_pins_on(workspace, agent):
    cite(agent, FileRef("src/tides.py", 2), text="Tide table")
    cite(agent, text="Tides")
    workspace.review.approve(ClaimFilter())
    workspace.merges.apply("Tides", ["Tide table"])
    assert shown(workspace, "Tides")[0].lines == ("HEIGHT_1 = 1",)


def test_citing_again_replaces_the_lines_and_an_edit_hands_them_on(workspace, agent):
    cite(agent, text="Tides")
    made = cite(agent, FileRef("src/tides.py", 1), text="Rises", entity="Tides").result["id"]
    cite(agent, FileRef("src/tides.py", 2), text="Rises", entity="Tides")
    workspace.review.approve(ClaimFilter())
    cite(agent, FileRef("src/tides.py", 3), text="Falls", replaces=made)
    workspace.review.approve(ClaimFilter())
    assert [each.line for each in shown(workspace, "Falls") if each.pinned_by] == [2, 3]


def test_the_code_is_searched_only_in_the_present_and_whole_workspace(linked, agent):
    found = claim(linked, "Waiting")
    seq = linked.review.approve(found).seq - 1
    assert linked.checks.read_code(found, "go.mod")[0] == "module harbour"
    for view in (linked.as_of(seq), linked.view_as(agent.agent)):
        with pytest.raises(InputError, match="only in the present"):
            view.checks.search_code(found, "harbour")
