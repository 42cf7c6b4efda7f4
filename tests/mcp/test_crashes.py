"""Eight agents, the window and the command line write at once. They and the service are killed at random."""

import itertools
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from benchmarks.mcp_process import McpProcess, our_command
from memstudio import ClaimFilter, EventFilter
from memstudio.server import control
from memstudio.server.address import address_of, locked

AGENTS = list("abcdefgh")
PARTIES = [*AGENTS, "window", "cli"]
PATIENCE = 120
ROUNDS = int(os.environ.get("MEMSTUDIO_KILL_ROUNDS") or os.environ.get("MEMSTUDIO_THOROUGH") or 1)


class Crowd:
    """Each party starts its process again whenever it is killed."""

    def __init__(self, path):
        self.path = path
        self.acknowledged = {party: [] for party in PARTIES}
        self.running = {}
        self.rush = threading.Event()
        """Servers write flat out while it is set, and otherwise leave the cores to those still starting."""
        self._starting, self._is_over = threading.Lock(), False

    def keep_going(self, party):
        names = (f"{party} {n}" for n in itertools.count())
        while not self._is_over:
            {"window": self._review, "cli": self._add}.get(party, self._serve)(party, names)

    def end(self):
        with self._starting:
            self._is_over = True
            self.rush.set()
            for process in self.running.values():
                process.kill()

    def _started(self, party, process):
        with self._starting:
            self.running[party] = process
            if self._is_over:
                process.kill()

    def _serve(self, party, names):
        with suppress(EOFError, BrokenPipeError), McpProcess(our_command(self.path, party)) as server:
            self._started(party, server.process)
            server.initialize()
            for name in names:
                entity = {"name": name, "entityType": "Task", "observations": [f"About {name}"]}
                # If it were applied again, it would answer that nothing is new.
                assert server.call("create_entities", entities=[entity])["structuredContent"]["entities"]
                self.acknowledged[party].append(name)
                self.rush.wait(2)
        assert server.process.returncode < 0

    def _add(self, party, names):
        name = next(names)
        words = ["entities", "add", "--name", name, "--type", "Task", "--obs", f"About {name}"]
        if self._run(party, ["memstudio", *words, "-w"], lambda line: None) == 0:
            self.acknowledged[party].append(name)
            self.rush.wait(2)

    def _review(self, party, names):
        self._run(party, ["tests.mcp.reviewer"], self.acknowledged[party].append)

    def _run(self, party, words, hear):
        command, root = [sys.executable, "-m", *words, str(self.path)], Path(__file__).parents[2]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=root) as process:
            self._started(party, process)
            for line in process.stdout:
                hear(line.strip())
        assert process.returncode in (0, -9)
        return process.returncode


def processes_naming(path):
    """Only Linux lists them so."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has just ended
            found += [words] if bytes(path) in (words := (process / "cmdline").read_bytes()) else []
    return found


@pytest.mark.slow
@pytest.mark.posix("signals and /proc")
def test_no_acknowledged_write_is_lost_or_doubled(imported):
    imported.close()
    crowd, chance = Crowd(imported.path), random.Random(4)

    def wait_until_written(parties):
        before = {party: len(done) for party, done in crowd.acknowledged.items()}
        deadline = time.monotonic() + PATIENCE
        while stuck := [party for party in parties if len(crowd.acknowledged[party]) == before[party]]:
            assert not [work.result() for work in works if work.done()]
            assert time.monotonic() < deadline, f"{stuck} hung"
            time.sleep(0.02)

    with ThreadPoolExecutor(len(PARTIES)) as pool:
        works = [pool.submit(crowd.keep_going, party) for party in PARTIES]
        try:
            wait_until_written(PARTIES)
            for _ in range(ROUNDS):
                crowd.rush.set()
                for party in chance.sample([*chance.sample(AGENTS, 4), "window", "cli", None, None], 8):
                    if party:
                        time.sleep(chance.uniform(0, 0.3))
                        crowd.running[party].kill()
                    else:
                        wait_until_written([chance.choice(AGENTS)])
                        time.sleep(chance.uniform(0, 0.1))
                        while not (service := control.status(imported.path)):
                            time.sleep(0.02)
                        os.kill(service.pid, signal.SIGKILL)
                crowd.rush.clear()
                time.sleep(0.1)  # for acknowledgements that were already on their way
                wait_until_written(PARTIES)
        finally:
            crowd.end()
    for work in works:
        work.result()
    with locked(address_of(imported.path).lock, PATIENCE) as has_service_left:
        assert has_service_left
    deadline = time.monotonic() + PATIENCE
    while stray := processes_naming(imported.path):
        assert time.monotonic() < deadline, stray
        time.sleep(0.1)

    claims = {
        state: [item.claim for item in imported.review.list(ClaimFilter(state=state), limit=0).items]
        for state in ("unreviewed", "approved")
    }
    texts = Counter(claim.text for held in claims.values() for claim in held if claim.kind != "relation")
    assert set(texts.values()) == {1}
    assert set(crowd.acknowledged.pop("window")) <= {claim.id for claim in claims["approved"]}
    assert [name for names in crowd.acknowledged.values() for name in names if name not in texts] == []
    written = {text for text in texts if text.split()[0] in PARTIES}
    assert {text for text in texts if text.startswith("About ")} == {f"About {name}" for name in written}
    events = imported.audit.log(EventFilter(kind="propose"), limit=0).total
    assert events == len([name for name in written if name.split()[0] in AGENTS])
    assert imported.audit.verify().ok
