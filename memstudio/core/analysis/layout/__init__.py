"""Where the map draws each node. Nodes are about one unit apart where they are dense."""

from memstudio.core.analysis.layout.whole import lay_out, place_new

__all__ = ["lay_out", "place_new"]
