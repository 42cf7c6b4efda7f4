"""Every role against every kind of change, by the workspace's own calls and by edits built by hand."""

import io
import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from memstudio import ClaimFilter, InputError, Origin, RefusedError
from memstudio.core.features.exporting.reads.past_exports import pack_keys
from memstudio.core.model import times
from memstudio.core.model.rows import LIVE, RETIRED, VOID, Content
from memstudio.core.model.team import ROLES
from memstudio.core.store.team import wire
from memstudio.core.store.team.pages import Page
from tests.samples import write_memory
from tests.teams import post, waiting

REVIEWERS, CURATORS = {"reviewer", "curator"}, {"curator"}
FILE = Content(text="file", body='{"source":{"path":"file"}}')


def memory(copy):
    return write_memory(copy.path.with_name("more.jsonl"), {f"Buoy of {copy.user}": ["Marks a shoal"]}, [])


def beside(copy, name):
    return copy.path.with_name(name)


CALLS = {
    "approve": (lambda c: c.review.approve([waiting(c)["Works on Tuesdays"]]), REVIEWERS),
    "quarantine": (lambda c: c.review.quarantine(ClaimFilter()), REVIEWERS),
    "edit": (lambda c: c.claims.update(waiting(c)["Works on Tuesdays"], note="Works daily"), REVIEWERS),
    "add": (lambda c: c.entities.add("Weir", type="place"), REVIEWERS),
    "delete": (lambda c: c.entities.delete("Anchor"), REVIEWERS),
    "compartment": (lambda c: c.compartments.create("Pier", permeability="closed"), CURATORS),
    "membership": (lambda c: c.compartments.add("Dock", ["Dredger"]), CURATORS),
    "permeability": (lambda c: c.flow.set_permeability(["Dredger"], "closed"), CURATORS),
    "agent": (lambda c: c.agents.set("planner", ["Dock"]), CURATORS),
    "overlay": (lambda c: c.overlays.limit("planner"), CURATORS),
    "merge": (lambda c: c.merges.apply("Pilot App", ["Dredger"]), CURATORS),
    "revert": (lambda c: c.audit.revert(Origin(author="agent:default")), CURATORS),
    "import": (lambda c: c.import_files(memory(c)), {"maintainer"}),
    "import approved": (lambda c: c.import_files(memory(c), approve=True), set()),
    "export": (lambda c: c.export.mcp(beside(c, "out.jsonl")), {"maintainer"}),
    "snapshot": (lambda c: c.snapshots.create(), {"maintainer"}),
    "backup": (lambda c: c.snapshots.backup(beside(c, "backup.memdb")), {"maintainer"}),
    "case file": (lambda c: c.audit.case_file(beside(c, "case"), claim="Anchor"), {"auditor"}),
    "log": (lambda c: c.team.log(), {"auditor"}),
    "setting": (lambda c: c.settings.set("snapshots.keep", 3), set()),
    "member": (lambda c: c.team.add("eve", roles=["admin"]), set()),
    "removal": (lambda c: c.team.remove("eve"), set()),
    "saved filter": (lambda c: c.batches.save_filter("Mine", ClaimFilter(words="pier")), set(ROLES)),
    "erasure": (lambda c: c.audit.erase("Anchor"), set()),
}
NOT_UNDONE = {"export", "snapshot", "backup", "case file", "log", "member", "removal", "erasure"}


@pytest.fixture
def harbour(imported, serve):
    imported.entities.add("Anchor", type="thing", observations=["Weighs a ton"])
    imported.compartments.create("Dock", entities=["Anchor"])
    return serve(imported)


@pytest.mark.slow
@pytest.mark.parametrize("role", ROLES)
def test_each_role_makes_and_takes_back_its_own_changes_and_no_others(harbour, role):
    copy = harbour.join(role, role)
    for name, (call, roles) in CALLS.items():
        if role in {*roles, "admin"}:
            call(copy)
            assert name in NOT_UNDONE or copy.undo().seq, name
        else:
            head, files = copy.status().head, {*copy.path.parent.rglob("*")}
            with pytest.raises(RefusedError, match="needs the role") as refusal:
                call(copy)
            assert f"needs the role {' or '.join(refusal.value.roles)}, and" in str(refusal.value), name
            assert harbour.record.status().head == head, name
            assert {path.name for path in {*copy.path.parent.rglob("*")} - files} <= {"more.jsonl"}, name


