"""The part of the map that is looked at, and geometry in its pixels."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF

from memstudio.ui.canvas.data import Floats, Mask


class Viewport(NamedTuple):
    left: float
    top: float
    scale: float
    """Pixels to one unit of the map."""
    width: int
    height: int
    density: float = 1.0

    @property
    def rect(self) -> QRectF:
        return QRectF(0, 0, self.width, self.height)

    def to_pixels(self, points: Floats) -> Floats:
        pixels: Floats = (points - np.array([self.left, self.top])) * self.scale
        return pixels

    def to_map(self, pixels: Floats) -> Floats:
        points: Floats = pixels / self.scale + np.array([self.left, self.top])
        return points

    def grown(self, margin: int) -> "Viewport":
        shift = margin / self.scale
        width, height = self.width + 2 * margin, self.height + 2 * margin
        return Viewport(self.left - shift, self.top - shift, self.scale, width, height, self.density)

    def rect_of(self, other: "Viewport") -> QRectF:
        """Where another viewport lies in this one's pixels."""
        corner = QPointF(other.left - self.left, other.top - self.top) * self.scale
        return QRectF(corner, QSizeF(other.width, other.height) * (self.scale / other.scale))

    def holds(self, pixels: Floats, margin: float = 0) -> Mask:
        x, y = pixels[:, 0], pixels[:, 1]
        return (x >= -margin) & (x < self.width + margin) & (y >= -margin) & (y < self.height + margin)

    def clip(self, lines: Floats) -> tuple[Floats, Mask]:
        """Cut rows of x1, y1, x2, y2 to the viewport. The mask says of which anything is left."""
        start, step = lines[:, :2], lines[:, 2:] - lines[:, :2]
        safe = np.where(step == 0, 1e-9, step)
        near, far = -start / safe, (np.array([self.width, self.height]) - start) / safe
        low, high = np.minimum(near, far), np.maximum(near, far)
        enter = np.maximum(low[:, :1], low[:, 1:]).clip(0, None)
        leave = np.minimum(high[:, :1], high[:, 1:]).clip(None, 1)
        return np.hstack([start + step * enter, start + step * leave]), (enter < leave)[:, 0]


def lengths(lines: Floats) -> Floats:
    result: Floats = np.hypot(lines[:, 2] - lines[:, 0], lines[:, 3] - lines[:, 1])
    return result


def as_array(point: QPointF) -> Floats:
    return np.array([point.x(), point.y()])
