"""Paints walls. The line tells the permeability: dotted is open, dashed is one-way, solid is closed."""

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPainterPath

from memstudio.ui.canvas.data import Floats
from memstudio.ui.canvas.outlines import Outline
from memstudio.ui.canvas.scene import Scene
from memstudio.ui.canvas.strokes import draw_lines, pen
from memstudio.ui.canvas.viewport import Viewport

_LINES: dict[str, tuple[float, tuple[float, ...]]] = {
    "open": (1.7, (0.8, 4.0)),
    "closed": (2.6, ()),
    "osmotic_inward": (1.7, (6.5, 4.5)),
    "osmotic_outward": (1.7, (6.5, 4.5)),
}
_OUTWARDS = {"osmotic_inward": -1, "osmotic_outward": 1}
_ARROW_SPACING = 110
_SHORT_LOOP = 110
_FEW_LOOPS = 16


def paint_walls(painter: QPainter, scene: Scene, view: Viewport, outlines: list[Outline | None]) -> None:
    for index, (wall, outline) in enumerate(zip(scene.walls, outlines, strict=True)):
        if outline is None or not outline.loops:
            continue
        selected = scene.selection.wall == index
        loops = [view.to_pixels(loop) for loop in outline.loops]
        # The line hides the tint's edge, and smoothing a thousand blobs in one call would stall the window.
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.fillPath(_as_path(loops), scene.ink(wall.colour, 0.17 if selected else 0.09))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        # Full lines around a crowd of specks would hide the nodes.
        shortest = _SHORT_LOOP / (outline.cell * view.scale) if len(loops) > _FEW_LOOPS else 0
        large = [loop for loop in loops if len(loop) >= shortest]
        small = [loop for loop in loops if len(loop) < shortest]
        width, dashes = _LINES[wall.permeability]
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(pen(scene.ink(wall.colour, 0.8)))
        for loop in small:
            painter.drawPath(_as_path([loop]))
        for loop in large:
            if selected:
                painter.setPen(pen(scene.ink(wall.colour, 0.22), width + 6))
                painter.drawPath(_as_path([loop]))
            painter.setPen(pen(scene.ink(wall.colour), width, dashes))
            painter.drawPath(_as_path([loop]))
            if outwards := _OUTWARDS.get(wall.permeability):
                draw_lines(painter, _arrows(loop, outwards), pen(scene.ink(wall.colour), 1.7))


def _as_path(loops: list[Floats]) -> QPainterPath:
    points = np.vstack(loops)
    joined = np.ones(len(points), np.int32)
    joined[np.cumsum([len(loop) for loop in loops]) - 1] = 0
    path: QPainterPath = arrayToQPath(points[:, 0], points[:, 1], joined)
    return path


def _arrows(loop: Floats, outwards: int) -> Floats:
    """Chevrons along a one-way wall, which point the way that it lets data through."""
    along = np.append(0, np.hypot(*np.diff(loop, axis=0).T).cumsum())
    count = round(along[-1] / _ARROW_SPACING)
    places = (np.arange(count) + 0.5) * along[-1] / max(count, 1)
    before, at, after = (
        np.column_stack([np.interp(places + shift, along, axis) for axis in loop.T]) for shift in (-4, 0, 4)
    )
    tangent = (after - before) / 8
    # Contours keep the inside on the same hand, around blobs and holes alike.
    normal = tangent[:, ::-1] * np.array([1, -1]) * outwards
    tip, base = at + normal * 8, at + normal * 4
    return np.vstack([np.hstack([tip, base + tangent * 3.5]), np.hstack([tip, base - tangent * 3.5])])
