"""Nodes and edges with named fields: what GraphML, node-link JSON and tables have in common."""
