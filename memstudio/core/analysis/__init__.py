"""Array work on whole graphs."""
