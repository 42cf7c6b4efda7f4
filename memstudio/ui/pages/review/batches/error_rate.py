"""What a sample says of its batch, in words and as a band on a scale."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from memstudio.core.model.batches import CONFIDENCE, Estimate, SpotCheck
from memstudio.core.model.sentences import counted
from memstudio.ui import theme
from memstudio.ui.widgets.labels import ElidingLabel, paint_text
from memstudio.ui.widgets.panels import paint_box
from memstudio.ui.wording import dotted, number


class _Scale(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.estimate: Estimate | None = None
        self.setFixedHeight(34)

    def paintEvent(self, event: QPaintEvent) -> None:
        width, legend = self.width(), QRect(0, 18, self.width(), 16)
        with QPainter(self) as painter:
            paint_box(painter, QRect(0, 4, width, 8), theme.soft("neutral"), radius=4)
            if rate := self.estimate:
                low, high, at = (round(share * (width - 3)) for share in (rate.low, rate.high, rate.rate))
                band = QRect(low, 4, high - low + 3, 8)
                paint_box(painter, band, theme.translucent("accent", 0.5), radius=4)
                painter.fillRect(QRect(at, 0, 3, 16), theme.colour("accent"))
            paint_text(painter, legend, "None wrong", "small", "muted")
            paint_text(painter, legend, "All wrong", "small", "muted", Qt.AlignmentFlag.AlignRight)


class ErrorRate(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.verdict = ElidingLabel(role="heading")
        self.basis = ElidingLabel(colour="muted")
        self._scale = _Scale()
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(4)
        for part in (self.verdict, self.basis, self._scale):
            column.addWidget(part)

    def show_check(self, spot: SpotCheck | None) -> None:
        rate = self._scale.estimate = spot.estimate if spot else None
        self._scale.update()
        if spot is None:
            self.verdict.setText("Drawing a sample…")
            self.basis.setText("")
            return
        drawn = f"{number(spot.size)} drawn at random from {counted(spot.batch, 'claim')}"
        self.basis.setText(dotted(drawn, f"{number(spot.decided)} decided", f"{number(spot.errors)} wrong"))
        self.verdict.setText(
            f"About {rate.rate:.0%} wrong: {rate.low:.1%} to {rate.high:.1%} ({CONFIDENCE:.0%} confidence)"
            if rate
            else "Decide the sample to see how much of the batch is wrong"
        )
