"""The contract of a vector store, which the embedded one, pgvector, Qdrant and OpenSearch all meet."""

import os
import secrets
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import numpy as np
import psycopg
import pytest

from memstudio import InputError, Workspace
from memstudio.core.features.agents.api import AgentMemory
from memstudio.core.features.search import by_meaning, embedding_files
from memstudio.core.features.search.model import VECTORS_DOWN
from memstudio.core.features.search.vector_index import VectorIndex
from memstudio.core.features.search.vector_store import cosines
from memstudio.core.features.team.stores import Stores, VectorKeeper, reindex, use_stores
from memstudio.core.model import extras
from memstudio.core.model.errors import StoreDownError
from memstudio.core.store.outside_stores import clear_indexes, tenant_at
from memstudio.mcp.tools import TOOLS
from memstudio.server import chores
from memstudio.server.host import Host
from tests.core.features.search.test_by_meaning import PLACES, WordCounter, names
from tests.samples import claim_saying, write_memory
from tests.servers import add_pgvector, wait_until
from tests.test_architecture import modules_loaded_by

pytestmark = pytest.mark.slow

OUTSIDE = ["pgvector", "qdrant", pytest.param("opensearch", marks=pytest.mark.slow)]
outside = pytest.mark.parametrize("store", OUTSIDE)
SECRET = "Combination is swordfish"
CLAIMS = 9


@pytest.fixture(params=["embedded", *OUTSIDE])
def store(request):
    return request.param


@pytest.fixture
def model(monkeypatch):
    counter = WordCounter()
    monkeypatch.setattr(embedding_files, "has_extra", lambda: True)
    monkeypatch.setattr(by_meaning, "embedder_for", lambda model: counter)
    return counter


class Team:
    """Tenants and servers on one real store."""

    def __init__(self, store, folder, request, stack):
        self.folder, self.stack, self.server, self.stores = folder, stack, None, None
        self.table = {"store": store}
        if store == "pgvector":
            self.server = request.getfixturevalue("postgres")
            self.table["url"] = request.getfixturevalue("database_url")
            add_pgvector(request.getfixturevalue("superuser_url"))
        elif store == "opensearch":
            self.server = request.getfixturevalue("opensearch")
            self.table["url"] = self.server.url
        elif store == "qdrant":
            self.table["folder"] = str(folder / "qdrant")
        self.start()

    def start(self, model="first"):
        if self.stores:
            self.stores.close()
        (self.folder / model).mkdir(exist_ok=True)
        for name in ("model.onnx", "tokenizer.json"):
            (self.folder / model / name).write_text(model)
        table = self.table | {"model_folder": str(self.folder / model)}
        self.stores = self.stack.enter_context(closing(Stores.from_config({"vectors": table})))

    def open(self, name, tenant=None):
        workspace = self.stack.enter_context(Workspace(self.folder / f"{name}.memdb", user="ada"))
        use_stores(workspace.path, tenant or secrets.token_hex(16), self.stores)
        return workspace

    def add_tenant(self, name, places=PLACES):
        workspace = self.open(name)
        workspace.import_files(write_memory(self.folder / f"{name}.jsonl", places), approve=True)
        return workspace

    def copy(self, workspace, name):
        """A second server's, without the first one's work folder."""
        workspace.close()
        shutil.copy(workspace.path, self.folder / f"{name}.memdb")
        return self.open(name, id_of(workspace))

    def index(self, workspace):
        return VectorIndex(workspace.path, embedding_files.model_in(self.stores.model_folder))

    def count(self, workspace, tenant=None):
        """Asked of the store itself, past what makes up for a missed clearing."""
        if (database := self.stores.vectors) is None:
            return np.count_nonzero(self.index(workspace).stamps(np.zeros(0)))
        return sum(map(database.count, database.spaces(tenant or id_of(workspace))))

    @contextmanager
    def down(self):
        if self.server:
            with self.server.down():
                yield
        else:
            from qdrant_client import QdrantClient

            self.stores.vectors.close()
            with closing(QdrantClient(path=self.table["folder"])):  # only one may have the folder
                yield


def id_of(workspace):
    return tenant_at(workspace._store.work_folder).id


@pytest.fixture
def team(store, model, tmp_path, request):
    with ExitStack() as stack:
        yield Team(store, tmp_path, request, stack)


