import json
import shlex
import sys
import tomllib
from pathlib import Path

import platformdirs
import pytest
from click.testing import CliRunner

from memstudio.cli import root
from memstudio.core.features.agents.client_config import client_config, find_old_memory_files
from memstudio.core.model.systems import command_line


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("user_config_path", "user_data_path"):
        monkeypatch.setattr(platformdirs, name, lambda **_: tmp_path / "apps")


def write(name, text=""):
    path = Path(name).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def printed(*more):
    return CliRunner().invoke(root, ["mcp", "--print-config", "-w", "it's $a.memdb", "--agent", "a b", *more])


def test_every_client_gets_the_same_command_with_absolute_paths(tmp_path):
    server = json.loads(printed().stdout)["mcpServers"]["memory"]
    assert server["command"] == sys.executable
    assert server["args"][-4:] == ["--workspace", str(tmp_path / "it's $a.memdb"), "--agent", "a b"]
    assert json.loads(printed("--client", "cursor").stdout) == {"mcpServers": {"memory": server}}
    assert json.loads(printed("--client", "gemini").stdout) == {"mcpServers": {"memory": server}}
    assert tomllib.loads(printed("--client", "codex").stdout) == {"mcp_servers": {"memory": server}}
    assert json.loads(printed("--client", "vscode").stdout) == {
        "servers": {"memory": server | {"type": "stdio"}}
    }
    line = json.loads(printed("--client", "claude-code", "--json").stdout)["command"]
    assert line.partition(" -- ")[2] == command_line([server["command"], *server["args"]])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("client", "file"), [("codex", ".codex/config.toml"), ("gemini", ".gemini/settings.json")]
)
def test_a_project_is_configured_in_its_repository(tmp_path, client, file):
    config = client_config(client, tmp_path / '🌊"\\\x7f.memdb', "a", "ferry", tmp_path / "ferry")
    assert str(tmp_path / "ferry" / file) in config.where
    (servers,) = (tomllib.loads if client == "codex" else json.loads)(config.text).values()
    assert servers["memory"]["args"][-5:] == [
        str(tmp_path / '🌊"\\\x7f.memdb'),
        "--agent",
        "a",
        "--project",
        "ferry",
    ]


def test_an_old_memory_file_is_found_through_codex():
    file = write("old.jsonl")
    server = 'command = "npx"\nargs = ["@modelcontextprotocol/server-memory"]'
    write(".codex/config.toml", f"[mcp_servers.m]\n{server}\nenv = {{MEMORY_FILE_PATH = '{file}'}}")
    assert find_old_memory_files() == [file]


@pytest.mark.parametrize("more", [["--client", "emacs"], ["--agent", "user:ada"]])
def test_an_unknown_client_or_a_person_is_refused(more):
    result = printed(*more)
    assert (result.exit_code, result.stdout) == (2, "")


def test_old_memory_files_are_found_through_the_clients():
    official = {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-memory"]}
    named, unrelated = write("notes/a,].jsonl"), write("unrelated.jsonl")
    cached = write(".npm/_npx/1f/node_modules/@modelcontextprotocol/server-memory/dist/memory.jsonl")
    servers = {
        "other": {"command": "other", "env": {"MEMORY_FILE_PATH": str(unrelated)}},
        "gone": official | {"env": {"MEMORY_FILE_PATH": str(named.with_name("gone"))}},
        "memory": official,
    }
    write(".claude.json", json.dumps({"projects": {"/p": {"mcpServers": servers}}}))
    write(".cursor/mcp.json", "{ broken")
    entry = json.dumps(official | {"env": {"MEMORY_FILE_PATH": "${userHome}/notes/a,].jsonl"}})
    write("apps/Code/User/mcp.json", f'{{ // mine\n "servers": {{"m": {entry}, /* more */ }} }}')
    assert find_old_memory_files() == [cached, named]
    assert command_line(["memstudio", "import", str(cached), "--author", "agent:a b"]) in printed().stderr


TOKEN = f"mst_{'a' * 32}_{'b' * 48}"
URL = "https://memory.example.com/mcp"


def remote(*more):
    return CliRunner().invoke(root, ["mcp", "--print-config", *more])


@pytest.mark.parametrize("url", ["https://memory.example.com", "https://memory.example.com/", f" {URL}/"])
def test_every_client_has_a_form_for_a_team(url):
    def form(client):
        return remote("--client", client, "--url", url, "--token", TOKEN).stdout

    headers = {"Authorization": f"Bearer {TOKEN}"}
    assert json.loads(form("cursor")) == {"mcpServers": {"memory": {"url": URL, "headers": headers}}}
    assert json.loads(form("gemini")) == {"mcpServers": {"memory": {"httpUrl": URL, "headers": headers}}}
    assert json.loads(form("vscode"))["servers"] == {
        "memory": {"type": "http", "url": URL, "headers": headers}
    }
    assert tomllib.loads(form("codex")) == {"mcp_servers": {"memory": {"url": URL, "http_headers": headers}}}
    assert shlex.split(form("claude-code"))[-4:] == [
        "memory",
        URL,
        "--header",
        f"Authorization: Bearer {TOKEN}",
    ]
    bridge = json.loads(form("claude-desktop"))["mcpServers"]["memory"]
    assert URL in bridge["args"] and bridge["env"] == {"BEARER": f"Bearer {TOKEN}"}


@pytest.mark.parametrize(
    ("more", "fault"),
    [
        (["--url", "http://memory.example.com"], "unencrypted"),
        (["--url", "memory.example.com"], "not a team's address"),
        (["--url", "https://memory.example.com:port"], "not a team's address"),
        (["--url", URL, "--token", TOKEN[:-1]], "not a whole token"),
        (["--token", TOKEN], "give --url too"),
        (["--url", URL, "--project", "ferry"], "--compartment"),
    ],
)
def test_a_form_for_a_team_that_could_not_work_is_refused(more, fault):
    result = remote(*more)
    assert (result.exit_code, result.stdout) == (2, "") and fault in result.stderr


def test_a_members_copy_gives_its_teams_form_and_never_their_own_token(file_team):
    copy = ["-w", str(file_team.join("bob", "reviewer").path), "--client", "cursor"]
    added = CliRunner().invoke(root, ["-w", str(file_team.record.path), "team", "add", "agent:planner"])
    assert f"mcp --print-config --client CLIENT --url {file_team.url} --token" in added.stderr
    token = added.stdout.split()[-1]
    server = json.loads(remote(*copy, "--token", token).stdout)["mcpServers"]["memory"]
    assert server == {"url": f"{file_team.url}/mcp", "headers": {"Authorization": f"Bearer {token}"}}
    without = remote(*copy)
    assert "Bearer AGENT_TOKEN" in without.stdout and "in place of AGENT_TOKEN" in without.stderr
    assert "your own token" in remote(*copy, "--token", file_team.tokens["bob"]).stderr
