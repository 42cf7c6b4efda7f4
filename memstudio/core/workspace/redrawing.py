"""Changes that may move a wall. Each reports what it opens and closes, and can be tried without saving."""

from collections.abc import Callable
from dataclasses import replace

from memstudio.core.analysis.flow_field import FlowField
from memstudio.core.analysis.impact import assess
from memstudio.core.model.boundaries import Boundaries
from memstudio.core.model.flow_results import Impact
from memstudio.core.model.merging import MergeImpact
from memstudio.core.model.results import Change
from memstudio.core.model.sentences import counted
from memstudio.core.ops.boundaries import redraw
from memstudio.core.ops.restoring import count_released
from memstudio.core.ops.undoing import reverse
from memstudio.core.store.edit import Edit
from memstudio.core.store.history import read_events, sentence_of
from memstudio.core.store.network import read_network
from memstudio.core.store.overlays import connection_impact, overlay_impacts
from memstudio.core.store.own_records import boundaries_after
from memstudio.core.store.store import Store
from memstudio.core.store.view import View
from memstudio.core.workspace.writing import apply


def change_boundaries(store: Store, alter: Callable[[View], Boundaries], dry_run: bool) -> Change:
    """`alter` starts from `view.boundaries`."""

    def plan(view: View) -> tuple[Edit, Boundaries]:
        wanted = alter(view)
        return redraw(view, view.boundaries, wanted), wanted

    return with_impact(store, plan, dry_run)


def take_back(store: Store, kind: str, dry_run: bool) -> Change:
    """`kind` is "undo" or "redo"."""

    def plan(view: View) -> tuple[Edit, Boundaries | None]:
        edit = reverse(view, kind)
        return edit, boundaries_after(view, edit)

    change = with_impact(store, plan, dry_run)
    return change if change.seq or change.changed else Change(0, f"Nothing to {kind}")


def impact_of(view: View, after: Boundaries) -> Impact:
    network = read_network(view)
    return assess(FlowField(network, view.boundaries), FlowField(network, after))


def with_impact(
    store: Store, plan: Callable[[View], tuple[Edit, Boundaries | None]], dry_run: bool
) -> Change:
    store.require_writable()
    impact: Impact | None = None

    def assessed(view: View) -> Edit:
        nonlocal impact
        edit, after = plan(view)
        impact = None if edit.is_empty else _impact(view, edit, after)
        return edit

    if not dry_run:
        change = apply(store, assessed)
        return replace(change, impact=impact)
    with store.read() as view:
        edit = assessed(view)
        if edit.is_empty:
            return Change(0, "Nothing to change")
        return Change(edit.detail.get("claims", 1), _would(view, edit), impact=impact)


def _impact(view: View, edit: Edit, after: Boundaries | None) -> Impact | None:
    """None for an edit that can change nobody's sight by the way."""
    if edit.target and _rejoins_claims(view, edit, edit.target):
        from memstudio.core.ops.merging.unmerging import readers_who_gain

        readers = readers_who_gain(view, edit)
        return MergeImpact(0, 0, readers) if readers else None
    walls = impact_of(view, after) if after else None
    released = count_released(edit) if edit.kind == "restore" else 0
    agents = overlay_impacts(view, edit)
    if not (released or agents):
        return walls
    walls = walls or Impact(0, 0, [])
    opened, closed = connection_impact(view, edit)
    return Impact(walls.opened + opened, walls.closed + closed, [*walls.readers, *agents], released)


def _rejoins_claims(view: View, edit: Edit, target: int) -> bool:
    """The copies in a fold have the same readers, unless an overlay tells them apart."""
    kinds = edit.after["kind"].unique().to_pylist()
    if "supersession" not in kinds:
        return False
    kind = read_events(view, [target])[target].kind
    return kind == "merge" or (kind == "fold" and "overlay" in kinds)


def _would(view: View, edit: Edit) -> str:
    if edit.target:
        return f"Would {edit.kind} “{sentence_of(view, edit.target)}”"
    if edit.kind == "overlay":
        return "Would change the overlay"
    if edit.kind == "boundaries":
        return "Would change the boundaries"
    return f"Would {edit.kind} {counted(edit.detail['claims'], edit.detail.get('noun', 'claim'))}"
