"""PostgreSQL as the record: moving there, the wall between tenants, and what cannot be changed."""

import threading

import psycopg
import pytest

from memstudio import ClaimFilter, RefusedError, StorageError, Workspace
from memstudio.core.model.team import OfflineError, TokenError
from memstudio.core.store.team import pages
from memstudio.core.store.team import postgres as record
from tests.teams import call_tool, files_holding, post, waiting

TABLES = (
    "tenants",
    "events",
    "contents",
    "versions",
    "members",
    "team_log",
    "turns",
    "reads",
    "expired_reads",
)


def as_tenant(url, tenant_id):
    connection = psycopg.connect(url, autocommit=True)
    connection.execute("SELECT set_config('memstudio.tenant', %s, false)", [tenant_id])
    return connection


def dump(connection):
    return repr([connection.execute(f"TABLE memstudio.{table}").fetchall() for table in TABLES]).lower()


def id_in(token):
    return token.split("_")[1]


def test_a_team_moves_with_the_same_hashes_and_nobody_joins_again(file_team, database_url, monkeypatch):
    for module, size in ((record, "_ROWS_AT_ONCE"), (pages, "_LARGE_EVENT"), (pages, "_ROWS_IN_A_PIECE")):
        monkeypatch.setattr(module, size, 2)  # in pieces, as a large history travels
    bob, planner = file_team.join("bob", "reviewer"), file_team.agent("planner")
    bob.review.approve([waiting(bob)["Works on Tuesdays"]])
    moved = file_team.record.team.init(database_url, "harbour")
    assert moved.head == bob.status().head
    assert file_team.record.team.init(database_url, "harbour") == moved

    bob.entities.add("Weir", type="place")  # through the server that was already running
    file_team.stop()
    file_team.start(database=database_url)
    assert planner("open_nodes", names=["Weir"])["structuredContent"]["entities"]
    bob.undo()
    assert bob.audit.verify(head=moved.head.hash).ok
    with as_tenant(database_url, id_in(file_team.tokens["bob"])) as connection:
        newest = connection.execute("SELECT hash FROM memstudio.events ORDER BY seq DESC").fetchone()
    assert newest == (bob.status().head.hash,)


def test_two_servers_share_one_history(database_team, serve, database_url, tmp_path):
    with Workspace(tmp_path / "second.memdb") as elsewhere:
        second = serve(elsewhere, database=database_url)
    bob = database_team.join("bob", "reviewer")
    token = database_team.record.team.add("agent:planner").token
    call_tool(
        second.url,
        token,
        "create_entities",
        entities=[{"name": "Ferry", "entityType": "boat", "observations": []}],
    )
    assert "Ferry" in str(call_tool(database_team.url, token, "read_graph"))
    bob.entities.add("Weir", type="place")
    assert "Weir" in str(call_tool(second.url, token, "read_graph"))


def test_a_canary_of_one_tenant_reaches_no_other(database_team, database_url, tmp_path):
    with Workspace(tmp_path / "other" / "other.memdb", user="kestrel") as other:
        other.entities.add("Kestrel", type="secret", observations=["The kestrel nests here"])
        theirs = other.team.add("kestrel", roles=["admin"]).token
        other.team.init(database_url, "kestrel")
        with pytest.raises(RefusedError, match="already a copy"):
            other.team.init(database_url, "harbour")
    assert post(f"{database_team.url}/team/1/news?head=0&seconds=0", token=theirs)[0] == 200
    dee, planner = database_team.join("dee", "admin"), database_team.agent("planner")
    ours = database_team.tokens["dee"]

    seen = [dee.team.list(), dee.team.log(), planner("read_graph"), planner("recall", context="bird nests")]
    assert "kestrel" not in str(seen).lower()
    with Workspace(tmp_path / "thief.memdb") as thief, pytest.raises(TokenError):
        thief.team.join(database_team.url, ours.replace(id_in(ours), id_in(theirs)))
    dee.close()
    assert not files_holding(dee.path.parent, "kestrel")

    with as_tenant(database_url, id_in(theirs)) as connection:
        assert "the kestrel nests here" in dump(connection)
    with psycopg.connect(database_url) as connection:
        assert dump(connection) == repr([[]] * len(TABLES))
    with as_tenant(database_url, id_in(ours)) as connection:
        assert "kestrel" not in dump(connection)
        assert not connection.execute(
            "UPDATE memstudio.members SET roles = '' WHERE name ~ 'kestrel'"
        ).rowcount
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            connection.execute("INSERT INTO memstudio.turns VALUES (%s, 'x', 0)", [id_in(theirs)])
        connection.execute("SET row_security = off")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            dump(connection)


