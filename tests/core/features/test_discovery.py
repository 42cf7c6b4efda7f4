import json
import os
import subprocess
from pathlib import Path

import platformdirs
import pytest

from memstudio import InputError
from memstudio.core.features.projects.repositories import claude_name
from tests.samples import write_memory


@pytest.fixture(autouse=True)
def home(monkeypatch):
    home = Path.home().resolve()
    monkeypatch.chdir(home)
    monkeypatch.setattr(platformdirs, "user_config_path", lambda **_: home / "apps")
    return home


def write(name, content="- A fact\n"):
    path = Path.home().resolve() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, default=str))
    return path


def auto_memory(folder, under=".claude"):
    return write(f"{under}/projects/{claude_name(folder)}/memory/MEMORY.md").parent


def official(path):
    arguments = ["-y", "@modelcontextprotocol/server-memory"]
    return {
        "mcpServers": {"memory": {"command": "npx", "args": arguments, "env": {"MEMORY_FILE_PATH": path}}}
    }


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *words], check=True, capture_output=True)


@pytest.fixture
def found(workspace, home):
    def by_path(folder=None):
        return {each.path.relative_to(home).as_posix(): each for each in workspace.projects.discover(folder)}

    return by_path


def test_every_system_is_found_in_its_place_and_nothing_is_written(found, home, tmp_path):
    shared = {
        ".claude/agent-memory/critic/MEMORY.md": "Claude Code",
        ".codex/memories/MEMORY.md": "Codex",
        ".hermes/memories/USER.md": "Hermes",
        ".openclaw/workspace/memory/2026-01-05.md": "OpenClaw",
        "claw/memory/2026-01-06.md": "OpenClaw",
        ".serena/memories/style.md": "Serena",
        "notes/Tides.md": "Basic Memory",
        "vault/Diary.md": "Obsidian",
    }
    own = {
        "ferry/.claude/agent-memory/tester/MEMORY.md": "Claude Code",
        "ferry/.serena/memories/commands.md": "Serena",
        "ferry/memory-bank/progress.md": "Cline or Roo",
        "ferry/.jules/bolt.md": "Jules",
        "ferry/.cursor/rules/style.mdc": "Instructions",
        "ferry/knowledge/index.md": "Open Knowledge Format",
    }
    for name in (*shared, *own):
        write(name, "---\nokf_version: '0.1'\n---\n- A fact\n")
    write(".claude.json", {"projects": {str(home / "ferry"): {}}})
    write(".openclaw/openclaw.json", "{agents: {defaults: {workspace: '~/claw',},},}")
    write(".basic-memory/config.json", {"projects": {"main": {"path": home / "notes"}}})
    write("apps/obsidian/obsidian.json", {"vaults": {"1f": {"path": home / "vault"}}})
    before = sorted(home.rglob("*"))
    memories = found()
    assert {path: (each.system, each.project, each.files) for path, each in memories.items()} == {
        name.rpartition("/")[0]: (system, "ferry" if name in own else None, 1)
        for name, system in (shared | own).items()
    }
    assert [path for path, each in memories.items() if each.mode == "read-only"] == [
        ".codex/memories",
        "vault",
    ]
    assert sorted(home.rglob("*")) == before
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["code/my-app", "code/my.app_2", "a b/.hidden/café 🙂", "code/my/app"])
def test_claude_codes_folder_leads_back_to_its_repository(found, home, name):
    write(f"{name}/AGENTS.md")
    write("code/my/other/AGENTS.md")
    memory = auto_memory(home / name)
    assert [(each.path, each.repository, each.project) for each in found().values()] == [
        (path, home / name, Path(name).name) for path in sorted([memory, home / name / "AGENTS.md"])
    ]


def test_the_name_of_claude_codes_folder():
    assert claude_name("/Users/ada/my_app.v2") == "-Users-ada-my-app-v2"
    assert claude_name("C:\\work\\é🙂") == "C--work----"


