"""The map's canvas: numpy arrays in, signals out. Importing it loads pyqtgraph and scipy, so do that late."""

from memstudio.ui.canvas.data import (
    AT_CONNECTION,
    AT_SOURCE,
    AT_TARGET,
    Colouring,
    Flow,
    Graph,
    LegendEntry,
    Selection,
    Wall,
)
from memstudio.ui.canvas.export import Snapshot
from memstudio.ui.canvas.widget import MapCanvas, Tool

__all__ = [
    "AT_CONNECTION",
    "AT_SOURCE",
    "AT_TARGET",
    "Colouring",
    "Flow",
    "Graph",
    "LegendEntry",
    "MapCanvas",
    "Selection",
    "Snapshot",
    "Tool",
    "Wall",
]
