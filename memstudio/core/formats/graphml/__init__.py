"""GraphML, as networkx, Gephi, yEd and the graph-RAG tools write it."""

from memstudio.core.formats.graphml.reader import read_graphml
from memstudio.core.formats.graphml.writer import render_graphml

__all__ = ["read_graphml", "render_graphml"]
