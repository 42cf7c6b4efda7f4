"""Push buttons that show their key, and filter chips."""

from collections.abc import Callable, Mapping
from typing import Literal

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import QPushButton, QStyle, QStyleOptionButton, QStylePainter, QWidget

from memstudio.ui import theme
from memstudio.ui.actions import native_keys
from memstudio.ui.plain_text import no_mnemonic, one_line
from memstudio.ui.widgets.badges import badge_size
from memstudio.ui.widgets.flow_layout import FlowLayout
from memstudio.ui.widgets.labels import PaintedButton, paint_text
from memstudio.ui.widgets.panels import paint_box
from memstudio.ui.wording import number

Variant = Literal["normal", "primary", "good", "danger", "quiet"]
_KEY_GAP = 9


class Button(QPushButton):
    """`key` is only shown; the table of actions binds it.

    A click does not take the focus, so that Space goes on meaning what the page says it means.
    """

    def __init__(
        self,
        text: str,
        on_click: Callable[[], object] | None = None,
        variant: Variant = "normal",
        key: str = "",
    ) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAutoDefault(False)
        self.setProperty("variant", variant)
        self.set_key(key)
        self.setText(text)
        if on_click:
            self.clicked.connect(lambda: on_click())

    def setText(self, text: str) -> None:
        super().setText(no_mnemonic(text))
        self.setAccessibleName(one_line(text))

    def set_key(self, key: str) -> None:
        self._key = native_keys(key) or key
        self.setAccessibleDescription(f"Key: {self._key}" if key else "")
        self.updateGeometry()
        self.update()

    def set_variant(self, variant: Variant) -> None:
        self.setProperty("variant", variant)
        self.style().unpolish(self)
        self.style().polish(self)

    def sizeHint(self) -> QSize:
        return super().sizeHint() + QSize(self._key_width(), 0)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._key:
            super().paintEvent(event)
            return
        option = QStyleOptionButton()
        self.initStyleOption(option)
        painter = QStylePainter(self)
        with painter:
            painter.drawControl(QStyle.ControlElement.CE_PushButtonBevel, option)
            option.rect = self.rect().adjusted(0, 0, -self._key_width(), 0)
            painter.drawControl(QStyle.ControlElement.CE_PushButtonLabel, option)
            text_width = self.fontMetrics().horizontalAdvance(self.text().replace("&&", "&"))
            left = (option.rect.width() + text_width) // 2 + _KEY_GAP
            ink = "muted" if self.property("variant") in ("normal", "quiet") else "on_tone"
            place = self.rect().adjusted(left, 0, 0, 0)
            paint_text(painter, place, self._key, "body", ink if self.isEnabled() else "disabled")

    def _key_width(self) -> int:
        return self.fontMetrics().horizontalAdvance(self._key) + _KEY_GAP if self._key else 0


def bind_ctrl_enter(window: QWidget, button: Button) -> None:
    """Qt tells the keypad's Enter from Return, so it takes two shortcuts."""
    for keys in ("Ctrl+Return", "Ctrl+Enter"):
        QShortcut(QKeySequence(keys), window).activated.connect(button.click)


class Chip(PaintedButton):
    """A pill that is on or off, with an optional count."""

    def __init__(self, title: str, tone: theme.Tone = "accent") -> None:
        super().__init__()
        self._title, self._tone = title, tone
        self.setCheckable(True)
        self.set_count(None)

    def set_count(self, count: int | None) -> None:
        self._caption = self._title if count is None else f"{self._title} {number(count)}"
        self.setText(no_mnemonic(self._caption))
        self.setAccessibleName(one_line(self._caption))

    def sizeHint(self) -> QSize:
        return badge_size(self._caption) + QSize(4, 4)

    def paintEvent(self, event: QPaintEvent) -> None:
        tone = self._tone if self.isChecked() else "neutral"
        outline = theme.translucent(tone, 0.55) if self.isChecked() or self.underMouse() else None
        if self.hasFocus():
            outline = theme.colour("text")
        with QPainter(self) as painter:
            paint_box(painter, self.rect(), theme.soft(tone), outline, self.height() / 2)
            inside = self.rect().adjusted(6, 0, -6, 0)
            paint_text(painter, inside, self._caption, "caption", tone, Qt.AlignmentFlag.AlignCenter)


class FilterChips(QWidget):
    """Chips of which exactly one is on, made from {key: title}."""

    chosen = Signal(str)
    """The person picked another key. `set_current` does not emit it."""

    def __init__(self, titles: Mapping[str, str], name: str = "Filter") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.chips = {key: Chip(title) for key, title in titles.items()}
        flow = FlowLayout(self)
        for key, chip in self.chips.items():
            chip.clicked.connect(lambda _=False, key=key: self._choose(key))
            flow.addWidget(chip)
        self.set_current(next(iter(titles)))

    def set_current(self, key: str) -> None:
        self.current = key
        for other, chip in self.chips.items():
            chip.setChecked(other == key)

    def set_counts(self, counts: Mapping[str, int]) -> None:
        for key, chip in self.chips.items():
            chip.set_count(counts.get(key))

    def _choose(self, key: str) -> None:
        changed = key != self.current
        self.set_current(key)
        if changed:
            self.chosen.emit(key)