@pytest.fixture
def harbour(team, model):
    workspace = team.add_tenant("harbour")
    assert reindex(workspace.search) == team.count(workspace) == CLAIMS
    model.seen.clear()
    return workspace


def test_upsert_search_delete_and_rebuild(team, monkeypatch):
    for module in ("qdrant", "opensearch"):
        if team.table["store"] == module:
            monkeypatch.setattr(f"memstudio.core.store.outside.{module}._PAGE", 7)
    workspace, random = team.add_tenant("harbour"), np.random.default_rng(1)
    index, vectors = team.index(workspace), random.normal(size=(40, 16)).astype(np.float32)
    keys, stamps = np.arange(40) * 3, random.integers(2**62, 2**63 - 1, 40)

    def check(places, among=keys, least=0.1):
        found, likeness = index.store(16).search(vectors[0], among, least), cosines(vectors, vectors[0])
        order = np.argsort(found.keys)
        order = order[found.stamps[order] != 0]
        alike = [place for place in places if likeness[place] >= least]
        assert found.keys[order].tolist() == keys[alike].tolist()
        assert found.stamps[order].tolist() == stamps[alike].tolist()
        assert np.allclose(found.likeness[order], likeness[alike], rtol=0, atol=2e-6)
        return len(alike)

    index.remove(keys, 16)
    check([])
    index.add(keys, stamps - 1, -vectors)
    index.add(keys, stamps, vectors)
    assert check(range(40), least=-1) == 40 > check(range(40)) > 10 > check(range(40), least=0.999) == 1
    check(range(1, 40, 2), keys[1::2])
    index.remove(keys[:10], 16)
    check(range(10, 40))
    assert (
        index.stamps(np.zeros(200, np.int64), afresh=True)[keys].tolist() == [0] * 10 + stamps[10:].tolist()
    )
    index.clear(16)
    check([])
    assert team.count(workspace) == 0


def test_an_agent_finds_by_meaning_only_what_it_may_see(harbour, model):
    with closing(AgentMemory(harbour.path, "scout")) as scout:
        query = {"op": "search", "text": "vessel", "semantic": True}
        assert [found["name"] for found in scout.query(query).result["results"]] == ["Ferry", "Tug"]
        assert "Sells bread" in scout.recall("buns", 500).text and model.seen == ["vessel", "buns"]
        harbour.claims.update(claim_saying(harbour, "Boat leaves hourly").id, visibility="restricted")
        assert [found["name"] for found in scout.query(query).result["results"]] == ["Tug"]


def test_a_stale_or_lost_vector_is_never_a_hit_and_is_mended(team, harbour, model):
    index, wanted = team.index(harbour), harbour.search._scopes.indexable().stamps
    keys = np.flatnonzero(wanted)
    # As another server would write them, unknown to this one.
    writer = team.index(team.open("second", id_of(harbour))) if team.stores.vectors else index
    writer.store(512).upsert(keys, wanted[keys] - 2, model.embed(["volcano"] * CLAIMS))
    assert names(harbour, "volcano") == [] and names(harbour, "vessel") == ["Ferry", "Tug"]
    assert '"stale"' in (harbour._store.work_folder / "index.log").read_text()
    harbour.claims.update(claim_saying(harbour, "Boat leaves hourly"), note="Bread daily")
    assert names(harbour, "vessel") == ["Tug"]
    if team.stores.vectors:
        team.stores.vectors.clear(id_of(harbour))
    else:
        index.store(512).rebuild()
    assert names(harbour, "vessel") == ["Tug"] and team.count(harbour) == CLAIMS


def test_a_canary_reaches_no_other_tenant_and_an_erasure_only_its_own(team, harbour, model):
    other = team.add_tenant("other", {"Cage": ["canary"]})
    reindex(other.search)
    found = team.index(harbour).store(512).search(model.embed(["canary"])[0], np.arange(50), 0.3)
    assert not found.stamps.any() and names(harbour, "canary") == []
    harbour.audit.erase(claim_saying(harbour, SECRET).id)
    assert (team.count(harbour), team.count(other)) == (0, 2)
    assert names(harbour, "swordfish") == [] and team.count(harbour) == CLAIMS - 1


def test_a_server_embeds_unasked_and_again_after_an_erasure(team, monkeypatch):
    monkeypatch.setattr(chores, "_LOOK_AT_VECTORS", 0.05)
    harbour = team.add_tenant("harbour")
    with closing(Host(harbour.path)):
        wait_until(lambda: harbour.search.semantic_status().embedded == CLAIMS)
        harbour.audit.erase(claim_saying(harbour, SECRET).id)
        wait_until(lambda: harbour.search.semantic_status().embedded == CLAIMS - 1)


