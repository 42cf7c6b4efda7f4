"""The lines of the repository that bear on the current claim."""

from collections.abc import Callable
from textwrap import dedent

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from memstudio.core.model.pins import Evidence, Excerpt
from memstudio.core.model.strings import quoted
from memstudio.ui.plain_text import masked
from memstudio.ui.widgets.diff import Diff
from memstudio.ui.widgets.labels import Label, Link, WrappingLabel
from memstudio.ui.widgets.layouts import STRETCH, hbox
from memstudio.ui.widgets.panels import Panel

_LONGEST = 400
_STATUS = {"pinned": "unchanged", "changed": "changed since", "gone": "gone"}


def repository_parts(
    evidence: Evidence, told: set[str], chosen: list[Excerpt], open_file: Callable[[Excerpt], None]
) -> list[QWidget]:
    """What is missing comes first, since it often decides the claim."""
    parts: list[QWidget] = []
    if missing := [name for name in evidence.missing if name not in told]:
        parts.append(
            WrappingLabel(f"No tracked file has {', '.join(map(quoted, missing))}.", colour="warning")
        )
    notes = evidence.notes or ["No line seems to bear on it."] * (
        bool(evidence.repository) and not parts and not evidence.excerpts
    )
    return [
        *parts,
        *(WrappingLabel(note, "small", "muted") for note in notes),
        *(_excerpt(each, each in chosen, open_file) for each in evidence.excerpts),
    ]


def _excerpt(excerpt: Excerpt, is_chosen: bool, open_file: Callable[[Excerpt], None]) -> QWidget:
    box, is_stale = Panel("card", 8, 3), excerpt.status in ("changed", "gone")
    status = _STATUS.get(excerpt.status) or ("" if excerpt.lines else "exists")
    status = "your choice" if is_chosen else "loose match" if excerpt.is_loose else status
    place = Link(excerpt.place, "small")
    place.elide = Qt.TextElideMode.ElideLeft
    place.setEnabled(excerpt.status != "gone")
    place.clicked.connect(lambda: open_file(excerpt))
    box.body.addLayout(hbox(None, place, Label(status, "small", "warning" if is_stale else "muted"), STRETCH))
    old, new = (
        dedent("\n".join(masked(line.expandtabs(2), _LONGEST) for line in side)).split("\n")
        for side in (excerpt.then, excerpt.lines + excerpt.context)
    )
    then, now, context = map("\n".join, (old, new[: len(excerpt.lines)], new[len(excerpt.lines) :]))
    if is_stale and then:
        diff = Diff()
        box.body.addWidget(diff)
        diff.compare(then, now)
    elif now:
        if len(excerpt.lines) > 1:  # Numbers tell a new line from a wrapped one.
            now = "\n".join(f"{at} {line}" for at, line in enumerate(now.split("\n"), excerpt.line))
        box.body.addWidget(WrappingLabel(now, "mono"))
    if context:
        box.body.addWidget(WrappingLabel(context, "mono", "muted"))
    return box