def row(view, text):
    return view.session.table(
        "FROM records WHERE content IN (SELECT content FROM contents WHERE text = ?)", [text]
    )


def of_kind(view, kind):
    return view.session.table("FROM records WHERE kind = ?", [kind])


def key(view, text):
    return row(view, text)["key"][0].as_py()


def changing(text, **state):
    return lambda view, draft: draft.change(row(view, text), **state)


def adding(content=None, **state):
    def build(view, draft):
        usual = {"subject": key(view, "Dredger"), "role": "claim", "approval": "approved", "inference": False}
        draft.create("observation", content or Content(draft.mint_id(), "Is new"), **usual | state)

    return build


def reword(view, draft):
    draft.change(
        row(view, "Weighs a ton"), content=draft.write(Content("x", "Floats"), key(view, "Weighs a ton"))
    )


def creating(kind, content, **state):
    return lambda view, draft: draft.create(kind, content, **state)


def join_dock(view, draft):
    draft.create_many(1, None, kind="membership", subject=key(view, "Dredger"), object=key(view, "Dock"))


def import_approved(view, draft):
    adding(origin=draft.write(FILE), author="agent:x")(view, draft)


def move(view, draft):
    draft.change(row(view, "Weighs a ton"), subject=key(view, "Dredger"))


def describe_as_a_claim_s(kind):
    return creating(kind, Content("id", "Pier"), role="bookkeeping", approval="approved", inference=False)


EXPORTED = json.dumps({"as_of": 1, "held": pack_keys(np.array([1])), "files": {}})
FIXED_KINDS = {"export": "export", "case file": "case"}
BY_HAND = {
    "approve": (changing("Works on Tuesdays", approval="approved"), REVIEWERS),
    "reopen": (changing("Weighs a ton", approval="unreviewed"), REVIEWERS),
    "retire": (changing("Weighs a ton", status=RETIRED), REVIEWERS),
    "release": (changing("Works on Tuesdays", visibility="public"), REVIEWERS),
    "reword": (reword, REVIEWERS),
    "add": (adding(), REVIEWERS),
    "move": (move, CURATORS),
    "seal": (changing("Dredger", permeability="closed"), CURATORS),
    "join": (join_dock, CURATORS),
    "leave": (lambda view, draft: draft.change(of_kind(view, "membership"), status=RETIRED), CURATORS),
    "wall": (creating("compartment", Content("id", "Pier")), CURATORS),
    "overlay": (creating("overlay", Content(text="agent:x"), author="agent:x"), CURATORS),
    "import approved": (import_approved, set()),
    "export": (creating("export", Content("id", "out", "mcp", EXPORTED)), {"maintainer"}),
    "case file": (creating("copy", Content("id", "out", "case", '{"as_of":1,"keys":[]}')), {"auditor"}),
    "setting": (creating("setting", Content(text="snapshots.keep", body='{"value":3}')), set()),
}


def packed(edit, head, **claimed):
    wire.write_edit(message := io.BytesIO(), edit, head=head.seq, content=0, request="0" * 16, **claimed)
    return message.getvalue()


def built(copy, build, kind="save", **detail):
    """It claims the most harmless kind, which any role may use."""
    with copy._store.read() as view:
        draft = view.draft()
        build(view, draft)
        return draft.finish(kind, **{"claims": 1, "noun": "filter"} | detail)


@pytest.mark.slow
@pytest.mark.parametrize("role", [role for role in ROLES if role != "admin"])
def test_roles_follow_from_the_rows_and_not_from_the_kind_that_an_edit_claims(harbour, role):
    copy, denied = harbour.join(role, role), 0
    for name, (build, roles) in BY_HAND.items():
        edit = built(copy, build, FIXED_KINDS[name], about=-1) if name in FIXED_KINDS else built(copy, build)
        if role in roles:
            assert copy._store.write(lambda _, edit=edit: edit).known_by == "token", name
            assert name in NOT_UNDONE or copy.undo().seq
        else:
            denied += 1
            with pytest.raises(RefusedError, match="needs the role"):
                copy._store.write(lambda _, edit=edit: edit)
            assert harbour.record.status().head == copy.status().head, name
    log = harbour.record.team.log()
    assert [entry.actor for entry in log if entry.kind == "denied"] == [f"user:{role}"] * denied


