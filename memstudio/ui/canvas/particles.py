"""The dots that run along connections, in each direction that is allowed."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPixmap

from memstudio.core.model.ranges import spread
from memstudio.ui.canvas.connections import Connections
from memstudio.ui.canvas.data import Floats, Indices, Mask
from memstudio.ui.canvas.scene import Scene, fixed_random
from memstudio.ui.canvas.strokes import as_primitives
from memstudio.ui.canvas.viewport import Viewport, lengths

_MAX_CROSSING, _MAX_PLAIN = 320, 1500
_PLAIN_OPACITY = 0.5
_SPEED = 42.0
_SPACING = 190.0
_SHORTEST = 14.0
_FADE = 9.0
_SPRITE = QRectF(-14, -5, 20, 10)
_SHARPNESS = 2


@dataclass(frozen=True, eq=False)
class Particles:
    """A row for each particle. It sets out once in each `period` pixels, and rests when it has arrived."""

    edges: Indices
    forward: Mask
    lines: Floats
    period: Floats
    phase: Floats
    size: Floats
    opacity: Floats

    def __len__(self) -> int:
        return len(self.edges)

    def at(self, seconds: float) -> Floats:
        """Rows of x, y, heading in degrees, size and opacity, for the particles under way."""
        length, step = lengths(self.lines), self.lines[:, 2:] - self.lines[:, :2]
        moment_changed = (self.phase + seconds * _SPEED * self.size) % self.period
        points = self.lines[:, :2] + step * (moment_changed / length)[:, None]
        fade = (np.minimum(moment_changed, length - moment_changed) / _FADE).clip(0, 1)
        heading = np.degrees(np.arctan2(step[:, 1], step[:, 0]))
        rows: Floats = np.column_stack([points, heading, self.size, self.opacity * fade])[fade > 0]
        return rows


def plan_streams(scene: Scene, view: Viewport, connections: Connections) -> Particles:
    usable = connections.bright & (lengths(connections.lines) >= _SHORTEST) & scene.shows_flow
    ahead, back = np.flatnonzero(usable & connections.forward), np.flatnonzero(usable & connections.backward)
    rows = np.concatenate([ahead, back])
    forward = np.arange(len(rows)) < len(ahead)
    chance = fixed_random(connections.edges[rows] * 2 + forward)
    order = np.argsort(chance)
    notable = connections.notable[rows[order]]
    crossing, plain = order[notable][:_MAX_CROSSING], order[~notable][:_MAX_PLAIN]
    # A few connections carry a string of large particles each; many carry a small one.
    calm = min(1.0, 40 / max(len(crossing), 1))
    counts = np.ceil(lengths(connections.lines[rows[crossing]]) * calm / _SPACING).astype(np.intp)
    owners, place = spread(np.zeros_like(counts), counts)
    share = np.concatenate([(place / counts[owners])[:_MAX_CROSSING], np.zeros(len(plain))])
    chosen = np.concatenate([crossing[owners][:_MAX_CROSSING], plain])

    rows, forward = rows[chosen], forward[chosen]
    edges, notable = connections.edges[rows], connections.notable[rows]
    lines = np.where(forward[:, None], connections.lines[rows], connections.lines[rows][:, [2, 3, 0, 1]])
    senders = np.where(forward, scene.graph.source[edges], scene.graph.target[edges])
    whole = lengths(scene.lines(edges)) * view.scale
    period = np.where(notable, np.maximum(whole + 30, 120), whole * 3 + 160)
    # Counted from the sender and not from the edge of the view, so that particles do not jump after a pan.
    cut = np.hypot(*(lines[:, :2] - view.to_pixels(scene.graph.positions[senders])).T)
    phase = (chance[chosen] * 997 + share) * period - cut
    size = np.where(notable, (np.minimum(whole / 90, calm**0.3)).clip(0.55), 0.5)
    opacity = np.where(notable, 1.0 if calm > 0.2 else 0.8, _PLAIN_OPACITY)
    return Particles(edges, forward, lines, period, phase, size, opacity)


def paint_comet(painter: QPainter, scene: Scene) -> None:
    """At the origin, heading right. Its tail shows the direction in a still picture too."""
    painter.setPen(Qt.PenStyle.NoPen)
    for behind, radius, opacity in ((10.5, 1.3, 0.25), (7.4, 1.8, 0.4), (4.0, 2.4, 0.6), (0, 3.2, 1.0)):
        painter.setBrush(scene.ink("good", opacity))
        painter.drawEllipse(QPointF(-behind, 0), radius, radius)


def paint_particles(painter: QPainter, scene: Scene, particles: Floats) -> None:
    """As vectors, for exports."""
    for x, y, heading, size, opacity in particles.tolist():
        painter.save()
        painter.translate(x, y)
        painter.rotate(heading)
        painter.scale(size, size)
        painter.setOpacity(opacity)
        paint_comet(painter, scene)
        painter.restore()


def draw_sprite(scene: Scene, density: float) -> QPixmap:
    sprite = QPixmap((_SPRITE.size() * density * _SHARPNESS).toSize())
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(density * _SHARPNESS, density * _SHARPNESS)
        painter.translate(-_SPRITE.topLeft())
        paint_comet(painter, scene)
    return sprite


def stamp_particles(painter: QPainter, sprite: QPixmap, particles: Floats) -> None:
    """All in one call, for the screen."""
    if not len(particles):
        return
    rows = np.zeros((len(particles), 10))
    rows[:, :2] = particles[:, :2]
    rows[:, 4:6] = sprite.width(), sprite.height()
    rows[:, 6:8] = particles[:, 3:4] * _SPRITE.width() / sprite.width()
    rows[:, 8:] = particles[:, [2, 4]]
    fragments = as_primitives(QPainter.PixmapFragment, rows)
    first, count = fragments.drawargs()
    painter.drawPixmapFragments(first, count, sprite)
