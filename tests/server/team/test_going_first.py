"""A person's change goes ahead of an agent's write that is not yet saved."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from memstudio.core.store import appending, lease
from tests.teams import waiting

NOTE = {"entities": [{"name": "Weir", "entityType": "place", "observations": ["Leaks"]}]}


def approve_during(team, monkeypatch, at_table, tool, arguments):
    """Bob approves while an agent's write is about to insert into that table. Gives him, and its answer."""
    bob, call = team.join("bob", "reviewer"), team.agent("planner")
    claim = next(iter(waiting(bob).values()))
    insert, first = appending._insert, lease.Lease.hold_first
    is_writing, asking = threading.Event(), []

    def insert_late(session, table, rows):
        if table == at_table and not is_writing.is_set():
            is_writing.set()
            while not (asking and asking[0]._is_wanted_first):
                time.sleep(0.001)
        insert(session, table, rows)

    monkeypatch.setattr(appending, "_insert", insert_late)
    monkeypatch.setattr(lease.Lease, "hold_first", lambda self: asking.append(self) or first(self))
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(call, tool, **arguments)
        assert is_writing.wait(60)
        bob.review.approve(claim)
    bob.team.catch_up()
    return bob, answer.result()


def overtake(team, monkeypatch, at_table):
    """Gives the last two actors."""
    bob, answer = approve_during(team, monkeypatch, at_table, "create_entities", NOTE)
    assert not answer["isError"] and "Leaks" in answer["content"][0]["text"]
    assert [each.text for each in bob.entities.get("Weir").observations] == ["Leaks"]
    assert bob.audit.verify().ok and team.record.audit.verify().ok
    return [event.actor for event in reversed(bob.audit.log(limit=2).events)]


@pytest.mark.parametrize("at_table", ["events", "records"])
def test_the_agents_write_is_abandoned_and_then_saved_once(team, monkeypatch, at_table):
    monkeypatch.setattr(lease, "_LONGEST_GIVING_WAY", 60)
    assert overtake(team, monkeypatch, at_table) == ["user:bob", "agent:planner"]


def test_a_refusal_and_the_names_that_it_suggests_are_logged_once(team, monkeypatch):
    monkeypatch.setattr(lease, "_LONGEST_GIVING_WAY", 60)
    team.record.review.approve(waiting(team.record)["Dredger"])
    misspelt = {"observations": [{"entityName": "Dredgr", "contents": ["Leaks"]}]}
    bob, answer = approve_during(team, monkeypatch, "events", "add_observations", misspelt)
    assert answer["isError"] and "Did you mean" in str(answer["content"])
    assert [read.tool for read in team.record.audit.reads().reads] == ["add_observations"]
    assert [event.kind for event in bob.audit.log().events].count("refusal") == 1


def test_a_write_that_has_waited_long_gives_way_no_more(file_team, monkeypatch):
    monkeypatch.setattr(lease, "_LONGEST_GIVING_WAY", 0)
    assert overtake(file_team, monkeypatch, "events") == ["agent:planner", "user:bob"]


def test_a_write_that_is_part_of_a_longer_hold_does_not_give_way(imported):
    store = imported._store
    store._lease._is_wanted_first = True
    with store.read() as view:
        assert store._lease.giving_way(lambda: view.session.give_way() or "saved") == "saved"