def with_column(table, name, values):
    return table.set_column(table.schema.get_field_index(name), name, pa.array(values, table[name].type))


def test_a_forged_or_malformed_edit_is_refused_even_from_an_admin(harbour):
    copy, long_ago = harbour.join("dee", "admin"), times.now() - times.DAY
    good, decision = built(copy, adding()), built(copy, BY_HAND["approve"][0])
    with copy._store.read() as view:
        others_words, dock = row(view, "Anchor")["content"][0].as_py(), key(view, "Dock")
        file, dredger = row(view, "Dredger")["origin"][0].as_py(), key(view, "Dredger")
    forged = {
        "author": built(copy, adding(author="user:alice")),
        "time": built(copy, adding(created=long_ago)),
        "another's claim": built(copy, changing("Weighs a ton", author="user:dee")),
        "date": built(copy, changing("Weighs a ton", created=long_ago)),
        "last change": built(copy, changing("Weighs a ton", updated=long_ago)),
        "digest": replace(good, contents=with_column(good.contents, "text", ["Is other"])),
        "identity": built(copy, adding(), known_by="login:root"),
        "before": replace(decision, before=with_column(decision.before, "approval", ["approved"])),
        "another's undo": replace(decision, kind="undo", target=1),
        "record": built(copy, creating("novelty", Content())),
        "an agent's mark": built(copy, changing("Works on Tuesdays", inference=False)),
        "another file": built(copy, changing("Weighs a ton", origin=file)),
        "an earlier import": built(copy, adding(origin=file, author="agent:default"), "import"),
        "a claim as a placeholder": built(copy, changing("Dredger", role="placeholder")),
    }
    malformed = {
        "kind": replace(good, kind="erase"),
        "unknown kind": replace(good, kind="novelty"),
        "words in the event": built(copy, adding(), noun="The password is: swordfish!"),
        "details": replace(good, kind="supersede", detail={}),
        "numbers": replace(good, created=with_column(good.created, "key", [7])),
        "no such end": built(copy, adding(subject=10**9)),
        "wrong end": built(copy, adding(subject=dock)),
        "no end": built(copy, adding(subject=None)),
        "state": built(copy, adding(status="undead")),
        "expiry": built(copy, adding(expires=2**62)),
        "body": built(copy, adding(Content("id", "Is new", body="[1"))),
        "field": built(copy, adding(Content("id", "Is new", body='{"source":5}'))),
        "wall": built(copy, creating("compartment", Content("id", "Pier", body='{"colour":1}'))),
        "setting": built(copy, creating("setting", Content(text="snapshots.keep", body='{"value":"x"}'))),
        "another's words": built(copy, changing("Weighs a ton", content=others_words)),
        "a wall as bookkeeping": built(copy, describe_as_a_claim_s("compartment")),
        "a claim as bookkeeping": built(copy, changing("Dredger", role="bookkeeping")),
        "a note as a placeholder": built(copy, adding(role="placeholder")),
        "no mark": built(copy, adding(inference=None)),
        "a field that clashes": built(copy, adding(Content("id", "Is new", body='{"note":"x"}'))),
        "a filter's fields": built(copy, creating("filter", Content(text="x", body='{"colour":1}'))),
        "a filter's words": built(copy, creating("filter", Content(text="x", body='{"words":1}'))),
        "a filter on an entity": built(copy, creating("filter", Content(text="x"), subject=dredger)),
        "a filter in the queue": built(copy, creating("filter", Content(text="x"), approval="unreviewed")),
        "a profile": built(copy, creating("profile", Content(text="x", body='{"compartments":[1]}'))),
        "a case": built(copy, creating("copy", Content("id", "out", "case")), "case", about=-1),
        "an export": built(copy, creating("export", Content("id", "out", "mcp")), "export", about=-1),
        "a nameless export": built(copy, creating("export", Content("id", "out", "mcp", EXPORTED)), "export"),
        "a citation of nothing": built(
            copy, creating("citation", Content(), subject=dredger, object=dredger)
        ),
        "a file": built(copy, lambda view, draft: adding(origin=draft.write(Content()))(view, draft)),
        "words as a reason": built(copy, changing("Weighs a ton", reason=others_words)),
        "a count in words": built(copy, adding(), ruled="many"),
        "too large a count": built(copy, adding(), implied=2**40),
        "a decision as a reading": replace(decision, kind="reinforce"),
        "record's kind": built(copy, changing("Weighs a ton", kind="setting")),
    }
    head = copy.status().head
    for expected, edits in ((RefusedError, forged), (InputError, malformed)):
        for name, edit in edits.items():
            with pytest.raises(expected, match=r"refused|malformed") as refusal:
                copy._store.write(lambda _, edit=edit: edit)
            assert getattr(refusal.value, "code", "forged") == "forged", name

    url, token = f"{harbour.url}/team/1/edits", harbour.tokens["dee"]
    message = packed(good, head)
    for claimed in ({"actor": "user:alice"}, {"at": long_ago}):
        assert post(url, packed(good, head, **claimed), token)[0] == 403
    for body in (b"", b"{}", message[:-9], message + b"x", message[:200] + b"\xff" * 40 + message[240:]):
        assert post(url, body, token)[0] == 400
    assert harbour.record.status().head == head
    for _ in range(2):
        answer = io.BytesIO(post(url, message, token)[1])
        assert (Page.unpacked(wire.read_part(answer.read)).saved, answer.read()) == (head.seq + 1, wire.SAVED)


