"""The contract of working memory, which SQLite and Redis both meet, and then what is each one's own."""

import os
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
import redis

from memstudio import ClaimFilter, InputError, RefusedError, Workspace
from memstudio.core.features.agents.api import AgentMemory
from memstudio.core.features.team.stores import Stores, use_stores
from memstudio.core.model import times
from memstudio.mcp.tools import TOOLS
from tests.samples import claim_saying
from tests.servers import wait_until

only_sqlite = pytest.mark.parametrize("store", ["sqlite"])
only_redis = pytest.mark.parametrize("store", ["redis"])


@pytest.fixture(params=["sqlite", "redis"])
def store(request):
    return request.param


@pytest.fixture
def tenant():
    return secrets.token_hex(16)


@pytest.fixture
def serve(store, tenant, request):
    """Connects an agent through a server that has just started."""
    table = {"store": store} | (
        {"url": request.getfixturevalue("redis_server").url} if store == "redis" else {}
    )
    with ExitStack() as stack:

        def serve(path, tenant=tenant):
            serve.stores = stack.enter_context(closing(Stores.from_config({"working_memory": table})))
            use_stores(path, tenant, serve.stores)
            return stack.enter_context(closing(AgentMemory(path, "planner")))

        yield serve


@pytest.fixture
def scratch(workspace, serve):
    return serve(workspace.path).scratch


@pytest.fixture
def in_redis(tenant, request):
    """Each of the tenant's keys, with its milliseconds to live and all that it holds."""

    def read():
        with redis.Redis.from_url(request.getfixturevalue("redis_server").url) as client:
            return {
                key: (
                    client.pttl(key),
                    client.hgetall(key) if client.type(key) == b"hash" else client.zrange(key, 0, -1),
                )
                for key in client.scan_iter(f"memstudio:{tenant}:*")
            }

    return read


@pytest.fixture
def stored(store, scratch, in_redis):
    return lambda: repr(in_redis()).encode() if store == "redis" else scratch.path.read_bytes()


def keys(scratch, run=None):
    return [item["key"] for item in scratch.list(run=run).result]


@pytest.mark.parametrize(
    ("kind", "given", "seconds"),
    [
        ("checkpoint", None, 86_400),
        ("context", None, 1_800),
        ("tool_cache", None, 300),
        ("tool_cache", 3_600, 3_600),
    ],
)
def test_an_item_lasts_as_long_as_its_kind(scratch, stored, monkeypatch, kind, given, seconds):
    start = times.now()
    monkeypatch.setattr(times, "now", lambda: start)
    scratch.put(kind, "r", "k", "passing thought", given)
    monkeypatch.setattr(times, "now", lambda: start + seconds * 10**6 - 1)
    assert scratch.get(kind, "r", "k")[1] == "passing thought" and b"passing thought" in stored()
    monkeypatch.setattr(times, "now", lambda: start + seconds * 10**6)
    assert scratch.get(kind, "r", "k") is None
    assert b"passing thought" not in stored()


@pytest.mark.parametrize(
    "wrong",
    [
        ("tool_cache", "r", "k", 1, 299),
        ("tool_cache", "r", "k", 1, 3_601),
        ("context", "r", "k", 1, 300),
        ("diary", "r", "k", 1),
        ("context", " ", "k", 1),
        ("context", "r", "k" * 201, 1),
        ("context", "r", "k", "\ud800"),
    ],
)
def test_a_wrong_item_is_refused(scratch, wrong):
    with pytest.raises(InputError):
        scratch.put(*wrong)
    assert keys(scratch) == []


def test_a_full_run_loses_what_was_used_least_recently(workspace, scratch):
    workspace.settings.set("agents.scratch_item_bytes", 1_000)
    workspace.settings.set("agents.scratch_run_bytes", 3_000)
    scratch.put("context", "other", "kept", "x")
    for key in "abc":
        assert not scratch.put("context", "r", key, "x" * 998).notes
    scratch.get("context", "r", "a")
    assert scratch.put("checkpoint", "r", "d", "x").notes
    with pytest.raises(RefusedError, match="scratch_item_bytes"):
        scratch.put("context", "r", "a", "x" * 999)
    assert keys(scratch) == ["d", "a", "c", "kept"]


def test_many_runs_meet_the_overall_cap_and_spare_other_agents(workspace, scratch):
    workspace.settings.set("agents.scratch_run_bytes", 1_000)
    with closing(AgentMemory(workspace.path, "other")) as other:
        other.scratch.put("context", "0", "theirs", 1)
        for n in range(15):
            scratch.put("context", str(n), str(n), "x" * 498)
        assert keys(scratch) == [str(n) for n in range(14, 4, -1)]
        assert (scratch.get("context", "0", "theirs"), scratch.delete(None, "0", None)) == (None, 0)
        assert keys(other.scratch) == ["theirs"]
    workspace.settings.set("agents.reply_characters", 300)
    assert "cut after 2 of 10" in scratch.list().notes[0]


