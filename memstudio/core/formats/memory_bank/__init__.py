"""The standard's `memory-bank/` tree: a graph log, snapshots, datasets, a flat store and an audit log."""

from memstudio.core.formats.memory_bank.discovery import is_memory_bank
from memstudio.core.formats.memory_bank.reader import read_memory_bank
from memstudio.core.formats.memory_bank.writer import publish_memory_bank

__all__ = ["is_memory_bank", "publish_memory_bank", "read_memory_bank"]
