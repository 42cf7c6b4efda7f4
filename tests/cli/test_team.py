"""From one person's workspace to a team on PostgreSQL, by the commands and with a server's own process."""

import json
import subprocess
import sys
from contextlib import contextmanager

import pytest

pytestmark = pytest.mark.as_shipped


@contextmanager
def serving(*flags):
    command = [sys.executable, "-m", "memstudio", "serve", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()
            log = server.communicate()[1]
    assert server.returncode == 0
    assert {json.loads(line)["event"] for line in log.splitlines()} == {"request"}


@pytest.mark.slow
def test_an_admin_serves_a_workspace_and_a_member_joins_it(shell):
    shell.run("import memory.jsonl")
    with serving("--port", "0") as url:
        invitation = shell.run("team add user:bob --role reviewer").stdout.split()[-1]
        joined = shell.json(f"-w bob.memdb join {invitation}")
        assert (joined["user"], joined["roles"], joined["url"]) == ("user:bob", ["reviewer"], url)
        shell.run("entities add --name Weir --type place")
        assert shell.json("-w bob.memdb status")["head"] == shell.json("status")["head"]
        shell.run("-w bob.memdb review approve --all")
        assert shell.json("-w bob.memdb --user alice undo", 1)["error"]["code"] == "actor"
        assert shell.json("-w bob.memdb team add eve --role admin", 1)["error"]["code"] == "role"
        assert "needs the role admin" in shell.run("team log").stdout
        newest = shell.json("audit log")["events"][0]
        assert (newest["actor"], newest["known_by"]) == ("user:bob", "token")
    assert "is offline" in shell.run("-w bob.memdb status").stderr
    assert shell.run("-w bob.memdb team status", 1).stderr.count("Cannot reach") == 1
    assert shell.run("-w bob.memdb undo", 1).stderr.count("can only be read") == 1
    assert shell.json("-w bob.memdb undo", 1)["error"]["code"] == "offline"


@pytest.mark.slow
def test_a_team_is_moved_to_a_database_and_looked_after_there(shell, database_url):
    shell.run("import memory.jsonl")
    shell.run("compartments create Works Dredger")
    place = f"--database {database_url} --tenant harbour"
    assert "no team yet" in shell.run(f"team list {place}", 2).stderr
    assert shell.json(f"team init {place}") == {"tenant": "harbour", "head": shell.json("status")["head"]}
    with serving("--port", "0", "--database", database_url, "-w", "server.memdb") as url:
        token = shell.json(f"team add user:bob --role reviewer --compartment Works {place}")["token"]
        assert "Works" in shell.run(f"team list {place}").stdout
        assert shell.json(f"-w bob.memdb join {url} --token {token}")["compartments"] == ["Works"]
        assert shell.json("-w bob.memdb review approve --all")["changed"] == 2
        shell.run(f"team remove bob {place}")
        assert shell.json("-w bob.memdb team status", 1)["error"]["code"] == "token"