@pytest.mark.parametrize(
    "options",
    [{"compression": "lz4"}, {"compression": "zstd"}, {"metadata_version": pa.ipc.MetadataVersion.V4}],
)
def test_an_edit_that_may_unpack_past_the_limit_is_refused_unread(harbour, monkeypatch, options):
    eve, new_stream = harbour.join("eve", "reviewer"), pa.ipc.new_stream
    edit, head, chosen = built(eve, adding()), eve.status().head, pa.ipc.IpcWriteOptions(**options)
    with monkeypatch.context() as patch:
        patch.setattr(pa.ipc, "new_stream", lambda *given, options: new_stream(*given, options=chosen))
        message = packed(edit, head)
    status, answer = post(f"{harbour.url}/team/1/edits", message, harbour.tokens["eve"])
    assert (status, harbour.record.status().head) == (400, head)
    assert "it is compressed" in answer["error"]["message"]


def test_a_reviewer_cannot_take_an_entity_out_of_its_compartment_by_taking_it_back(harbour):
    bob = harbour.join("bob", "reviewer")
    bob.entities.add("Weir", type="place", compartments=["Dock"])

    def leave(view, draft):
        draft.change(pa.concat_tables([row(view, "Weir"), of_kind(view, "membership")[1:]]), status=VOID)

    with pytest.raises(RefusedError, match="needs the role curator"):
        bob._store.write(lambda _: built(bob, leave))
    target = bob.undo().seq - 1
    with pytest.raises(RefusedError, match="needs the role curator"):
        bob._store.write(lambda _: built(bob, changing("Weir", status=LIVE)))
    bob._store.write(lambda _: replace(built(bob, changing("Weir", status=LIVE), "redo"), target=target))
    assert bob.entities.get("Weir").entity.compartments == ("Dock",)


def test_a_maintainer_cannot_overrule_a_reviewer_by_calling_it_an_import(harbour):
    harbour.record.claims.update(waiting(harbour.record)["Works on Tuesdays"], visibility="restricted")
    harbour.record.claims.delete([waiting(harbour.record)["Shows the next high water"]])
    mia = harbour.join("mia", "maintainer")
    for text, state in (
        ("Works on Tuesdays", {"visibility": "internal"}),
        ("Shows the next high water", {"status": LIVE}),
    ):
        edit = built(mia, changing(text, **state), "import")
        with pytest.raises(RefusedError, match="needs the role reviewer"):
            mia._store.write(lambda _, edit=edit: edit)


def test_an_admin_cannot_lock_themselves_out_or_be_limited(harbour):
    dee = harbour.join("dee", "admin")
    with pytest.raises(RefusedError, match="lock you out"):
        dee.team.remove("dee")
    with pytest.raises(InputError, match="cannot be limited"):
        dee.team.add("eve", roles=["admin"], compartments=["Dock"])
    invited = dee.team.add("agent:planner", compartments=["Dock"])
    assert invited.text == f"{harbour.url}/#{invited.token}"
    assert harbour.record.compartments.get("Dock").agents == ["agent:planner"]