def test_the_keeper_drops_vectors_that_the_record_lacks(team, harbour, model):
    team.index(harbour).add(np.array([900]), np.array([7]), model.embed([SECRET]))
    VectorKeeper(harbour.path, lambda: harbour.search).catch_up()
    assert team.count(harbour) == CLAIMS and model.seen == [SECRET]


def test_reindexing_with_another_model_leaves_nothing_of_the_first(team, harbour):
    tenant = id_of(harbour)
    team.start("second")
    use_stores(harbour.path, tenant, team.stores)
    assert names(harbour, "buns") == ["Bakery"]
    reindex(harbour.search)
    assert team.count(harbour) == CLAIMS and harbour.search.text("buns", semantic=True).notes == []


@outside
def test_servers_use_each_others_vectors_even_when_one_lags(team, harbour, model):
    second = team.copy(harbour, "second")
    assert names(second, "vessel") == ["Ferry", "Tug"] and model.seen == ["vessel"]
    harbour.claims.update(claim_saying(harbour, "Boat leaves hourly"), note="Bread daily")
    harbour.entities.update("Bakery", observations=["Ship biscuits"])
    for _ in range(2):
        assert sorted(names(harbour, "buns")) == ["Bakery", "Ferry"]
        assert names(second, "buns") == ["Bakery"] and names(second, "vessel") == ["Ferry", "Tug"]
        assert sorted(names(harbour, "vessel")) == ["Bakery", "Tug"]


@outside
def test_servers_can_start_and_build_at_once(team, monkeypatch):
    monkeypatch.setattr(by_meaning, "BATCH", 2)
    first = team.add_tenant("harbour")
    servers = [first, team.copy(first, "second"), team.copy(first, "third")]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda server: server.search.build_index(semantic=True), servers))
    assert team.count(first) == CLAIMS


@outside
def test_while_it_is_down_search_says_so_writes_go_on_and_an_erasure_waits(team, harbour, model):
    other = team.add_tenant("other")
    reindex(other.search)
    assert team.stores.faults() == {}
    with team.down(), closing(AgentMemory(harbour.path, "scout")) as scout:
        found = harbour.search.text("bread", semantic=True)
        assert ([hit.name for hit in found.results], found.notes) == (["Bakery"], [VECTORS_DOWN])
        for tool, call in (
            ("recall", {"context": "bread"}),
            ("query", {"op": "search", "text": "bread", "semantic": True}),
        ):
            answer = TOOLS[tool].call(scout, call)
            assert not answer["isError"] and VECTORS_DOWN in str(answer) and "Sells bread" in str(answer)
        assert scout.add_observations([("Bakery", ["Has a vessel"])]).result
        assert harbour.search.semantic_status().advice == VECTORS_DOWN and "vectors" in team.stores.faults()
        with pytest.raises(StoreDownError, match="cannot be used"):
            reindex(harbour.search)
        harbour.audit.erase(claim_saying(harbour, SECRET).id)
    wait_until(lambda: not any(harbour._store.work_folder.glob("missed-clearings/*/*")))
    assert (team.count(harbour), team.count(other)) == (0, CLAIMS)
    assert sorted(names(harbour, "ship")) == ["Bakery", "Ferry", "Tug"]


@outside
def test_an_erasure_made_while_the_server_was_stopped_reaches_the_store(team, harbour):
    tenant = id_of(harbour)
    team.start()
    clear_indexes(harbour.path)
    assert team.count(harbour, tenant) == CLAIMS
    use_stores(harbour.path, tenant, team.stores)
    assert harbour.search.semantic_status().embedded == team.count(harbour) == 0


@pytest.mark.parametrize("store", ["pgvector"])
def test_plain_sql_sees_one_tenant_and_no_words(team, harbour, database_url, postgres):
    other = team.add_tenant("other", {"Cage": ["canary"]})
    reindex(other.search)
    with psycopg.connect(database_url, autocommit=True) as connection:
        assert connection.execute("SELECT * FROM memstudio_vectors").fetchall() == []
        connection.execute("SELECT set_config('memstudio.tenant', %s, false)", [id_of(other)])
        rows = connection.execute("SELECT * FROM memstudio_vectors").fetchall()
        assert [row[0] for row in rows] == [id_of(other)] * 2 and "canary" not in repr(rows)
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            connection.execute("UPDATE memstudio_vectors SET tenant = %s", [id_of(harbour)])
    postgres.kill()
    postgres.start()
    assert harbour.search.text("buns", semantic=True).notes == []


