"""Finds what is at a point of the view, within a lasso, or next in a direction."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPolygonF

from memstudio.ui.canvas.captions import Caption
from memstudio.ui.canvas.data import Indices
from memstudio.ui.canvas.frame import Frame
from memstudio.ui.canvas.scene import Scene
from memstudio.ui.canvas.viewport import Viewport, as_array

_REACH = 4.0
_LARGEST_NODE = 16.0


def node_at(scene: Scene, view: Viewport, point: QPointF) -> int | None:
    positions, spot = scene.graph.positions, view.to_map(as_array(point))
    near = np.flatnonzero(np.abs(positions[:, 0] - spot[0]) < (_LARGEST_NODE + _REACH) / view.scale)
    near = near[scene.shown[near]]
    gaps = np.hypot(*(positions[near] - spot).T) * view.scale - scene.radii(near, view.scale)
    return int(near[gaps.argmin()]) if len(near) and gaps.min() <= _REACH else None


def edge_at(frame: Frame, view: Viewport, point: QPointF) -> int | None:
    """Among those that are drawn. A stop's mark counts as its edge."""
    spot = frame.area.to_pixels(view.to_map(as_array(point)))
    for stop in frame.stops:
        if np.hypot(*(as_array(stop.point) - spot)) <= stop.radius + 1:
            return stop.edge
    lines = frame.connections.lines
    offset, step = spot - lines[:, :2], lines[:, 2:] - lines[:, :2]
    share = ((offset * step).sum(axis=1) / (step * step).sum(axis=1).clip(1e-9)).clip(0, 1)
    gaps = np.hypot(*(offset - step * share[:, None]).T)
    return int(frame.connections.edges[gaps.argmin()]) if len(gaps) and gaps.min() <= _REACH else None


def caption_at(frame: Frame, view: Viewport, point: QPointF) -> Caption | None:
    return next((each for each in frame.captions if caption_rect(frame, view, each).contains(point)), None)


def caption_rect(frame: Frame, view: Viewport, caption: Caption) -> QRectF:
    """Where a frame's caption is in a view that may have moved since."""
    area, stretch = frame.area, view.scale / frame.area.scale
    shift = QPointF(area.left - view.left, area.top - view.top) * view.scale
    return caption.rect.translated(caption.anchor * (stretch - 1) + shift)


def nodes_within(scene: Scene, view: Viewport, lasso: QPolygonF) -> Indices:
    """The lasso is filled in a picture and each node looked up there, so its length costs nothing."""
    stencil = QImage(view.width, view.height, QImage.Format.Format_RGB32)
    stencil.fill(Qt.GlobalColor.black)
    with QPainter(stencil) as painter:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(Qt.GlobalColor.white)
        painter.drawPolygon(lasso, Qt.FillRule.WindingFill)
    filled = np.frombuffer(stencil.constBits(), np.uint32).reshape(view.height, view.width)
    pixels = view.to_pixels(scene.graph.positions)
    nodes = np.flatnonzero(scene.shown & view.holds(pixels))
    x, y = pixels[nodes].astype(np.intp).T
    return nodes[np.flatnonzero(filled[y, x] & 1)]


def next_node(scene: Scene, view: Viewport, direction: tuple[int, int]) -> int | None:
    """The nearest node that way from the last one selected; with none selected, the nearest to the middle."""
    positions, selected = scene.graph.positions, scene.selection.nodes
    if len(selected):
        offset = positions - positions[selected[-1]]
        ahead = offset @ np.array(direction)
        aside = np.abs(offset @ np.array(direction[::-1]))
        cost, allowed = ahead + 2 * aside, scene.shown & (ahead > 0)
    else:
        cost, allowed = np.hypot(*(positions - view.to_map(as_array(view.rect.center()))).T), scene.shown
    return int(np.where(allowed, cost, np.inf).argmin()) if allowed.any() else None
