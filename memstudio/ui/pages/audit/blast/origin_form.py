"""Choosing what is in doubt: a source, an import, or an author over a span of time."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from memstudio.core.features.audit.model import EventFilter, Origin
from memstudio.core.lookups import Lookups
from memstudio.core.model.errors import InputError, NotFoundError
from memstudio.core.workspace import Workspace
from memstudio.ui.context import Context
from memstudio.ui.inspector.inputs import ChoiceInput, EntityInput, LineInput
from memstudio.ui.plain_text import one_line
from memstudio.ui.widgets.layouts import hbox
from memstudio.ui.widgets.panels import Panel
from memstudio.ui.wording import dotted, exact_time, number

Captions = dict[str, str]
_KINDS = {"source": "A source", "import": "An import", "author": "An agent or person"}
_IMPORTS_LISTED = 300


class OriginForm(Panel):
    changed = Signal()
    """The person has settled on an origin."""
    edited = Signal()
    """They are typing another."""

    def __init__(self, context: Context) -> None:
        super().__init__(padding=14)
        self._context = context
        self.kind = ChoiceInput("In doubt", _KINDS)
        self.source = EntityInput("Source", context)
        self.source.line.setPlaceholderText("An entity's name, or any claim's id")
        self.imported = ChoiceInput("Import", {"": "Choose an import"})
        self.author = ChoiceInput("Author", {"": "Choose an author"})
        self.since = LineInput("From", "Event, date or time")
        self.until = LineInput("Until", "Event, date or time")
        row = hbox(None, self.kind, spacing=10)
        for field, share in (
            (self.source, 3),
            (self.imported, 3),
            (self.author, 2),
            (self.since, 1),
            (self.until, 1),
        ):
            row.addWidget(field, share)
        self.body.addLayout(row)
        for choice in (self.kind, self.imported, self.author):
            choice.box.activated.connect(self._announce)
        for choice in (self.imported, self.author):
            choice.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        for typed in (self.source, self.since, self.until):
            typed.line.editingFinished.connect(self._announce)
            typed.line.textEdited.connect(self.edited)
        self.source.completer.activated.connect(self._announce)
        self._show_fields()

    def origin(self) -> Origin | None:
        """None while nothing is chosen."""
        since, until = (field.text().strip() or None for field in (self.since, self.until))
        match self.kind.text():
            case "source" if source := self.source.entity()[0].strip():
                return Origin(source=source)
            case "import" if self.imported.text():
                return Origin(imported=self.imported.text(), since=since, until=until)
            case "author" if self.author.text():
                return Origin(author=self.author.text(), since=since, until=until)
        return None

    def set_origin(self, origin: Origin) -> None:
        if origin.source is not None:
            self.kind.set_text("source")
            self.source.set_entity(origin.source, origin.source)
            read = partial(_words_of, self._context.workspace, origin.source)
            self._context.tasks.read(self, read, partial(self._name_source, origin.source), channel="source")
        elif origin.author is not None:
            self.kind.set_text("author")
            _select(self.author.box, origin.author, origin.author)
        else:
            self.kind.set_text("import")
            is_file = isinstance(origin.imported, str)
            caption = f"Every import of {origin.imported}" if is_file else f"Event {origin.imported}"
            _select(self.imported.box, str(origin.imported), caption)
        for field, when in ((self.since, origin.since), (self.until, origin.until)):
            field.set_text("" if when is None else str(when))
        self._show_fields()

    def refresh(self) -> None:
        self._context.tasks.read(
            self, partial(_choices, self._context.workspace), self._offer, channel="choices"
        )

    def _offer(self, choices: tuple[Captions, Captions]) -> None:
        for box, captions in zip((self.imported.box, self.author.box), choices, strict=True):
            if box.view().isVisible():
                continue  # the list must not shift under the pointer
            value, caption = box.currentData(), box.currentText()
            while box.count() > 1:
                box.removeItem(1)
            for each, title in captions.items():
                box.addItem(one_line(title), each)
            _select(box, value, caption)

    def _name_source(self, source: str, words: str) -> None:
        if self.source.entity() == (source, source):
            self.source.set_entity(source, words)

    def _announce(self) -> None:
        self._show_fields()
        self.changed.emit()

    def _show_fields(self) -> None:
        kind = self.kind.text()
        for field, name in ((self.source, "source"), (self.imported, "import"), (self.author, "author")):
            field.setVisible(kind == name)
        self.since.setVisible(kind != "source")
        self.until.setVisible(kind != "source")


def _select(box: QComboBox, value: str, caption: str) -> None:
    if box.findData(value) < 0:
        box.addItem(one_line(caption), value)
    box.setCurrentIndex(box.findData(value))


def _choices(workspace: Workspace) -> tuple[Captions, Captions]:
    lookups = Lookups(workspace)
    imports = workspace.audit.log(EventFilter(kind="import"), limit=_IMPORTS_LISTED).events
    authors = sorted({*lookups.queue.authors(), *(agent.name for agent in lookups.overview().agents)})
    return (
        {str(e.seq): dotted(e.description, f"event {number(e.seq)}", exact_time(e.at)) for e in imports},
        {author: author for author in authors},
    )


def _words_of(workspace: Workspace, claim: str) -> str:
    with suppress(NotFoundError, InputError):  # the radius will say what is wrong
        return one_line(workspace.audit.trace(claim).claim.text)
    return claim