@pytest.mark.parametrize("store", ["pgvector"])
@pytest.mark.posix("signals")
def test_a_frozen_connection_to_pgvector_is_replaced(team, harbour):
    frozen = team.stores.vectors._idle[-1].info.backend_pid
    os.kill(frozen, signal.SIGSTOP)
    try:
        assert names(harbour, "buns") == ["Bakery"]
    finally:
        os.kill(frozen, signal.SIGCONT)


def test_the_keeper_is_idle_without_a_model_unless_one_was_named(workspace, model, tmp_path):
    keeper = VectorKeeper(workspace.path, lambda: workspace.search)
    workspace.import_files(write_memory(tmp_path / "m.jsonl", PLACES))
    use_stores(workspace.path, "0" * 32, Stores())
    keeper.catch_up()
    assert model.seen == []
    use_stores(workspace.path, "0" * 32, Stores(model_folder=tmp_path))
    with pytest.raises(InputError, match="holds no readable model"):
        keeper.catch_up()


def test_pgvector_says_what_its_database_lacks(database_url, superuser_url):
    wrong = database_url.replace("@", "wrong@")
    for url, cause in (
        (database_url, "CREATE EXTENSION"),
        (superuser_url, "no superuser"),
        (wrong, "password"),
    ):
        with closing(Stores.from_config({"vectors": {"store": "pgvector", "url": url}})) as stores:
            fault = stores.faults()["vectors"]
        assert cause in fault and url.split(":")[2].split("@")[0] not in fault


@pytest.mark.parametrize(
    ("table", "store", "scheme"),
    [
        ("vectors", "pgvector", "postgresql"),
        ("vectors", "qdrant", "http"),
        ("vectors", "opensearch", "http"),
        ("working_memory", "redis", "redis"),
    ],
)
def test_a_store_that_hangs_is_given_up_on_and_then_left_alone(table, store, scheme, caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"{scheme}://ada:hunter2@127.0.0.1:{silent.getsockname()[1]}"
        with closing(Stores.from_config({table: {"store": store, "url": url}})) as stores:
            assert stores.faults() == stores.faults() != {}
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert "cannot be used" in caplog.text
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"vectors": "qdrant"}, "must be a table"),
        ({"vectors": {"store": "pinecone"}}, "one of: embedded, pgvector, qdrant, opensearch"),
        ({"vectors": {"store": 1}}, "store in [vectors] must be one line"),
        ({"vectors": {"url": "postgresql://a:hunter2@b"}}, '"embedded" takes no url'),
        ({"vectors": {"store": "pgvector", "uri": "hunter2"}}, "takes no uri. It takes: store, url"),
        ({"vectors": {"store": "pgvector"}}, "needs a url"),
        ({"vectors": {"store": "opensearch", "url": "a:hunter2@b"}}, "starts with https://"),
        ({"vectors": {"store": "qdrant"}}, "either a url or a folder"),
        ({"vectors": {"store": "qdrant", "folder": "here"}}, "full path"),
        ({"working_memory": {"store": "redis", "url": ""}}, "not empty"),
        ({"working_memory": {"store": "redis", "url": "redis://:hunter2@b:port"}}, "cannot be read"),
    ],
)
def test_a_wrong_configuration_is_refused_without_its_password(config, cause):
    with pytest.raises(InputError) as raised:
        Stores.from_config(config)
    assert cause in str(raised.value) and "hunter2" not in str(raised.value)


def test_a_missing_extra_and_a_wrong_tenant_are_named(monkeypatch, tmp_path):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install '\.\[redis\]'"):
        Stores.from_config({"working_memory": {"store": "redis", "url": "redis://unused"}})
    with pytest.raises(InputError, match="32 hexadecimal"):
        use_stores(tmp_path / "a.memdb", "*", Stores.from_config({"server": {}}))


def test_a_person_alone_loads_none_of_their_libraries():
    loaded = modules_loaded_by("import memstudio.server.host, memstudio.core.features.search.by_meaning")
    assert not {"psycopg", "qdrant_client", "opensearchpy", "redis", "starlette", "uvicorn"} & loaded
