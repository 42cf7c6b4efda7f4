"""Observations and relations as cards that can be decided, edited and retired where they stand."""

from collections.abc import Collection, Sequence
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QPointF, QSize, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFocusEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QWidget

from memstudio.core.model.records import Claim, Relation
from memstudio.ui import theme
from memstudio.ui.context import Context
from memstudio.ui.held_keys import keyboard
from memstudio.ui.inspector.commands import Command, commands_for, fill_menu
from memstudio.ui.inspector.phrases import brief_tags, credit, describe_optional_fields, full_credit
from memstudio.ui.inspector.sections import Section
from memstudio.ui.plain_text import one_line, tooltip
from memstudio.ui.widgets.badges import Badge, BadgeRow, Tag
from memstudio.ui.widgets.evidence import Evidence
from memstudio.ui.widgets.labels import ElidingLabel, Link, PaintedButton, WrappingLabel
from memstudio.ui.widgets.layouts import STRETCH, hbox, vbox
from memstudio.ui.widgets.menus import passing_menu
from memstudio.ui.widgets.notices import Banner
from memstudio.ui.widgets.panels import Panel, paint_box
from memstudio.ui.wording import dotted, number

_BADGES_IN_THE_FOOTER = 2
_STEPS = {"Down": 1, "J": 1, "Up": -1, "K": -1}
# Kept from the page even when they do nothing here: A on an approved claim must not approve its entity.
_KEPT = ("A", "X", "R", "B", "Space", "Ctrl+Backspace", "Return", "Enter", *_STEPS)


class MoreButton(PaintedButton):
    """Three dots that open a menu."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(name)
        self.setFixedSize(QSize(26, 20))

    def menu_corner(self) -> QPoint:
        return self.mapToGlobal(self.rect().bottomLeft())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.underMouse() or self.hasFocus():
                outline = theme.colour("accent") if self.hasFocus() else None
                paint_box(painter, self.rect(), theme.colour("hover"), outline, 5)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("muted"))
            for offset in (-5, 0, 5):
                painter.drawEllipse(QPointF(self.width() / 2 + offset, self.height() / 2), 1.5, 1.5)


def open_menu(owner: QWidget, commands: dict[str, Command], corner: QPoint) -> None:
    menu = passing_menu(owner)
    fill_menu(menu, commands)
    menu.popup(corner)


class ClaimCard(Panel):
    """While it has the focus, the keys that decide and edit mean this claim, not the page's selection."""

    stepped = Signal(int)
    focused = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__("card", padding=10, spacing=4)
        self._context = context
        self.claim: Claim | None = None
        self._other_end = ""
        self._banner: Banner | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.words = WrappingLabel()
        self.words.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.verb = ElidingLabel(colour="muted")
        self.other = Link()
        self.other.clicked.connect(self._follow)
        self.details = WrappingLabel("", "small", "muted")
        self.credit = ElidingLabel("", "small", "muted")
        self.badges: list[Badge] = []
        self.more = MoreButton("Decide, edit, trace or retire")
        self.trace = Link("Trace", "small")
        self.trace.hide()
        self.trace.setToolTip("Where it came from, and who decided it (T)")
        self.trace.clicked.connect(lambda: self._commands()["trace"].run())
        self.more.clicked.connect(lambda: open_menu(self, self._commands(), self.more.menu_corner()))
        for button in (self.other, self.more, self.trace):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._sentence = hbox(None, (self.words, 1), self.verb, self.other, STRETCH, spacing=6)
        self._sentence.addWidget(self.more, alignment=Qt.AlignmentFlag.AlignTop)
        self.body.addLayout(self._sentence)
        self.body.addWidget(self.details)
        self.evidence = Evidence()
        self.evidence.followed.connect(context.entity_requested)
        self.body.addWidget(self.evidence)
        self._many_badges = BadgeRow()
        self.body.addWidget(self._many_badges)
        self._footer = hbox(None, (self.credit, 1), self.trace, spacing=6)
        self.body.addLayout(self._footer)

    def set_claim(self, claim: Claim, entity: str, said: Collection[Tag] = ()) -> None:
        """`entity` is the id of the one being inspected. The badges in `said` are left to the heading."""
        if self.claim and claim.id != self.claim.id:
            self.dismiss_error()
        self.claim = claim
        self.words.setVisible(not isinstance(claim, Relation))
        self.verb.setVisible(isinstance(claim, Relation))
        self.other.setVisible(isinstance(claim, Relation))
        if isinstance(claim, Relation):
            self._show_relation(claim, outgoing=claim.from_ == entity)
        else:
            self.words.setText(claim.text)
        tags = brief_tags(claim)
        self._show_tags([tag for tag in tags if tag not in said])
        self.details.setText(describe_optional_fields(claim))
        self.details.setVisible(bool(self.details.original))
        self.evidence.show_citations(claim.evidence)
        self.credit.setText(credit(claim))
        self.credit.setToolTip(tooltip(full_credit(claim)))
        self.setAccessibleName(one_line(dotted(claim.text, *(tag.text for tag in tags))))

    def event(self, event: QEvent) -> bool:
        asks = event.type() == QEvent.Type.ShortcutOverride
        if asks and isinstance(event, QKeyEvent) and _key_text(event) in {*_KEPT, *self._commands_by_key()}:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, commands = _key_text(event), self._commands_by_key()
        if key in _STEPS:
            self.stepped.emit(_STEPS[key])
        elif keyboard().is_held:
            return
        elif key in ("Return", "Enter"):
            (self._follow if isinstance(self.claim, Relation) else self._edit)()
        elif key in commands:
            commands[key].run()
        else:
            super().keyPressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._edit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        open_menu(self, self._commands(), event.globalPos())

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.set_highlighted(True)
        self.trace.show()
        self.focused.emit()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.set_highlighted(event.reason() == Qt.FocusReason.PopupFocusReason)
        self.trace.hide()

    def _show_tags(self, tags: list[Tag]) -> None:
        """A few stand beside the author. More would widen the card, so they get lines of their own."""
        many, tags = (tags, []) if len(tags) > _BADGES_IN_THE_FOOTER else ([], tags)
        self._many_badges.setVisible(bool(many))
        if many != self._many_badges.tags:
            self._many_badges.set_tags(many)
        for tag in tags[len(self.badges) :]:
            self.badges.append(Badge(tag))
            self._footer.insertWidget(len(self.badges) - 1, self.badges[-1])
        for place, badge in enumerate(self.badges):
            badge.setVisible(place < len(tags))
            if place < len(tags) and badge.tag != tags[place]:
                badge.set_tag(tags[place])

    def _show_relation(self, relation: Relation, outgoing: bool) -> None:
        self._other_end = relation.to if outgoing else relation.from_
        self.other.setText(relation.to_name if outgoing else relation.from_name)
        self.verb.setText(f"{relation.rel}  →" if outgoing else f"→  {relation.rel}  →  this")
        if self._sentence.indexOf(self.verb) != (place := 1 if outgoing else 2):
            self._sentence.removeWidget(self.verb)
            self._sentence.insertWidget(place, self.verb)

    def _edit(self) -> None:
        if command := self._commands().get("edit"):
            command.run()

    def _follow(self) -> None:
        self._context.entity_requested.emit(self._other_end)

    def _commands(self) -> dict[str, Command]:
        assert self.claim is not None
        return commands_for(self.claim, self, self._context, self._show_error)

    def _commands_by_key(self) -> dict[str, Command]:
        return {command.key: command for command in self._commands().values()}

    def dismiss_error(self) -> None:
        if self._banner:
            self._banner.hide()

    def _show_error(self, error: Exception) -> None:
        if self._banner is None:
            self._banner = Banner()
            self.body.addWidget(self._banner)
        self._banner.show_error(error)


