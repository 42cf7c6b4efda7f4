"""KG-Lite datasets: a folder of hashed chunk envelopes, and an index that lists them."""

from memstudio.core.formats.kglite.inspection import is_dataset, validate
from memstudio.core.formats.kglite.reader import read_datasets
from memstudio.core.formats.kglite.writer import render_dataset

__all__ = ["is_dataset", "read_datasets", "render_dataset", "validate"]