def test_names_and_values_come_back_as_they_were_given(scratch):
    names = ["a:b", "a", "*", "0", "naïve 名前", 'x" y', "nul\0"]
    for name in names:
        scratch.put("context", name, name, "replaced")
        put = scratch.put("context", name, name, {name: [None, 2**53 + 1, 0.1]}).result
        assert scratch.get("context", name, name) == (put, {name: [None, 2**53 + 1, 0.1]})
    scratch.put("checkpoint", "a", "b", None)
    assert scratch.get("checkpoint", "a", "b")[1] is None and scratch.get("context", "a", "b") is None
    assert keys(scratch) == ["b", *reversed(names)] and len(scratch.list("checkpoint").result) == 1
    deleted = [
        scratch.delete(*chosen) for chosen in [(None, "*", None), ("context", "0", "1"), (None, "a", None)]
    ]
    assert deleted == [1, 0, 2] and len(keys(scratch)) == len(names) - 2


def test_a_canary_reaches_no_other_tenant(scratch, serve, tmp_path):
    scratch.put("context", "r", "k", "canary")
    other = serve(tmp_path / "other.memdb", secrets.token_hex(16)).scratch
    assert (other.get("context", "r", "k"), keys(other), other.delete(None, "r", None)) == (None, [], 0)
    assert scratch.get("context", "r", "k")[1] == "canary"


def test_an_erasure_takes_only_its_tenants_items_that_hold_the_secret(
    imported, scratch, serve, stored, tmp_path
):
    other = serve(tmp_path / "other.memdb", secrets.token_hex(16)).scratch
    for memory in (scratch, other):
        for run, key, value in (
            ("r", "a", "SWORDFISH"),
            ("r", "swordfish", 1),
            ("swordfish", "b", 1),
            ("r", "c", 1),
        ):
            memory.put("context", run, key, value)
    imported.audit.erase(claim_saying(imported, "Works on Tuesdays").id, texts=["swordfish"])
    assert b"swordfish" not in stored().lower() and keys(scratch) == ["c"] and len(keys(other)) == 4


@only_redis
def test_servers_share_items_and_limits_and_redis_expires_all_by_itself(scratch, serve, in_redis, tmp_path):
    servers = [serve(tmp_path / f"{n}.memdb").scratch for n in range(2)]
    for n in range(2):
        with Workspace(tmp_path / f"{n}.memdb", user="ada") as copy:
            copy.settings.set("agents.scratch_run_bytes", 1_000)
    with ThreadPoolExecutor(2) as pool:
        puts = pool.map(
            lambda s: [s.put("context", "r", f"{id(s)} {n}", "x" * 98) for n in range(30)], servers
        )
        assert sum(len(reply.notes) for replies in puts for reply in replies) == 50
    assert len(keys(scratch)) == 10 and keys(servers[0]) == keys(scratch) and not scratch.path.exists()
    assert [0 < life <= 1_800_000 for life, _ in in_redis().values()] == [True] * 11


@only_redis
def test_while_redis_is_down_scratch_says_so_and_writes_go_on(imported, serve, redis_server):
    memory = serve(imported.path)
    imported.review.approve(ClaimFilter())
    call = {"action": "put", "kind": "context", "run": "r", "key": "k", "value": 1}
    assert not TOOLS["scratch"].call(memory, call)["isError"] and serve.stores.faults() == {}
    with redis_server.down():
        for action in ("put", "get", "list", "delete"):
            answer = TOOLS["scratch"].call(memory, call | {"action": action})
            assert answer["isError"] and answer["content"][0]["text"].startswith("Working memory is down")
            assert str(redis_server.port) not in str(answer)
        assert memory.add_observations([("Dredger", ["Is yellow"])]).result
        assert serve.stores.faults()["working_memory"].startswith("Redis cannot be used")
    assert keys(memory.scratch) == ["k"]
    with redis_server.down():
        pass
    assert keys(memory.scratch) == ["k"]


@only_redis
@pytest.mark.parametrize("restarts", [False, True])
def test_an_erasure_reaches_redis_once_it_is_back(imported, serve, in_redis, redis_server, restarts):
    serve(imported.path).scratch.put("context", "r", "k", "swordfish")
    with redis_server.down():
        imported.audit.erase(claim_saying(imported, "Works on Tuesdays").id, texts=["swordfish"])
        if restarts:
            serve.stores.close()
    if restarts:
        assert "swordfish" in repr(in_redis())
        assert serve(imported.path).scratch.get("context", "r", "k") is None
    wait_until(lambda: not in_redis())


@only_sqlite
def test_it_stays_out_of_the_workspace(imported, scratch):
    head = imported.status().head
    scratch.put("checkpoint", "r", "k", "canary")
    assert imported.status().head == head
    files = [path for path in imported.path.parent.rglob("*") if path.is_file()]
    imported.close()
    assert [path for path in files if path.exists() and b"canary" in path.read_bytes()] == [scratch.path]
    assert scratch.path.stat().st_mode & 0o777 == 0o600 or os.name == "nt"


@only_sqlite
@pytest.mark.parametrize("damage", [lambda data: b"junk" * 999, lambda data: data[:5_000], None])
def test_a_damaged_or_lost_file_costs_only_its_items(imported, scratch, damage):
    scratch.put("context", "r", "old", "x" * 20_000)
    if damage:
        scratch.path.write_bytes(damage(scratch.path.read_bytes()))
    else:
        scratch.path.unlink()
    assert scratch.get("context", "r", "old") is None
    scratch.put("context", "r", "new", 1)
    assert keys(scratch) == ["new"] and imported.audit.verify().ok
