"""One list of claims that runs through the entities. It lays out only the entities on screen."""

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QEvent, QRect, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QScrollBar, QWidget

from memstudio.core.features.review.model import QueueRow
from memstudio.ui import theme
from memstudio.ui.pages.review.card_state import CardState, Decision
from memstudio.ui.pages.review.claim_panel import ClaimPanel
from memstudio.ui.pages.review.line_painter import ROW, LinePainter, gap_above
from memstudio.ui.pages.review.lines import Line, card_lines, decided
from memstudio.ui.pages.review.queue import ReviewQueue
from memstudio.ui.widgets.keyed_model import KeyedModel
from memstudio.ui.widgets.panels import paint_box

_STEPS = 100
"""Of the scroll bar, to an entity. The heights of those off screen are not known."""
_FINISHED_KEPT = 15
_CARDS_KEPT = 200


class Placed(NamedTuple):
    line: Line
    top: int
    height: int


class ClaimList(QWidget):
    """The `ReviewQueue` holds the cursor. Entities that it has not read are drawn from `rows`."""

    pressed = Signal(int, str, object)
    """A card's key, a line's id, and the keyboard's modifiers."""
    painted = Signal(list)
    """The ids of the lines that have just been painted, and are wholly in view."""
    current_painted = Signal(object)

    def __init__(self, queue: ReviewQueue, rows: KeyedModel[QueueRow], panel: ClaimPanel) -> None:
        super().__init__()
        self.setAccessibleName("Claims")
        self._queue, self.rows, self._panel = queue, rows, panel
        self.placed: list[Placed] = []
        self._painter = LinePainter()
        self._lines: dict[int, tuple[list[object], list[Line]]] = {}
        self._blocks: dict[int, list[Placed]] | None = None
        """By position, during a `sync`, which asks for the same ones several times."""
        self._top = (0, 0)
        """The position of the first entity on screen, and where it begins."""
        self._followed: object = None
        self._panel_height = 0
        self._is_clicked = False
        self._finished: list[CardState] = []
        """They have left the queue, and stay listed above the entity `_after_finished`."""
        self._after_finished: int | None = None
        self._since_row: dict[int, list[Decision]] = {}
        """By card, the decisions that its row may lack."""
        self._open: tuple[CardState, int] | None = None
        self.bar = QScrollBar(Qt.Orientation.Vertical, self)
        self.bar.setAccessibleName("Place in the queue")
        self.bar.valueChanged.connect(self._follow_bar)
        panel.setParent(self)
        rows.arrived.connect(self._note_rows)
        rows.dataChanged.connect(self.sync)

    def forget(self) -> None:
        self.placed, self._lines, self._finished, self._open, self._followed = [], {}, [], None, None
        self._since_row.clear()
        self.rows.forget()

    def reload(self) -> None:
        self._finished = [each for each in self._finished if self._queue.position_of(each.card.key) is None]
        self.rows.reload()

    def sync(self) -> None:
        queue = self._queue
        if queue.keys is not self.rows.keys:
            self.rows.rearrange(queue.keys)
        for decision in queue.pending:
            if decision not in (made := self._since_row.setdefault(decision.card, [])):
                made.append(decision)
        self._note_finished()
        self._panel_height = self._panel.height_at(self._width) if self._current else 0
        followed = (queue.key, self._current, self._panel_height)
        has_moved, self._followed = followed != self._followed, followed
        self._blocks = {}
        try:
            self._place(*self._anchor(has_moved))
            if has_moved:
                self._reveal()
        finally:
            self._blocks = None
        self._is_clicked = False

    def scroll_by(self, pixels: int) -> None:
        position, top = self._top
        self._place(position, top - pixels)
        if pixels > 0 and self.placed:
            spare = self.height() * 2 // 3 - self.placed[-1].top - self.placed[-1].height
            self._place(self._top[0], self._top[1] + min(max(spare, 0), pixels))

    def read_on(self) -> None:
        """Turns the page of a long claim, and starts again after the last."""
        current = self._placed_current()
        if current and current.top + current.height > self.height():
            self.scroll_by(self.height() - self._panel_height - 2 * ROW)
        else:
            self._reveal()

    def event(self, event: QEvent) -> bool:
        is_reshaped = event.type() == QEvent.Type.LayoutRequest  # as when a form opens in the panel
        if is_reshaped and self._current and self._panel.height_at(self._width) != self._panel_height:
            self.sync()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.bar.setGeometry(self._width + 2, 0, self.bar.sizeHint().width(), self.height())
        self.sync()
        if (current := self._placed_current()) is None or current.top + current.height > self.height():
            self._reveal()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.scroll_by(-(event.pixelDelta().y() or event.angleDelta().y() * 3 * ROW // 120))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for line, top, height in self.placed:
            if top <= event.position().y() < top + height and not line.is_decided:
                self._is_clicked = True
                self.pressed.emit(line.card, line.id, event.modifiers())
                return

    def paintEvent(self, event: QPaintEvent) -> None:
        queue, current, whole = self._queue, self._current, []
        with QPainter(self) as painter:
            for line, top, height in self.placed:
                rect = QRect(0, top + gap_above(line), self._width, height - gap_above(line))
                if not event.rect().intersects(rect.adjusted(0, -gap_above(line), 0, 0)):
                    continue
                is_current = line.id == current and line.card == queue.key
                if line.is_heading and top > 0:
                    painter.fillRect(0, top + 3, self._width, 1, theme.colour("hover"))
                is_selected = line.card in queue.selected or (line.id in queue.marked and bool(line.sign))
                fill = theme.colour("selected" if is_selected else "card")
                if is_current:
                    paint_box(painter, rect, fill, theme.colour("accent"), 6)
                elif is_selected:
                    painter.fillRect(rect, fill)
                if is_selected:
                    painter.fillRect(0, rect.top(), 3, rect.height(), theme.colour("accent"))
                if line.runs:
                    self._painter.paint(painter, rect, line, is_current)
                else:
                    paint_box(painter, QRect(26, rect.top() + 7, 160, 9), theme.colour("hover"), radius=4)
                if is_current:
                    self.current_painted.emit(queue.claim)
                if is_current or self.rect().contains(rect):
                    whole.append(line.id)
        self.painted.emit(whole)

    @property
    def _width(self) -> int:
        """Room for the scroll bar is always left, so that text never wraps anew when it appears."""
        return self.width() - self.bar.sizeHint().width() - 2

    @property
    def _current(self) -> str | None:
        return self._queue.claim.id if self._queue.claim and not self._queue.selected else None

    def _placed_current(self) -> Placed | None:
        return next((each for each in self.placed if each.line.id == self._current), None)

    def _note_finished(self) -> None:
        queue = self._queue
        if self._open and self._open[0].card.key != queue.key:
            card_state, following = self._open
            if card_state.decisions and not card_state.remaining:
                earlier = self._finished if self._after_finished == card_state.card.key else []
                self._finished, self._after_finished = [*earlier[-_FINISHED_KEPT:], card_state], following
        self._finished = [each for each in self._finished if each.card.key != queue.key]
        is_last = queue.position + 1 >= len(queue.keys)
        self._open = None
        if queue.card_state and not is_last:
            self._open = (queue.card_state, int(queue.keys[queue.position + 1]))

    def _lines_of(self, key: int, source: CardState | QueueRow | None) -> list[Line]:
        if source is None:
            return [Line(key, f"unread {key} {row}", (), is_heading=not row) for row in range(4)]
        basis: list[object] = [source.entity, source.unloaded, *source.claims]
        if key not in self._lines or self._lines[key][0] != basis:
            if len(self._lines) > _CARDS_KEPT:
                self._lines.clear()
            self._lines[key] = (basis, [*card_lines(key, source.entity, source.claims, source.unloaded)])
        made = source.decisions if isinstance(source, CardState) else self._missing_from_row(key)
        return [
            decided(line, made[line.id]) if line.sign and line.id in made else line
            for line in self._lines[key][1]
        ]

    def _missing_from_row(self, key: int) -> dict[str, Decision]:
        """By claim. Without them, a row that was read before a decision would show its claim as waiting."""
        standing = (
            each for each in self._since_row.get(key, ()) if each.saved or each in self._queue.pending
        )
        return {claim: each for each in standing for claim in (*each.implied, *(c.id for c in each.claims))}

    def _note_rows(self, keys: list[int]) -> None:
        """Rows that arrive hold every decision that is saved."""
        for key in self._since_row.keys() & keys:
            self._since_row[key] = [each for each in self._since_row[key] if not each.saved]

    def _block(self, position: int) -> list[Placed]:
        """An entity's lines, measured from its top."""
        if self._blocks and position in self._blocks:
            return self._blocks[position]
        key, row = self.rows.key_at(position), self.rows.row_at(position)
        finished = self._finished if key == self._after_finished else []
        lines = [line for each in finished for line in self._lines_of(each.card.key, each)]
        block, top, width, current = [], 0, self._width, self._current
        for line in lines + self._lines_of(key, self._queue.state_of_card(key) or row):
            is_current = line.id == current
            height = self._painter.height(line, width, is_current) + self._panel_height * is_current
            block.append(Placed(line, top, height))
            top += height
        if self._blocks is not None:
            self._blocks[position] = block
        return block

    def _anchor(self, has_moved: bool) -> tuple[int, int]:
        """Where to begin so that what is on screen stays put, whatever has come or gone around it."""
        current = None if has_moved else self._placed_current()
        finished = {each.card.key for each in self._finished}
        for line, top, _ in [current, *self.placed] if current else self.placed:
            position = self._queue.position_of(self._after_finished if line.card in finished else line.card)
            for each in self._block(position) if position is not None else ():
                if position is not None and each.line.id == line.id:
                    return position, top - each.top
        return self._top if self.placed else (self._queue.position, 0)

    def _reveal(self) -> None:
        if self._queue.key is None:
            return
        if not (current := self._placed_current()):
            if not self._current and any(each.line.card == self._queue.key for each in self.placed):
                return
            block = self._block(self._queue.position)
            own = (each for each in block if each.line.id == self._current)
            offset = next(own, block[0]).top
            self._place(self._queue.position, 2 * ROW - offset)
            if not (current := self._placed_current()):
                return
        above, below = (0, 0) if self._is_clicked else (2 * ROW, self.height() // 3)
        highest = max(min(above, self.height() - current.height), 0)
        top = max(min(current.top, self.height() - below - current.height), highest)
        if top != current.top:
            self.scroll_by(current.top - top)

    def _place(self, position: int, top: int) -> None:
        count = len(self.rows.keys)
        position = max(min(position, count - 1), 0)
        while top > 0 and position > 0:
            position -= 1
            top -= _height(self._block(position))
        self.placed = [*self._lay_out(position, min(top, 0))]
        if count:
            self.rows.row_at(min(self._top[0] + self.height() // (3 * ROW), count - 1))  # read ahead
        self.bar.blockSignals(True)
        self.bar.setRange(0, max(count * _STEPS - 1, 0))
        self.bar.setPageStep(2 * _STEPS)
        self.bar.setSingleStep(_STEPS // 5)
        if count and not self.bar.isSliderDown():
            position, top = self._top
            self.bar.setValue(position * _STEPS - top * _STEPS // _height(self._block(position)))
        self.bar.blockSignals(False)
        foot = self.placed[-1].top + self.placed[-1].height if self.placed else 0
        self.bar.setVisible(self._top != (0, 0) or foot >= self.height())
        if current := self._placed_current():  # The buttons of a long claim stay in view.
            foot = min(
                current.top + current.height, max(self.height(), current.top + 2 * ROW + self._panel_height)
            )
            self._panel.setGeometry(0, foot - self._panel_height, self._width, self._panel_height)
        else:  # Not hidden, because a form in it may hold the keyboard.
            self._panel.move(0, -self._panel.height())
        self.update()

    def _lay_out(self, position: int, top: int) -> Iterator[Placed]:
        self._top = (position, top)
        while position < len(self.rows.keys) and top < self.height():
            block = self._block(position)
            if top <= 0:
                self._top = (position, top)
            for line, offset, height in block:
                if -height < top + offset < self.height():
                    yield Placed(line, top + offset, height)
            position, top = position + 1, top + _height(block)

    def _follow_bar(self, value: int) -> None:
        position, part = divmod(value, _STEPS)
        if position < len(self.rows.keys):
            self._place(position, -part * _height(self._block(position)) // _STEPS)


def _height(block: list[Placed]) -> int:
    return block[-1].top + block[-1].height