class ClaimCards(Section):
    """The first claims of one kind. Cards are reused, which keeps it quick and the focus in its place."""

    more_requested = Signal()
    focus_moved = Signal(QWidget)
    card_focused = Signal()

    def __init__(self, context: Context, title: str, *links: QWidget) -> None:
        super().__init__(title, *links)
        self._context, self._title = context, title
        self.cards: list[ClaimCard] = []
        self._stack = vbox(None, spacing=6)
        self.body.addLayout(self._stack)
        self.more = Link(role="small")
        self.more.clicked.connect(self.more_requested)
        self.body.addWidget(self.more)

    def set_claims(self, claims: Sequence[Claim], total: int, entity: str) -> None:
        states = {brief_tags(claim)[0] for claim in claims}
        common = states if len(states) == 1 else set()
        extent = "all" if len(claims) == total else "shown:"
        said = (f"{extent} {tag.text}" for tag in common)
        self.heading.setText(dotted(self._title, number(total) if total else "none", *said))
        focused = next((card.claim for card in self.cards if card.hasFocus()), None)
        while len(self.cards) < len(claims):
            card = ClaimCard(self._context)
            card.stepped.connect(partial(self._step, len(self.cards)))
            card.focused.connect(self.card_focused)
            self._stack.addWidget(card)
            self.cards.append(card)
        for card, claim in zip(self.cards, claims, strict=False):
            card.set_claim(claim, entity, common)
            if focused and claim.id == focused.id:
                card.setFocus()
        for card in self.cards[len(claims) :]:
            if card.hasFocus() and claims:
                self.cards[len(claims) - 1].setFocus()
            self._stack.removeWidget(card)
            card.hide()
            card.deleteLater()
        del self.cards[len(claims) :]
        self.more.setText(f"Show more ({number(total - len(claims))} not shown)")
        self.more.setVisible(total > len(claims))

    def put_below(self, card: ClaimCard, widget: QWidget) -> None:
        self._stack.removeWidget(widget)
        self._stack.insertWidget(self._stack.indexOf(card) + 1, widget)

    def _step(self, place: int, step: int) -> None:
        if 0 <= place + step < len(self.cards):
            self.cards[place + step].setFocus()
            self.focus_moved.emit(self.cards[place + step])
        else:
            self.cards[place].focusNextPrevChild(step > 0)


def _key_text(event: QKeyEvent) -> str:
    return QKeySequence(event.keyCombination()).toString().removeprefix("Num+")