def test_memory_of_a_repository_that_is_gone_is_not_shared_but_that_of_the_home_is(found, home):
    auto_memory(home / "code/gone")
    auto_memory(home)
    assert [(each.project, each.repository) for each in found().values()] == [
        ("code-gone", None),
        (None, None),
    ]


def test_settings_move_claude_codes_memory(found, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "moved"))
    write("moved/.claude.json", {"projects": {str(home / name): {} for name in ("ferry", "pier")}})
    write("moved/settings.json", {"autoMemoryDirectory": "~/all"})
    write("ferry/.claude/settings.local.json", {"autoMemoryDirectory": "~/ferry-memory"})
    write("pier/.claude/settings.json", {"autoMemoryDirectory": "~/Documents"})
    for name in ("all/MEMORY.md", "ferry-memory/MEMORY.md", "Documents/diary.md"):
        write(name)
    auto_memory(home / "ferry")
    auto_memory(home / "pier", under="moved")
    assert {path: each.project for path, each in found().items()} == {
        "all": None,
        "ferry-memory": "ferry",
        f"moved/projects/{claude_name(home / 'pier')}/memory": "pier",
    }


def test_each_clients_list_of_projects_is_read(found, home):
    write(".codex/config.toml", f"[projects.'{home / 'a'}']\ntrust_level = 'trusted'\n")
    write(".serena/serena_config.yml", f"projects:\n# the list\n- {home / 'b'}\nlog_level: 20")
    write(".gemini/projects.json", {"projects": {str(home / "c"): "c"}})
    write("apps/Cursor/User/workspaceStorage/9a/workspace.json", {"folder": (home / "d e").as_uri()})
    for name in ("a", "b", "c", "d e", "unlisted"):
        write(f"{name}/AGENTS.md")
    assert [each.project for each in found().values()] == ["a", "b", "c", "d e"]


def test_the_official_servers_file_belongs_to_the_one_project_that_uses_it(found, home):
    for name in ("ferry", "pier", "dock"):
        (home / name).mkdir()
    for name in ("everyone.jsonl", "ferry/memory.jsonl", "pier.jsonl", "both.jsonl"):
        write_memory(home / name, {"Build": ["Takes a minute"]}, [])
    projects = {
        "ferry": official("~/both.jsonl"),
        "pier": official("~/pier.jsonl"),
        "dock": official("~/both.jsonl"),
    }
    write(
        ".claude.json",
        official("~/everyone.jsonl") | {"projects": {str(home / n): c for n, c in projects.items()}},
    )
    write("ferry/.vscode/mcp.json", official("${workspaceFolder}/memory.jsonl"))
    assert {path: (each.format, each.project) for path, each in found().items()} == {
        "everyone.jsonl": ("mcp", None),
        "both.jsonl": ("mcp", None),
        "ferry/memory.jsonl": ("mcp", "ferry"),
        "pier.jsonl": ("mcp", "pier"),
    }


@pytest.mark.posix("symbolic links")
def test_a_file_counts_once_and_no_symbolic_link_leads_out_of_a_repository(found, home):
    for name in ("ferry/AGENTS.md", "ferry/.cursor/rules/main.mdc", "Documents/diary.md"):
        write(name)
    links = {"CLAUDE.md": "AGENTS.md", "GEMINI.md": ".cursor/rules/main.mdc", "memory-bank": "../Documents"}
    for name, target in (links | {".jules": ".jules"}).items():
        (home / "ferry" / name).symlink_to(target)
    assert list(found(home / "ferry")) == ["ferry/.cursor/rules", "ferry/AGENTS.md"]


@pytest.mark.git
def test_subfolders_and_worktrees_belong_to_their_repository(found, home):
    for name in ("ferry/AGENTS.md", "ferry/web/CLAUDE.md"):
        write(name)
    git(home, "init")  # as for a person's dotfiles
    for words in (["init"], ["add", "."], ["commit", "-m", "First"], ["worktree", "add", "../ferry-fix"]):
        git(home / "ferry", *words)
    write("ferry/node_modules/left-pad/AGENTS.md")
    write("pier/AGENTS.md")
    write(".claude.json", {"projects": {str(home / name): {} for name in ("ferry/web", "ferry-fix", "pier")}})
    assert {path: each.project for path, each in found().items()} == {
        "ferry/AGENTS.md": "ferry",
        "ferry/web/CLAUDE.md": "ferry",
        "pier/AGENTS.md": "pier",
    }
    assert list(found(home / "ferry-fix")) == ["ferry/AGENTS.md", "ferry/web/CLAUDE.md"]


