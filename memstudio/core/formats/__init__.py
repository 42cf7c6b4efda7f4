"""Files to graphs and back. Nothing here knows of a workspace."""
