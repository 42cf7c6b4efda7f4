"""Paints routes: chains of nodes, of which the first stands out."""

import numpy as np
from PySide6.QtGui import QPainter

from memstudio.ui.canvas.data import Floats, Indices
from memstudio.ui.canvas.scene import Scene
from memstudio.ui.canvas.strokes import draw_lines, pen
from memstudio.ui.canvas.viewport import Viewport, lengths

_BARB = 7.0
_SHORTEST_WITH_ARROW = 30


def paint_routes(painter: QPainter, scene: Scene, view: Viewport) -> None:
    """Width and arrows tell the first from the others, not colour alone."""
    for route in scene.routes[1:]:
        draw_lines(painter, _hops(scene, view, route), pen(scene.ink("accent", 0.4), 2))
    for route in scene.routes[:1]:
        hops = _hops(scene, view, route)
        draw_lines(painter, hops, pen(scene.ink("accent"), 3.5))
        draw_lines(painter, _arrows(hops[lengths(hops) >= _SHORTEST_WITH_ARROW]), pen(scene.ink("accent"), 3))


def _hops(scene: Scene, view: Viewport, route: Indices) -> Floats:
    points, shown = view.to_pixels(scene.graph.positions[route]), scene.shown[route]
    lines, in_view = view.clip(np.hstack([points[:-1], points[1:]]))
    hops: Floats = lines[in_view & shown[:-1] & shown[1:]]
    return hops


def _arrows(hops: Floats) -> Floats:
    along = (hops[:, 2:] - hops[:, :2]) / lengths(hops)[:, None] * _BARB
    across = along[:, ::-1] * np.array([0.8, -0.8])
    tips = (hops[:, :2] + hops[:, 2:] + along) / 2
    return np.vstack([np.hstack([tips, tips - along + side]) for side in (across, -across)])
