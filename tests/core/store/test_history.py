import shutil
from hashlib import sha256

import pyarrow as pa
import pytest

from memstudio import ConflictError, RefusedError, StorageError
from memstudio.core.model.chain import Event, content_digests, content_leaves, root_of, version_digests
from memstudio.core.model.rows import CONTENT, VERSION, Content
from memstudio.core.ops.decisions import decide
from memstudio.core.store.store import Store
from tests.samples import every_claim, tamper


@pytest.fixture
def busy(imported):
    imported.review.quarantine("Dredger", reason="Canary reason")
    imported.entities.update("Pilot App", summary="Canary summary")
    imported.review.approve("Tide Gauge")
    return imported


@pytest.mark.slow
def test_tampering_is_caught_and_located(busy):
    assert busy.audit.verify().ok
    busy.close()
    whole = busy.path.read_bytes()
    for sql, first_bad in [
        ("UPDATE events SET actor = 'user:eve' WHERE seq = 2", 2),
        ("UPDATE events SET detail = 'not json' WHERE seq = 3", 3),
        ("DELETE FROM events WHERE seq = 2", 2),
        ("UPDATE events SET seq = 5 - seq WHERE seq IN (2, 3)", 2),
        ("UPDATE contents SET text = 'Sold' WHERE text = 'Canary reason'", 2),
        ("UPDATE contents SET text = text || type, type = '' WHERE text = 'Dredger'", 1),
        ("UPDATE contents SET digest = 'x'::BLOB WHERE seq = 3", 3),
        ("UPDATE contents SET content = 7 - content WHERE content IN (3, 4)", 1),
        ("UPDATE versions SET visibility = '' WHERE seq = 2", 2),
        ("UPDATE contents SET key = 1 WHERE seq = 3", 3),
        ("UPDATE contents SET id_code = 1 WHERE seq = 3", 3),
        ("DELETE FROM contents WHERE text = 'Works on Tuesdays'", 1),
        ("INSERT INTO contents SELECT * REPLACE ('Forged' AS text) FROM contents WHERE seq = 3", 3),
        ("UPDATE versions SET approval = 'approved' WHERE seq = 2", 2),
        ("DELETE FROM versions WHERE seq = 4", 4),
        ("INSERT INTO versions FROM versions WHERE seq = 3", 3),
        ("INSERT INTO versions SELECT * REPLACE (0 AS seq) FROM versions WHERE seq = 3", None),
        ("UPDATE records SET approval = 'approved'", None),
        ("DELETE FROM records WHERE key = 2", None),
    ]:
        tamper(busy, sql)
        result = busy.audit.verify()
        assert (result.ok, result.first_bad_event) == (False, first_bad), sql
        busy.close()
        busy.path.write_bytes(whole)


@pytest.mark.slow
def test_an_edit_of_any_column_a_deletion_or_a_swap_is_caught_and_located(busy):
    others = {
        "BIGINT": "coalesce({0}, 0) + 1000",
        "UBIGINT": "1",
        "BOOLEAN": "{0} IS NOT true",
        "BLOB": "'x'",
    }
    with busy._store.read() as view:
        session = view.session
        for table, row in (
            ("events", "seq = 1"),
            ("contents", "content = 2"),
            ("versions", "seq = 1 AND key = 1"),
            ("records", "key = 1"),
        ):
            edits = [f"DELETE FROM {table} WHERE {row}", f"UPDATE {table} SET seq = 3 - seq WHERE seq < 3"]
            for name, kind, *_ in session.rows(f"DESCRIBE {table}"):
                value = others.get(kind, "concat({0}, 'x')").format(f'"{name}"')
                edits.append(f'UPDATE {table} SET "{name}" = {value} WHERE {row}')
            for sql in edits:
                session.execute(f"BEGIN; {sql}")
                result = busy.audit.verify()
                session.execute("ROLLBACK")
                is_located = (
                    "first ulid:" in result.faults[0] if table == "records" else result.first_bad_event == 1
                )
                assert is_located, (sql, result)


def test_truncation_shows_only_against_a_head_kept_elsewhere(busy):
    kept = busy.status().head.hash
    busy.review.approve("Pilot App")
    assert busy.audit.verify(head=kept).ok
    tamper(busy, "DELETE FROM events WHERE seq > 3; DELETE FROM versions WHERE seq > 3")
    assert "is missing at least" in busy.audit.verify().faults[0]
    shutil.rmtree(f"{busy.path}.work")  # as anyone would who meant to hide it
    busy.rebuild()
    assert busy.audit.verify().ok
    assert not busy.audit.verify(head=kept).ok


def test_rebuild_mends_a_lost_current_state(busy):
    before = every_claim(busy)
    tamper(busy, "DROP TABLE records")
    with pytest.raises(StorageError, match="rebuild"):
        busy.status()
    busy.rebuild()
    assert every_claim(busy) == before


