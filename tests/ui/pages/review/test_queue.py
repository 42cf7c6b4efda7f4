"""The queue's logic, on cards made by hand and a clock that stands still."""

from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memstudio.core.features.review.model import Card
from memstudio.core.model.records import Entity, Observation, Provenance, Relation
from memstudio.core.model.results import Dossier
from memstudio.ui.pages.review.queue import AFTER_REFUSAL, PAGE, SEEN_DELAY, ReviewQueue

MOMENT = datetime(2026, 3, 1, tzinfo=UTC)
NEW = Provenance(created_utc=MOMENT, updated_utc=MOMENT, author="agent:a", approval="unreviewed")


def entity(key):
    return Entity(id=f"e{key}", name=f"E{key}", type="T", standard_type="Context", provenance=NEW)


def note(key, number):
    return Observation(
        id=f"o{key}.{number}", entity=f"e{key}", entity_name=f"E{key}", note="n", provenance=NEW
    )


def link(start, end):
    ends = {"from_": f"e{start}", "from_name": f"E{start}", "to": f"e{end}", "to_name": f"E{end}"}
    return Relation(id=f"r{start}.{end}", rel="uses", standard_rel="links_to", provenance=NEW, **ends)


class Bench:
    """Stands in for the page and the workspace."""

    def __init__(self, cards):
        self.cards, self.now = cards, 0.0
        self.queue = ReviewQueue(lambda: self.now)
        self.queue.set_keys(np.array([*cards]))

    def read(self, key, limit=PAGE):
        claims = self.cards[key]
        ends = {claim.to: "unreviewed" for claim in claims if claim.kind == "relation"}
        self.queue.put_card(
            Card(key, Dossier(entity(key), [], [], 0, 0, []), claims[:limit], len(claims), ends)
        )

    def load(self):
        while wanted := self.queue.wanted():
            self.read(*wanted)
        return self.look()

    def look(self):
        self.queue.mark_seen(self.queue.claim)
        self.now += SEEN_DELAY
        return self

    def press(self, approval="approved"):
        return self.queue.decide(self.queue.targets, approval)

    def save(self):
        decision = self.queue.pending[0]
        gone = {*decision.implied, *(claim.id for claim in decision.claims)}
        self.cards = {key: [c for c in claims if c.id not in gone] for key, claims in self.cards.items()}
        self.queue.confirm(decision)

    @property
    def at(self):
        return self.queue.claim and self.queue.claim.id


def three_cards():
    return {1: [entity(1), note(1, 1), link(1, 2)], 2: [entity(2)], 3: [entity(3), note(3, 1)]}


@pytest.fixture
def bench():
    return Bench(three_cards()).load()


def test_moving_crosses_cards_and_only_skipping_wraps(bench):
    for expected in ["o1.1", "r1.2", "e2", "e3", "o3.1", "o3.1"]:
        bench.queue.step(1)
        assert bench.at == expected
    bench.queue.step(1, wrap=True)
    assert bench.at == "e1"
    bench.queue.step_card(1)
    bench.queue.step(-1)
    assert bench.at == "r1.2"


def test_a_claim_must_be_painted_before_it_is_decided(bench):
    assert bench.press()
    assert bench.at == "o1.1"
    assert bench.press() is None
    bench.queue.mark_seen(bench.queue.claim)
    assert bench.press() is None
    assert bench.look().press()


def test_a_card_that_arrives_late_gets_a_glance_first():
    bench = Bench({1: [entity(1)], 2: [entity(2)]})
    bench.read(1)
    assert bench.look().press()
    assert bench.look().press() is None
    bench.read(2)
    bench.queue.mark_seen(bench.queue.claim)
    bench.now += SEEN_DELAY / 2
    assert bench.press() is None
    assert bench.look().press()
    assert bench.queue.key is None


def test_implied_approvals_empty_other_cards(bench):
    bench.queue.choose_claim("r1.2")
    assert bench.look().press().implied == {"e1": "E1", "e2": "E2"}
    assert (bench.queue.keys.tolist(), bench.at) == ([1, 3], "e3")
    assert bench.queue.remaining_on(1) == 1


def test_a_quarantined_entity_is_not_implied(bench):
    bench.press("quarantined")
    assert bench.look().press().implied == {}


