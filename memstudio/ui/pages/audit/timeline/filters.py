"""The row of filters above the timeline."""

from collections.abc import Callable, Sequence
from datetime import datetime

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QWidget

from memstudio.core.model.timeline import EVENT_GROUPS, GROUP_OF, EventFilter
from memstudio.ui.moments import as_typed, parse_when
from memstudio.ui.studio import Studio
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.choices import ChoiceChip
from memstudio.ui.widgets.labels import ElidingLabel

_TIME_HINT = "An event's number, a date such as 2027-03-03, or a local time such as 2027-03-03 14:00"


class Filters(QWidget):
    changed = Signal()
    finished = Signal()
    """Enter was pressed in a field."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self.actor = ChoiceChip("Actor", self._load_actors)
        self.kind = ChoiceChip("Kind", lambda show: show([*EVENT_GROUPS, *sorted(GROUP_OF)]))
        self.entity = self._build_field(
            "Entity or claim id", "An entity's exact name, or any claim's id", 170
        )
        self.since = self._build_field("From date or event", _TIME_HINT, 165)
        self.until = self._build_field("To date or event", _TIME_HINT, 165)
        self.clear_button = Button("Clear", self.clear, "quiet", "C")
        self.count = ElidingLabel(role="small", colour="muted")
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(6)
        for widget in (self.actor, self.kind, self.entity, self.since, self.until, self.clear_button):
            row.addWidget(widget)
        row.addStretch()
        row.addWidget(self.count)
        for chip in (self.actor, self.kind):
            chip.setMaximumWidth(160)
            chip.chosen.connect(self._settle)
        self.clear_button.hide()

    def where(self) -> EventFilter:
        """Raises `InputError` for a time that cannot be read."""
        return EventFilter(
            actor=self.actor.value,
            kind=self.kind.value,
            entity=self.entity.text().strip() or None,
            since=parse_when(self.since.text(), is_end=False),
            until=parse_when(self.until.text(), is_end=True),
        )

    def set_span(self, since: datetime | None, until: datetime | None) -> None:
        self.since.setText(as_typed(since) if since else "")
        self.until.setText(as_typed(until) if until else "")
        self._settle()

    def clear(self) -> None:
        self.actor.set_value(None)
        self.kind.set_value(None)
        self.entity.clear()
        self.set_span(None, None)

    def _build_field(self, title: str, hint: str, width: int) -> QLineEdit:
        field = QLineEdit(placeholderText=title)
        field.setAccessibleName(title)
        field.setToolTip(hint)
        field.setFixedWidth(width)
        field.editingFinished.connect(self._settle)
        field.returnPressed.connect(self.finished)
        return field

    def _load_actors(self, show: Callable[[Sequence[str]], None]) -> None:
        self._studio.tasks.read(self, self._studio.present_lookups.history.actors, show, channel="actors")

    def _settle(self) -> None:
        typed = (field.text() for field in (self.entity, self.since, self.until))
        self.clear_button.setVisible(any((self.actor.value, self.kind.value, *typed)))
        self.changed.emit()
