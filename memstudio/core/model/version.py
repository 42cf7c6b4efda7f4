"""The release, which bulk writes record."""

VERSION = "0.1.0"
TOOL = f"memstudio {VERSION}"
