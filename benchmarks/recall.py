"""MCP `recall` against the official server's `search_nodes`, in turns on the same graph."""

import os
import random
import re
import shutil
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import orjson

from benchmarks.agents import service_as_child
from benchmarks.comparison import Comparison, timed
from benchmarks.mcp_process import HOW_TO_INSTALL, McpProcess, official_command, our_command
from memstudio import ClaimFilter, Workspace

_ROUNDS = 9
_A_TURN = 1.0
"""A model that has read the answer to one call takes at least this long to make the next."""
_CITATION = re.compile(r" \[[^\]]+\]$", re.MULTILINE)
_TASKS = ("{name}", "What should I know before I change {name}?", "{fact}")


def measure_recall(workspace: Workspace, memory_file: Path, folder: Path) -> Iterator[Comparison]:
    """By words, since embedding the graph would take half an hour. Each context is asked once."""
    if (command := official_command()) is None:
        print(f"Skipped the official memory server: {HOW_TO_INSTALL}", file=sys.stderr)
        return
    os.environ["MEMSTUDIO_NOTIFICATIONS"] = "off"
    workspace.review.approve(ClaimFilter())
    workspace.search.build_index()
    workspace.close()
    with memory_file.open("rb") as file:
        entities = [record for record in map(orjson.loads, islice(file, 20_000)) if "name" in record]
    chance, replies = random.Random(1), []
    baseline, times = [], defaultdict(list)
    with (
        McpProcess(command, MEMORY_FILE_PATH=str(shutil.copy(memory_file, folder))) as official,
        service_as_child(workspace.path),
        McpProcess(our_command(workspace.path)) as ours,
    ):
        official.initialize()
        ours.initialize()

        def recall(task: str) -> float:
            entity = chance.choice(entities)
            context = task.format(name=entity["name"], fact=entity["observations"][0])
            return timed(
                lambda: replies.append(ours.call("recall", context=context)["structuredContent"]["text"])
            )

        def write() -> None:
            note = {"entityName": chance.choice(entities)["name"], "contents": [f"Seen {len(replies)} times"]}
            ours.call("add_observations", observations=[note])

        recall(_TASKS[0])
        for n in range(_ROUNDS):
            name = chance.choice(entities)["name"]
            baseline.append(timed(lambda name=name: official.call("search_nodes", query=name)))
            times["MCP recall"] += map(recall, _TASKS)
            for task in _TASKS:
                write()
                time.sleep(_A_TURN)
                times["MCP recall, a second after a write"].append(recall(task))
            write()
            times["MCP recall, at once after a write"].append(recall(_TASKS[n % len(_TASKS)]))
    share = sum(len("".join(_CITATION.findall(text))) for text in replies) / sum(map(len, replies))
    print(
        f"Handles are {share:.1%} of the characters that recall gave (target: 15% at most).", file=sys.stderr
    )
    for work, ours in times.items():
        yield Comparison(
            work, statistics.median(ours), "the official search_nodes", statistics.median(baseline), 1 / 10
        )
