"""The Queue's actions and their keys."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from memstudio.core.model.vocabulary import Approval
from memstudio.ui.actions import Action
from memstudio.ui.links.place import EDITOR_KEY
from memstudio.ui.pages.review.filters import ORDERS, VIEWS
from memstudio.ui.pages.review.phrases import VERBS
from memstudio.ui.pages.review.queue_view import QueueView

_KEYS: dict[Approval, str] = {"approved": "A", "quarantined": "X", "unreviewed": "R"}


def review_actions(page: QueueView) -> list[Action]:
    queue, decisions, actions = page.queue, page.decisions, []

    def add(
        name: str, title: str, handler: Callable[[], object], enabled: Callable[[], bool], *keys: str,
        repeats: bool = False, separated: bool = False,
    ) -> None:  # fmt: skip
        actions.append(
            Action(f"review.{name}", title, handler, keys, enabled, "review", "Review", separated, repeats)
        )

    def free() -> bool:
        return decisions.form is None

    def can_move() -> bool:
        return free() and queue.key is not None

    def on_a_claim() -> bool:
        return free() and queue.claim is not None and not queue.selected

    def in_conflict() -> bool:
        return on_a_claim() and queue.claim is not None and "conflict" in queue.claim.flags

    def is_in_a_file() -> bool:
        return on_a_claim() and page.place.place is not None

    def has_code() -> bool:
        return on_a_claim() and (page.context.has("links") or page.context.has("projects"))

    def can_replace_or_reopen() -> bool:
        return decisions.can_replace() or decisions.can_decide("unreviewed")

    def replace_or_reopen() -> None:
        """Only a waiting claim replaces, and only a decided one is reopened."""
        if decisions.can_replace():
            decisions.replace()
        else:
            decisions.decide("unreviewed")

    def can_save() -> bool:
        return free() and page.context.is_present()

    def move(name: str, title: str, step: Callable[[], object], *keys: str, separated: bool = False) -> None:
        add(name, title, partial(page.move_cursor, step), can_move, *keys, repeats=True, separated=separated)

    for approval, key in _KEYS.items():
        verb, possible = VERBS[approval], partial(decisions.can_decide, approval)
        add(verb.lower(), verb, partial(decisions.decide, approval), possible, *[key] * (key != "R"))
    add("replace", "Replace the older claim, or reopen", replace_or_reopen, can_replace_or_reopen, "R")
    add("fix", "Write a moved path's new place", decisions.fix, decisions.can_fix, "P")
    add("edit", "Edit, then approve", decisions.edit, decisions.can_edit, "E")
    add("rebase", "Accept the changed evidence", decisions.rebase, decisions.can_rebase, "B")
    add("revive", "Revive an expired draft", decisions.revive, decisions.can_revive, "V")
    add("skip", "Skip", partial(page.move_cursor, queue.skip), can_move, "Space")
    for approval, key in _KEYS.items():
        verb, possible = VERBS[approval], partial(decisions.can_decide, approval, whole_card=True)
        decide = partial(decisions.decide, approval, whole_card=True)
        add(
            f"{verb.lower()}_card",
            f"{verb} all on the entity",
            decide,
            possible,
            f"Shift+{key}",
            separated=key == "A",
        )

    move("next", "Next claim", partial(queue.step, 1), "J", "Down", separated=True)
    move("previous", "Previous claim", partial(queue.step, -1), "K", "Up")
    move("next_card", "Next entity", partial(queue.step_card, 1), "Shift+J", "Right")
    move("previous_card", "Previous entity", partial(queue.step_card, -1), "Shift+K", "Left")
    add("read_on", "Read on in a long claim", page.card.claims.read_on, on_a_claim, "M")
    add("unfold", "Readers, history and neighbours", page.column.toggle_fold, on_a_claim, "I")
    add("open_in_editor", "Open in editor", page.place.open.click, is_in_a_file, EDITOR_KEY)
    add("search_code", "Search the code…", lambda: page.findings.search_code(queue.claim), has_code, "G")
    add("show_pair", "See the conflict side by side", page.request_pair, in_conflict, "C")
    add(
        "latest",
        "Show the latest version",
        partial(page.move_cursor, queue.show_latest),
        lambda: free() and queue.outdated,
        "L",
    )

    add("select", "Select or deselect this claim", page.mark_current, on_a_claim, "S", separated=True)
    move("select_down", "Select the next entity too", partial(queue.step_card, 1, extend=True), "Shift+Down")
    move("select_up", "Select the previous entity too", partial(queue.step_card, -1, extend=True), "Shift+Up")
    add(
        "select_all",
        "Select all that is listed",
        partial(page.move_cursor, queue.select_all),
        can_move,
        "Ctrl+A",
    )
    add("cancel", "Cancel, or clear the selection", page.cancel, lambda: True, "Esc")

    for place, (view, title) in enumerate(VIEWS.items(), 1):
        show = partial(page.filters.choose_view, view)
        add(f"show_{view}", f"Show “{title}”", show, free, str(place), separated=place == 1)
    for order, title in ORDERS.items():
        add(f"order_{order}", f"Review {title.lower()}", partial(page.filters.choose_order, order), free)
    add(
        "flag",
        "Filter by a flag…",
        page.filters.pick_flag,
        page.filters.flags.isEnabled,
        "F",
        separated=True,
    )
    add("words", "Filter by words", page.filters.type_words, free, "/")
    add("saved_filters", "Saved filters…", page.saved.open, free, "Shift+F")
    add("save_filter", "Save this filter…", page.saved.save, can_save, "Ctrl+S")
    add("widen", "Clear the filters", page.filters.widen, lambda: free() and page.filters.narrowed, "0")
    return [_placed(action) for action in actions]


def _placed(action: Action) -> Action:
    """The menu leads with the decisions, and folds the rest."""
    name = action.id.removeprefix("review.")
    if name in ("read_on", "cancel"):
        return replace(action, in_menu=False)
    if name.removeprefix("show_") in VIEWS or name.startswith("order_"):
        return replace(action, submenu="Show")
    if name in ("flag", "words", "saved_filters", "save_filter", "widen"):
        return replace(action, submenu="Filter", separated=False)
    return action
