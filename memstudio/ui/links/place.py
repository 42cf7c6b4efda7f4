"""A claim's place in its linked file."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QWidget

from memstudio.core.features.links.model import Place
from memstudio.core.lookups import Lookups
from memstudio.core.model.errors import InputError
from memstudio.core.model.records import Claim, Entity, Proposal
from memstudio.core.workspace import Workspace
from memstudio.ui.context import Context
from memstudio.ui.links.editor import open_in_editor
from memstudio.ui.plain_text import masked, tooltip
from memstudio.ui.widgets.labels import ElidingLabel, Heading, Link, WrappingLabel
from memstudio.ui.widgets.layouts import hbox, vbox
from memstudio.ui.widgets.panels import Panel

EDITOR_KEY = "O"
_PAUSE = 60
"""Milliseconds on one claim before it is asked about, so that the question never delays a decision."""
_LONGEST_NEIGHBOUR = 52
_LONGEST_CLAIM = 240
_TAKES_ALL = "Quarantining this entity takes out its claims too, which may be the whole file."


def open_claim(context: Context, claim: Claim) -> None:
    """Its place is looked up afresh, since an agent may have moved it."""

    def work(_: object) -> None:
        if (place := _place_of(context.present, claim)) is None:
            raise InputError("This claim is not in a linked file, so there is nothing to open.")
        open_in_editor(place.path, place.line)

    context.tasks.run_job(context, "Opening the editor", work)


class PlaceSection(QWidget):
    """Tell it which claim to `follow`. It is hidden unless that one came from a linked file."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._claim: Claim | None = None
        self.place: Place | None = None
        self.open = Link("Open in editor", "small")
        self.open.clicked.connect(lambda: self._claim and open_claim(context, self._claim))
        self.file = ElidingLabel(role="small", colour="muted")
        self.file.elide = Qt.TextElideMode.ElideMiddle
        self.trail = WrappingLabel(role="small")
        self.before, self.after = (WrappingLabel(role="mono", colour="muted") for _ in range(2))
        self.own = WrappingLabel(role="mono")
        self._marked = Panel("accent", padding=4)
        self._marked.body.addWidget(self.own)
        self._excerpt = Panel("field", padding=4, spacing=2)
        for part in (self.before, self._marked, self.after):
            self._excerpt.body.addWidget(part)
        for label in (self.before, self.after):
            label.setContentsMargins(4, 2, 4, 2)
        top = hbox(None, (Heading("In its file"), 1), self.open)
        self.warning = WrappingLabel(_TAKES_ALL, "small", "warning")
        vbox(self, top, self.file, self.warning, self.trail, self._excerpt, spacing=6)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE)
        self._pause.timeout.connect(self._read)
        context.changed.connect(self._read_soon)
        self.hide()

    def follow(self, claim: Claim | None) -> None:
        if claim is not self._claim:
            self._claim = claim
            self._context.tasks.drop(self, "place")
            self._read_soon()

    def _read_soon(self) -> None:
        # The file is of the present, and may hold what an agent's view must not show.
        if self._claim is None or not self._context.is_own_view():
            self._show(None)
        elif not self._pause.isActive():
            self._pause.start()

    def _read(self) -> None:
        if self._claim and self._context.is_own_view():
            read = partial(_place_and_reach, self._context.present, self._claim)
            self._context.tasks.read(
                self, read, lambda found: self._show(*found), lambda _: self._show(None), channel="place"
            )

    def _show(self, place: Place | None, takes_all: bool = False) -> None:
        self.warning.setVisible(takes_all)
        self.place = place = place if self._context.is_own_view() else None
        self.setVisible(place is not None)
        if place is None:
            return
        self.file.setText(f"{place.name}, line {place.line}" if place.is_in_file else place.name)
        self.file.setToolTip(tooltip(str(place.path)))
        parents = (f"• {masked(parent, _LONGEST_NEIGHBOUR)}" for parent in place.parents)
        own = masked("\n".join(place.lines), _LONGEST_CLAIM) if place.is_in_file else "Not in the file now"
        texts = {
            self.trail: "\n".join(filter(None, (" › ".join(place.headings), *parents))),
            self.before: _excerpt(place.before),
            self.own: own.rstrip(),
            self.after: _excerpt(place.after),
        }
        for label, text in texts.items():
            label.setText(text)
            label.setVisible(bool(text))
        self._marked.set_surface("accent" if place.is_in_file else "neutral")
        self._excerpt.setVisible(bool(own))


def _place_of(workspace: Workspace, claim: Claim) -> Place | None:
    place = workspace.links.place(claim.id)
    return place or (workspace.links.place(claim.target.id) if isinstance(claim, Proposal) else None)


def _place_and_reach(workspace: Workspace, claim: Claim) -> tuple[Place | None, bool]:
    """And whether to quarantine it would take more than its own lines out of the file."""
    place = _place_of(workspace, claim) if Lookups(workspace).was_ever_linked() else None
    if not (place and place.is_in_file and isinstance(claim, Entity)):
        return place, False
    return place, any(link.path == place.link and link.mode != "read-only" for link in workspace.links.list())


def _excerpt(lines: Iterable[str]) -> str:
    return "\n".join(masked(line.rstrip(), _LONGEST_NEIGHBOUR) for line in lines).strip("\n")
