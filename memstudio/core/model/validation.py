"""The verdict on an envelope, a dataset or a folder of datasets."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Fault:
    file: str
    """Relative to the path that was validated."""
    code: str
    message: str
    pointer: str = ""
    """The place in the file as a JSON Pointer, such as `/payload/signals/0`; empty for the whole file."""
    line: int | None = None
    """Where a file that cannot be parsed breaks."""


@dataclass(frozen=True)
class Validation:
    envelopes: int
    errors: list[Fault] = field(default_factory=list)
    warnings: list[Fault] = field(default_factory=list)
    datasets: list[str] = field(default_factory=list)
    """Each as `set_id@set_version`."""

    @property
    def ok(self) -> bool:
        return not self.errors
