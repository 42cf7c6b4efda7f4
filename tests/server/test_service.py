"""The shared service as a process: how it starts, whom it serves, and how it ends."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import memstudio
from benchmarks.mcp_process import McpProcess, our_command
from memstudio.server import channel, control
from memstudio.server.address import address_of, locked

pytestmark = pytest.mark.posix("signals and permissions")

PATIENCE = 120


def entity(name):
    return {"name": name, "entityType": "Place", "observations": [f"{name} is red"]}


def names_seen_by(agent):
    return [each["name"] for each in agent.call("read_graph")["structuredContent"]["entities"]]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@pytest.fixture
def path(workspace):
    yield workspace.path
    control.stop(workspace.path)


@pytest.mark.slow
def test_agents_share_one_service_that_yields_the_file_and_leaves_after_them(workspace, path):
    with McpProcess(our_command(path, "a")) as a, McpProcess(our_command(path, "b")) as b:
        for agent, name in ((a, "Pier"), (b, "Buoy")):
            agent.initialize()
            agent.call("create_entities", entities=[entity(name)])
        service = control.status(path)
        assert (service.agents, service.stays) == (2, False)
        assert Path(address_of(path).socket).parent.stat().st_mode & 0o777 == 0o700
        eventually(lambda: not Path(f"{path}.wal").exists())
        assert (names_seen_by(a), names_seen_by(b)) == (["Pier"], ["Buoy"])
        workspace.review.approve("Pier")
        assert names_seen_by(b) == ["Pier", "Buoy"] and control.status(path).pid == service.pid
        authors = {item.claim.provenance.author for item in workspace.review.list().items}
        assert authors == {"agent:a", "agent:b"}
    with locked(address_of(path).lock, PATIENCE) as has_left:
        assert has_left and control.status(path) is None


@pytest.mark.slow
def test_a_newcomer_starts_afresh_after_the_workspace_was_deleted(path):
    for name in ("Pier", "Buoy"):
        with McpProcess(our_command(path), MEMSTUDIO_SERVICE_LINGER="600") as agent:
            agent.initialize()
            agent.call("create_entities", entities=[entity(name)])
            assert names_seen_by(agent) == [name]
        assert control.status(path).agents == 0 and not Path(f"{path}.wal").exists()
        path.unlink()


def test_a_relay_imports_only_the_standard_library(path):
    script = """
import sys
before = set(sys.modules)
from memstudio.__main__ import main
main()
loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
print(sorted(loaded - sys.stdlib_module_names - {"__mp_main__"}))
"""
    command = [sys.executable, "-c", script, f"--workspace={path}", "mcp", "--agent", "a"]
    assert subprocess.check_output(command, input=b"") == b"['memstudio']\n"
    assert not list(path.parent.iterdir())


def test_a_write_whose_answer_died_with_the_service_is_answered_by_the_next(workspace, path, monkeypatch):
    def lose_first_answer(connection):
        message = receive(connection)
        if "has_changed" in message[0] and not lost:
            lost.append(json.loads(message[1]))
            os.kill(control.status(path).pid, signal.SIGKILL)
            raise EOFError
        return message

    lost, receive, way = [], channel.receive, channel.Channel(str(path), "a", None)
    monkeypatch.setattr(channel, "receive", lose_first_answer)
    result, _ = way.call("create_entities", {"entities": [entity("Pier")]}, time.monotonic() + PATIENCE)
    way.close()
    assert [json.loads(result)] == lost and lost[0]["structuredContent"]["entities"] == [entity("Pier")]
    assert workspace.status().head.seq == 1


@pytest.mark.slow
def test_a_started_service_keeps_files_in_step_and_starts_afresh_after_an_erasure(workspace, path, tmp_path):
    (notes := tmp_path / "MEMORY.md").write_text("- Tests run on Fridays\n")
    workspace.links.add(notes, approve=True)
    first = control.start(path)
    assert first.stays and control.start(path).pid == first.pid
    notes.write_text("- Tests run on Fridays\n- The gate opens with swordfish\n")
    (item,) = eventually(lambda: workspace.review.list().items)
    workspace.audit.erase(item.claim.id, reason="A password")
    second = eventually(lambda: (now := control.status(path)) and now.pid != first.pid and now)
    assert second.stays and control.stop(path) == [second] and control.status(path) is None


@pytest.mark.slow
def test_another_version_gets_a_service_of_its_own(path, tmp_path):
    package = Path(memstudio.__file__).parent
    shutil.copytree(package, tmp_path / "other" / "memstudio", ignore=shutil.ignore_patterns("ui"))
    (tmp_path / "other/memstudio/core/model/version.py").write_text('VERSION = "99.0"\n')
    control.start(path)
    subprocess.run(
        [sys.executable, "-m", "memstudio", "service", "start", "-w", path], cwd=tmp_path / "other"
    )
    assert [service.version for service in control.stop(path)] == [memstudio.__version__, "99.0"]


def test_without_a_private_folder_the_relay_serves_by_itself(workspace, path, tmp_path, capfd):
    (folder := tmp_path / "open").mkdir()
    folder.chmod(0o777)
    with McpProcess(our_command(path), MEMSTUDIO_SERVICE_FOLDER=str(folder)) as agent:
        agent.initialize()
        agent.call("create_entities", entities=[entity("Pier")])
        assert names_seen_by(agent) == ["Pier"]
    assert agent.process.returncode == 0 and not list(folder.iterdir())
    assert "by itself" in capfd.readouterr().err and workspace.status().entities == 1


@pytest.mark.parametrize(("option", "said"), [("--agent=user:ada", "person"), ("--project=ferry", "ferry")])
def test_a_relay_for_nobody_ends_with_the_reason(path, option, said):
    run = subprocess.run([*our_command(path), option], input="", capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (2, "") and said in run.stderr
