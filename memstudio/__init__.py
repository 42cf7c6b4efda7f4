"""Code review for what AI agents remember."""