def test_a_name_that_is_taken_is_not_used_for_another_project(found, home, workspace):
    folders = [write(f"{name}/AGENTS.md").parent for name in ("play/api", "work/API", "work/payroll")]
    write(".claude.json", {"projects": dict.fromkeys(map(str, folders))})
    workspace.compartments.create("Payroll", permeability="osmotic_inward")
    assert [each.project for each in found().values()] == ["api", "work-API", "work-payroll"]


def test_linking_what_was_found_makes_each_ones_project(found, home, workspace):
    folders = [write(f"{name}/AGENTS.md").parent for name in ("play/api", "work/api")]
    write(".claude.json", {"projects": dict.fromkeys(map(str, folders))})
    codex = write(".codex/memories/MEMORY.md").parent
    # Each was found alone, so both were offered as "api".
    offered = [*found(folders[0]).values(), *found(folders[1]).values(), found()[".codex/memories"]]
    assert workspace.projects.link(offered).observations == 3
    assert [(link.path, link.project, link.author, link.mode) for link in workspace.links.list()] == [
        (codex, None, "agent:codex", "read-only"),
        (folders[0] / "AGENTS.md", "api", "agent:api", "normal"),
        (folders[1] / "AGENTS.md", "work-api", "agent:work-api", "normal"),
    ]
    assert [project.folder for project in workspace.projects.list()] == folders
    assert workspace.projects.link(offered).added == 0
    assert len(workspace.projects.list()) == 2


@pytest.mark.parametrize(
    "text",
    ["", "{", "[]", "[" * 100_000, '"' + '\\"' * 50_000, "/*" * 50_000, "\0",
     '{"projects": 3, "vaults": [1]}',
     '{"projects": {"/a\\u0000": 1, "~nobody/x": {"path": 1}, "\\ud800": []}}',
     '{"autoMemoryDirectory": 7, "folder": "file://["}'],
    ids=lambda text: repr(text[:16]),
)  # fmt: skip
def test_bad_configurations_are_passed_by(found, text):
    for name in (
        ".claude.json", ".claude/settings.json", ".codex/config.toml", ".serena/serena_config.yml",
        ".basic-memory/config.json", "apps/obsidian/obsidian.json", ".openclaw/openclaw.json",
        ".cursor/mcp.json", "apps/Code/User/workspaceStorage/1/workspace.json",
    ):  # fmt: skip
        write(name, text)
    write(".claude/CLAUDE.md")
    assert list(found()) == [".claude/CLAUDE.md"]


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs permissions that hold")
def test_forbidden_folders_and_pipes_are_passed_by(found, home):
    for name in (
        "ferry/AGENTS.md",
        "ferry/memory-bank/a.md",
        "locked/pier/AGENTS.md",
        ".hermes/memories/USER.md",
    ):
        write(name)
    write(".claude.json", {"projects": {str(home / name): {} for name in ("ferry", "locked", "locked/pier")}})
    for name in ("ferry/.mcp.json", "ferry/CLAUDE.md"):
        os.mkfifo(home / name)
    locked = [home / name for name in ("locked", ".hermes", "ferry/memory-bank")]
    for folder in locked:
        folder.chmod(0)
    try:
        assert list(found()) == ["ferry/AGENTS.md"]
    finally:
        for folder in locked:
            folder.chmod(0o700)


def test_the_home_or_a_missing_folder_is_no_project(workspace, home):
    with pytest.raises(InputError, match="whole home"):
        workspace.projects.init(home)
    with pytest.raises(InputError, match="not a folder"):
        workspace.projects.init(home / "missing")
