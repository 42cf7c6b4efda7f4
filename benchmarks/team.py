"""Joining a team, and deciding through its server on loopback while agents write."""

import http.client
import json
import multiprocessing
import random
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from multiprocessing.synchronize import Event
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.comparison import Comparison, medians
from memstudio import ClaimFilter, Workspace

_MEMSTUDIO = (sys.executable, "-m", "memstudio")
_DECISIONS = 100
_AGENTS = 20
_LONGEST_LOOK, _UNDISTURBED = 0.05, 3.0
_PAUSES = (5.0, 1.0, 0.0)
"""An agent's mean pause between writes: a model's turn takes seconds. With none, they saturate the server."""


def measure_team(
    record: Workspace, memory_file: Path, folder: Path, rounds: int, database: str | None
) -> Iterator[Comparison]:
    token = record.team.add("user:bob", roles=["reviewer"]).token
    agents = [record.team.add(f"agent:a{n}").token for n in range(_AGENTS)]
    record.close()

    def import_anew(n: int) -> None:
        with Workspace(folder / f"local-{n}.memdb") as workspace:
            workspace.import_files(memory_file)

    def decisions(url: str, through: str) -> Iterator[Comparison]:
        with Workspace(folder / "copy-0.memdb") as copy, Workspace(folder / "local-0.memdb") as local:
            copy.team.join(url, token)
            for pause in _PAUSES:
                with _writing(url, agents, pause):
                    first = _newest_event(copy)
                    time.sleep(_UNDISTURBED)
                    second = _newest_event(copy)
                    ours, baseline = _time_decisions(copy, local)
                    third = _newest_event(copy)
                pace = f"every {pause:g} s" if pause else "without a pause"
                work = f"A decision through {through}, while {_AGENTS} agents write {pace}"
                yield Comparison(work, ours, "the same on a local file", baseline, 3)
            # People go first, so this shows what that costs the agents.
            alone = (second.at - first.at) / (second.seq - first.seq)
            beside = (third.at - second.at) / (third.seq - second.seq - _DECISIONS)
            work = f"An agent's write through {through}, while a person decides"
            yield Comparison(work, beside.total_seconds(), "while nobody does", alone.total_seconds(), 2)

    with _serving(record.path) as url:

        def join(n: int) -> None:
            with Workspace(folder / f"copy-{n}.memdb") as workspace:
                workspace.team.join(url, token)

        ours, baseline = medians(rounds, join, import_anew)
        yield Comparison("Join a team", ours, "importing the same graph", baseline, 1)

        yield from decisions(url, "the server")

        from benchmarks.review_window import time_arrivals

        with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
            delays = time_arrivals(folder / "copy-0.memdb", lambda: _propose(connection, agents[0]))
        for name, seconds in (("median", statistics.median(delays)), ("slowest", max(delays))):
            yield Comparison(f"A proposal to a member's window, {name}", seconds, "a second", 1, 1)

    if database:
        move = ["team", "init", "--database", database, "--tenant", f"benchmark-{time.time_ns()}"]
        subprocess.run([*_MEMSTUDIO, "-w", record.path, *move], check=True, capture_output=True)
        with _serving(record.path, "--database", database) as url:
            yield from decisions(url, "a server on PostgreSQL")


def _time_decisions(*workspaces: Workspace) -> list[float]:
    """Of claims that were shown. The two take turns, so both share the computer with the agents."""
    chance = random.Random(0)

    def look(_: int) -> None:
        time.sleep(
            chance.uniform(0, _LONGEST_LOOK)
        )  # or decisions would fall into step with the agents' writes

    def decider(workspace: Workspace):
        listed = workspace.review.list(ClaimFilter(kind="observation"), limit=_DECISIONS)
        return lambda n: workspace.review.approve(listed.items[n].claim)

    return medians(_DECISIONS, *(work for each in workspaces for work in (look, decider(each))))[1::2]


def _newest_event(copy: Workspace):
    copy.team.catch_up()
    return copy.audit.log(limit=1).events[0]


@contextmanager
def _serving(path: Path, *options: str) -> Iterator[str]:
    command = [*_MEMSTUDIO, "serve", "-w", str(path), "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


@contextmanager
def _writing(url: str, tokens: list[str], pause: float) -> Iterator[None]:
    context = multiprocessing.get_context("spawn")
    ready, stop = context.Event(), context.Event()
    agents = context.Process(target=_run_agents, args=[url, tokens, pause, ready, stop])
    agents.start()
    try:
        if not ready.wait(300):
            raise AssertionError("the agents did not start to write")
        yield
        if stop.is_set():
            raise AssertionError("an agent's write failed")
    finally:
        stop.set()
        agents.join()


def _run_agents(url: str, tokens: list[str], pause: float, ready: Event, stop: Event) -> None:
    everyone = threading.Barrier(len(tokens), ready.set)

    def write(number: int, token: str) -> None:
        chance = random.Random(number)
        with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
            for turn in count():
                if not _propose(connection, token):
                    stop.set()
                if turn == 0:
                    everyone.wait()
                if stop.wait(chance.uniform(0, 2 * pause)):
                    return

    threads = [threading.Thread(target=write, args=each) for each in enumerate(tokens)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def _propose(connection: http.client.HTTPConnection, token: str) -> bool:
    """Whether it was saved."""
    entity = {"name": f"Note {time.time_ns()}", "entityType": "note", "observations": ["Is new"]}
    params = {"name": "create_entities", "arguments": {"entities": [entity]}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    connection.request("POST", "/mcp", json.dumps(call), {"Authorization": f"Bearer {token}"})
    return not json.load(connection.getresponse()).get("result", {}).get("isError", True)
