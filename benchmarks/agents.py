"""Calls over stdio, to our server and to the official one, each on its own copy of the same graph."""

import math
import os
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from benchmarks.comparison import Comparison, timed
from benchmarks.mcp_process import HOW_TO_INSTALL, McpProcess, official_command, our_command
from benchmarks.usual_graph import write_memory_file
from memstudio import Workspace
from memstudio.server import control
from memstudio.server.address import spawn

_ROUNDS = 7
_OURS_IN_A_ROUND = 5
_PAUSE = 2
_SMALL = 200
_AGENTS = 8


def measure_agents(workspace: Path, memory_file: Path, folder: Path) -> Iterator[Comparison]:
    """Nothing else may have the workspace open. Both servers must give the same answers."""
    command = official_command()
    if command is None:
        print(f"Skipped the official memory server: {HOW_TO_INSTALL}", file=sys.stderr)
        return
    os.environ["MEMSTUDIO_NOTIFICATIONS"] = "off"
    yield from measure_small(command, folder)
    with memory_file.open("rb") as file:
        names = [record["name"] for record in map(orjson.loads, islice(file, 20_000)) if "name" in record]

    def name(n: int) -> str:
        return names[-1 - n * 97 % (len(names) // 2)]

    works: list[tuple[str, int, Callable[[int], dict[str, Any]]]] = [
        ("open_nodes", 200, lambda n: {"names": [name(n), name(n + 50)]}),
        ("search_nodes", 50, lambda n: {"query": name(n).lower()}),
        (
            "create_entities",
            50,
            lambda n: {"entities": [{"name": f"New {n}", "entityType": "Task", "observations": ["A", "B"]}]},
        ),
        ("add_observations", 50, lambda n: {"observations": [{"entityName": name(n), "contents": [f"{n}"]}]}),
    ]
    with McpProcess(command, MEMORY_FILE_PATH=str(shutil.copy(memory_file, folder))) as official:
        official.initialize()
        reply = official.call("open_nodes", names=[])
        rival = None if reply.get("isError") else official
        if rival is None:
            print(f"The official server cannot read it: {reply['content'][0]['text']}", file=sys.stderr)
        with service_as_child(workspace), McpProcess(our_command(workspace)) as ours:
            ours.initialize()
            ours.call("open_nodes", names=[])
            times = [_take_turns(ours, rival, tool, arguments) for tool, _, arguments in works]
        # Here ours has ended and the other has not, so the peak memory is ours.
        for (tool, factor, _), (after_pause, in_a_row, baseline) in zip(works, times, strict=True):
            for work, seconds in ((tool, in_a_row), (f"{tool}, after a pause", after_pause)):
                yield Comparison(f"MCP {work}", seconds, "the official server", baseline, 1 / factor)


def measure_small(command: list[str], folder: Path) -> Iterator[Comparison]:
    memory_file, workspace = folder / "small.jsonl", folder / "small.memdb"
    write_memory_file(memory_file, _SMALL)
    with Workspace(workspace) as opened:
        opened.import_files(memory_file, approve=True)

    def ours(n: int) -> McpProcess:
        return McpProcess(our_command(workspace, f"agent{n}"))

    def official(n: int) -> McpProcess:
        return McpProcess(command, MEMORY_FILE_PATH=str(shutil.copy(memory_file, folder / f"{n}.jsonl")))

    def time_start(start: Callable[[int], McpProcess]) -> float:
        began = time.perf_counter()
        with start(0) as server:
            server.initialize()
            server.request("tools/list")
            seconds = time.perf_counter() - began
        control.stop(workspace)  # so that each start finds none, and none takes the other's time
        return seconds

    times = [(time_start(ours), time_start(official)) for _ in range(_ROUNDS)]
    own, baseline = map(statistics.median, zip(*times, strict=True))
    yield Comparison("MCP start to the list of tools, small", own, "the official server", baseline, 1 / 3)

    def memory_of(start: Callable[[int], McpProcess]) -> int:
        with ExitStack() as stack:
            stack.callback(control.stop, workspace)
            servers = [stack.enter_context(start(n)) for n in range(_AGENTS)]
            for n, server in enumerate(servers):
                server.initialize()
                server.request("tools/list")
                server.call(
                    "create_entities", entities=[{"name": f"{n}", "entityType": "T", "observations": []}]
                )
                server.call("search_nodes", query=f"{n}")
                server.call("search_nodes", query="words that match nothing")  # ours then loads its index
            processes = [server.process for server in servers] + [*filter(None, [control.status(workspace)])]
            return sum(_proportional_size(process.pid) for process in processes)

    if sys.platform == "linux":
        own, baseline = memory_of(ours), memory_of(official)
        yield Comparison("Memory of eight agents, small", own, "eight official servers", baseline, 1, True)


def _proportional_size(pid: int) -> int:
    """In bytes. A page that several processes share is divided among them."""
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith("Pss:"))


@contextmanager
def service_as_child(workspace: Path) -> Iterator[None]:
    """So that its memory counts in this process's peak."""
    service = spawn(workspace.resolve())
    try:
        while service.poll() is None and not control.status(workspace):
            time.sleep(0.1)
        yield
    finally:
        service.terminate()
        service.wait()


def _take_turns(
    ours: McpProcess, official: McpProcess | None, tool: str, arguments: Callable[[int], dict[str, Any]]
) -> tuple[float, float, float]:
    """Medians: of our first call after the official server's turn, of our others, and of its own."""
    answers: list[Any] = []

    def time_call(server: McpProcess, n: int) -> float:
        return timed(
            lambda: answers.append(server.call(tool, **arguments(n))["structuredContent"] | {"notes": []})
        )

    first, later, baseline = [], [], []
    for start in range(0, _ROUNDS * _OURS_IN_A_ROUND, _OURS_IN_A_ROUND):
        if official:
            baseline.append(time_call(official, start))
            os.sync()  # it leaves its whole file unflushed, and our next commit would wait for that
        time.sleep(_PAUSE)
        first.append(time_call(ours, start))
        if official and answers[-1] != answers[-2]:
            raise AssertionError(f"the two servers answer {tool} differently")
        later += [time_call(ours, start + n) for n in range(1, _OURS_IN_A_ROUND)]
    return statistics.median(first), statistics.median(later), statistics.median(baseline or [math.nan])
