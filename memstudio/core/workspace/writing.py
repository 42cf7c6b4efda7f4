"""Committing a plan, and telling the caller what it did."""

from memstudio.core.model.results import Change
from memstudio.core.store.history import describe
from memstudio.core.store.store import Plan, Store


def apply(store: Store, plan: Plan) -> Change:
    with store.together():
        event = store.write(plan)
        if event is None:
            return Change(0, "Nothing to change")
        with store.read() as view:
            (sentence,) = describe(view, [event])
    return Change(event.detail.get("claims", 0) + event.detail.get("implied", 0), sentence, event.seq)