def test_older_reads_do_not_bring_back_what_is_being_saved(bench):
    bench.queue.decide(bench.queue.card_targets, "quarantined")
    bench.queue.expire()
    bench.queue.set_keys(np.array([1, 2, 3]))
    bench.read(1)
    assert (bench.queue.keys.tolist(), bench.at) == ([2, 3], "e2")


def test_a_refusal_returns_to_the_claim_and_waits(bench):
    bench.queue.refuse(bench.queue.decide(bench.queue.card_targets, "approved"))
    assert bench.load().at == "e1"
    assert bench.press() is None
    bench.now += AFTER_REFUSAL
    assert bench.press()


def test_a_claim_changed_elsewhere_stays_as_it_was_shown(bench):
    shown = bench.queue.claim
    bench.cards[1][0] = shown.model_copy(update={"name": "Renamed", "revision": 9})
    bench.queue.expire()
    bench.load()
    assert bench.queue.claim is shown
    assert bench.queue.outdated
    bench.queue.show_latest()
    assert bench.queue.claim.name == "Renamed"


def test_after_a_change_elsewhere_the_next_card_is_at_hand_but_is_read_again(bench):
    bench.cards[2][0] = bench.cards[2][0].model_copy(update={"name": "Renamed", "revision": 9})
    bench.queue.expire()
    bench.queue.step_card(1)
    assert (bench.look().at, bench.queue.ready, bench.queue.wanted()[0]) == ("e2", True, 2)
    assert bench.load().queue.outdated


def test_a_card_decided_elsewhere_goes_when_the_cursor_leaves(bench):
    bench.cards[1] = []
    bench.queue.expire()
    bench.queue.set_keys(np.array([3, 2]))
    assert bench.load().at == "e1"
    bench.queue.step(1)
    assert (bench.queue.keys.tolist(), bench.at) == ([3, 2], "e3")


def test_deciding_the_card_waits_for_a_claim_that_just_appeared(bench):
    bench.cards[1].append(note(1, 2))
    bench.queue.expire()
    bench.read(1)
    assert bench.queue.card_targets == []
    assert len(bench.look().queue.card_targets) == 4


def test_a_hub_is_decided_a_page_at_a_time():
    bench = Bench({1: [note(1, n) for n in range(120)]}).load()
    sizes = []
    while bench.queue.key:
        sizes.append(len(bench.queue.decide(bench.queue.card_targets, "quarantined").claims))
        bench.save()
        bench.load()
    assert sizes == [50, 50, 20]


def test_skipping_reaches_the_end_of_a_hub():
    bench = Bench({1: [note(1, n) for n in range(120)]}).load()
    for _ in range(119):
        bench.queue.step(1)
        bench.load()
    assert bench.at == "o1.119"


def test_selecting_cards_and_claims(bench):
    queue = bench.queue
    queue.mark("r1.2", extend=True)
    queue.mark("o1.1")
    assert [claim.id for claim in queue.targets] == ["e1", "r1.2"]
    queue.step_card(1, extend=True)
    queue.step_card(1, extend=True)
    assert (queue.selected, queue.marked) == ({1, 2, 3}, set())
    queue.toggle_card(1)
    queue.toggle_card(2)
    assert (queue.selected, queue.key) == (set(), 1)


@given(st.lists(st.sampled_from("aaaxjkslllrrwwe"), min_size=30, max_size=80))
def test_nothing_is_decided_unseen_or_twice(events):
    bench = Bench(three_cards() | {4: [note(4, n) for n in range(3)]})
    queue, seen, decided = bench.queue, set(), []
    for event in events:
        if event in "ax" and (decision := bench.press("approved" if event == "a" else "quarantined")):
            assert decision.claims[0].id in seen
            assert decision.claims[0].id not in decided
            decided += [decision.claims[0].id, *decision.implied]
        elif event in "jks":
            queue.step(-1 if event == "k" else 1, wrap=event == "s")
        elif event == "l":
            seen.add(bench.look().at)
        elif event == "r" and (wanted := queue.wanted()):
            bench.read(*wanted)
        elif event == "w" and queue.pending:
            bench.save()
        elif event == "e":
            queue.expire()
            queue.set_keys(np.array([key for key, claims in bench.cards.items() if claims], np.int64))
        assert queue.key is None or queue.keys[queue.position] == queue.key
