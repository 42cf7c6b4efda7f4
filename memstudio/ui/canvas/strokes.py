"""Draws arrays with few calls into Qt, in chunks between which the UI thread gets its turn."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from memstudio.ui.canvas.data import Floats
from memstudio.ui.canvas.viewport import lengths

# Qt draws with the GIL held, and a paint on the UI thread may wait for a chunk at each of its calls.
# So each is sized to take well under a millisecond: pixels of line, or a number of shapes.
_THIN_CHUNK, _WIDE_CHUNK = 12_000, 1500
_SQUARE_CHUNK, _DISC_CHUNK = 400, 40
_SPECK = 1.2


def pen(colour: QColor, width: float = 1.0, dashes: tuple[float, ...] = ()) -> QPen:
    result = QPen(colour, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)
    if dashes:
        result.setDashPattern([length / width for length in dashes])
    return result


def draw_lines(painter: QPainter, lines: Floats, line_pen: QPen) -> None:
    """Rows of x1, y1, x2, y2."""
    density = painter.device().devicePixelRatioF()
    if len(lines) > 300 and line_pen.widthF() * density > 1:
        # Qt draws lines of one device pixel many times faster. More opacity makes up for the width.
        line_pen, colour = QPen(line_pen), line_pen.color()
        colour.setAlphaF(min(colour.alphaF() * line_pen.widthF() * density, 1))
        line_pen.setColor(colour)
        line_pen.setWidthF(1 / density)
    painter.setPen(line_pen)
    is_thin = line_pen.widthF() * density <= 1
    usual_length = float(lengths(lines).mean()) * density if len(lines) else 0
    size = int((_THIN_CHUNK if is_thin else _WIDE_CHUNK) / (usual_length + 10)) + 1
    for chunk in _chunks(QLineF, lines, size):
        painter.drawLines(*chunk.drawargs())


def draw_discs(painter: QPainter, centres: Floats, radii: Floats, colour: QColor) -> None:
    for radius in np.unique(radii[radii > 0]).tolist():
        group = centres[radii == radius]
        if radius < _SPECK:
            # Too small to be seen as round, and squares cost far less.
            side = radius * 1.8
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour)
            for chunk in _chunks(
                QRectF, np.hstack([group - side / 2, np.full_like(group, side)]), _SQUARE_CHUNK
            ):
                painter.drawRects(*chunk.drawargs())
        else:
            painter.setPen(pen(colour, 2 * radius))
            for chunk in _chunks(QPointF, group, _DISC_CHUNK):
                painter.drawPoints(*chunk.drawargs())


def draw_rings(painter: QPainter, centres: Floats, radii: Floats, ring_pen: QPen) -> None:
    painter.setPen(ring_pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for (x, y), radius in zip(centres.tolist(), radii.tolist(), strict=True):
        painter.drawEllipse(QPointF(x, y), radius, radius)


def as_primitives(kind: type, rows: Floats) -> Any:
    """Qt's own structures over a copy of `rows`. Keep the result alive while its `drawargs()` are in use."""
    primitives = PrimitiveArray(kind, rows.shape[1])
    primitives.resize(len(rows))
    primitives.ndarray()[:] = rows
    return primitives


def _chunks(kind: type, rows: Floats, size: int) -> Iterator[Any]:
    for start in range(0, len(rows), size):
        yield as_primitives(kind, rows[start : start + size])