def test_events_and_versions_hold_no_text_and_equal_texts_differ_in_digest(busy):
    dumped = str(tamper(busy, "FROM events") + tamper(busy, "FROM versions"))
    assert not any(text in dumped for text in ("Canary", "Dredger", "memory.jsonl"))
    assert tamper(busy, "SELECT count(*) = count(DISTINCT salt) FROM contents") == [(True,)]


def test_the_tree_of_digests_depends_on_every_leaf_and_their_order():
    leaves = [bytes([n % 256, n // 256]) * 16 for n in range(600)]
    variants = [leaves, leaves[:-1], leaves[::-1], [*leaves[:300], b"x" * 32, *leaves[301:]], leaves[:1], []]
    assert len({root_of(variant) for variant in variants}) == len(variants)


class TestGates:
    @pytest.fixture
    def agent(self, imported):
        store = Store(imported.path, "agent:default")
        yield store
        store.close()

    @staticmethod
    def adding(kind="entity", **state):
        def plan(view):
            draft = view.draft()
            usual = {"role": "claim", "approval": "unreviewed", "inference": True}
            draft.create(kind, Content(draft.mint_id(), "Canary"), **usual | state)
            return draft.finish("propose", claims=1)

        return plan

    def test_an_agents_own_unreviewed_inference_passes(self, agent):
        assert agent.write(self.adding()).actor == "agent:default"

    @pytest.mark.parametrize(
        ("state", "gate"),
        [
            ({"visibility": "public"}, "permission"),
            ({"author": "user:ada"}, "permission"),
            ({"kind": "setting"}, "permission"),
            ({"created": None}, "provenance"),
            ({"approval": "approved"}, "approval"),
            ({"inference": False}, "approval"),
        ],
    )
    def test_a_refusal_is_logged_without_its_content(self, imported, agent, state, gate):
        with pytest.raises(RefusedError) as refusal:
            agent.write(self.adding(**state))
        agent.close()
        assert refusal.value.code == gate
        assert tamper(imported, "SELECT kind, detail->>'gate' FROM events WHERE seq = 2") == [
            ("refusal", gate)
        ]
        assert tamper(imported, "FROM contents WHERE text = 'Canary'") == []
        assert imported.audit.verify().ok

    def test_a_persons_edit_is_held_to_the_schema(self, imported):
        with pytest.raises(RefusedError, match="is no visibility") as refusal:
            imported._store.write(self.adding(visibility="secret"))
        assert refusal.value.code == "schema"

    def test_only_a_person_decides(self, agent):
        with pytest.raises(RefusedError, match="Only a person decides"):
            agent.write(lambda view: decide(view, "Dredger", "approved", ""))

    def test_an_edit_prepared_earlier_is_compared_with_the_present(self, imported):
        store = Store(imported.path, "user:bo")
        with store.read() as view:
            edit = decide(view, "Dredger", "approved", "")
        imported.review.quarantine("Dredger")
        with pytest.raises(ConflictError, match="user:ada"):
            store.write(lambda view: edit)
        store.close()


def test_the_chains_definition_is_pinned():
    """Saved workspaces verify only while these hold."""
    salt, body = b"s" * 16, '{"summary":"é"}'
    row = {"content": 7, "key": 3, "id": "x", "text": "Pier", "type": "", "body": body, "salt": salt}
    digest = sha256(salt + f":1:x:4:Pier:0::16:{body}".encode()).digest()
    contents = pa.Table.from_pylist([row | {"digest": digest}], CONTENT)
    assert content_digests(contents) == [digest]
    assert content_leaves(contents) == [sha256(b"7:3:" + digest).digest()]

    version = {"seq": 2, "key": 3, "kind": "entity", "status": "live", "content": 7, "inference": True}
    line = sha256(b"2|3|entity||live|7||||true".replace(b"|", b"\x1f")).digest()
    assert version_digests(pa.Table.from_pylist([version], VERSION)) == [line]
    assert root_of([line]) == sha256(b"\x01" + line).hexdigest()

    fields = '"actor":"user:a","at":1,"contents_root":"c","detail":{},"kind":"add","previous":"p","seq":2'
    expected = sha256(f'{{{fields},"target":null,"versions_root":"v"}}'.encode()).hexdigest()
    assert Event(2, 1, "user:a", "add", None, {}, "c", "v").hash("p") == expected


def test_the_state_is_compared_whole_although_in_parts(imported, monkeypatch):
    monkeypatch.setattr("memstudio.core.store.verification._RECORDS_AT_ONCE", 3)
    assert imported.audit.verify().ok
    [(count,)] = tamper(imported, "UPDATE records SET updated = updated + 1")
    assert count > 6 and f"in {count} of its records" in imported.audit.verify().faults[0]
