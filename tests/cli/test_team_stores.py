"""pgvector and Redis, as agents meet them through servers that `serve --config` has started."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import psycopg
import pytest
import redis

from memstudio.core.features.search import by_meaning, embedding_files
from tests.core.features.search.test_by_meaning import PLACES, WordCounter
from tests.samples import write_memory
from tests.servers import Postgres, add_pgvector, running, wait_until
from tests.teams import call_tool, post

pytestmark = [pytest.mark.as_shipped, pytest.mark.slow]

MEMSTUDIO = [sys.executable, "-m", __name__]
"""The program, with a stand-in for the model."""
ROOT = Path(__file__).parents[2]
CLAIMS = 9
WEIR = [{"name": "Weir", "entityType": "place", "observations": []}]


@contextmanager
def serving(folder, config):
    command = [*MEMSTUDIO, "serve", "--config", config, "-w", folder / "server.memdb"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


@pytest.fixture
def two_servers(shell, tmp_path, database_url):
    """Starts them with those tables in their configuration, and gives an agent's way to call each."""
    shell.run(f"import {write_memory(tmp_path / 'places.jsonl', PLACES)} --approve")
    shell.run(f"team init --database {database_url} --tenant harbour")
    agent, admin = (shell.json(f"team add {who}")["token"] for who in ("agent:scout", "dee --role admin"))
    with ExitStack() as stack:

        def start(tables):
            (config := tmp_path / "server.toml").write_text(
                f'port = 0\ndatabase = "{database_url}"\n{tables}'
            )
            urls = [stack.enter_context(serving(tmp_path / name, config)) for name in ("first", "second")]
            shell.run(f"-w dee.memdb join {urls[0]} --token {admin}")
            return urls[0], *(partial(call_tool, url, agent) for url in urls)

        yield start


@pytest.fixture
def vectors():
    """On a PostgreSQL of its own, so that it can be down while the record is not."""
    with running(Postgres) as server:
        database = server.create_database()
        add_pgvector(database.superuser_url)
        yield server, database


def test_pgvector(vectors, two_servers, shell, tmp_path):
    server, database = vectors

    def run(sql):
        with psycopg.connect(database.superuser_url) as connection:
            return {row for (row,) in connection.execute(sql)}

    def stamps():
        return (
            run("SELECT stamp FROM memstudio_vectors")
            if any(run("SELECT to_regclass('memstudio_vectors')"))
            else set()
        )

    def nearest(call, text):
        return str(call("query", op="search", text=text, semantic=True, limit=1)["structuredContent"])

    (model := tmp_path / "model").mkdir()
    for name in ("model.onnx", "tokenizer.json"):
        (model / name).write_text("a stand-in")
    url, first, second = two_servers(
        f"[vectors]\nstore = 'pgvector'\nurl = '{database.url}'\nmodel_folder = '{model}'"
    )
    wait_until(lambda: len(stamps()) == CLAIMS)
    for call in (first, second):
        wait_until(lambda call=call: "Bakery" in nearest(call, "buns"))

    before = stamps()
    shell.run("-w dee.memdb audit erase Bakery --yes")
    assert "Bakery" not in nearest(second, "buns")
    wait_until(lambda: len(stamps()) == CLAIMS - 2)
    remaining = stamps()
    assert remaining < before

    run("UPDATE memstudio_vectors SET stamp = stamp + 1 RETURNING stamp")
    command = ["team", "reindex", "--config", tmp_path / "server.toml", "--tenant", "harbour", "--json"]
    done = subprocess.check_output([*MEMSTUDIO, *command, "-w", tmp_path / "first/server.memdb"], cwd=ROOT)
    assert json.loads(done) == {"claims": CLAIMS - 2} and stamps() == remaining

    assert post(f"{url}/health", method="GET") == (200, {"ok": True})
    with server.down():
        assert post(f"{url}/health", method="GET") == (200, {"ok": True, "down": ["vectors"]})
        assert not first("create_entities", entities=WEIR)["isError"]
        assert "Weir" in nearest(second, "weir") and "words" in nearest(second, "weir")


def test_redis(redis_server, two_servers, shell):
    url, first, second = two_servers(f"[working_memory]\nstore = 'redis'\nurl = '{redis_server.url}'")
    place = {"kind": "checkpoint", "run": "r1"}
    first("scratch", action="put", key="step", value=3, **place)
    second("scratch", action="put", key="safe", value="Combination is swordfish", **place)
    assert second("scratch", action="get", key="step", **place)["structuredContent"]["value"] == 3
    with redis.Redis.from_url(redis_server.url) as client:
        assert client.keys("memstudio:*")

    shell.run("-w dee.memdb audit erase Office --text swordfish --yes")
    assert [item["key"] for item in second("scratch", action="list")["structuredContent"]["items"]] == [
        "step"
    ]

    with redis_server.down():
        assert post(f"{url}/health", method="GET") == (200, {"ok": True, "down": ["working_memory"]})
        assert "Working memory is down" in str(first("scratch", action="list"))
        assert not first("create_entities", entities=WEIR)["isError"]
        assert "Weir" in str(second("read_graph"))


if __name__ == "__main__":
    from memstudio import cli

    embedding_files.has_extra = lambda: True
    by_meaning.embedder_for = lambda model: WordCounter()
    cli.main()
