"""A plain decision's last checks come after its event was sent to the copy. A refusal must leave no trace."""

from dataclasses import replace

import pytest

from memstudio import ConflictError, InputError, RefusedError
from memstudio.core.model.rows import RETIRED, STATE_COLUMNS
from memstudio.core.store.team import pages
from tests.server.team.test_roles import built, changing, with_column
from tests.teams import waiting

CLAIM = "Works on Tuesdays"


def state_of(workspace):
    """The tables, and what the session and the file beside it remember of them."""
    with workspace._store.read() as view:
        tables = [view.session.rows(f"FROM {name} ORDER BY ALL") for name in (*pages.TABLES, "records")]
    return tables, workspace.status().head, workspace._store.last_announced(), waiting(workspace)


def state_of_record(team):
    if follower := team.record._store.follower:  # the record is PostgreSQL
        follower.catch_up()
    return state_of(team.record)


def denials(team):
    return [entry.actor for entry in team.record.team.log(limit=1000) if entry.kind == "denied"]


def send(copy, edit):
    """Once, whereas a write that is behind would catch up and plan again."""
    with copy._store.read() as view:
        return copy._store.server._submit(edit, view.session.tip)


@pytest.fixture
def provisional(monkeypatch):
    """The events that a server has sent before saving them."""
    sent, followed_by = [], pages.Page.followed_by
    monkeypatch.setattr(
        pages.Page, "followed_by", lambda page, rows: sent.append(rows) or followed_by(page, rows)
    )
    return sent


def test_one_without_the_role_changes_nothing_and_is_logged(team, provisional):
    ann = team.join("ann", "auditor")
    before = state_of(ann)
    with pytest.raises(RefusedError, match="needs the role reviewer") as refusal:
        send(ann, built(ann, changing(CLAIM, approval="approved"), "approve"))
    assert (refusal.value.code, len(provisional), denials(team)) == ("role", 1, ["user:ann"])
    assert state_of(ann) == state_of_record(team) == before
    team.join("bob", "reviewer").review.quarantine(waiting(ann)[CLAIM])
    ann.team.catch_up()
    assert state_of(ann) == state_of_record(team) and ann.audit.verify().ok


def test_a_stale_one_changes_nothing_and_is_no_denial(team, provisional):
    bob, cy = team.join("bob", "reviewer"), team.join("cy", "reviewer")
    edit, claim = built(bob, changing(CLAIM, approval="approved"), "approve"), waiting(bob)[CLAIM]
    cy.review.quarantine(claim)
    before = state_of(bob), state_of_record(team)
    with pytest.raises(ConflictError, match="moved on"):
        send(bob, edit)
    assert len(provisional) == 2 and (state_of(bob), state_of_record(team)) == before
    with pytest.raises(ConflictError, match="quarantined after it was shown"):
        bob.review.approve(claim)
    assert state_of(bob) == state_of_record(team) == before[1]
    assert denials(team) == []


def test_a_gates_refusal_is_recorded_only_for_one_that_is_current_and_allowed(file_team):
    ann, bob = file_team.join("ann", "auditor"), file_team.join("bob", "reviewer")
    edit, before = built(bob, changing(CLAIM, approval="perhaps"), "approve"), state_of_record(file_team)
    with pytest.raises(RefusedError, match="needs the role reviewer"):
        send(ann, edit)
    with pytest.raises(ConflictError, match="moved on"):
        send(bob, replace(edit, before=with_column(edit.before, "seq", [0])))
    assert state_of_record(file_team) == before
    with pytest.raises(RefusedError, match="is no approval"):
        send(bob, edit)
    assert file_team.record.audit.log(limit=1).events[0].kind == "refusal"
    assert state_of(bob) == before


def test_one_that_misstates_its_record_is_refused_clearly(file_team):
    bob = file_team.join("bob", "reviewer")
    good, before, tried = built(bob, changing(CLAIM, approval="approved"), "approve"), state_of(bob), 0
    wrong = {
        "string": [None, "", "a\0'", "entity", "setting", "citation", RETIRED, "closed", "placeholder"],
        "int64": [None, 0, -1, 1, 2, 2**63 - 1, -(2**63)],
        "bool": [None, True, False],
    }
    for name in STATE_COLUMNS:
        for value in wrong[str(good.before[name].type)]:
            if value != good.before[name][0].as_py():
                # The same on both sides, so that it still passes for a plain decision.
                sides = {
                    side: with_column(getattr(good, side), name, [value]) for side in ("before", "after")
                }
                with pytest.raises((RefusedError, InputError), match=r"refused|malformed|usable name"):
                    send(bob, replace(good, **sides))
                tried += 1
    assert state_of(bob) == state_of_record(file_team) == before
    assert denials(file_team) == ["user:bob"] * tried
