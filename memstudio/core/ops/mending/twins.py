"""Relations that a fix would make say the same. One of them stays, and no decision is lost."""

from collections.abc import Iterable
from typing import Any

from memstudio.core.model.bodies import decode_body
from memstudio.core.model.sentences import counted
from memstudio.core.ops.editing import retire_rows
from memstudio.core.ops.mending.repair import Repair

Row = dict[str, Any]

_STATE = ("visibility", "permeability", "expires")
_FIELDS = ("weight", "temporal", "notes")


def settle_twins(repair: Repair, wanted: Iterable[Row], others: Iterable[Row]) -> tuple[list[Row], int]:
    """`wanted` are relations as the fix would leave them, and `others` those that they may then repeat.

    Retires the repetitions. Gives the wanted ones that are to be written, and the number retired.
    """
    groups: dict[tuple[int, int, str], list[Row]] = {}
    changing = {row["key"]: row for row in wanted}
    for row in changing.values():
        groups.setdefault(_statement(row), []).append(row)
    for row in others:
        if row["key"] not in changing and _statement(row) in groups:
            groups[_statement(row)].append(row)
    written, spare, clashes = [], [], 0
    for group in groups.values():
        kept, *rest = sorted(
            group, key=lambda r: (r["approval"] == "unreviewed", r["key"] in changing, r["key"])
        )
        if not all(_gives_way(row, kept) for row in rest):
            clashes += sum(row["key"] in changing for row in group)
            continue
        written += [kept] if kept["key"] in changing else []
        spare += [row["key"] for row in rest]
    if spare:
        retire_rows(repair.view, repair.draft, repair.view.rows(spare))
        repair.notes.append(f"Retires {counted(len(spare), 'relation')} that would repeat another")
    if clashes:
        repair.left.append(
            f"{counted(clashes, 'relation')} would repeat one that differs in its decision, access, "
            "details or unreviewed author: review or retire one of the two first"
        )
    return written, len(spare)


def _statement(row: Row) -> tuple[int, int, str]:
    return row["subject"], row["object"], row["type"]


def _gives_way(row: Row, kept: Row) -> bool:
    # An agent sees only its own unreviewed claims, so it would forget one that gave way to another's.
    if kept["approval"] == "unreviewed" and (row["author"], row["lapses"] is None) != (
        kept["author"],
        kept["lapses"] is None,
    ):
        return False
    ours, theirs = decode_body(row["body"]), decode_body(kept["body"])
    return (
        row["approval"] in ("unreviewed", kept["approval"])
        and all(row[name] == kept[name] for name in _STATE)
        and all(ours.get(name) in (None, "", theirs.get(name)) for name in _FIELDS)
    )
