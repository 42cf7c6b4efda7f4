"""A case file: an HTML report that follows from a bundle, and the bundle, in it and beside it."""

from memstudio.core.formats.case_file.files import digest_of, paths_for, read_case, require_checkable, staged
from memstudio.core.formats.case_file.report import follows_from, render_report

__all__ = [
    "digest_of",
    "follows_from",
    "paths_for",
    "read_case",
    "render_report",
    "require_checkable",
    "staged",
]
