"""The MCP memory file, as the official server and its forks write it and as people edit it."""

from memstudio.core.formats.memory_file.reader import read_memory_file
from memstudio.core.formats.memory_file.writer import render_memory_file

__all__ = ["read_memory_file", "render_memory_file"]
