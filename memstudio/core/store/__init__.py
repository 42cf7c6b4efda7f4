"""All SQL: the file, its lease, the one write path and the one read path."""
