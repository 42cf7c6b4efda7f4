"""Paints blurs where there are entities that the viewer does not know."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter
from scipy.ndimage import gaussian_filter

from memstudio.ui.canvas.data import Floats
from memstudio.ui.canvas.scene import Scene
from memstudio.ui.canvas.viewport import Viewport

_SPREAD = 2.0
"""Of one blur, in cells."""
_THICKEST = 0.5


def paint_fog(painter: QPainter, scene: Scene, view: Viewport) -> None:
    if scene.graph.fog is not None and len(scene.graph.fog):
        pixels = view.to_pixels(scene.graph.fog)
        cell = float(np.clip(view.scale * 0.16, 2, 6))
        paint_blurs(painter, scene, pixels[view.holds(pixels)], view.rect, cell)


def paint_blurs(painter: QPainter, scene: Scene, pixels: Floats, rect: QRectF, cell: float) -> None:
    """As one coarse picture of their density, whose cost hardly depends on their number."""
    width, height = int(rect.width() / cell) + 1, int(rect.height() / cell) + 1
    x, y = ((pixels - np.array([rect.left(), rect.top()])) / cell).astype(np.intp).T
    counts = np.bincount(y * width + x, minlength=width * height).reshape(height, width)
    density = gaussian_filter(counts.astype(np.float32), _SPREAD, mode="constant") * 2 * np.pi * _SPREAD**2
    alpha = (255 * _THICKEST * (1 - np.exp(-1.4 * density))).astype(np.uint32)
    argb = (alpha << 24) | np.uint32(scene.ink("grey").rgb() & 0xFFFFFF)
    image = QImage(argb.data, width, height, 4 * width, QImage.Format.Format_ARGB32).copy()
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(QRectF(rect.left(), rect.top(), width * cell, height * cell), image)
    painter.restore()
