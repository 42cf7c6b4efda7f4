"""Keys that are pressed while the window opens, and as soon as it shows a claim."""

import pytest

from memstudio.core.features.review.queue import QueueCalls
from memstudio.core.model.errors import InputError
from memstudio.ui.pages.review import ReviewPage, queue
from tests.samples import write_memory


@pytest.fixture
def notices(context):
    said = []
    context.notice.connect(said.append)
    return said


def open_page(context, host):
    page = ReviewPage(context)
    context.actions.set_page("review")
    host.setCentralWidget(page)
    host.resize(1200, 700)
    host.show()
    return page


def test_the_first_claim_takes_a_key_without_the_pause_of_later_ones(
    qtbot, imported, context, host, monkeypatch
):
    monkeypatch.setattr(queue, "SEEN_DELAY", 600)
    page = open_page(context, host)
    qtbot.waitUntil(lambda: page.queue.ready, timeout=20_000)
    context.actions.trigger("review.approve")
    qtbot.waitUntil(lambda: context.tasks.idle, timeout=20_000)
    assert (imported.status().approved, imported.entities.get("Tide Gauge").entity.approval) == (
        1,
        "approved",
    )


def test_keys_that_waited_for_a_slow_start_decide_nothing_and_say_so(
    qtbot, imported, context, host, notices, monkeypatch
):
    monkeypatch.setattr(queue, "SEEN_DELAY", 0)
    monkeypatch.setattr(queue, "FRAME", 0)  # as if the painting had outlasted both
    page = open_page(context, host)
    context.actions.trigger("review.approve")
    assert not page.queue.loaded and len(notices) == 1

    def press_once(_claim):
        if len(notices) == 1:
            context.actions.trigger("review.approve")

    page.card.claims.current_painted.connect(press_once)
    qtbot.waitUntil(lambda: page.queue.ready and context.tasks.idle, timeout=20_000)
    assert notices == ["Nothing was decided: the key came before its claim was shown. Press again."] * 2
    assert imported.status().approved == 0


def test_a_first_card_that_cannot_be_read_leaves_the_queue_listed(
    qtbot, imported, context, host, monkeypatch
):
    def fail(*_):
        raise InputError("This card is damaged.")

    monkeypatch.setattr(QueueCalls, "card", fail)
    page = open_page(context, host)
    qtbot.waitUntil(lambda: "damaged" in page.queue_view.banner.label.text(), timeout=20_000)
    assert len(page.queue.keys) == 3


def test_a_claim_that_comes_to_an_empty_queue_waits_like_any_other(
    qtbot, workspace, context, host, monkeypatch
):
    monkeypatch.setattr(queue, "SEEN_DELAY", 600)
    monkeypatch.setattr(queue, "FRAME", 0)
    page = open_page(context, host)
    qtbot.waitUntil(lambda: page.queue.loaded, timeout=20_000)
    workspace.import_files(write_memory(workspace.path.with_name("late.jsonl"), {"Buoy": []}, []))
    with qtbot.waitSignal(page.card.claims.current_painted, timeout=20_000):
        page.queue_view.loader.refresh()
    qtbot.waitUntil(lambda: context.tasks.idle and not page.queue.is_opening, timeout=20_000)
    assert page.queue.claim and not page.queue.ready
