"""`memstudio check`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import memstudio
from memstudio.cli import root
from memstudio.core.features.projects.repositories import claude_name
from tests.core.features.checks.repository import Repository

pytestmark = pytest.mark.git

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repository(tmp_path / "kiln")
    monkeypatch.chdir(repo.folder)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    repo.add("src/glaze.py", "tools/fire.sh")
    repo.commit(
        {"CLAUDE.md": "# Kiln\n\n- Glazes are\n  in `src/glaze.py`.\n", "CHANGELOG.md": "src/glaze.py\n"}
    )
    repo.moved = repo.move("src/glaze.py", "src/finish.py")
    return repo


def run(*arguments):
    return CliRunner().invoke(root, ["check", *map(str, arguments)])


def found(*arguments):
    findings = json.loads(run(*arguments, "--json").stdout)["findings"]
    return [(Path(each["file"]).name, each["line"], each["code"]) for each in findings]


def test_it_finds_the_repositorys_memories(repo, tmp_path):
    result = run("--json")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["findings"] == [
        {
            "file": "CLAUDE.md",
            "line": 4,
            "code": "moved",
            "subject": "src/glaze.py",
            "message": f"src/glaze.py moved to src/finish.py in commit {repo.moved[:8]}.",
            "commit": repo.moved,
            "now": "src/finish.py",
        }
    ]
    assert found(".") == found()
    private = tmp_path / "home/.claude/projects" / claude_name(repo.folder) / "memory"
    private.mkdir(parents=True)
    (private / "MEMORY.md").write_text("## src/glaze.py\n\n## Removed files\n\n- src/glaze.py\n")
    assert found() == [("MEMORY.md", 1, "moved"), ("CLAUDE.md", 4, "moved")]
    os.chdir(tmp_path)
    assert found(private) == [("MEMORY.md", 1, "moved")]


def test_a_worktree_is_checked_by_its_own_files(repo, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "second")
    (tmp_path / "second/CLAUDE.md").write_text("Nothing.\n")
    report = memstudio.check(repo=tmp_path / "second")
    assert report.ok and report.files == [tmp_path / "second/CLAUDE.md"]


def test_it_loads_no_database_and_writes_nothing(repo, tmp_path):
    home = tmp_path / "data"
    environment = os.environ | {"MEMSTUDIO_HOME": str(home), "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-X", "importtime", "-m", "memstudio", "check"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.stdout.endswith("1 finding in the 1 file read.\n")
    assert "duckdb" not in result.stderr and "pyarrow" not in result.stderr
    assert not home.exists() and not repo.git("status", "--porcelain")


def test_an_index_a_secret_and_hidden_characters(repo, tmp_path):
    lines = [
        "- [A](a%20b.md)",
        "- [B](b.md#top)",
        "- `[C](c.md)` [D](https://example.com/d.md)",
        f"- Use {TOKEN}",
    ]
    repo.commit({"conf.py": f"{TOKEN} = 1\n"})
    repo.commit({"conf.py": None})
    repo.write({"m/MEMORY.md": "\n".join([*lines, *["- More"] * 200]), "m/a b.md": "\nSafe\u202e text\n"})
    assert found("m") == [
        ("MEMORY.md", 2, "broken_link"),
        ("MEMORY.md", 4, "secret"),
        ("MEMORY.md", 201, "over_limit"),
        ("a b.md", 2, "hidden_characters"),
    ]
    out = tmp_path / "out.sarif"
    assert TOKEN[:6] not in run("m", "--sarif", out).output + run("m", "--json").output + out.read_text()
    last = json.loads(out.read_text())["runs"][0]["results"][-1]
    assert (last["ruleId"], last["level"]) == ("hidden_characters", "error")
    assert last["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "m/a%20b.md", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 2},
    }
    repo.write({"m/MEMORY.md": ("- " + "word " * 2000 + "\n") * 4})
    assert found("m/MEMORY.md") == [("MEMORY.md", 3, "over_limit")]


def test_a_memory_file_of_the_official_server(repo):
    entity = {
        "type": "entity",
        "name": "Kiln",
        "entityType": "tool",
        "observations": ["In\nsrc/glaze.py", "a\u200bb"],
    }
    repo.write(
        {
            "memory.jsonl": "\n" + json.dumps(entity),
            "graph.json": json.dumps({"entities": [entity]}, indent=1),
        }
    )
    expected = [("memory.jsonl", 2, "hidden_characters"), ("memory.jsonl", 2, "moved")]
    assert found("memory.jsonl") == expected
    assert found("graph.json") == [("graph.json", 8, "moved"), ("graph.json", 9, "hidden_characters")]


def test_since_keeps_to_what_is_new(repo):
    assert found("--since", "HEAD") == [] and run("--since", "HEAD").exit_code == 0
    assert found("--since", "HEAD~1") == [("CLAUDE.md", 4, "moved")]
    memory = ".claude/agent-memory/potter"
    repo.commit(
        {f"{memory}/MEMORY.md": f"- [A](a.md)\n- {TOKEN}\n- tools/fire.sh\n", f"{memory}/a.md": "A\n"}
    )
    repo.write({"tools": None, f"{memory}/a.md": None, "CLAUDE.md": "- Mix with src/glaze.py\n"})
    expected = [("MEMORY.md", 1, "broken_link"), ("MEMORY.md", 3, "deleted"), ("CLAUDE.md", 1, "moved")]
    assert found("--since", "HEAD") == expected


def test_a_marked_line_and_a_stand_in_for_a_secret_are_no_findings(repo):
    stand_ins = 'TOKEN="eyJ..."\nGOOGLE_CREDENTIALS=/path/to/key\nCREDENTIALS=service_account.json\n'
    repo.write({"CLAUDE.md": f"src/glaze.py\u200b <!-- memstudio:ignore -->\n{stand_ins}"})
    assert found() == [("CLAUDE.md", 1, "hidden_characters")]


def test_without_git_the_other_checks_remain(repo, tmp_path):
    (tmp_path / "notes.md").write_text(f"src/glaze.py {TOKEN}")
    result = run(tmp_path / "notes.md", "--repo", tmp_path)
    assert "not a git repository" in result.stderr
    assert result.stdout.endswith("1 finding in the 1 file read.\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.md"], "does not exist"),
        (["src"], "holds no Markdown"),
        (["--repo", "absent"], "is not a folder"),
        (["--since=--output=x"], "has no commit"),
        (["--sarif", "CLAUDE.md"], "one of the memory's files"),
        (["--sarif", "src"], "Cannot write"),
    ],
)
def test_bad_input_names_its_cause(repo, arguments, cause):
    result = run(*arguments)
    assert result.exit_code == 2 and cause in result.stderr
    assert not repo.git("status", "--porcelain")


def test_a_record_of_past_work_fails_no_build_unless_that_is_asked_for(repo):
    repo.commit({"CLAUDE.md": "- Added a timer to `tools/fire.sh`\n"})
    repo.commit({"tools": None})
    result = run()
    assert result.exit_code == 0 and "Left out 1 finding in records" in result.stderr
    assert found("--records") == [("CLAUDE.md", 1, "deleted")]