def test_the_history_is_append_only_but_for_an_erasure(database_team, database_url):
    dee = database_team.join("dee", "admin")
    with as_tenant(database_url, id_in(database_team.tokens["dee"])) as connection:
        dee.audit.erase(waiting(dee)["Works on Tuesdays"].id)
        assert "tuesdays" not in dump(connection)
        for table in ("events", "contents", "versions"):
            for statement in ("UPDATE {} SET seq = seq", "DELETE FROM {}", "TRUNCATE {}"):
                with pytest.raises(psycopg.errors.RaiseException, match="append-only"):
                    connection.execute(statement.format(f"memstudio.{table}"))
        with pytest.raises(psycopg.errors.RaiseException, match="append-only"):
            connection.execute("UPDATE memstudio.contents SET text = 'x' WHERE text = '[erased]'")


def test_a_role_that_bypasses_the_policy_is_refused(imported, serve, database_url, superuser_url):
    with pytest.raises(RefusedError, match="superuser"):
        imported.team.init(superuser_url, "harbour")
    imported.team.init(database_url, "harbour")
    with psycopg.connect(database_url, autocommit=True) as own:
        own.execute("ALTER TABLE memstudio.contents NO FORCE ROW LEVEL SECURITY")
        with pytest.raises(RefusedError, match="switched off"):
            serve(imported, database=database_url)
        with psycopg.connect(superuser_url) as connection:
            connection.execute(f"ALTER ROLE {own.info.user} BYPASSRLS")
    with pytest.raises(RefusedError, match="BYPASSRLS"):
        serve(imported, database=database_url)


def test_migrations_run_once_each_and_a_newer_database_is_refused(database_url, monkeypatch):
    record.migrate(database_url, create=True)
    with monkeypatch.context() as newer:
        newer.setattr(record, "STEPS", [*record.STEPS, "CREATE TABLE added (x int)"])
        record.migrate(database_url, create=False)
        record.migrate(database_url, create=False)
    with pytest.raises(StorageError, match="newer memstudio"):
        record.migrate(database_url, create=False)


def test_with_the_database_down_nothing_is_acknowledged(database_team, postgres):
    bob = database_team.join("bob", "reviewer")
    with postgres.down():
        assert post(f"{database_team.url}/health", method="GET") == (503, {"ok": False})
        with pytest.raises(OfflineError, match="database cannot be reached"):
            bob.review.approve(ClaimFilter())
    assert post(f"{database_team.url}/health", method="GET") == (200, {"ok": True})
    bob.team.catch_up()
    assert "Works on Tuesdays" in waiting(bob)
    assert bob.review.approve(ClaimFilter()).changed


def test_a_removal_during_the_move_to_the_database_is_not_left_behind(file_team, database_url):
    bob, dee = file_team.join("bob", "reviewer"), file_team.join("dee", "admin")
    removal = threading.Thread(target=dee.team.remove, args=["bob"])

    def remove_meanwhile(stage, *_):
        if stage == "Moving the history":
            removal.start()
            removal.join(1)

    file_team.record.team.init(database_url, "harbour", progress=remove_meanwhile)
    removal.join()
    with pytest.raises(RefusedError, match="removed"):
        bob.team.catch_up()
